// The colour and the shape of each type, and of each value of a column.
import { NO_MARK, nthMark, SHAPES } from "../../shared/marks.js";
import { state } from "./state.js";

const VIRIDIS = ["#440154", "#443983", "#31688e", "#21918c", "#35b779", "#90d743", "#d8c81a"];
export const REJECTED_MARK = { ...NO_MARK, shape: SHAPES[5] };

/** `ordered` is for ranges of a number. */
export const markOf = (index, ordered = false) => nthMark(index, ordered ? VIRIDIS : state.project.colours);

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
