// What stands above and below the wall: its title, and the facts of the selection.
import { glyph } from "../../shared/marks.js";
import { byId, counted, element, number } from "../core/dom.js";
import { markOfType } from "../core/marks.js";
import { speedText } from "../core/settings.js";
import { on, set, state, titled, typeNamed } from "../core/state.js";
import { factsOf } from "./tile.js";
import { tiles } from "./wall.js";

const TITLES = { noise: "No type", rejected: "Rejected" };
const HINT = "Click a clip to hear it. Shift-click or drag to select several.";

function showHeading() {
  const { source, filter, wallIds } = state;
  if (!source) return;
  const type = typeNamed(source.type);
  const title = (type && titled(type.name)) ?? source.title ?? TITLES[source.type] ?? "Added later";
  byId("wall-title").replaceChildren(type ? glyph(markOfType(type.name)) : "", title);
  byId("wall-title").title = title;
  const count = type && !filter ? type.clips : wallIds.length;
  const checked = type?.confirmed && !filter ? `, ${number(type.confirmed)} checked` : "";
  byId("wall-count").textContent = counted(count, "clip") + checked;
  byId("type-actions").hidden = !type;
  byId("wall-sorting").hidden = Boolean(source.ids);
  const everything = element("button", { className: "quiet", onclick: () => set({ filter: null }) }, "Show all");
  byId("wall-intro").replaceChildren(...[
    type?.note && element("p", { className: "note" }, type.note),
    filter && element("p", { className: "note" }, `Only clips with ${filter.text}. `, everything),
    source.intro?.(),
  ].filter(Boolean));
}

function showFacts() {
  const { selection, speed } = state;
  const only = selection.size === 1 && tiles.get([...selection][0]);
  const several = selection.size ? `${counted(selection.size, "clip")} selected` : HINT;
  const text = only ? factsOf(only.clip) : several;
  byId("clip-facts").textContent = speed === 1 ? text : `Plays ${speedText(speed)} · ${text}`;
  byId("clip-facts").classList.toggle("strong", selection.size > 1);
}

on("source project wallIds filter", showHeading);
on("selection wallIds speed", showFacts);
