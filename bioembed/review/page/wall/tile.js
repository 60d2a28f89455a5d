// A clip's spectrogram, with axes and a caption. All tiles share one time scale.
import { glyph } from "../../shared/marks.js";
import { plot } from "../../shared/plot.js";
import { address } from "../core/api.js";
import { duration, element } from "../core/dom.js";
import { markOfType } from "../core/marks.js";
import { play } from "../core/player.js";
import { homeOf, state, typeText } from "../core/state.js";
import { toast } from "../core/toast.js";

const WIDEST = 540;
const MISSING = "The recording is not where it was. Run bioembed project relocate to find it. "
  + "The clip can be edited all the same.";

export const pixelsPerSecond = () => state.project.pixelsPerSecond * state.zoom;
export const tileHeight = () => Math.round(state.project.rows * Math.sqrt(state.zoom));

export function tilePlot(picture, seconds) {
  return plot(picture, { seconds, pixelsPerSecond: pixelsPerSecond(), height: tileHeight(), band: state.project.band });
}

function plotOf(clip) {
  const seconds = Math.min(clip.seconds, (WIDEST * Math.sqrt(state.zoom)) / pixelsPerSecond());
  const absent = (text) => element("span", { className: "absent" }, text);
  const picture = element("img", { alt: "", loading: "lazy", draggable: false });
  const made = tilePlot(picture, seconds);
  if (clip.missing) {
    picture.replaceWith(absent("Audio not found"));
    return made;
  }
  const [columns, rows] = [seconds * pixelsPerSecond(), tileHeight()].map((side) => Math.ceil(side * devicePixelRatio));
  picture.src = address(`picture/${clip.id}`, { seconds, columns, rows });
  picture.onerror = () => picture.replaceWith(absent("No picture"));
  if (seconds < clip.seconds) picture.after(element("span", { className: "cut" }, `cut from ${duration(clip.seconds)}`));
  return made;
}

export function factsOf(clip) {
  const place = clip.onset ? `${clip.file} at ${clip.onset.toFixed(2)} s` : clip.file;
  const facts = Object.entries(clip.facts).map(([name, value]) => `${name} ${value}`);
  return [place, duration(clip.seconds), ...facts].join(" · ");
}

/** showType: name the clip's type. note: a figure to show in place of its confidence. bare: no caption. */
export function describe(tile, clip, { showType = false, note, bare = false } = {}) {
  tile.clip = clip;
  if (bare) {
    if (clip.file) tile.title = factsOf(clip);
    return;
  }
  const checked = clip.confirmed && !clip.rejected;
  const figure = note ?? (checked || clip.type === null ? "" : `${Math.round(100 * clip.confidence)}%`);
  const who = clip.facts.individual ?? clip.file;
  tile.title = `${factsOf(clip)}${clip.type === null ? "" : `\nConfidence in type ${clip.type}: ${Math.round(100 * clip.confidence)}%`}`;
  tile.setAttribute("aria-label", `${typeText(clip)}${checked ? ", confirmed" : ""}: ${factsOf(clip)}`);
  tile.lastChild.replaceChildren(...[
    showType && glyph(markOfType(homeOf(clip))),
    element("span", { className: showType ? "name strong" : "name" }, showType ? typeText(clip) : who),
    figure && element("span", { className: "figure" }, figure),
    checked && element("span", { className: "checked" }, "✓"),
  ].filter(Boolean));
}

export function tileOf(clip, look) {
  const tile = element("div", { className: "tile", "data-id": clip.id }, plotOf(clip), element("div", { className: "caption" }));
  describe(tile, clip, look);
  return tile;
}

export function playTile(tile) {
  if (tile.clip.missing) return toast(MISSING, "warning");
  return play(`sound/${tile.clip.id}`, {}, tile.querySelector(".frame"), pixelsPerSecond());
}

/** Tiles that are only for looking at and listening to. */
export function strip(clips, look) {
  return element("div", { className: "tiles" }, clips.map((clip) => {
    const tile = tileOf(clip, look);
    tile.onclick = () => playTile(tile);
    return tile;
  }));
}
