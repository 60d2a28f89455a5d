// A preview of a split: the most typical clips of each part, before anything is changed.
import { post } from "../core/api.js";
import { dialog } from "../core/dialogs.js";
import { counted, element, showState, turns } from "../core/dom.js";
import { strip } from "../wall/tile.js";

const SHOWN = 6;
const MOST_PARTS = 6;

async function rowsOf(type, parts) {
  const { clips } = await post("clips", { ids: parts.flatMap((ids) => ids.slice(0, SHOWN)) });
  return parts.map((ids, index) => element(
    "section",
    { className: "row" },
    element("h3", {}, index ? "New type" : `Stays in ${type.name}`, element("span", { className: "muted" }, counted(ids.length, "clip"))),
    strip(clips.filter((clip) => ids.slice(0, SHOWN).includes(clip.id)), { note: "" }),
  ));
}

/** Resolves to the ids of each part. */
export function askSplit(type) {
  return dialog(`Split type ${type.name}`, "wide", (finish) => {
    const [body, newest] = [element("div", { className: "preview" }), turns()];
    const accept = element("button", { className: "primary" }, "Split", element("kbd", {}, "Enter"));
    const counts = Array.from({ length: Math.min(type.clips, MOST_PARTS) - 1 }, (_, index) => index + 2);
    const choices = counts.map((count) => element("button", { onclick: () => preview(count) }, String(count)));

    async function preview(count) {
      const [isNewest, message] = [newest(), element("p")];
      showState(message, "Looking for the parts…", "busy");
      body.replaceChildren(message);
      accept.disabled = true;
      try {
        const { parts } = await post("split-preview", { type: type.name, parts: count });
        const rows = await rowsOf(type, parts);
        if (!isNewest()) return;
        body.replaceChildren(...rows);
        choices.forEach((button, index) => { button.setAttribute("aria-pressed", counts[index] === parts.length); });
        Object.assign(accept, { disabled: parts.length < 2, onclick: () => finish(parts) });
      } catch (failure) {
        showState(message, failure.message, "problem");
      }
    }

    const footer = element("footer", {}, element("span", { className: "muted" }, "Parts (press the number)"), choices, element("span", { className: "spacer" }), accept);
    const whole = element("div", { tabIndex: -1, autofocus: true, className: "split" }, body, footer);
    whole.onkeydown = (event) => {
      if (event.key === "Enter") {
        event.preventDefault();
        accept.click();
      } else if (counts.includes(Number(event.key))) preview(Number(event.key));
    };
    for (const button of choices) button.addEventListener("click", () => setTimeout(() => whole.focus()));
    preview(null);
    return [whole];
  });
}
