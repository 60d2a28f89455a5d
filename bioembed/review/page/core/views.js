// Going to a place: the state changes, and then its view is brought up to date.
import { readAddress, startAfresh } from "./address.js";
import { post } from "./api.js";
import { updateButtons } from "./commands.js";
import { byId } from "./dom.js";
import { enqueue } from "./queue.js";
import { only, set, state } from "./state.js";

const views = new Map();
let [overviewFilter, generation] = [null, 0];

/** `show()` draws the state in `#view-NAME`, and resolves when it has. */
export const view = (name, show) => views.set(name, show);

/** It changes whenever what the server sent before may no longer hold. */
export const version = () => `${state.project.revision} ${generation}`;

export async function go(changes = {}) {
  set(changes);
  if (overviewFilter !== JSON.stringify(only())) await fetchOverview();
  if (state.project.blind) set({ view: "blind" });
  else if (state.view === "blind" || !views.has(state.view)) set({ view: "types" });
  const isNew = document.body.dataset.view !== state.view;
  document.body.dataset.view = state.view;
  for (const name of views.keys()) {
    byId(`view-${name}`).hidden = name !== state.view;
    document.querySelector(`[data-command=view-${name}]`)?.setAttribute("aria-current", name === state.view);
  }
  if (isNew) byId(`view-${state.view}`).focus(); // so that the keys which scroll work on a sheet
  try {
    await views.get(state.view)();
  } finally {
    updateButtons();
  }
}

async function fetchOverview() {
  let project;
  try {
    project = await post("overview", { only: only() });
  } catch (failure) {
    if (failure.status !== 400 || !only()) throw failure;
    set({ column: null, value: null }); // the address names a column that there is not
    project = await post("overview");
  }
  if (state.project && project.blind !== state.project.blind) await startAfresh();
  overviewFilter = JSON.stringify(only());
  generation += 1;
  set({ project });
}

/** Ask for everything anew. */
export function refresh() {
  overviewFilter = null;
  return go();
}

addEventListener("popstate", () => {
  const place = readAddress();
  enqueue(() => go(place));
});
