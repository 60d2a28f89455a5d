// What stands above and below the wall: its title, and the facts of the selection.
import { glyph } from "../../shared/marks.js";
import { byId, counted, element, number } from "../core/dom.js";
import { markOfType } from "../core/marks.js";
import { speedText } from "../core/settings.js";
import { on, openType, state, titled } from "../core/state.js";
import { factsOf, strip, tilePlot } from "./tile.js";
import { searched, tiles } from "./wall.js";

const SETS = { added: "Added later", lasso: "Lassoed on the map", question: "The clips in question" };
const HINT = "Click a clip to hear it. Shift-click or drag to select several.";

function queryOf({ name, clip, picture, seconds }) {
  const sound = clip
    ? strip([clip], { note: "query" })
    : element("div", { className: "tile" }, tilePlot(element("img", { src: picture, alt: `Spectrogram of ${name}` }), seconds));
  const text = "The most alike come first. The figure under each is its similarity, which is 1 for the same sound.";
  return element("div", { className: "query" }, sound, element("p", { className: "muted" }, text));
}

function countOf(type) {
  if (type && type.shown < type.clips) return `${number(type.shown)} of ${counted(type.clips, "clip")}`;
  return counted(state.wallIds.length, "clip") + (type?.confirmed ? `, ${number(type.confirmed)} checked` : "");
}

export function showHeading() {
  const [type, search] = [openType(), searched()];
  const title = state.set ? SETS[state.set] ?? `Similar to ${search?.name ?? "a sound"}` : titled(state.type);
  byId("wall-title").replaceChildren(type ? glyph(markOfType(type.name)) : "", title);
  byId("wall-title").title = title;
  byId("wall-count").textContent = countOf(type);
  byId("type-actions").hidden = !type;
  byId("wall-sorting").hidden = Boolean(state.set) && state.set !== "added";
  byId("wall-intro").replaceChildren(type?.note ? element("p", { className: "note" }, type.note) : "", search ? queryOf(search) : "");
  showFacts();
}

function showFacts() {
  const { selection, speed } = state;
  const single = selection.size === 1 && tiles.get([...selection][0]);
  const several = selection.size ? `${counted(selection.size, "clip")} selected` : HINT;
  const text = single ? factsOf(single.clip) : several;
  byId("clip-facts").textContent = speed === 1 ? text : `Plays ${speedText(speed)} · ${text}`;
  byId("clip-facts").classList.toggle("strong", selection.size > 1);
}

on("selection speed", showFacts);
