// What can be done to the open type. Under a filter, only its name and its note reach hidden clips.
import { command } from "../core/commands.js";
import { askTexts } from "../core/dialogs.js";
import { counted } from "../core/dom.js";
import { edit } from "../core/edits.js";
import { openType, state } from "../core/state.js";
import { askType } from "./picker.js";
import { askSplit } from "./split.js";

const hiddenOf = (type) => type.clips > type.shown && counted(type.clips - type.shown, "hidden clip");

function describe(type, title, [field, label], kind) {
  const note = hiddenOf(type) && `This holds for the whole type, with its ${hiddenOf(type)}.`;
  const use = (text) => edit(kind, { type: type.name, [field]: text });
  return askTexts(title, { fields: { [label]: type[field] }, verb: "Save", note }, use);
}

async function merge(type) {
  const note = hiddenOf(type) && `Only the ${counted(type.shown, "clip")} shown will move. ${type.name} keeps its ${hiddenOf(type)}.`;
  const into = await askType(`Merge type ${type.name} into`, state.wallIds, { except: type.name, note });
  if (into === undefined) return;
  const place = () => ({ type: into, from: state.from ?? type.name, selection: new Set(), focus: null });
  await (note ? edit("move", { ids: state.wallIds, to: into, confirm: null }, place) : edit("merge", { types: [type.name], into }, place));
}

async function split(type) {
  const parts = await askSplit(type, hiddenOf(type) && `Only the ${counted(type.shown, "clip")} shown are split. ${type.name} keeps its ${hiddenOf(type)}.`);
  if (parts) await edit("split", { type: type.name, parts });
}

const common = { group: "Types", views: ["types"], when: openType };
const showing = (least) => () => openType()?.shown >= least;
command({ ...common, id: "confirm-type", label: "Confirm all", help: "Confirm every clip on this type's wall", keys: ["C"], when: showing(1), run: () => edit("confirm", { ids: state.wallIds }) });
command({ ...common, id: "rename", label: "Rename", keys: ["n", "F2"], run: () => describe(openType(), `Rename type ${state.type}`, ["name", "Name"], "rename") });
command({ ...common, id: "merge", label: "Merge", help: "Merge into another type", keys: ["g"], when: showing(1), run: () => merge(openType()) });
command({ ...common, id: "split", label: "Split", help: "Split, after a preview", keys: ["s"], when: showing(2), run: () => split(openType()) });
command({ ...common, id: "note", label: "Note", help: "Write a note on the type", keys: ["N"], run: () => describe(openType(), `Note on type ${state.type}`, ["note", "Note"], "set_note") });
