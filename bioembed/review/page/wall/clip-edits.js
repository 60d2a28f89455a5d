// What can be done to the selected clips.
import { post } from "../core/api.js";
import { command } from "../core/commands.js";
import { askType } from "../core/dialogs.js";
import { counted } from "../core/dom.js";
import { edit } from "../core/edits.js";
import { state } from "../core/state.js";
import { choose } from "./selection.js";
import { tiles } from "./wall.js";

/** `except` is the type that they have now. */
export async function askAndMove(ids, except) {
  const { revision } = state.project;
  const nearest = post("nearest-types", { ids }).then(({ names }) => names);
  const to = await askType(`Move ${counted(ids.length, "clip")} to`, { nearest, except, anyName: true });
  return to !== undefined && edit("move", { ids, to }, { revision });
}

/** One clip after another can be confirmed with one key each. */
function confirm(ids) {
  const next = ids.length === 1 && tiles.get(ids[0])?.nextSibling;
  if (next) choose(next.clip.id);
  return edit("confirm", { ids });
}

const common = { group: "Clips", view: "types", when: () => state.selection.size > 0 };
command({ ...common, id: "confirm", label: "Confirm", help: "Confirm that they are in the right type", keys: ["c"], run: () => confirm([...state.selection]) });
command({ ...common, label: "Take a confirmation back", keys: ["u"], run: () => edit("confirm", { ids: [...state.selection], confirmed: false }) });
command({ ...common, id: "move", label: "Move", help: "Move to another type, or a new one", keys: ["m"], run: () => askAndMove([...state.selection], state.source.type) });
command({ ...common, id: "reject", label: "Reject", help: "Reject as not a vocalization", keys: ["x", "Delete", "Backspace"], run: () => edit("reject", { ids: [...state.selection] }) });
