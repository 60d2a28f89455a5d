// The list of recordings, with those that have no boxes left.
import { post } from "../core/api.js";
import { command } from "../core/commands.js";
import { byId, counted, element, number, showState } from "../core/dom.js";
import { enqueue, focusField, queued } from "../core/queue.js";
import { set, state } from "../core/state.js";
import { view } from "../core/views.js";
import { opened, openRecording, showRecording } from "./recording.js";

const [list, search] = [byId("recording-list"), byId("recording-search")];
let listed = [];

async function fetchList(sought = search.value.trim()) {
  const { recordings, total } = await post("recordings", { search: sought, around: state.recording });
  listed = recordings;
  list.replaceChildren(...recordings.map(({ name, id, clips }) => element(
    "button",
    { className: "file-row", title: name, onclick: queued(() => openRecording(id)) },
    element("span", { className: "name" }, element("bdi", {}, name)),
    element("span", { className: "muted", title: counted(clips, "clip") }, number(clips)),
  )));
  const more = total > recordings.length ? `And ${number(total - recordings.length)} more. Type part of a name above.` : "";
  showState(list.appendChild(element("p")), total ? more : "No recording has such a name.");
  markOpen();
}

// A recording that cannot be read has no name here, and J must still get past it.
const openPlace = () => listed.findIndex(({ id, name }) => id === state.recording || name === opened()?.name);

function markOpen() {
  const place = openPlace();
  listed.forEach((_, index) => { list.children[index].setAttribute("aria-current", index === place); });
  list.children[place]?.scrollIntoView({ block: "nearest" });
}

view("recordings", async () => {
  if (state.recording === null) {
    await fetchList();
    set({ recording: listed[0]?.id ?? null });
  }
  if (state.recording !== null) await showRecording();
  await fetchList();
});

function openNext(steps) {
  const next = listed[openPlace() + steps];
  return next && openRecording(next.id);
}

search.oninput = queued(() => fetchList());
search.onkeydown = ({ key }) => {
  if (!["Enter", "Escape"].includes(key)) return;
  const sought = key === "Enter" ? search.value.trim() : "";
  search.value = "";
  enqueue(async () => {
    await fetchList(sought);
    if (sought && listed.length) await openRecording((listed.find(({ name }) => name === sought) ?? listed[0]).id);
  });
};

const common = { group: "Recordings", views: ["recordings"] };
command({ ...common, label: "Next recording", keys: ["j"], run: () => openNext(1) });
command({ ...common, label: "Previous recording", keys: ["k"], run: () => openNext(-1) });
command({ ...common, label: "Find a recording by name", keys: ["/"], run: () => focusField(search) });
