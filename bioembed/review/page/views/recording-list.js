// The list of recordings.
import { post } from "../core/api.js";
import { command } from "../core/commands.js";
import { byId, counted, element, number, showState, turns } from "../core/dom.js";
import { on, state } from "../core/state.js";
import { hasBeenOpened, openRecording } from "./recording.js";

const [list, search, newest] = [byId("recording-list"), byId("recording-search"), turns()];
const rows = () => [...list.querySelectorAll("button")];

async function showList() {
  if (state.view !== "recordings") return;
  const isNewest = newest();
  const { recordings, total } = await post("recordings", { search: search.value.trim() });
  if (!isNewest()) return;
  list.replaceChildren(...recordings.map(({ name, id, clips }) => element(
    "button",
    { className: "file-row", title: name, "data-name": name, onclick: () => openRecording({ id }) },
    element("span", { className: "name" }, name),
    element("span", { className: "muted", title: counted(clips, "clip") }, number(clips)),
  )));
  const more = total > recordings.length ? `And ${number(total - recordings.length)} more. Type part of a name above.` : "";
  showState(list.appendChild(element("p")), total ? more : "No recording has such a name.");
  if (!hasBeenOpened()) rows()[0]?.click();
  markOpen();
}

const isOpen = (row) => row.dataset.name === state.recording?.name;

function markOpen() {
  for (const row of rows()) row.setAttribute("aria-current", isOpen(row));
  rows().find(isOpen)?.scrollIntoView({ block: "nearest" });
}

const openNext = (steps) => rows()[rows().findIndex(isOpen) + steps]?.click();

on("view project", showList);
on("recording", markOpen);
search.oninput = showList;

const common = { group: "Recordings", view: "recordings" };
command({ ...common, label: "Next recording", keys: ["j"], run: () => openNext(1) });
command({ ...common, label: "Previous recording", keys: ["k"], run: () => openNext(-1) });
command({ ...common, label: "Find a recording by name", keys: ["/"], run: () => search.select() });
