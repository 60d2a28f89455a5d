// A preview of a split: the most typical clips of each part, before anything is changed.
import { post } from "../core/api.js";
import { dialog, enterButton } from "../core/dialogs.js";
import { counted, element, number, showState, turns } from "../core/dom.js";
import { only } from "../core/state.js";
import { strip } from "../wall/tile.js";

const SHOWN = 6;
const MOST_PARTS = 6;

async function rowsOf(type, parts) {
  const { clips } = await post("clips", { ids: parts.flatMap((ids) => ids.slice(0, SHOWN)) });
  return parts.map((ids, index) => element(
    "section",
    { className: "row" },
    element("h3", {}, index ? "New type" : `Stays in ${type.name}`, element("span", { className: "muted" }, `Part ${index + 1} of ${parts.length}, ${counted(ids.length, "clip")}`)),
    strip(clips.filter((clip) => ids.slice(0, SHOWN).includes(clip.id)), { note: "" }),
  ));
}

/** Resolves to the ids of each part. */
export function askSplit(type, note) {
  return dialog(`Split type ${type.name}`, "wide", (finish) => {
    const [body, newest] = [element("div", { className: "preview", tabIndex: 0, autofocus: true }), turns()];
    const sizes = element("p", { className: "strong", id: "split-sizes" });
    const counts = Array.from({ length: Math.min(type.shown, MOST_PARTS) - 1 }, (_, index) => index + 2);
    const choices = counts.map((count) => element("button", { onclick: () => preview(count) }, String(count)));
    let shown = null;
    const accept = enterButton("Split", () => shown && finish(shown));

    async function preview(count) {
      const [isNewest, message] = [newest(), element("p")];
      showState(message, "Looking for the parts…", "busy");
      body.replaceChildren(message);
      body.focus();
      [shown, accept.disabled, sizes.textContent] = [null, true, ""];
      try {
        const { parts } = await post("split-preview", { type: type.name, parts: count, only: only() });
        const rows = await rowsOf(type, parts);
        if (!isNewest()) return;
        body.replaceChildren(...rows);
        choices.forEach((button, index) => { button.setAttribute("aria-pressed", counts[index] === parts.length); });
        sizes.textContent = `${counted(parts.length, "part")}, of ${new Intl.ListFormat("en").format(parts.map((ids) => number(ids.length)))} clips`;
        [shown, accept.disabled] = [parts.length > 1 && parts, parts.length < 2];
      } catch (failure) {
        showState(message, failure.message, "problem");
      }
    }

    preview(null);
    const footer = element("footer", {}, element("span", { className: "muted" }, "Parts (press the number)"), choices, element("span", { className: "spacer" }), accept);
    return {
      content: [note && element("p", { className: "remark" }, note), sizes, body, footer],
      keys: { Enter: () => accept.click(), ...Object.fromEntries(counts.map((count) => [count, () => preview(count)])) },
    };
  });
}
