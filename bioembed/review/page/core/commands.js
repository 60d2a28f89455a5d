// Every action is a command with a key. Buttons name one in `data-command`, and `?` lists them all.
import { element } from "./dom.js";
import { enqueue, isBusy } from "./queue.js";
import { on, state } from "./state.js";
import { toast } from "./toast.js";

export const commands = [];
const NAMES = {
  " ": "Space", Escape: "Esc", Delete: "Del", PageUp: "PgUp", PageDown: "PgDn", "-": "−",
  ArrowLeft: "←", ArrowRight: "→", ArrowUp: "↑", ArrowDown: "↓",
};
let byPointer = false;

/**
 * keys: as `KeyboardEvent.key` has them, so `"Z"` is Shift and z. `Ctrl+` also stands for Cmd.
 * views: the only ones in which it works. when: whether it can run now. help: a longer label.
 * answers: it answers a question, which must have been on the screen when the key was pressed.
 * run: gets `key`, `shiftKey` and `timeStamp`. The next job waits for what it returns.
 */
export function command(definition) {
  commands.push({ when: () => true, ...definition });
}

export function keyCap(key) {
  const [, control, rest] = key.match(/^(Ctrl\+)?(.+)$/s);
  const shift = /^[A-Z]$/.test(rest) ? "⇧" : "";
  const name = NAMES[rest] ?? (rest.length === 1 ? rest.toUpperCase() : rest);
  return element("kbd", {}, `${control ? "Ctrl " : ""}${shift}${name}`);
}

const worksHere = ({ views }) => !views || views.includes(state.view);

function perform(found, event) {
  if (!state.project || !found || !worksHere(found) || !found.when()) return undefined;
  if (found.answers && event.timeStamp < state.askedAt) {
    return toast("That came before this question was on the screen, so it was not taken as its answer.", "warning");
  }
  return found.run(event);
}

/** A view's own command comes before one that works everywhere. */
function commandFor(key) {
  const matching = commands.filter((each) => each.keys.includes(key) && worksHere(each));
  return matching.find((each) => each.views) ?? matching[0];
}

/** A button that does what a key does. */
export function keyButton(text, key, className = "") {
  const onclick = (event) => enqueue(() => perform(commandFor(key), { key, timeStamp: event.timeStamp }), event);
  return element("button", { className, onclick }, text, keyCap(key));
}

export function updateButtons() {
  if (!state.project) return;
  for (const button of document.querySelectorAll("[data-command]")) {
    const found = commands.find((each) => each.id === button.dataset.command);
    button.disabled = !worksHere(found) || !found.when();
    if (button.firstChild) continue;
    button.append(found.label, keyCap(found.keys[0]));
    if (found.help) button.title = found.help;
    if (!button.popoverTargetElement) button.onclick = (event) => enqueue(() => perform(found, event), event);
  }
}

function keyOf(event) {
  // Caps Lock must not turn "confirm this clip" into "confirm the whole type".
  const letter = event.shiftKey ? event.key.toUpperCase() : event.key.toLowerCase();
  const control = (event.ctrlKey || event.metaKey) && !event.altKey;
  return `${control ? "Ctrl+" : ""}${event.key.length === 1 ? letter : event.key}`;
}

function belongsTo(control, key) {
  if (control.matches("input[type=range]")) return /^(Arrow|Page|Home|End|Enter|Escape)/.test(key);
  if (control.matches("input, textarea, select")) return true;
  return control.matches("button, a, summary") && [" ", "Enter"].includes(key);
}

addEventListener("keydown", (event) => {
  const [key, { target }] = [keyOf(event), event];
  byPointer = false;
  if (event.defaultPrevented || document.querySelector("dialog[open]")) return;
  if (belongsTo(target, key)) {
    if (["Escape", "Enter"].includes(key) && target.matches("input, select")) {
      if (key === "Enter") event.preventDefault();
      target.blur();
    }
    return;
  }
  if (event.altKey && /^(Arrow|[a-z]$)/i.test(key)) return; // the browser's own
  // What a key means is settled at its turn, when another view or a dialog may be open.
  const mayCount = key.length === 1 || key === "Enter" || commands.some((each) => each.keys.includes(key));
  if (!(isBusy() ? mayCount : commandFor(key))) return;
  if (key !== "Escape") event.preventDefault();
  if (event.repeat && (isBusy() || !commandFor(key).repeats)) return;
  enqueue(() => perform(commandFor(key), event), event);
});

// A control that was used with the pointer hands the keyboard back to the clips.
addEventListener("pointerdown", () => { byPointer = true; });
addEventListener("click", (event) => event.detail && event.target.closest("button")?.blur());
addEventListener("change", ({ target }) => byPointer && target.matches("select, [type=range]") && target.blur());
addEventListener("pointerup", () => setTimeout(() => document.querySelector("[type=range]:focus")?.blur()));
on("selection focus box start seconds", updateButtons);
