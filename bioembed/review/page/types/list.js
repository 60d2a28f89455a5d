// The list of types, and the user's place in it.
import { glyph } from "../../shared/marks.js";
import { post } from "../core/api.js";
import { command } from "../core/commands.js";
import { matches } from "../core/dialogs.js";
import { arrange, byId, byName, element, number } from "../core/dom.js";
import { keepMark, markOfType } from "../core/marks.js";
import { enqueue, focusField, queued } from "../core/queue.js";
import { NO_TYPES, on, only, set, state, typeNamed } from "../core/state.js";
import { go } from "../core/views.js";
import { openWall, witnessesOf } from "../wall/wall.js";

const ORDERS = new Map(Object.entries({
  size: (a, b) => b.shown - a.shown,
  name: () => 0,
  checked: (a, b) => a.confirmed / a.clips - b.confirmed / b.clips,
  stability: (a, b) => (a.stability ?? 2) - (b.stability ?? 2),
}));
const [search, sorter] = ["type-search", "type-order"].map(byId);
/** Names as they were first sorted, with those that have gone since. So no edit shuffles the list. */
let sequence = [];
let [sortedFor, known, rows] = [null, new Map(), []];
let filteredFor = null;

function extendSequence() {
  const key = JSON.stringify([state.sort, only(), state.project.merge]);
  const sorted = state.project.types.toSorted((a, b) => ORDERS.get(state.sort)(a, b) || byName(a.name, b.name)).map(({ name }) => name);
  if (key !== sortedFor) [sequence, sortedFor] = [sorted, key];
  const present = new Set(sequence);
  // New types come next, since they are mostly parts of the open one.
  sequence.splice(sequence.indexOf(state.type) + 1 || sequence.length, 0, ...sorted.filter((name) => !present.has(name)));
  known = new Map(state.project.types.map((type) => [type.name, type]));
}

const isListed = (name) => NO_TYPES.has(name) || known.get(name)?.shown > 0 || (known.has(name) && name === state.type);

function neighbour(steps) {
  const all = [...sequence, ...NO_TYPES.keys()];
  const place = all.indexOf(state.from ?? state.type);
  return (steps > 0 ? all.slice(place + 1) : all.slice(0, Math.max(place, 0)).reverse()).find((name) => isListed(name) && name !== state.type);
}

/** The open type may have been renamed, merged or emptied, here or elsewhere, or by an undo. */
async function followType() {
  const { type, from } = state;
  if (state.edited === "undo" && from !== null && typeNamed(from) && !known.get(from)?.shown) set({ type: from, from: null });
  if (NO_TYPES.has(state.type) || typeNamed(state.type)) return true;
  const ids = witnessesOf(type);
  const home = ids.length ? (await post("home", { ids })).type : null;
  if (home === null) return false;
  const isRenamed = !known.has(home);
  if (isRenamed) {
    keepMark(type, home);
    sequence = sequence.filter((name) => name !== home).map((name) => (name === type ? home : name));
  }
  set({ type: home, from: isRenamed ? from : from ?? type });
  return true;
}

/** The next individual may not have the open type at all. */
function followFilter() {
  if (filteredFor === JSON.stringify(only()) || known.get(state.type)?.shown !== 0) return;
  set({ type: sequence.find((name) => known.get(name)?.shown) ?? state.type, from: null });
}

function checkedText({ clips, confirmed }) {
  if (confirmed === clips) return element("span", { className: "checked" }, "✓ all");
  return element("span", {}, confirmed ? `${Math.max(Math.floor((100 * confirmed) / clips), 1)}%` : "–");
}

function row(place, text, clips, ...rest) {
  const made = element(
    "button",
    { className: "type-row", title: text, onclick: queued(() => openWall(place)) },
    glyph(markOfType(place.type)),
    element("span", { className: "name" }, text),
    element("span", {}, number(clips)),
    rest,
  );
  return Object.assign(made, { place });
}

function typeRow(type) {
  const stability = element("span", {}, type.stability?.toFixed(2) ?? "–");
  const made = row({ type: type.name }, type.name, type.shown, stability, checkedText(type));
  return Object.assign(made, { shows: JSON.stringify(type) });
}

const found = (typed) => matches(sequence.filter(isListed).map((text) => ({ text })), typed).map(({ text }) => known.get(text));

function draw() {
  const { types, noise, rejected, added } = state.project;
  const unchanged = new Map(rows.map((each) => [each.shows, each]));
  rows = found(search.value).map((type) => unchanged.get(JSON.stringify(type)) ?? typeRow(type));
  const others = [
    row({ type: "noise" }, "No type", noise),
    row({ type: "rejected" }, "Rejected", rejected),
    ...(added ? [row({ set: "added" }, "Added later", added)] : []),
  ];
  const none = types.length ? "No type that is shown has such a name." : "There are no types yet. Select clips and move them to a new one.";
  arrange(byId("type-list"), rows.length ? rows : [element("p", { className: "state" }, none)]);
  byId("other-list").replaceChildren(...others);
  for (const each of [...rows, ...others]) {
    each.setAttribute("aria-current", state.set ? each.place.set === state.set : each.place.type === state.type);
  }
  byId("type-list").querySelector("[aria-current=true]")?.scrollIntoView({ block: "nearest" });
}

function showProgress() {
  const sum = (field) => state.project.types.reduce((total, type) => total + type[field], 0);
  const [max, value, count] = [sum("clips"), sum("confirmed"), state.project.types.length];
  Object.assign(byId("progress"), { max: max || 1, value });
  byId("progress-text").textContent = `${number(count)} type${count === 1 ? "" : "s"} · ${number(value)} of ${number(max)} clips checked`;
}

export async function showList() {
  if (!ORDERS.has(state.sort)) set({ sort: "size" });
  const isOpen = await followType();
  extendSequence();
  if (!isOpen) set({ type: neighbour(1), from: null });
  else followFilter();
  filteredFor = JSON.stringify(only());
  sorter.value = state.sort;
  draw();
  showProgress();
}

function openNext(steps) {
  const type = neighbour(steps);
  return type !== undefined && openWall({ type });
}

// Answers change types all over the list while it is not in sight, so there is no place to keep.
on("edited", () => { if (state.edited === "answer") sortedFor = null; });
search.oninput = draw;
search.onkeydown = ({ key }) => {
  if (!["Enter", "Escape"].includes(key)) return;
  const [best] = key === "Enter" && search.value.trim() ? found(search.value) : [];
  search.value = "";
  enqueue(() => (best ? openWall({ type: best.name }) : draw()));
};
sorter.onchange = queued(() => go({ sort: sorter.value }));

const common = { group: "Types", views: ["types"] };
const nextOrder = () => go({ sort: sorter.options[(sorter.selectedIndex + 1) % sorter.length].value });
command({ ...common, label: "Next type", keys: ["j", "PageDown"], repeats: true, run: () => openNext(1) });
command({ ...common, label: "Previous type", keys: ["k", "PageUp"], repeats: true, run: () => openNext(-1) });
command({ ...common, label: "Find a type by name", keys: ["/"], run: () => focusField(search) });
command({ ...common, label: "Sort the list by the next order", keys: ["B"], run: nextOrder });
