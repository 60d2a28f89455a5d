// What colours the map: the types, or any column of the user's table.
import { glyph, NO_MARK } from "../../shared/marks.js";
import { post } from "../core/api.js";
import { command } from "../core/commands.js";
import { byId, element, number } from "../core/dom.js";
import { markOf, markOfType, REJECTED_MARK } from "../core/marks.js";
import { queued } from "../core/queue.js";
import { state } from "../core/state.js";
import { go } from "../core/views.js";
import { openWall } from "../wall/wall.js";

const MOST_IN_THE_LEGEND = 56;
const chooser = byId("map-colour");
let marks = { codes: [], of: [] };

export const markAt = (index) => marks.of[marks.codes[index]] ?? (marks.codes[index] === -2 ? REJECTED_MARK : NO_MARK);

/** `column` is null for the types. */
export function colourBy(column, { values, codes, ranges }) {
  marks = { codes, of: values.map((value, code) => (column ? markOf(code, ranges) : markOfType(value))) };
  const keys = values.slice(0, MOST_IN_THE_LEGEND).map((value, code) => element(
    "button",
    {
      className: "quiet",
      tabIndex: -1,
      title: column ? `Show only ${value}` : `Open ${value}`,
      onclick: queued(() => (column ? go({ column, value }) : openWall({ type: value }))),
    },
    glyph(marks.of[code]),
    element("span", { className: "name" }, value),
  ));
  const more = values.length - keys.length;
  byId("legend").replaceChildren(...keys, more ? element("p", { className: "hint" }, `And ${number(more)} more, with the same marks again.`) : "");
  chooser.value = column ?? "";
}

export async function listColumns() {
  const { names } = await post("columns");
  chooser.replaceChildren(chooser.firstChild, ...names.map((name) => new Option(name, name)));
  chooser.value = state.colour ?? "";
}

function nextColour() {
  const names = [...chooser.options].map(({ value }) => value || null);
  return go({ colour: names[(names.indexOf(state.colour) + 1) % names.length] });
}

chooser.onchange = queued(() => go({ colour: chooser.value || null }));
command({ group: "Map", views: ["types"], label: "Colour by the next column", keys: ["l"], run: nextColour });
