// Each module registers its own commands and views. This one starts them.
import { readAddress } from "./core/address.js";
import { command } from "./core/commands.js";
import { byId, showState } from "./core/dom.js";
import "./core/edits.js";
import "./core/filter.js";
import "./core/help.js";
import { enqueue } from "./core/queue.js";
import { startSettings } from "./core/settings.js";
import { on, state } from "./core/state.js";
import { go, view } from "./core/views.js";
import { showCut } from "./types/cut.js";
import { showList } from "./types/list.js";
import "./types/type-edits.js";
import { showHeading } from "./wall/heading.js";
import "./wall/selection.js";
import "./wall/clip-edits.js";
import "./wall/similar.js";
import { showWall } from "./wall/wall.js";
import { showMap } from "./map/map.js";
import "./views/questions.js";
import "./views/recording-list.js";
import "./views/boxes.js";
import "./views/scores.js";
import "./views/agreement.js";
import "./views/blind.js";
import "./views/results.js";

const VIEWS = [
  ["types", "Types", "t"],
  ["questions", "Check next", "q"],
  ["recordings", "Recordings", "r"],
  ["scores", "Precision", "y"],
  ["agreement", "Agreement", "w"],
  ["results", "Results", "e"],
];

for (const [name, label, key] of VIEWS) {
  command({ id: `view-${name}`, label, keys: [key], when: () => !state.project.blind, run: () => go({ view: name }) });
}

view("types", async () => {
  await showList();
  showCut();
  await showWall().finally(showHeading);
  showMap(); // nothing waits for it
});

on("project", () => {
  if (byId("starting").hidden) return;
  const { name, simulated } = state.project;
  document.title = `${name} · bioembed review`;
  byId("project-name").textContent = name;
  byId("simulated").hidden = !simulated;
  showState(byId("starting"));
  startSettings();
});

enqueue(() => go(readAddress()).catch((failure) => {
  if (!state.project) showState(byId("starting"), `The project could not be opened. ${failure.message} Then load this page again.`, "problem");
  throw failure;
}));
