// The page's one state. Only the queue's jobs change it, and a field's name is also its event.

/** Where the user is. The address holds all of it, so that a reload or Back comes here again. */
export const PLACE = {
  view: "types",
  /** The filter: a column of the user's table, and the only value of it that is shown. */
  column: null,
  value: null,
  /** The open type, `noise` or `rejected`, and the one that J and K go on from, if that is another. */
  type: null,
  from: null,
  /** What is on the wall in its stead: `added`, `lasso`, `question`, `similar:ID` or `upload:N`. */
  set: null,
  setIds: [],
  /** The orders of the wall and of the list, and the column that colours the map. */
  order: "doubt",
  sort: "size",
  colour: null,
  /** The chosen clips, and the one that the arrow keys start from. */
  selection: new Set(),
  focus: null,
  /** The open recording by the id of a clip, the chosen box, and the seconds on the screen. */
  recording: null,
  box: null,
  start: null,
  seconds: null,
  /** The place in a blind sample, or among the disagreements, and that in the sample of scores. */
  at: null,
  scored: null,
  /** The columns that the results compare by, and within. */
  by: null,
  within: null,
};

export const state = {
  ...PLACE,
  /** The server's overview, as of `project.revision`. It is never changed ahead of the server. */
  project: null,
  /** The kind of edit that the page is being redrawn for, if the user has just made one. */
  edited: null,
  /** The ids on the wall, in order, including those that have not been scrolled to. */
  wallIds: [],
  /** When the present question came on the screen. */
  askedAt: 0,
  zoom: 1,
  speed: 1,
};

const listeners = new Map();

export function on(names, listener) {
  for (const name of names.split(" ")) listeners.set(name, [...listeners.get(name) ?? [], listener]);
}

export function set(changes) {
  const changed = Object.keys(changes).filter((name) => state[name] !== changes[name]);
  Object.assign(state, changes);
  for (const listener of new Set(changed.flatMap((name) => listeners.get(name) ?? []))) listener();
}

/** The filter as the server takes it. */
export const only = () => (state.column === null ? null : { column: state.column, value: state.value });
export const filterText = () => `${state.column} ${state.value}`;

export const typeNamed = (name) => state.project.types.find((each) => each.name === name);
export const openType = () => (state.set ? undefined : typeNamed(state.type));
export const NO_TYPES = new Map([["noise", "No type"], ["rejected", "Rejected"]]);

/** The name by which the server knows the wall that a clip is on. */
export const homeOf = (clip) => clip.type ?? (clip.rejected ? "rejected" : "noise");
export const typeText = (clip) => clip.type ?? NO_TYPES.get(homeOf(clip));
/** A bare number would not read as a name. */
export const titled = (name) => NO_TYPES.get(name) ?? (/^\d/.test(name) ? `Type ${name}` : name);
