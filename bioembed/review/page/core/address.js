// The user's place, in the address. Long lists of ids lie beside it, in the history's entry.
import { PLACE, state } from "./state.js";

const NUMBERS = ["start", "seconds", "at", "scored"];
const TEXTS = Object.keys(PLACE).filter((name) => ![...NUMBERS, "selection", "setIds"].includes(name));
/** A change of one of these is a step that Back takes back. */
const STEPS = ["view", "type", "set", "column", "value", "recording"];
const MOST_IDS = 12;
const LEAST_PAUSE_MS = 60; // browsers refuse more than 200 changes in 10 s
let [written, writtenAt] = [null, -Infinity];

export function readAddress() {
  const [given, place] = [new URLSearchParams(location.hash.slice(1)), { ...PLACE }];
  for (const name of TEXTS.filter((each) => given.has(each))) place[name] = given.get(name);
  for (const name of NUMBERS.filter((each) => given.get(each) >= 0 && given.has(each))) place[name] = Number(given.get(name));
  place.selection = new Set(history.state?.selection ?? given.get("selection")?.split(" "));
  place.setIds = history.state?.setIds ?? [];
  written = null;
  return place;
}

export const isWritten = () => written !== null && Object.keys(PLACE).every((name) => written[name] === state[name]);

export const pauseBeforeWriting = () => Math.max(writtenAt + LEAST_PAUSE_MS - performance.now(), 0);

export function writeAddress() {
  if (isWritten()) return;
  const selection = [...state.selection];
  const names = [...TEXTS, ...NUMBERS].filter((name) => state[name] !== PLACE[name]);
  const given = new URLSearchParams(names.map((name) => [name, state[name]]));
  if (selection.length && selection.length <= MOST_IDS) given.set("selection", selection.join(" "));
  const isStep = written && STEPS.some((name) => written[name] !== state[name]);
  history[isStep ? "pushState" : "replaceState"]({ selection, setIds: state.setIds }, "", `#${given}`);
  [written, writtenAt] = [{ ...state }, performance.now()];
}

/** Nothing that the page holds outlasts the start or the end of a blind check. */
export function startAfresh() {
  history.replaceState(null, "", "#view=agreement");
  location.reload();
  return new Promise(() => {}); // nothing more is to run in this page
}
