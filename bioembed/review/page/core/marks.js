// A colour and a shape for each category, so that no meaning rests on colour alone.
import { element } from "./dom.js";
import { state } from "./state.js";

const SHAPES = [
  "M0-1A1 1 0 0 1 0 1A1 1 0 0 1 0-1Z",
  "M0-1.2L1.15 .9H-1.15Z",
  "M-.9-.9H.9V.9H-.9Z",
  "M-.4-1.2H.4V-.4H1.2V.4H.4V1.2H-.4V.4H-1.2V-.4H-.4Z",
  "M0-1.25L1.1 0L0 1.25L-1.1 0Z",
  "M0-.55L.6-1.15L1.15-.6L.55 0L1.15 .6L.6 1.15L0 .55L-.6 1.15L-1.15 .6L-.55 0L-1.15-.6L-.6-1.15Z",
  "M0 1.2L1.15-.9H-1.15Z",
  "M0-1.35L.4-.45L1.3-.35L.6 .3L.8 1.2L0 .7L-.8 1.2L-.6 .3L-1.3-.35L-.4-.45Z",
];
const VIRIDIS = ["#440154", "#443983", "#31688e", "#21918c", "#35b779", "#90d743", "#d8c81a"];
export const NO_MARK = { colour: "#aab1ba", shape: SHAPES[0] };
export const REJECTED_MARK = { colour: "#aab1ba", shape: SHAPES[5] };

/** `ordered` is for ranges of a number. Seven colours and eight shapes meet in 56 pairs. */
export function markOf(index, ordered = false) {
  const colours = ordered ? VIRIDIS : state.project.colours;
  return { colour: colours[index % colours.length], shape: SHAPES[index % SHAPES.length] };
}

const styleOfType = new Map();

/** A type keeps its mark while the page is open, whatever happens to the others. */
export function markOfType(name) {
  if (!styleOfType.has(name)) {
    for (const each of state.project.types) {
      if (!styleOfType.has(each.name)) styleOfType.set(each.name, styleOfType.size);
    }
  }
  if (styleOfType.has(name)) return markOf(styleOfType.get(name));
  return name === "rejected" ? REJECTED_MARK : NO_MARK;
}

export const keepMark = (old, name) => styleOfType.set(name, styleOfType.get(old));

export function glyph({ colour, shape }) {
  const [svg, path] = ["svg", "path"].map((tag) => document.createElementNS("http://www.w3.org/2000/svg", tag));
  svg.setAttribute("viewBox", "-1.4 -1.4 2.8 2.8");
  path.setAttribute("d", shape);
  path.setAttribute("fill", colour);
  svg.append(path);
  return element("span", { className: "glyph", "aria-hidden": "true" }, svg);
}
