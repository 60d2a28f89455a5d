// What several modules share. Each field's name is also the event that tells of its change.
export const state = {
  /** The server's overview, as of `project.revision`. It is never changed ahead of the server. */
  project: null,
  view: null,
  /** What the wall shows: `{ type }`, `{ added }`, or `{ title, ids }`. */
  source: null,
  /** The ids on the wall, in order, including those that have not been scrolled to. */
  wallIds: [],
  selection: new Set(),
  /** The clip that the arrow keys start from. */
  focus: null,
  /** `{ text, ids }` while the wall and the map show only some clips. */
  filter: null,
  /** The open recording with its boxes, and the id of the chosen box. */
  recording: null,
  box: null,
  zoom: 1,
  speed: 1,
};

const listeners = new Map();

export function on(names, listener) {
  for (const name of names.split(" ")) listeners.set(name, [...listeners.get(name) ?? [], listener]);
}

export function set(changes) {
  Object.assign(state, changes);
  const told = new Set(Object.keys(changes).flatMap((name) => listeners.get(name) ?? []));
  for (const listener of told) listener();
}

export const typeNamed = (name) => state.project.types.find((each) => each.name === name);

/** The name by which the server knows the wall that a clip is on. */
export const homeOf = (clip) => clip.type ?? (clip.rejected ? "rejected" : "noise");
/** A bare number would not read as a name. */
export const titled = (name) => (/^\d/.test(name) ? `Type ${name}` : name);
export const typeText = (clip) => clip.type ?? (clip.rejected ? "Rejected" : "No type");
