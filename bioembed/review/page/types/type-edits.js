// What can be done to the open type as a whole.
import { post } from "../core/api.js";
import { command } from "../core/commands.js";
import { askText, askType } from "../core/dialogs.js";
import { edit } from "../core/edits.js";
import { keepMark } from "../core/marks.js";
import { state, typeNamed } from "../core/state.js";
import { askSplit } from "./split.js";

async function rename(type, revision) {
  const name = await askText(`Rename type ${type.name}`, type.name, "Rename");
  if (name === undefined) return;
  const before = ({ overview }) => {
    // The server tidies the name, so it is found by its place.
    const stored = overview.types[state.project.types.findIndex((each) => each.name === type.name)].name;
    keepMark(type.name, stored);
    if (state.source.type === type.name) state.source.type = stored;
  };
  await edit("rename", { type: type.name, name }, { revision, before });
}

async function merge(type, revision) {
  const nearest = post("nearest-types", { type: type.name }).then(({ names }) => names);
  const into = await askType(`Merge type ${type.name} into`, { nearest, except: type.name });
  if (into === undefined) return;
  await edit("merge", { types: [type.name], into }, { revision, before: () => { state.source = { type: into }; } });
}

async function split(type, revision) {
  const parts = await askSplit(type);
  if (parts) await edit("split", { type: type.name, parts }, { revision });
}

async function note(type, revision) {
  const text = await askText(`Note on type ${type.name}`, type.note, "Save");
  if (text !== undefined) await edit("set_note", { type: type.name, note: text }, { revision });
}

const openType = () => typeNamed(state.source?.type);
const onType = (act) => () => act(openType(), state.project.revision);
const common = { group: "Types", view: "types", when: openType };
command({ ...common, id: "confirm-type", label: "Confirm all", help: "Confirm every clip on this type's wall", keys: ["C"], when: () => openType() && state.wallIds.length, run: () => edit("confirm", { ids: state.wallIds }) });
command({ ...common, id: "rename", label: "Rename", keys: ["n", "F2"], run: onType(rename) });
command({ ...common, id: "merge", label: "Merge", help: "Merge into another type", keys: ["g"], run: onType(merge) });
command({ ...common, id: "split", label: "Split", help: "Split, after a preview", keys: ["s"], when: () => openType()?.clips > 1, run: onType(split) });
command({ ...common, id: "note", label: "Note", help: "Write a note on the type", keys: ["N"], run: onType(note) });
