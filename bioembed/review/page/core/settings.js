// Zoom, contrast and the speed of playback, which hold for every view.
import { command } from "./commands.js";
import { byId, clamp } from "./dom.js";
import { set, state } from "./state.js";
import { toast } from "./toast.js";

const SPEEDS = [1 / 20, 1 / 10, 1 / 4, 1 / 2, 1, 2, 4, 10, 20];

export function speedText(speed) {
  if (speed === 1) return "true speed";
  return speed < 1 ? `${Math.round(1 / speed)} times slower` : `${Math.round(speed)} times faster`;
}

/** Brightening turns the faintest greys white, and leaves black as it is. */
function applyContrast() {
  const { faint } = state.project;
  const white = faint * (1 + byId("contrast").valueAsNumber / 3);
  document.body.style.setProperty("--brightness", 1 / (1 - white));
}

function nudge(id, steps) {
  byId(id).stepUp(steps);
  byId(id).dispatchEvent(new Event("input"));
}

function nudgeSpeed(steps) {
  const list = byId("speed");
  list.selectedIndex = clamp(list.selectedIndex + steps, 0, list.length - 1);
  list.onchange();
  toast(`Playback: ${speedText(state.speed)}.`);
}

export function startSettings() {
  const { speed } = state.project;
  const speeds = [...new Set([...SPEEDS, speed])].sort((a, b) => a - b);
  byId("speed").append(...speeds.map((each) => new Option(speedText(each), each, false, each === speed)));
  set({ speed });
  applyContrast();
}

byId("zoom").oninput = () => set({ zoom: 2 ** byId("zoom").valueAsNumber });
byId("contrast").oninput = applyContrast;
byId("speed").onchange = () => set({ speed: Number(byId("speed").value) });

command({ id: "settings", label: "Display", help: "Zoom, contrast and playback", keys: ["d"], run: () => byId("settings").togglePopover() });
command({ label: "Zoom in", keys: ["+", "="], run: () => nudge("zoom", 1) });
command({ label: "Zoom out", keys: ["-"], run: () => nudge("zoom", -1) });
command({ label: "More contrast", keys: ["]"], repeats: true, run: () => nudge("contrast", 1) });
command({ label: "Less contrast, to see faint sound", keys: ["["], repeats: true, run: () => nudge("contrast", -1) });
command({ label: "Play slower", keys: ["<"], run: () => nudgeSpeed(-1) });
command({ label: "Play faster", keys: [">"], run: () => nudgeSpeed(1) });
