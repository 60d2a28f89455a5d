// The wall: the clips of the open type or set, fetched a page at a time as the user scrolls.
import { post } from "../core/api.js";
import { command } from "../core/commands.js";
import { arrange, byId, sampleOf, showState } from "../core/dom.js";
import { enqueue, queued } from "../core/queue.js";
import { filterText, on, only, set, state } from "../core/state.js";
import { go, version } from "../core/views.js";
import { describe, tileOf } from "./tile.js";

const PAGE = 48;
const MOST_TO_SCROLL_PAST = 10 * PAGE;
const [wall, scroller, message, sorter] = ["wall", "wall-scroll", "wall-state", "wall-order"].map(byId);
export const tiles = new Map();
/** Every id that has been on this wall, as first sorted. Edits and undos then shuffle nothing. */
let sequence = [];
let [shown, witnesses, search] = [{}, {}, null];

/** Some clips that the type had when it was last on the wall. */
export const witnessesOf = (type) => (witnesses.type === type ? witnesses.ids : []);
/** The query and the similarities, if the wall shows a search. */
export const searched = () => search;

function emptyText() {
  if (only()) return `No clip here has ${filterText()}. Shift+V shows all.`;
  if (!state.set && state.type === "noise") return "Every clip has a type.";
  if (!state.set && state.type === "rejected") return "Nothing is rejected. Select clips that are not vocalizations, and press X.";
  return "No clips are left here. Choose a type on the left.";
}

function markSelection() {
  for (const [id, tile] of tiles) {
    tile.setAttribute("aria-selected", state.selection.has(id));
    tile.classList.toggle("focus", id === state.focus);
  }
}

function tileFor(clip) {
  const [known, look] = [tiles.get(clip.id), { showType: Boolean(state.set), note: search?.similarities[clip.id]?.toFixed(2) }];
  if (known?.clip.missing === clip.missing) describe(known, clip, look);
  else tiles.set(clip.id, Object.assign(tileOf(clip, look), { role: "option" }));
  return tiles.get(clip.id);
}

function finish() {
  markSelection();
  const more = tiles.size < state.wallIds.length;
  showState(message, state.wallIds.length ? (more ? "Loading more…" : "") : emptyText(), more ? "busy" : "");
  watcher.unobserve(message);
  if (more) watcher.observe(message);
}

async function described(ids, known = []) {
  const clips = new Map(known.map((clip) => [clip.id, clip]));
  const lacking = ids.filter((id) => !clips.has(id));
  if (lacking.length) for (const clip of (await post("clips", { ids: lacking })).clips) clips.set(clip.id, clip);
  return ids.filter((id) => clips.has(id)).map((id) => clips.get(id));
}

export async function showMore(count = tiles.size + PAGE) {
  const clips = await described(state.wallIds.slice(tiles.size, count));
  if (!clips.length) return;
  wall.append(...clips.map(tileFor));
  finish();
}

const watcher = new IntersectionObserver(
  (entries) => entries.some((entry) => entry.isIntersecting) && enqueue(showMore),
  { root: scroller, rootMargin: "600px" },
);

/**
 * Only clips on the wall can be selected. When the user's own edit has taken the one in focus away,
 * the next takes its place, ready for a key. Clips that an undo brings back are selected again.
 */
function selectionAmong(ids, isOwnEdit) {
  const [here, before] = [new Set(ids), new Set(state.wallIds)];
  const back = isOwnEdit && state.edited === "undo" ? ids.filter((id) => !before.has(id)) : [];
  if (back.length && back.length <= PAGE) return { selection: new Set(back), focus: back[0] };
  const selection = new Set([...state.selection].filter((id) => here.has(id)));
  if (here.has(state.focus)) return { selection };
  const after = isOwnEdit && before.has(state.focus) ? state.wallIds.slice(state.wallIds.indexOf(state.focus)) : [];
  const focus = after.find((id) => here.has(id)) ?? null;
  return { focus, selection: focus && !selection.size ? new Set([focus]) : selection };
}

function inSequence(ids) {
  const newcomers = new Set(ids);
  const known = sequence.filter((id) => newcomers.delete(id));
  sequence = [...sequence, ...newcomers];
  return [...known, ...newcomers];
}

async function runSearch() {
  const [kind, query] = state.set?.split(":") ?? [];
  if (kind === "similar") return post("similar", { id: query, only: only() });
  return kind === "upload" ? post("similar-to-upload", { number: Number(query), only: only() }) : null;
}

function source() {
  if (!state.set) return { type: state.type };
  if (state.set === "added") return { added: true };
  return { ids: search ? Object.keys(search.similarities) : state.setIds };
}

function clear() {
  watcher.unobserve(message); // on an empty wall it is in view, and would ask for a second page
  tiles.clear();
  wall.replaceChildren();
  [shown, search] = [{}, null];
  set({ wallIds: [] });
  showState(message, "Loading…", "busy");
}

async function load(isNew) {
  if (isNew) search = await runSearch();
  // After an edit the order is already known, so the server need not sort again.
  const found = await post("wall", { order: isNew ? state.order : "input", only: only(), ...source() });
  if (isNew) sequence = found.ids;
  const ids = isNew ? sequence : inSequence(found.ids);
  const clips = await described(ids.slice(0, Math.max(tiles.size, PAGE)), found.clips);
  const kept = new Set(clips.map(tileFor));
  for (const [id, tile] of tiles) if (!kept.has(tile)) tiles.delete(id);
  arrange(wall, [...kept]);
  if (isNew) scroller.scrollTop = 0;
  if (!state.set) witnesses = { type: state.type, ids: sampleOf(ids, 25) };
  set({ ...selectionAmong(ids, !isNew && state.edited), wallIds: ids });
  finish();
}

async function revealFocus() {
  const { focus, wallIds } = state;
  const place = focus === null || tiles.has(focus) ? -1 : wallIds.indexOf(focus);
  if (place > MOST_TO_SCROLL_PAST) {
    // It is put first, rather than load thousands to reach it.
    const first = (ids) => [focus, ...ids.filter((id) => id !== focus)];
    wall.prepend(...(await described([focus])).map(tileFor));
    sequence = first(sequence);
    set({ wallIds: first(wallIds) });
    markSelection();
  } else if (place >= 0) await showMore(place + PAGE / 2);
  tiles.get(focus)?.scrollIntoView({ block: "nearest" });
}

export async function showWall() {
  sorter.value = state.order;
  if (!sorter.value) set({ order: sorter.options[0].value });
  const wanted = { key: JSON.stringify([state.set ?? [state.type], state.order, only()]), ids: state.set && state.setIds, version: version() };
  const isNew = wanted.key !== shown.key || wanted.ids !== shown.ids;
  if (isNew) clear();
  try {
    if (isNew || wanted.version !== shown.version) await load(isNew);
    else set(selectionAmong(state.wallIds, false));
    shown = wanted;
    await revealFocus();
  } catch (failure) {
    clear(); // no edit may act on clips that are out of date
    set({ selection: new Set(), focus: null });
    showState(message, `The clips could not be loaded. ${failure.message}`, "problem");
    throw failure;
  }
}

/** `place` names a `type`, or a `set` and its `setIds`. `ids` become the selection. */
export function openWall(place, ids = []) {
  const position = "type" in place ? { from: null } : {};
  return go({ view: "types", set: null, setIds: [], ...position, ...place, selection: new Set(ids), focus: ids[0] ?? null });
}

on("selection focus", markSelection);
on("zoom", () => {
  const clips = [...wall.children].map((tile) => tile.clip);
  tiles.clear();
  wall.replaceChildren(...clips.map(tileFor));
  markSelection();
});
const sortBy = (order) => go({ order, selection: new Set(), focus: null });
sorter.onchange = queued(() => sortBy(sorter.value));
command({ group: "Clips", views: ["types"], label: "Sort by the next order", keys: ["b"], run: () => sortBy(sorter.options[(sorter.selectedIndex + 1) % sorter.length].value) });
