// The boxes on a recording: choosing, adding, resizing and deleting them.
import { command } from "../core/commands.js";
import { byId, clamp, drag, duration, element } from "../core/dom.js";
import { edit } from "../core/edits.js";
import { markOfType } from "../core/marks.js";
import { enqueue } from "../core/queue.js";
import { homeOf, on, set, state, titled, typeText } from "../core/state.js";
import { toast } from "../core/toast.js";
import { askAndMove } from "../wall/clip-edits.js";
import { openWall, tiles } from "../wall/wall.js";
import { goTo, opened, openRecording, playPart, stretch } from "./recording.js";

const LEAST_DRAG = 12; // pixels. Less is a click that slipped.
const [LANES, LANE_HEIGHT] = [8, 17];
/** A resized clip has a new id, which a drag that began before it was saved does not know. */
const heirs = new Map();
const boxWith = (id) => opened()?.boxes.find((box) => box.id === id);
const playBox = (box) => playPart(box.onset, box.offset - box.onset);
const isOnScreen = (box) => box.offset > state.start && box.onset < state.start + state.seconds;
/** A box that has been scrolled away takes no edit, and the arrow keys do not go back to it. */
const chosen = () => opened()?.boxes.find((box) => box.id === state.box && isOnScreen(box));

function place(shape, onset, offset) {
  shape.style.left = `${(onset - state.start) * stretch.pixelsPerSecond}px`;
  shape.style.width = `${(offset - onset) * stretch.pixelsPerSecond}px`;
}

function shapeOf(box) {
  const text = `${typeText(box)}${box.confirmed && !box.rejected ? " ✓" : ""}`;
  const shape = element(
    "div",
    { className: box.type === null ? "box untyped" : "box", title: text, "data-id": box.id, "aria-current": box.id === state.box },
    element("span", { className: "label" }, text),
    ["onset", "offset"].map((edge) => element("span", { className: "edge", "data-edge": edge })),
  );
  shape.style.setProperty("--colour", markOfType(homeOf(box)).colour);
  place(shape, box.onset, box.offset);
  return Object.assign(shape, { box });
}

/** A label is shown whole or not at all, since 15 cut short is 1. One that is in the way goes lower. */
function spreadLabels(shapes) {
  const [ends, { clientWidth }] = [Array(LANES).fill(-1), stretch.frame];
  for (const [shape, left, width] of shapes.map((each) => [each, each.offsetLeft, each.firstChild.offsetWidth])) {
    const start = clamp(left, 0, clientWidth - width - 2);
    const lane = ends.findIndex((end) => end <= start);
    if (lane >= 0) ends[lane] = start + width + 2;
    Object.assign(shape.firstChild.style, { left: `${start - left}px`, top: `${lane * LANE_HEIGHT}px`, visibility: lane < 0 ? "hidden" : "" });
  }
}

function drawBoxes() {
  const [box, { frame }] = [chosen(), stretch];
  byId("box-facts").textContent = box
    ? `${titled(homeOf(box))} · from ${box.onset.toFixed(3)} to ${box.offset.toFixed(3)} s · ${duration(box.offset - box.onset)}`
    : "Click a box to hear it.";
  if (!frame || !opened()) return;
  for (const old of frame.querySelectorAll(".box")) old.remove();
  const shapes = opened().boxes.filter(isOnScreen).map(shapeOf);
  frame.append(...shapes);
  spreadLabels(shapes);
}

/** Embedding can take some seconds, while the embedder loads. */
async function save(kind, content, times) {
  const [onset, offset] = times.map((time) => clamp(time, 0, opened().seconds)).sort((a, b) => a - b);
  toast("Embedding the clip…", "busy");
  await edit(kind, { ...content, onset, offset }, ({ id }) => {
    for (const [old, heir] of heirs) if (heir === content.id) heirs.set(old, id);
    heirs.set(content.id, id);
    return { box: id };
  }).finally(drawBoxes);
}

function moveEdge(id, edge, time) {
  const box = boxWith(id) ?? boxWith(heirs.get(id));
  return box && save("resize", { id: box.id }, [time, box[edge === "onset" ? "offset" : "onset"]]);
}

function timeOf({ clientX }) {
  const time = state.start + (clientX - stretch.frame.getBoundingClientRect().left) / stretch.pixelsPerSecond;
  return clamp(time, 0, opened().seconds);
}

function click(id) {
  set({ box: boxWith(id)?.id ?? null });
  drawBoxes();
  if (chosen()) playBox(chosen());
}

byId("recording-plot").onpointerdown = (down) => {
  if (down.button || !down.target.closest(".frame")) return;
  const [under, { edge }, { recording }] = [down.target.closest(".box"), down.target.dataset, state];
  const fixed = edge ? under.box[edge === "onset" ? "offset" : "onset"] : timeOf(down);
  const shape = edge ? under : element("div", { className: "box untyped", "aria-current": true });
  const isFar = ({ clientX }) => Math.abs(clientX - down.clientX) >= LEAST_DRAG;
  let hasBegun = false;
  drag((event) => {
    hasBegun ||= isFar(event);
    if (!hasBegun) return;
    place(shape, ...[fixed, timeOf(event)].sort((a, b) => a - b));
    stretch.frame.append(shape);
  }, (up) => {
    const time = up && timeOf(up);
    if (up && edge && hasBegun) enqueue(() => moveEdge(under.box.id, edge, time), up);
    else if (up && isFar(up)) enqueue(() => save("add_box", { recording }, [fixed, time]), up);
    else enqueue(() => click(up && under?.box.id));
  });
};

function step({ key }) {
  const { boxes } = opened();
  const next = chosen()
    ? boxes[boxes.indexOf(chosen()) + (key === "ArrowLeft" ? -1 : 1)]
    : boxes.find((box) => box.offset > state.start);
  if (!next) return;
  set({ box: next.id });
  if (next.onset < state.start || next.offset > state.start + state.seconds) goTo((next.onset + next.offset) / 2);
}

function nudge({ key }) {
  const box = chosen();
  const [edge, way] = { ",": ["onset", -1], ".": ["onset", 1], ";": ["offset", -1], "'": ["offset", 1] }[key];
  return moveEdge(box.id, edge, box[edge] + (way * (box.offset - box.onset)) / 10);
}

function addInTheMiddle() {
  const [middle, half] = [state.start + state.seconds / 2, Math.min(70 / state.project.pixelsPerSecond, state.seconds / 4)];
  return save("add_box", { recording: state.recording }, [middle - half, middle + half]);
}

/** The next box on the screen takes its place, as on the wall. */
function remove() {
  const next = opened().boxes[opened().boxes.indexOf(chosen()) + 1];
  return edit("delete", { ids: [state.box] }, () => ({ box: next && isOnScreen(next) ? next.id : null }));
}

/** The filter does not hold in a recording, and gives way if it would hide the clip. */
async function showOnWall() {
  const [place, ids] = [{ type: homeOf(chosen()) }, [state.box]];
  await openWall(place, ids);
  if (!state.selection.size) await openWall({ ...place, column: null, value: null }, ids);
}

stretch.decorate = drawBoxes;
on("box", drawBoxes);

const common = { group: "Recordings", views: ["recordings"], when: chosen };
const [arrows, edges] = [["ArrowLeft", "ArrowRight"], [",", ".", ";", "'"]];
command({ ...common, label: "Go to a box", keys: arrows, shown: arrows, repeats: true, when: opened, run: step });
command({ ...common, label: "Play the box", keys: [" "], run: () => playBox(chosen()) });
command({ ...common, label: "Add a box in the middle", keys: ["a"], when: opened, run: addInTheMiddle });
command({ ...common, label: "Nudge its onset, or its offset", keys: edges, shown: edges, repeats: true, run: nudge });
command({ ...common, id: "box-confirm", label: "Confirm", help: "Confirm its type", keys: ["c"], run: () => edit("confirm", { ids: [state.box] }) });
command({ ...common, id: "box-move", label: "Move", help: "Move it to another type", keys: ["m"], run: () => askAndMove([state.box], homeOf(chosen())) });
command({ ...common, id: "box-delete", label: "Delete", help: "Delete the box", keys: ["Delete", "Backspace"], run: remove });
command({ ...common, id: "box-wall", label: "Show in its type", keys: ["o"], run: showOnWall });
command({ group: "Clips", views: ["types"], id: "in-recording", label: "In recording", help: "See the clip in its recording", keys: ["o"], when: () => tiles.has(state.focus), run: () => openRecording(state.focus, state.focus) });
