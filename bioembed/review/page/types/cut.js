// The slider that makes the untouched clusters coarser or finer.
import { post } from "../core/api.js";
import { command } from "../core/commands.js";
import { askYes } from "../core/dialogs.js";
import { byId, clamp, counted, turns } from "../core/dom.js";
import { edit } from "../core/edits.js";
import { enqueue } from "../core/queue.js";
import { filterText, only, state } from "../core/state.js";

const [slider, text, newest] = [byId("cut"), byId("cut-text"), turns()];
const mergeAt = (place) => Number((2 ** clamp(place, Number(slider.min), Number(slider.max))).toFixed(2));

export function showCut() {
  newest();
  slider.value = Math.log2(state.project.merge);
  text.textContent = "";
}

async function preview() {
  if (!state.project.quickCuts) return;
  const isNewest = newest();
  const { types } = await post("cut-preview", { merge: mergeAt(slider.valueAsNumber) });
  if (isNewest()) text.textContent = `→ ${counted(types, "type")}`;
}

async function mayCut(merge) {
  const { clips } = only() ? await post("hidden-in-cut", { merge, only: only() }) : {};
  const warning = `The slider sorts the whole project, and not only ${filterText()}. It will also move ${counted(clips ?? 0, "hidden clip")}.`;
  return !clips || askYes("Move hidden clips too?", warning, "Move them too");
}

async function cut(merge) {
  newest();
  text.textContent = "sorting…";
  try {
    if (await mayCut(merge)) await edit("cut", { merge });
  } finally {
    showCut();
  }
}

slider.oninput = preview;
slider.onchange = (event) => {
  const merge = mergeAt(slider.valueAsNumber);
  slider.blur();
  enqueue(() => cut(merge), event);
};

const common = { group: "Types", views: ["types"] };
const nudge = (steps) => cut(mergeAt(slider.valueAsNumber + steps * slider.step));
command({ ...common, label: "Finer untouched clusters", keys: [","], run: () => nudge(-2) });
command({ ...common, label: "Coarser untouched clusters", keys: ["."], run: () => nudge(2) });
