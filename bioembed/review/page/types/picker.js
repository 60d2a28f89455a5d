// Choosing the type to move clips to, or to merge into.
import { post } from "../core/api.js";
import { askChoice, matches } from "../core/dialogs.js";
import { byName, counted, sampleOf } from "../core/dom.js";
import { state, titled } from "../core/state.js";

const NO_TYPE = { value: "noise", text: "No type", note: "a vocalization that fits none" };

/** The page calls the type 4 "Type 4", so those words must not make a new type. */
function nameOf(typed) {
  const names = state.project.types.map(({ name }) => name);
  return names.includes(typed) ? typed : names.find((name) => name !== titled(name) && titled(name).toLowerCase() === typed.toLowerCase()) ?? typed;
}

/** The types most like `ids` come first. except: one not to offer. anyName: a new type, or none, will do. */
export async function askType(title, ids, { except, anyName, note }) {
  const { names: nearest } = await post("nearest-types", { ids: sampleOf(ids, 500) });
  const rank = ({ name }) => (nearest.includes(name) ? nearest.indexOf(name) : nearest.length);
  const types = state.project.types
    .filter(({ name }) => name !== except)
    .sort((a, b) => rank(a) - rank(b) || !a.shown - !b.shown || byName(a.name, b.name))
    .map(({ name, clips }) => ({ value: name, text: name, note: counted(clips, "clip"), badge: nearest.includes(name) && "alike" }));
  const placeholder = anyName ? "Choose a type, or write a new name" : "Choose a type";
  return askChoice(title, { placeholder, note }, (text) => {
    const typed = nameOf(text.trim());
    // Enter must not take the type's own name for part of another's, as "1" of "12".
    if (typed === except) return [];
    if (anyName && /^(no\s+type|noise)$/i.test(typed) && !types.some(({ value }) => value === typed)) return [NO_TYPE];
    const found = matches(anyName ? [...types, NO_TYPE] : types, typed);
    const isNew = anyName && typed && found[0]?.text.toLowerCase() !== typed.toLowerCase();
    return isNew ? [{ value: typed, text: typed, note: "new type" }, ...found] : found;
  });
}
