// The boxes on a recording: choosing, adding, resizing and deleting them.
import { command } from "../core/commands.js";
import { byId, clamp, drag, duration, element } from "../core/dom.js";
import { edit } from "../core/edits.js";
import { markOfType } from "../core/marks.js";
import { homeOf, on, set, state, titled, typeText } from "../core/state.js";
import { toast } from "../core/toast.js";
import { askAndMove } from "../wall/clip-edits.js";
import { openWall, tiles } from "../wall/wall.js";
import { goTo, openRecording, playPart, stretch } from "./recording.js";

const LEAST_DRAG = 4;
const chosen = () => state.recording?.boxes.find((box) => box.id === state.box);
const playBox = (box) => playPart(box.onset, box.offset - box.onset);

function place(shape, onset, offset) {
  shape.style.left = `${(onset - stretch.start) * stretch.pixelsPerSecond}px`;
  shape.style.width = `${(offset - onset) * stretch.pixelsPerSecond}px`;
}

function shapeOf(box) {
  const text = `${typeText(box)}${box.confirmed && !box.rejected ? " ✓" : ""}`;
  const shape = element(
    "div",
    { className: box.type === null ? "box untyped" : "box", title: text, "data-id": box.id, "aria-current": box.id === state.box },
    element("span", { className: "name" }, text),
    ["onset", "offset"].map((edge) => element("span", { className: "edge", "data-edge": edge })),
  );
  shape.style.setProperty("--colour", markOfType(homeOf(box)).colour);
  place(shape, box.onset, box.offset);
  return Object.assign(shape, { box });
}

function drawBoxes() {
  const [box, { frame, start, seconds }] = [chosen(), stretch];
  byId("box-facts").textContent = box
    ? `${titled(typeText(box))} · from ${box.onset.toFixed(3)} to ${box.offset.toFixed(3)} s · ${duration(box.offset - box.onset)}`
    : "Click a box to hear it.";
  if (!frame || !state.recording) return;
  for (const old of frame.querySelectorAll(".box")) old.remove();
  frame.append(...state.recording.boxes.filter((each) => each.offset > start && each.onset < start + seconds).map(shapeOf));
}

/** Embedding can take some seconds, while the embedder loads. */
async function save(box, onset, offset) {
  toast("Embedding the clip…", "busy");
  const before = ({ id }) => { state.box = id; };
  const done = await (box
    ? edit("resize", { id: box.id, onset, offset }, { before })
    : edit("add_box", { number: state.recording.number, onset, offset }, { before }));
  if (!done) drawBoxes();
}

function timeOf({ clientX }) {
  const time = stretch.start + (clientX - stretch.frame.getBoundingClientRect().left) / stretch.pixelsPerSecond;
  return clamp(time, 0, state.recording.seconds);
}

byId("recording-plot").onpointerdown = (down) => {
  if (down.button || !down.target.closest(".frame")) return;
  const [under, { edge }] = [down.target.closest(".box"), down.target.dataset];
  const fixed = edge ? under.box[edge === "onset" ? "offset" : "onset"] : timeOf(down);
  const shape = edge ? under : element("div", { className: "box untyped", "aria-current": true });
  let times = null;
  drag((event) => {
    if (!times && Math.abs(event.clientX - down.clientX) < LEAST_DRAG) return;
    times = [fixed, timeOf(event)].sort((a, b) => a - b);
    place(shape, ...times);
    stretch.frame.append(shape);
  }, (up) => {
    if (up && times) return save(edge && under.box, ...times);
    set({ box: under?.box.id ?? null });
    return up && under && playBox(under.box);
  });
};

function step({ key }) {
  const { boxes } = state.recording;
  const next = chosen()
    ? boxes[boxes.indexOf(chosen()) + (key === "ArrowLeft" ? -1 : 1)]
    : boxes.find((box) => box.offset > stretch.start);
  if (!next) return;
  set({ box: next.id });
  if (next.onset < stretch.start || next.offset > stretch.start + stretch.seconds) goTo((next.onset + next.offset) / 2);
}

function nudge({ key }) {
  const box = chosen();
  const [early, late] = { ",": [-1, 0], ".": [1, 0], ";": [0, -1], "'": [0, 1] }[key].map((way) => (way * (box.offset - box.onset)) / 10);
  return save(box, Math.max(box.onset + early, 0), Math.min(box.offset + late, state.recording.seconds));
}

function addInTheMiddle() {
  const [middle, half] = [stretch.start + stretch.seconds / 2, Math.min(70 / state.project.pixelsPerSecond, stretch.seconds / 4)];
  return save(null, middle - half, middle + half);
}

stretch.decorate = drawBoxes;
on("recording box", drawBoxes);

const common = { group: "Recordings", view: "recordings", when: chosen };
const [arrows, edges] = [["ArrowLeft", "ArrowRight"], [",", ".", ";", "'"]];
command({ ...common, label: "Go to a box", keys: arrows, shown: arrows, repeats: true, when: () => state.recording, run: step });
command({ ...common, label: "Play the box", keys: [" "], run: () => playBox(chosen()) });
command({ ...common, label: "Add a box in the middle", keys: ["a"], when: () => state.recording, run: addInTheMiddle });
command({ ...common, label: "Nudge its onset, or its offset", keys: edges, shown: edges, run: nudge });
command({ ...common, id: "box-confirm", label: "Confirm", help: "Confirm its type", keys: ["c"], run: () => edit("confirm", { ids: [state.box] }) });
command({ ...common, id: "box-move", label: "Move", help: "Move it to another type", keys: ["m"], run: () => askAndMove([state.box], homeOf(chosen())) });
command({ ...common, id: "box-delete", label: "Delete", help: "Delete the box", keys: ["Delete", "Backspace"], run: () => edit("delete", { ids: [state.box] }) });
command({ ...common, id: "box-wall", label: "Show in its type", keys: ["o"], run: () => openWall({ type: homeOf(chosen()) }, [state.box]) });
command({ group: "Clips", view: "types", id: "in-recording", label: "In recording", help: "See the clip in its recording", keys: ["o"], when: () => tiles.has(state.focus), run: () => openRecording({ id: state.focus, chosen: true }) });
