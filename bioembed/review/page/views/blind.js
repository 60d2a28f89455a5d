// The blind check: one clip at a time, to be named against the catalogue.
import { startAfresh } from "../core/address.js";
import { post } from "../core/api.js";
import { command, keyButton } from "../core/commands.js";
import { askChoice, askYes, matches } from "../core/dialogs.js";
import { byId, clamp, counted, element, number } from "../core/dom.js";
import { save } from "../core/edits.js";
import { stop } from "../core/player.js";
import { queued } from "../core/queue.js";
import { on, set, state, titled } from "../core/state.js";
import { go, view } from "../core/views.js";
import { named, playRows, row } from "./rows.js";

const [head, catalogue] = ["blind-clip", "blind-catalogue"].map(byId);
/** The sample's clips, the names that they have been given, and the catalogue. */
let sample = null;
let marked = -1;

const unnamed = () => sample.names.filter((name) => name === null).length;

function mark(place) {
  marked = place;
  [...catalogue.children].forEach((each, index) => { each.setAttribute("aria-current", index === place); });
  catalogue.children[place]?.scrollIntoView({ block: "nearest" });
}

function drawCatalogue() {
  catalogue.replaceChildren(...sample.catalogue.map(({ name, clips }) => (
    row("option", named(titled(name)), "", clips, element("button", { tabIndex: -1, onclick: queued(() => give(name)) }, "This one"))
  )));
  mark(marked);
}

function drawClip() {
  const [{ clips, names }, { at }, left] = [sample, state, unnamed()];
  const progress = left ? `${number(left)} to go · ↑ ↓ and Enter choose a type · Space plays the clip, then the marked type` : "All are named. Look back with ←, or finish.";
  head.replaceChildren(
    element("header", {}, element("h2", {}, "Blind check: which type is this?"), element("span", { className: "muted" }, progress)),
    row("subject", named(`Clip ${at + 1} of ${number(clips.length)}`), names[at] === null ? "Not named yet" : `You said: ${titled(names[at])}`, [clips[at]]),
    element(
      "div",
      { className: "actions" },
      !left && keyButton("Finish", "f", "primary"),
      keyButton("Write its name", "m"),
      keyButton("None of these", "n"),
      keyButton("Not a vocalization", "x"),
      keyButton("Back", "ArrowLeft"),
      keyButton("On", "ArrowRight"),
      element("span", { className: "spacer" }),
      keyButton("Give up", "G", "quiet"),
    ),
  );
}

view("blind", async () => {
  if (!sample) {
    sample = await post("blind-sample");
    drawCatalogue();
  }
  set({ at: clamp(Math.floor(state.at ?? sample.names.indexOf(null)), 0, sample.clips.length - 1) });
  drawClip();
});
on("zoom", () => {
  if (!sample) return;
  drawCatalogue();
  drawClip();
});

async function give(type) {
  if (type === undefined) return;
  const { at } = state;
  stop();
  await save("blind-name", { place: at, type });
  sample.names[at] = type;
  await go({ at: [sample.names.indexOf(null, at), sample.names.indexOf(null), at].find((place) => place >= 0) });
}

async function askName() {
  const choices = sample.catalogue.map(({ name }) => ({ value: name, text: name }));
  await give(await askChoice("This clip is", { placeholder: "Choose a type" }, (typed) => matches(choices, typed)));
}

async function end(finished) {
  const given = counted(sample.names.length - unnamed(), "name");
  const agreed = finished
    ? await askYes("Finish the blind check?", `You will see the types and the result, and your ${given} can no longer be changed.`, "Finish")
    : await askYes("Give up the blind check?", `Your ${given} will be deleted. To go on another day, just stop the server.`, "Give up");
  if (!agreed) return;
  await save("blind-end", { finished });
  await startAfresh();
}

const common = { group: "Blind check", views: ["blind"], when: () => sample };
const [across, down] = [["ArrowLeft", "ArrowRight"], ["ArrowUp", "ArrowDown"]];
command({ ...common, label: "Mark a type", keys: down, shown: down, repeats: true, run: ({ key }) => mark(clamp(marked + (key === down[0] ? -1 : 1), 0, sample.catalogue.length - 1)) });
command({ ...common, label: "It is the marked type", keys: ["Enter"], run: () => give(sample.catalogue[marked]?.name) });
command({ ...common, label: "Write its name", keys: ["m", "/"], run: askName });
command({ ...common, label: "None of these types", keys: ["n"], run: () => give("noise") });
command({ ...common, label: "Not a vocalization", keys: ["x"], run: () => give("rejected") });
command({ ...common, label: "Go to a clip", keys: across, shown: across, repeats: true, run: ({ key }) => go({ at: Math.max(state.at + (key === across[0] ? -1 : 1), 0) }) });
command({ ...common, label: "Play the clip, then the marked type", keys: [" "], run: () => playRows([head, catalogue.children[marked]]) });
command({ ...common, label: "Finish", keys: ["f"], when: () => sample && !unnamed(), run: () => end(true) });
command({ ...common, label: "Give up", keys: ["G"], run: () => end(false) });
