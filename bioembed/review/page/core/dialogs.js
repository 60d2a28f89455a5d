// Modal dialogs. Each resolves to the user's choice, or to undefined if it is dismissed.
import { Failure } from "./api.js";
import { byId, clamp, element, number } from "./dom.js";
import { dropCommands, typeAhead } from "./queue.js";

const MOST_LISTED = 200;

/** `build(finish)` gives the `content`, and `keys`, which says what each does. */
export function dialog(title, className, build) {
  return new Promise((resolve) => {
    const box = element("dialog", { className, "aria-label": title });
    const finish = (result) => {
      box.close();
      box.remove();
      resolve(result);
    };
    const { content, keys } = build(finish);
    const close = element("button", { className: "quiet", tabIndex: -1, onclick: () => finish() }, "Close", element("kbd", {}, "Esc"));
    box.append(element("header", {}, element("h2", {}, title), close), ...content.filter(Boolean));
    box.onclose = () => finish();
    box.onkeydown = (event) => {
      const act = { Escape: () => finish(), ...keys }[event.key];
      if (!act || event.isComposing || (event.key === "Enter" && event.target.matches("button"))) return;
      event.preventDefault();
      if (!event.repeat || event.key !== "Enter") act();
    };
    byId("toast").hidden = true;
    document.body.append(box);
    box.showModal();
    box.querySelector("input")?.select();
    typeAhead();
  });
}

const remark = (text, kind = "") => text && element("p", { className: `remark ${kind}`, role: "alert" }, text);
export const enterButton = (verb, onclick) => element("button", { className: "primary", onclick }, verb, element("kbd", {}, "Enter"));

export function askYes(title, text, verb) {
  return dialog(title, "small", (finish) => ({
    content: [element("p", { tabIndex: -1, autofocus: true }, text), element("footer", {}, enterButton(verb, () => finish(true)))],
    keys: { Enter: () => finish(true) },
  }));
}

/**
 * `fields` gives each one's first text by its label. `use` gets the texts. If it is refused, the
 * dialog comes back with the reason and with what was written.
 */
export async function askTexts(title, { fields, verb, note }, use, problem = "") {
  const labels = Object.keys(fields);
  const texts = await dialog(title, "small", (finish) => {
    const inputs = labels.map((label, index) => element("input", { value: fields[label], autofocus: !index }));
    const accept = () => finish(inputs.map((input) => input.value));
    const rows = inputs.map((input, index) => element("label", { className: "field" }, labels[index], input));
    return { content: [remark(note), ...rows, remark(problem, "problem"), element("footer", {}, enterButton(verb, accept))], keys: { Enter: accept } };
  });
  try {
    if (texts) await use(...texts);
  } catch (failure) {
    if (!(failure instanceof Failure)) throw failure;
    const written = Object.fromEntries(labels.map((label, index) => [label, texts[index]]));
    await askTexts(title, { fields: written, verb, note }, use, failure.message + dropCommands());
  }
}

/** Those whose `text` holds what was typed: an exact match first, then those that begin with it. */
export function matches(choices, typed) {
  const sought = typed.trim().toLowerCase();
  const rank = ({ text }) => [text === typed.trim(), text.toLowerCase() === sought, text.toLowerCase().startsWith(sought), true].indexOf(true);
  return choices.filter(({ text }) => text.toLowerCase().includes(sought)).sort((a, b) => rank(a) - rank(b));
}

/** `offer(typed)` gives the choices, each with a `value`, a `text`, and perhaps a `note` and a `badge`. */
export function askChoice(title, { placeholder, note }, offer) {
  return dialog(title, "small", (finish) => {
    const input = element("input", { placeholder, autofocus: true, "aria-label": placeholder });
    const list = element("div", { className: "choices", role: "listbox" });
    let [choices, current] = [[], 0];
    const mark = (index) => {
      current = clamp(index, 0, choices.length - 1);
      const rows = list.querySelectorAll("[role=option]");
      rows.forEach((row, each) => { row.setAttribute("aria-selected", each === current); });
      rows[current]?.scrollIntoView({ block: "nearest" });
    };
    input.oninput = () => {
      const all = offer(input.value);
      choices = all.slice(0, MOST_LISTED);
      list.replaceChildren(...choices.map((choice) => element(
        "div",
        { role: "option", onclick: () => finish(choice.value) },
        element("span", { className: "name" }, choice.text),
        choice.badge && element("span", { className: "badge" }, choice.badge),
        element("span", { className: "muted" }, choice.note),
      )));
      const more = all.length - choices.length;
      if (more || !all.length) list.append(element("p", { className: "state" }, more ? `And ${number(more)} more.` : "None has such a name."));
      mark(0);
    };
    input.oninput();
    const keys = {
      ArrowDown: () => mark(current + 1),
      ArrowUp: () => mark(current - 1),
      Enter: () => choices.length && finish(choices[current].value),
    };
    return { content: [remark(note), input, list], keys };
  });
}
