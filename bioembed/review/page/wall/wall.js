// The wall: the clips of `state.source`, fetched a page at a time as the user scrolls.
import { Failure, post } from "../core/api.js";
import { command } from "../core/commands.js";
import { arrange, byId, showState, turns } from "../core/dom.js";
import { on, set, state } from "../core/state.js";
import { describe, tileOf } from "./tile.js";

const PAGE = 48;
const [wall, scroller, message] = ["wall", "wall-scroll", "wall-state"].map(byId);
const newest = turns();
export const tiles = new Map();
/** Every id that has been on this wall, as first sorted. Edits and undos then shuffle nothing. */
let sequence = [];
let [shownSource, loading, wanted] = [null, false, null];

function emptyText() {
  const { source, filter } = state;
  if (filter) return `No clip here has ${filter.text}. Under the map, choose to show everything.`;
  if (source.type === "noise") return "Every clip has a type.";
  if (source.type === "rejected") return "Nothing is rejected. Select clips that are not vocalizations, and press X.";
  return "No clips are left here. Choose a type on the left.";
}

function lookOf(clip) {
  const { type, similarities } = state.source;
  return { showType: type === undefined, note: similarities?.[clip.id]?.toFixed(2) };
}

function markSelection() {
  for (const [id, tile] of tiles) {
    tile.setAttribute("aria-selected", state.selection.has(id));
    tile.classList.toggle("focus", id === state.focus);
  }
}

function tileFor(clip) {
  const known = tiles.get(clip.id);
  if (known?.clip.missing === clip.missing) describe(known, clip, lookOf(clip));
  else tiles.set(clip.id, Object.assign(tileOf(clip, lookOf(clip)), { role: "option" }));
  return tiles.get(clip.id);
}

function finish() {
  loading = false;
  markSelection();
  const more = tiles.size < state.wallIds.length;
  showState(message, state.wallIds.length ? (more ? "Loading more…" : "") : emptyText(), more ? "busy" : "");
  wall.dataset.revision = state.project.revision;
  watcher.unobserve(message);
  if (more) watcher.observe(message);
}

async function described(ids, known = []) {
  const clips = new Map(known.map((clip) => [clip.id, clip]));
  const lacking = ids.filter((id) => !clips.has(id));
  if (lacking.length) for (const clip of (await post("clips", { ids: lacking })).clips) clips.set(clip.id, clip);
  return ids.filter((id) => clips.has(id)).map((id) => clips.get(id));
}

let isCurrent = () => true;

export async function showMore() {
  if (loading || tiles.size >= state.wallIds.length) return;
  loading = true;
  const stillWanted = isCurrent;
  const clips = await described(state.wallIds.slice(tiles.size, tiles.size + PAGE)).finally(() => { loading = false; });
  if (!stillWanted() || !clips.length) return;
  wall.append(...clips.map(tileFor));
  finish();
}

const watcher = new IntersectionObserver(
  (entries) => entries.some((entry) => entry.isIntersecting) && showMore(),
  { root: scroller, rootMargin: "600px" },
);

/** When the clip in focus has left the wall, the next one takes its place, ready for a key. */
function selectionAmong(ids, anew) {
  if (state.focus === null && !state.selection.size) return {};
  const here = new Set(ids);
  const selection = new Set([...state.selection].filter((id) => here.has(id)));
  if (here.has(state.focus)) return { selection };
  const after = anew || state.focus === null ? [] : state.wallIds.slice(state.wallIds.indexOf(state.focus));
  const focus = after.find((id) => here.has(id)) ?? null;
  return { focus, selection: focus && !selection.size ? new Set([focus]) : selection };
}

function inSequence(ids) {
  const newcomers = new Set(ids);
  const known = sequence.filter((id) => newcomers.delete(id));
  sequence = [...sequence, ...newcomers];
  return [...known, ...newcomers];
}

async function load(anew) {
  const [{ source, filter }, isNewest] = [state, newest()];
  [isCurrent, loading] = [isNewest, true];
  // After an edit the order is already known, so the server need not sort again.
  const order = anew ? byId("wall-order").value : "input";
  const found = await post("wall", { order, type: source.type, added: source.added, ids: source.ids });
  if (!isNewest()) return;
  if (anew) sequence = found.ids;
  let ids = anew ? sequence : inSequence(found.ids);
  if (filter) ids = ids.filter((id) => filter.ids.has(id));
  // A clip that the map points at is put first, rather than load thousands to reach it.
  if (wanted && ids.indexOf(wanted) > 4 * PAGE) {
    [ids, sequence] = [ids, sequence].map((list) => [wanted, ...list.filter((id) => id !== wanted)]);
  }
  const count = Math.max(anew ? 0 : tiles.size, PAGE, ids.indexOf(wanted) + 8);
  const clips = await described(ids.slice(0, count), found.clips);
  if (!isNewest()) return;
  const shown = clips.map(tileFor);
  const kept = new Set(shown);
  for (const [id, tile] of tiles) if (!kept.has(tile)) tiles.delete(id);
  arrange(wall, shown);
  if (anew) scroller.scrollTop = 0;
  shownSource = source;
  set({ ...selectionAmong(ids, anew), wallIds: ids });
  tiles.get(wanted)?.scrollIntoView({ block: "center" });
  wanted = null;
  finish();
}

let settled = Promise.resolve();

function reload(anew = state.source !== shownSource) {
  if (!state.source || state.view !== "types") return;
  if (state.source !== shownSource) {
    tiles.clear();
    wall.replaceChildren();
    delete wall.dataset.revision;
    set({ wallIds: [] });
    showState(message, "Loading…", "busy");
  }
  settled = load(anew).catch((failure) => {
    if (!(failure instanceof Failure)) throw failure;
    showState(message, `The clips could not be loaded. ${failure.message}`, "problem");
  });
}

/** Open a wall. `ids` become the selection, and the first is scrolled to. */
export function openWall(source, ids = []) {
  wanted = ids[0] ?? null;
  set({ view: "types", source, selection: new Set(ids), focus: wanted });
  return settled;
}

function nextOrder() {
  const list = byId("wall-order");
  list.selectedIndex = (list.selectedIndex + 1) % list.length;
  reload(true);
}

on("source project view filter", () => reload());
on("selection focus", markSelection);
on("zoom", () => {
  const clips = [...tiles.values()].map((tile) => tile.clip);
  tiles.clear();
  wall.replaceChildren(...clips.map(tileFor));
  markSelection();
});
byId("wall-order").onchange = () => reload(true);
command({ group: "Clips", view: "types", label: "Sort by the next order", keys: ["b"], run: nextOrder });
