// Rows of clips to compare: those in question, and the types that they may belong to.
import { glyph } from "../../shared/marks.js";
import { command } from "../core/commands.js";
import { byId, counted, element } from "../core/dom.js";
import { markOfType } from "../core/marks.js";
import { isPlaying, stop } from "../core/player.js";
import { state, titled } from "../core/state.js";
import { playTile, strip } from "../wall/tile.js";

export const named = (text) => element("span", { className: "name" }, text);
export const typeTitle = (name) => [glyph(markOfType(name)), named(titled(name))];
export const someOf = (clips, size) => (size > clips.length ? `${clips.length} of ${counted(size, "clip")}` : counted(size, "clip"));

export function row(className, title, remark, clips, action) {
  const heading = element("h3", {}, title, element("span", { className: "muted" }, remark));
  return element("section", { className: `row ${className}` }, element("div", {}, heading, action), strip(clips, { bare: true }));
}

/** The first clip of each of these rows in turn. It returns at once. */
export function playRows(rows) {
  const inTurn = async () => {
    for (const tile of [...rows].map((each) => each?.querySelector(".tile"))) if (tile && !await playTile(tile)) break;
  };
  if (isPlaying()) stop();
  else inTurn();
}

function slide({ key }) {
  for (const each of byId(`view-${state.view}`).querySelectorAll(".row .tiles")) {
    each.scrollLeft += (key === "ArrowLeft" ? -0.6 : 0.6) * each.clientWidth;
  }
}

const arrows = ["ArrowLeft", "ArrowRight"];
command({ group: "Rows", views: ["questions", "agreement"], label: "See the clips beyond the edge", keys: arrows, shown: arrows, repeats: true, run: slide });
