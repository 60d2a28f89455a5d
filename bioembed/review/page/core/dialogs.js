// Modal dialogs. Each resolves to the user's choice, or to undefined if it is dismissed.
import { byId, byName, clamp, counted, element } from "./dom.js";
import { state } from "./state.js";

const MOST_LISTED = 200;

/** `build(finish)` gives the content. */
export function dialog(title, className, build) {
  return new Promise((resolve) => {
    const box = element("dialog", { className, "aria-label": title });
    const finish = (result) => {
      box.close();
      box.remove();
      resolve(result);
    };
    const close = element("button", { className: "quiet", tabIndex: -1, onclick: () => finish() }, "Close", element("kbd", {}, "Esc"));
    box.append(element("header", {}, element("h2", {}, title), close), ...build(finish));
    box.onclose = () => finish();
    byId("toast").hidden = true;
    document.body.append(box);
    box.showModal();
  });
}

export function askText(title, value, verb) {
  return dialog(title, "small", (finish) => {
    const input = element("input", { value, autofocus: true, "aria-label": title, onfocus: () => input.select() });
    input.onkeydown = (event) => {
      if (event.key !== "Enter" || event.isComposing) return;
      event.preventDefault();
      finish(input.value);
    };
    const button = element("button", { className: "primary", onclick: () => finish(input.value) }, verb, element("kbd", {}, "Enter"));
    return [input, element("footer", {}, button)];
  });
}

function choicesFor(text, nearest, { except, anyName }) {
  const typed = text.trim();
  const rank = ({ name }) => {
    if (name === typed) return -1;
    return nearest.includes(name) ? nearest.indexOf(name) : nearest.length;
  };
  const choices = state.project.types
    .filter(({ name }) => name !== except && name.toLowerCase().includes(typed.toLowerCase()))
    .sort((a, b) => rank(a) - rank(b) || byName(a.name, b.name))
    .slice(0, MOST_LISTED)
    .map(({ name, clips }) => ({ name, text: name, note: counted(clips, "clip"), near: nearest.includes(name) }));
  if (!anyName) return choices;
  if (except !== "noise" && "no type".includes(typed.toLowerCase())) {
    choices.push({ name: "noise", text: "No type", note: "a vocalization that fits none" });
  }
  if (!typed || typed === except || choices.some(({ name }) => name === typed)) return choices;
  // Enter takes what was typed: "1" must not land in type "12".
  return [{ name: typed, text: typed, note: "new type" }, ...choices];
}

/**
 * nearest: a promise of the names to offer first. except: one not to offer.
 * anyName: whether a new type, or none, may be chosen.
 */
export function askType(title, options) {
  return dialog(title, "small", (finish) => {
    const placeholder = options.anyName ? "Choose a type, or write a new name" : "Choose a type";
    const input = element("input", { placeholder, autofocus: true, "aria-label": placeholder });
    const list = element("div", { className: "choices", role: "listbox" });
    let [choices, current, nearest] = [[], 0, []];
    const mark = (index) => {
      current = clamp(index, 0, choices.length - 1);
      [...list.children].forEach((row, each) => { row.setAttribute("aria-selected", each === current); });
      list.children[current]?.scrollIntoView({ block: "nearest" });
    };
    input.oninput = () => {
      choices = choicesFor(input.value, nearest, options);
      list.replaceChildren(...choices.map(({ name, text, note, near }) => element(
        "div",
        { role: "option", onclick: () => finish(name) },
        element("span", { className: "name" }, text),
        near && element("span", { className: "badge" }, "alike"),
        element("span", { className: "muted" }, note),
      )));
      if (!choices.length) list.append(element("p", { className: "state" }, "No other type has such a name."));
      mark(0);
    };
    input.onkeydown = (event) => {
      const step = { ArrowDown: 1, ArrowUp: -1, Enter: 0 }[event.key];
      if (step === undefined || event.isComposing) return;
      event.preventDefault();
      if (step) mark(current + step);
      else if (choices.length) finish(choices[current].name);
    };
    // The list waits for the nearest types, so that it does not change under the pointer.
    options.nearest.then((names) => { nearest = names; }).finally(input.oninput);
    return [input, list];
  });
}
