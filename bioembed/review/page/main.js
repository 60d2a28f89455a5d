// Each module registers its own commands and listeners. This one starts them, and switches views.
import { command } from "./core/commands.js";
import { byId, showState } from "./core/dom.js";
import { refresh } from "./core/edits.js";
import "./core/help.js";
import { startSettings } from "./core/settings.js";
import { on, set, state } from "./core/state.js";
import "./types/list.js";
import "./types/type-edits.js";
import "./types/cut.js";
import "./wall/heading.js";
import "./wall/selection.js";
import "./wall/clip-edits.js";
import "./wall/similar.js";
import "./map/map.js";
import "./views/questions.js";
import "./views/recording-list.js";
import "./views/boxes.js";
import "./views/results.js";

const VIEWS = [
  ["types", "Types", "t"],
  ["questions", "Check next", "q"],
  ["recordings", "Recordings", "r"],
  ["results", "Results", "e"],
];

for (const [view, label, key] of VIEWS) {
  command({ id: `view-${view}`, label, keys: [key], run: () => set({ view }) });
  on("view", () => {
    byId(`view-${view}`).hidden = view !== state.view;
    document.querySelector(`[data-command=view-${view}]`).setAttribute("aria-current", view === state.view);
  });
}

try {
  await refresh();
  const { name, simulated } = state.project;
  document.title = `${name} · bioembed review`;
  byId("project-name").textContent = name;
  byId("simulated").hidden = !simulated;
  showState(byId("starting"));
  startSettings();
  set({ view: "types", source: state.source });
} catch (failure) {
  showState(byId("starting"), `The project could not be opened. ${failure.message} Then load this page again.`, "problem");
}
