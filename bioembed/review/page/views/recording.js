// A stretch of a recording's spectrogram, and moving through the recording.
import { plot } from "../../shared/plot.js";
import { address, Failure, post } from "../core/api.js";
import { command } from "../core/commands.js";
import { byId, clamp, counted, drag, duration, element, showState } from "../core/dom.js";
import { markOfType } from "../core/marks.js";
import { isPlaying, play, stop } from "../core/player.js";
import { enqueue, queued } from "../core/queue.js";
import { homeOf, set, state } from "../core/state.js";
import { go, version } from "../core/views.js";

const AXIS = 30;
const [area, holder, overview] = ["recording-area", "recording-plot", "recording-overview"].map(byId);
/** The server's account of the open recording, with its boxes. */
let recording = null;
let [pictureTimer, drawn] = [null, null];
/** The picture's frame and scale. `decorate()` draws the boxes over it. */
export const stretch = { pixelsPerSecond: 1, frame: null, decorate: () => {} };

export const opened = () => recording;
const middle = () => state.start + state.seconds / 2;

function drawOverview() {
  const [width, height] = [overview.clientWidth, overview.clientHeight];
  const pen = Object.assign(overview, { width: width * devicePixelRatio, height: height * devicePixelRatio }).getContext("2d");
  pen.scale(devicePixelRatio, devicePixelRatio);
  const across = (time) => (time / recording.seconds) * width;
  for (const box of recording.boxes) {
    pen.fillStyle = markOfType(homeOf(box)).colour;
    pen.fillRect(across(box.onset), 9, Math.max(across(box.offset - box.onset), 1.5), height - 18);
  }
  Object.assign(pen, { strokeStyle: "#111820", lineWidth: 2 });
  pen.strokeRect(across(state.start) + 1, 1, Math.max(across(state.seconds) - 2, 2), height - 2);
}

function draw() {
  if (!recording || !holder.clientWidth || state.start === null) return;
  const [width, height, { start, seconds }] = [holder.clientWidth - AXIS, clamp(area.clientHeight - 130, 140, 440), state];
  const source = address(`recording-picture/${recording.id}`, { start, seconds, columns: Math.round(width * devicePixelRatio), rows: height });
  if (source !== drawn) {
    const picture = element("img", { alt: "", draggable: false });
    picture.onerror = () => picture.replaceWith(element("span", { className: "absent" }, "This part of the recording cannot be read."));
    // While the user is still scrolling, no picture is asked for.
    clearTimeout(pictureTimer);
    pictureTimer = setTimeout(() => { picture.src = source; }, 40);
    stretch.pixelsPerSecond = width / seconds;
    holder.replaceChildren(plot(picture, { start, seconds, pixelsPerSecond: stretch.pixelsPerSecond, height, band: state.project.band }));
    [stretch.frame, drawn] = [holder.querySelector(".frame"), source];
  }
  stretch.decorate();
  drawOverview();
}

function showFrom(start, wanted) {
  const tidy = (time) => Number(time.toFixed(5));
  const seconds = tidy(Math.min(Math.max(wanted, 10 / state.project.pixelsPerSecond), recording.seconds, recording.longestView));
  set({ start: tidy(clamp(start(seconds), 0, recording.seconds - seconds)), seconds });
  draw();
}

export function goTo(time, seconds = state.seconds) {
  stop();
  if (recording) showFrom((shown) => time - shown / 2, seconds);
}

function showHeading(message, kind) {
  showState(byId("recording-state"), message, kind);
  byId("recording-title").textContent = recording?.name ?? "Recording";
  byId("recording-count").textContent = recording ? `${duration(recording.seconds)}, ${counted(recording.boxes.length, "clip")}` : "";
  area.hidden = !recording;
}

export async function showRecording() {
  const id = state.recording;
  if (recording?.id !== id) {
    recording = null;
    showHeading("Opening the recording…", "busy");
  }
  const before = new Set(recording?.boxes.map((each) => each.id));
  try {
    if (recording?.version !== version()) recording = { ...await post("recording", { id }), id, version: version() };
  } catch (failure) {
    if (!(failure instanceof Failure)) throw failure;
    recording = null;
    showHeading(failure.message, "problem");
    return;
  }
  showHeading();
  // A box that an undo or a redo brings back is chosen, as clips are on the wall.
  const back = ["undo", "redo"].includes(state.edited) && recording.boxes.find((each) => !before.has(each.id));
  if (back) set({ box: back.id });
  const box = recording.boxes.find((each) => each.id === state.box);
  if (!box) set({ box: null });
  const usual = Math.max((3.6 * holder.clientWidth) / state.project.pixelsPerSecond, box ? 1.5 * (box.offset - box.onset) : 0);
  if (state.start !== null) showFrom(() => state.start, state.seconds ?? usual);
  else goTo(box ? (box.onset + box.offset) / 2 : 0, usual);
}

/** By the id of any of its clips. */
export const openRecording = (id, box = null) => go({ view: "recordings", recording: id, box, start: null, seconds: null });

export function playPart(start, seconds) {
  const { frame, pixelsPerSecond } = stretch;
  play(`recording-sound/${recording.id}`, { start, seconds }, frame, pixelsPerSecond, (start - state.start) * pixelsPerSecond);
}

overview.onpointerdown = (down) => {
  const follow = queued(({ clientX }) => goTo(((clientX - overview.getBoundingClientRect().left) / overview.clientWidth) * recording?.seconds));
  follow(down);
  drag(follow, () => {});
};
holder.addEventListener("wheel", (event) => {
  event.preventDefault();
  if (event.ctrlKey) enqueue(() => goTo(middle(), state.seconds * 2 ** (event.deltaY / 200)));
  else enqueue(() => goTo(middle() + (event.deltaX + event.deltaY) / stretch.pixelsPerSecond));
}, { passive: false });
new ResizeObserver(draw).observe(area);

const common = { group: "Recordings", views: ["recordings"], when: opened };
command({ ...common, id: "earlier", label: "Earlier", keys: ["PageUp", "ArrowUp"], repeats: true, run: () => goTo(middle() - 0.8 * state.seconds) });
command({ ...common, id: "later", label: "Later", keys: ["PageDown", "ArrowDown"], repeats: true, run: () => goTo(middle() + 0.8 * state.seconds) });
command({ ...common, id: "recording-in", label: "Zoom in", keys: ["+", "="], run: () => goTo(middle(), state.seconds / 2) });
command({ ...common, id: "recording-out", label: "Zoom out", keys: ["-"], run: () => goTo(middle(), state.seconds * 2) });
command({ ...common, id: "recording-play", label: "Play", help: "Play or stop what is on the screen", keys: ["p"], run: () => (isPlaying() ? stop() : playPart(state.start, state.seconds)) });
