// Every action is a command with a key. Buttons name one in `data-command`, and `?` lists them all.
import { element } from "./dom.js";
import { on, state } from "./state.js";

export const commands = [];
const NAMES = {
  " ": "Space", Escape: "Esc", Delete: "Del", PageUp: "PgUp", PageDown: "PgDn", "-": "−",
  ArrowLeft: "←", ArrowRight: "→", ArrowUp: "↑", ArrowDown: "↓",
};

/**
 * keys: as `KeyboardEvent.key` has them, so `"Z"` is Shift and z. `Ctrl+` also stands for Cmd.
 * view: the only view in which it works. when: whether it can run now. help: a longer label.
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

const named = (id) => commands.find((each) => each.id === id);

export function updateButtons() {
  if (!state.project) return;
  for (const button of document.querySelectorAll("[data-command]")) {
    const { label, help, keys, when, run } = named(button.dataset.command);
    button.disabled = !when();
    if (button.firstChild) continue;
    button.append(label, keyCap(keys[0]));
    if (help) button.title = help;
    if (!button.popoverTargetElement) button.onclick = (event) => run(event);
  }
}

function keyOf(event) {
  // Caps Lock must not turn "confirm this clip" into "confirm the whole type".
  const letter = event.shiftKey ? event.key.toUpperCase() : event.key.toLowerCase();
  const control = (event.ctrlKey || event.metaKey) && !event.altKey;
  return `${control ? "Ctrl+" : ""}${event.key.length === 1 ? letter : event.key}`;
}

function belongsTo(control, key) {
  if (control.matches("input:not([type=range]), textarea")) return true;
  if (control.matches("select, input")) return /^(Arrow|Page|Home|End|Enter| )/.test(key);
  return control.matches("button, a, summary") && [" ", "Enter"].includes(key);
}

addEventListener("keydown", (event) => {
  if (!state.project || document.querySelector("dialog[open], #settings:popover-open:focus-within")) return;
  const key = keyOf(event);
  if (belongsTo(event.target, key)) {
    if (["Escape", "Enter"].includes(key) && event.target.matches("input")) event.target.blur();
    return;
  }
  if (event.altKey && /^(Arrow|[a-z]$)/i.test(key)) return; // the browser's own
  const matching = commands.filter((each) => each.keys.includes(key));
  const found = matching.find((each) => each.view === state.view) ?? matching.find((each) => !each.view);
  if (!found?.when() || (event.repeat && !found.repeats)) return;
  if (key !== "Escape") event.preventDefault();
  found.run(event);
});

// After a click on a control, Space and the arrows go on working on the clips.
addEventListener("click", (event) => event.detail && event.target.closest("button")?.blur());
addEventListener("change", ({ target }) => target.matches("main select:hover") && target.blur());
on("project view source selection focus wallIds recording box", updateButtons);
