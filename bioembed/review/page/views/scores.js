// A sample of a detector's boxes to accept or reject, and the precision that the answers show.
import { address, post } from "../core/api.js";
import { command, keyButton } from "../core/commands.js";
import { byId, card, element, number, table } from "../core/dom.js";
import { edit } from "../core/edits.js";
import { on, set, state } from "../core/state.js";
import { go, view } from "../core/views.js";
import { openRecording } from "./recording.js";
import { named, playRows, row } from "./rows.js";

const NO_SCORES = "These clips have no column score. Those that bioembed segment finds have one, as do most detectors' tables.";
const ABOUT = "The sample is drawn from all over the scores, which are hidden so that they cannot sway you. "
  + "It tells what share of the boxes are right, but not how many sounds were missed: segment --truth does that.";
const VERDICTS = new Map([[null, "Not checked yet"], [true, "You accepted it"], [false, "You rejected it"]]);
let found = null;

const percent = (share) => `${Math.round(100 * share)}%`;

function questionOf({ clips, place, right }) {
  const left = right.filter((each) => each === null).length;
  const progress = left ? `${number(left)} to go · Space plays it` : "All are checked. Look back with ←.";
  return element(
    "div",
    { className: "question", id: "detection" },
    element("header", {}, element("h2", {}, "Is this the animal?"), element("span", { className: "muted" }, progress)),
    row("subject", named(`Clip ${place + 1} of ${number(right.length)}`), VERDICTS.get(right[place]), clips, keyButton("In recording", "o", "quiet")),
    element("footer", { className: "actions" }, keyButton("Accept", "a", "primary"), keyButton("Reject", "x"), keyButton("Back", "ArrowLeft"), keyButton("On", "ArrowRight")),
  );
}

function curveOf({ curve, right, reaching, wanted }) {
  const about = element("p", { className: "muted" }, ABOUT);
  if (!curve.length) return card("Precision", element("p", {}, "It appears after five answers."), about);
  const lines = curve.map(([score, boxes, checked, share, low, high]) => [String(score), number(boxes), number(checked), percent(share), `${percent(low)} to ${percent(high)}`]);
  const [, , checked, share, interval] = lines.find(([score]) => Number(score) === reaching) ?? [];
  const answer = reaching === null
    ? `No score reaches a precision of ${percent(wanted)}.`
    : `A score of ${reaching} or more reaches a precision of ${percent(wanted)}: it is ${share} (${interval}), from ${checked} checked.`;
  const src = address("precision", { revision: state.project.revision, accepted: right.filter(Boolean).length });
  return card(
    "Precision",
    element("p", {}, element("b", {}, answer)),
    element("div", { className: "figures" }, element("figure", {}, element("img", { src, alt: "Precision against the least score" }))),
    table(["Least score", "Boxes", "Checked", "Precision", "95% interval"], lines),
    about,
  );
}

function draw() {
  const parts = found.right.length ? [questionOf(found), curveOf(found)] : [card("Precision", element("p", { className: "muted" }, NO_SCORES))];
  byId("view-scores").replaceChildren(...parts);
}

view("scores", async () => {
  found = await post("score-sample", { place: state.scored === null ? null : Math.floor(state.scored) });
  draw();
  set({ askedAt: performance.now() });
});
on("zoom", () => found && draw());

const onwards = () => ({ scored: null });
const common = { group: "Precision", views: ["scores"], when: () => found?.right.length };
const across = ["ArrowLeft", "ArrowRight"];
command({ ...common, label: "Accept: it is the animal", keys: ["a"], answers: true, run: () => edit("accept", { id: found.clips[0].id }, onwards) });
command({ ...common, label: "Reject: it is something else", keys: ["x"], answers: true, run: () => edit("reject", { ids: [found.clips[0].id] }, onwards) });
command({ ...common, label: "Go to a clip", keys: across, shown: across, repeats: true, run: ({ key }) => go({ scored: Math.max(found.place + (key === across[0] ? -1 : 1), 0) }) });
command({ ...common, label: "See the clip in its recording", keys: ["o"], run: () => openRecording(found.clips[0].id, found.clips[0].id) });
command({ ...common, label: "Play it", keys: [" "], run: () => playRows([byId("detection")]) });
