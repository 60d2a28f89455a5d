// What colours the map and what filters it: the types, or any column of the user's table.
import { glyph, NO_MARK } from "../../shared/marks.js";
import { post } from "../core/api.js";
import { command } from "../core/commands.js";
import { byId, element, number, turns } from "../core/dom.js";
import { markOf, markOfType, REJECTED_MARK } from "../core/marks.js";
import { on, set, state } from "../core/state.js";
import { openWall } from "../wall/wall.js";

const MOST_IN_THE_LEGEND = 56;
const MOST_TO_FILTER_BY = 5000;
const TYPE = "\ntype"; // no heading holds a line break
const [colour, filterColumn, filterValue] = ["map-colour", "filter-column", "filter-value"].map(byId);
const newest = turns();
/** The map's ids, their types, and what to call when the colours have changed. */
let map = null;
let fetched = new Map();
let marks = { codes: [], of: [] };

export const markAt = (index) => marks.of[marks.codes[index]] ?? (marks.codes[index] === -2 ? REJECTED_MARK : NO_MARK);

async function columnNamed(name) {
  if (!name || name === TYPE) return map.types;
  if (!fetched.has(name)) fetched.set(name, await post("column", { name }));
  return fetched.get(name);
}

function showLegend(name, values) {
  const choose = (value, code) => (name ? filterBy(name, code) : openWall({ type: value }));
  const keys = values.slice(0, MOST_IN_THE_LEGEND).map((value, code) => element(
    "button",
    { className: "quiet", title: name ? `Show only ${value}` : `Open ${value}`, onclick: () => choose(value, code) },
    glyph(marks.of[code]),
    element("span", { className: "name" }, value),
  ));
  const more = values.length - keys.length;
  byId("legend").replaceChildren(...keys, more ? element("p", { className: "hint" }, `And ${number(more)} more, with the same marks again.`) : "");
}

async function recolour() {
  const [name, isNewest] = [colour.value, newest()];
  const { values, codes, ranges } = await columnNamed(name);
  if (!isNewest()) return;
  marks = { codes, of: values.map((value, code) => (name ? markOf(code, ranges) : markOfType(value))) };
  showLegend(name, values);
  map.repaint();
}

async function filterBy(name, wanted) {
  if (!name) return set({ filter: null });
  const { values, codes } = await columnNamed(name);
  const code = Math.max(wanted, 0);
  filterColumn.value = name;
  filterValue.replaceChildren(...values.slice(0, MOST_TO_FILTER_BY).map((value, each) => new Option(value, each, false, each === code)));
  const ids = new Set(map.ids.filter((_, index) => codes[index] === code));
  return set({ filter: { text: `${name.trim()} ${values[code]}`, name, value: values[code], ids } });
}

async function listColumns() {
  const { names } = await post("columns");
  for (const [list, first] of [[colour, []], [filterColumn, [TYPE]]]) {
    const chosen = list.value;
    list.replaceChildren(list.firstChild, ...[...first, ...names].map((name) => new Option(name.trim(), name, false, name === chosen)));
  }
}

/** Called for each revision. The columns are read anew only when the map's clips have changed. */
export async function useColumns(latest) {
  const anew = latest.ids !== map?.ids;
  map = latest;
  if (anew) fetched = new Map();
  await recolour();
  const { filter } = state;
  if (filter && (anew || filter.name === TYPE)) {
    const code = (await columnNamed(filter.name)).values.indexOf(filter.value);
    await filterBy(code < 0 ? "" : filter.name, code);
  }
  if (anew) await listColumns();
}

colour.onchange = () => map && recolour();
filterColumn.onchange = () => filterBy(filterColumn.value, 0);
filterValue.onchange = () => filterBy(filterColumn.value, Number(filterValue.value));
on("filter", () => {
  filterValue.hidden = !state.filter;
  if (!state.filter) filterColumn.value = "";
});

function nextColour() {
  colour.selectedIndex = (colour.selectedIndex + 1) % colour.length;
  colour.onchange();
}

command({ group: "Map", view: "types", label: "Colour by the next column", keys: ["l"], run: nextColour });
command({ group: "Map", view: "types", label: "Choose what to show only", keys: ["L"], run: () => filterColumn.focus() });
