// A stretch of a recording's spectrogram, and moving through the recording.
import { plot } from "../../shared/plot.js";
import { address, Failure, post } from "../core/api.js";
import { command } from "../core/commands.js";
import { byId, clamp, counted, drag, duration, element, showState, turns } from "../core/dom.js";
import { markOfType } from "../core/marks.js";
import { isPlaying, play, stop } from "../core/player.js";
import { homeOf, on, set, state } from "../core/state.js";

const AXIS = 30;
const [area, holder, overview] = ["recording-area", "recording-plot", "recording-overview"].map(byId);
const newest = turns();
let asked = false;
/** The seconds that are on the screen. `decorate(frame)` draws the boxes over them. */
export const stretch = { start: 0, seconds: 1, pixelsPerSecond: 1, frame: null, decorate: () => {} };

export const hasBeenOpened = () => asked;

function drawOverview() {
  const { seconds, boxes } = state.recording;
  const [width, height] = [overview.clientWidth, overview.clientHeight];
  const pen = Object.assign(overview, { width: width * devicePixelRatio, height: height * devicePixelRatio }).getContext("2d");
  pen.scale(devicePixelRatio, devicePixelRatio);
  const across = (time) => (time / seconds) * width;
  for (const box of boxes) {
    pen.fillStyle = markOfType(homeOf(box)).colour;
    pen.fillRect(across(box.onset), 9, Math.max(across(box.offset - box.onset), 1.5), height - 18);
  }
  Object.assign(pen, { strokeStyle: "#111820", lineWidth: 2 });
  pen.strokeRect(across(stretch.start) + 1, 1, Math.max(across(stretch.seconds) - 2, 2), height - 2);
}

let pictureTimer;

function draw() {
  const { recording } = state;
  if (!recording || !holder.clientWidth) return;
  const [width, height] = [holder.clientWidth - AXIS, clamp(area.clientHeight - 130, 140, 440)];
  stretch.seconds = clamp(stretch.seconds, 10 / state.project.pixelsPerSecond, Math.min(recording.seconds, recording.longestView));
  stretch.seconds = Math.min(stretch.seconds, recording.seconds);
  stretch.start = clamp(stretch.start, 0, recording.seconds - stretch.seconds);
  stretch.pixelsPerSecond = width / stretch.seconds;
  const { start, seconds, pixelsPerSecond } = stretch;
  const picture = element("img", { alt: "", draggable: false });
  const source = address(`recording-picture/${recording.number}`, { start, seconds, columns: Math.round(width * devicePixelRatio), rows: height });
  picture.onerror = () => picture.replaceWith(element("span", { className: "absent" }, "This part of the recording cannot be read."));
  // While the user is still scrolling, no picture is asked for.
  clearTimeout(pictureTimer);
  pictureTimer = setTimeout(() => { picture.src = source; }, 40);
  holder.replaceChildren(plot(picture, { start, seconds, pixelsPerSecond, height, band: state.project.band }));
  stretch.frame = holder.querySelector(".frame");
  stretch.decorate();
  drawOverview();
}

export function goTo(middle, seconds = stretch.seconds) {
  stop();
  Object.assign(stretch, { start: middle - seconds / 2, seconds });
  draw();
}

const middle = () => stretch.start + stretch.seconds / 2;

function showHeading(recording) {
  byId("recording-title").textContent = recording?.name ?? "Recording";
  byId("recording-count").textContent = recording ? `${duration(recording.seconds)}, ${counted(recording.boxes.length, "clip")}` : "";
  area.hidden = !recording;
}

/** By the id of one of its clips, which `chosen` says to go to, or by its number to refresh it. */
export async function openRecording({ id, number, chosen = false }) {
  const isNewest = newest();
  asked = true;
  if (id) {
    set({ view: "recordings", recording: null, box: null });
    showHeading(null);
    showState(byId("recording-state"), "Opening the recording…", "busy");
  }
  try {
    const recording = await post("recording", { id, number });
    if (!isNewest()) return;
    showState(byId("recording-state"));
    showHeading(recording);
    const box = recording.boxes.find((each) => each.id === (id ?? state.box));
    set({ recording, box: chosen || !id ? box?.id ?? null : null });
    if (id) goTo(box ? (box.onset + box.offset) / 2 : 0, Math.max(3600 / state.project.pixelsPerSecond, box ? 1.5 * (box.offset - box.onset) : 0));
    else drawOverview();
  } catch (failure) {
    if (!(failure instanceof Failure)) throw failure;
    if (isNewest()) showState(byId("recording-state"), failure.message, "problem");
  }
}

export function playPart(start, seconds) {
  const { frame, pixelsPerSecond } = stretch;
  const left = (start - stretch.start) * pixelsPerSecond;
  return play(`recording-sound/${state.recording.number}`, { start, seconds }, frame, pixelsPerSecond, left);
}

overview.onpointerdown = (down) => {
  const follow = ({ clientX }) => goTo(((clientX - overview.getBoundingClientRect().left) / overview.clientWidth) * state.recording.seconds);
  follow(down);
  drag(follow, () => {});
};
holder.addEventListener("wheel", (event) => {
  event.preventDefault();
  if (event.ctrlKey) goTo(middle(), stretch.seconds * 2 ** (event.deltaY / 200));
  else goTo(middle() + (event.deltaX + event.deltaY) / stretch.pixelsPerSecond);
}, { passive: false });
new ResizeObserver(draw).observe(area);
on("project view", () => state.view === "recordings" && state.recording && openRecording({ number: state.recording.number }));

const common = { group: "Recordings", view: "recordings", when: () => state.recording };
command({ ...common, id: "earlier", label: "Earlier", keys: ["PageUp", "ArrowUp"], repeats: true, run: () => goTo(middle() - 0.8 * stretch.seconds) });
command({ ...common, id: "later", label: "Later", keys: ["PageDown", "ArrowDown"], repeats: true, run: () => goTo(middle() + 0.8 * stretch.seconds) });
command({ ...common, id: "recording-in", label: "Zoom in", keys: ["+", "="], run: () => goTo(middle(), stretch.seconds / 2) });
command({ ...common, id: "recording-out", label: "Zoom out", keys: ["-"], run: () => goTo(middle(), stretch.seconds * 2) });
command({ ...common, id: "recording-play", label: "Play", help: "Play or stop what is on the screen", keys: ["p"], run: () => (isPlaying() ? stop() : playPart(stretch.start, stretch.seconds)) });
