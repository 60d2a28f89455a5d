// The slider that makes the unconfirmed clusters coarser or finer.
import { post } from "../core/api.js";
import { command } from "../core/commands.js";
import { byId, counted, turns } from "../core/dom.js";
import { edit } from "../core/edits.js";
import { on, state } from "../core/state.js";

const [slider, text, newest] = [byId("cut"), byId("cut-text"), turns()];
const merge = () => Number((2 ** slider.valueAsNumber).toFixed(2));

function showSaved() {
  newest();
  slider.value = Math.log2(state.project.merge);
  text.textContent = "";
}

async function preview() {
  if (!state.project.quickCuts) return;
  const isNewest = newest();
  const { types } = await post("cut-preview", { merge: merge() });
  if (isNewest()) text.textContent = `→ ${counted(types, "type")}`;
}

async function cut() {
  newest();
  text.textContent = "sorting…";
  await edit("cut", { merge: merge() });
  showSaved();
}

function nudge(steps) {
  slider.stepUp(steps);
  return cut();
}

slider.oninput = preview;
slider.onchange = cut;
slider.onpointerup = () => slider.blur();
on("project", showSaved);
command({ group: "Types", view: "types", label: "Finer unconfirmed clusters", keys: [","], run: () => nudge(-2) });
command({ group: "Types", view: "types", label: "Coarser unconfirmed clusters", keys: ["."], run: () => nudge(2) });
