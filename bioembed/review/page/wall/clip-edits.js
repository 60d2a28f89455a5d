// What can be done to the selected clips.
import { command } from "../core/commands.js";
import { counted } from "../core/dom.js";
import { edit } from "../core/edits.js";
import { state } from "../core/state.js";
import { askType } from "../types/picker.js";

/** `except` is the type that they have now. */
export async function askAndMove(ids, except) {
  const to = await askType(`Move ${counted(ids.length, "clip")} to`, ids, { except, anyName: true });
  if (to !== undefined) await edit("move", { ids, to });
}

/** One clip after another can be confirmed with one key each. */
function confirm(ids) {
  const next = ids.length === 1 && state.wallIds[state.wallIds.indexOf(ids[0]) + 1];
  return edit("confirm", { ids }, () => (next ? { selection: new Set([next]), focus: next } : {}));
}

const common = { group: "Clips", views: ["types"], when: () => state.selection.size > 0 };
command({ ...common, id: "confirm", label: "Confirm", help: "Confirm that they are in the right type", keys: ["c"], run: () => confirm([...state.selection]) });
command({ ...common, label: "Take a confirmation back", keys: ["u"], run: () => edit("confirm", { ids: [...state.selection], confirmed: false }) });
command({ ...common, id: "move", label: "Move", help: "Move to another type, or a new one", keys: ["m"], run: () => askAndMove([...state.selection], state.set ? null : state.type) });
command({ ...common, id: "reject", label: "Reject", help: "Reject as not a vocalization", keys: ["x", "Delete", "Backspace"], run: () => edit("reject", { ids: [...state.selection] }) });
