// Check next: one question at a time, each answered with one key.
import { glyph } from "../../shared/marks.js";
import { Failure, post } from "../core/api.js";
import { command, keyCap } from "../core/commands.js";
import { byId, counted, element, number, showState, turns } from "../core/dom.js";
import { edit } from "../core/edits.js";
import { markOfType } from "../core/marks.js";
import { isPlaying, stop } from "../core/player.js";
import { on, state, titled } from "../core/state.js";
import { playTile, strip } from "../wall/tile.js";
import { openWall } from "../wall/wall.js";

const [sheet, newest] = [byId("question"), turns()];
/** The question on the screen, or null while there is none to answer. */
let current = null;

function wording({ kind, type, size }) {
  return {
    pair: [`Is type ${type} the same as one of these?`, `Type ${type}`, "Merge", "No, it is its own type"],
    part: [`Do these clips belong in type ${type}?`, `Part of type ${type}`, "Move here", "A new type"],
    clip: ["Is this clip in the right type?", `A clip of type ${type}`, "Move here", "A new type"],
    unknown: [`${size > 1 ? "Are these unknown clips" : "Is this unknown clip"} a new type?`, "No type yet", "Move here", "Yes, a new type"],
  }[kind];
}

async function answer(choice) {
  const { revision } = current;
  current = null;
  stop();
  sheet.classList.add("waiting");
  if (!await edit("answer", { choice }, { revision })) await ask();
}

const button = (text, key, choice, className = "") => element("button", { className, onclick: () => current && answer(choice) }, text, keyCap(key));

function row(className, title, size, clips, action) {
  const heading = element("h3", {}, title, element("span", { className: "muted" }, size > clips.length ? `${clips.length} of ${counted(size, "clip")}` : counted(size, "clip")));
  return element("section", { className: `row ${className}` }, element("div", {}, heading, action), strip(clips, { note: "" }));
}

function show(question, answered) {
  const [title, subject, join, apart] = wording(question);
  const options = question.options.map(({ type, size, clips }, index) => {
    const text = type === question.type ? "Yes, keep here" : join;
    return row("option", [glyph(markOfType(type)), element("span", { className: "name" }, titled(type))], size, clips, button(text, String(index + 1), index, "primary"));
  });
  const inspect = element("button", { className: "quiet", onclick: showOnWall }, "See all", keyCap("o"));
  sheet.replaceChildren(
    element("header", {}, element("h2", {}, title), element("span", { className: "muted" }, `${number(answered)} answered · Space plays one of each row`)),
    row("subject", element("span", { className: "name" }, subject), question.size, question.clips, inspect),
    ...options,
    element(
      "footer",
      { className: "actions" },
      button(apart, "n", "new", "primary"),
      question.size > 1 && button("They are a mixture", "m", "mixed"),
      button(question.size > 1 ? "Not vocalizations" : "Not a vocalization", "x", "reject"),
      button("Not sure", "s", "skip"),
    ),
  );
}

async function ask() {
  if (state.view !== "questions") return;
  const [isNewest, message] = [newest(), element("p")];
  current = null;
  sheet.classList.add("waiting");
  showState(message, "Looking for what matters most…", "busy");
  if (!sheet.querySelector(".row")) sheet.replaceChildren(message);
  try {
    const found = await post("question");
    if (!isNewest()) return;
    current = found.question && { ...found.question, size: found.question.ids.length };
    if (current) show(current, found.answered);
    else showState(message, "Nothing is left to ask. Look over the types (T), or go on to the results (E).");
  } catch (failure) {
    if (!(failure instanceof Failure)) throw failure;
    showState(message, `No question could be found. ${failure.message}`, "problem");
  }
  if (!current) sheet.replaceChildren(message);
  sheet.dataset.revision = current?.revision ?? "";
  sheet.classList.remove("waiting");
}

function showOnWall() {
  if (current) openWall(current.kind === "pair" ? { type: current.type } : { title: "The clips in question", ids: current.ids });
}

async function playEachRow() {
  if (isPlaying()) return stop();
  for (const tile of sheet.querySelectorAll(".tile:first-child")) if (!await playTile(tile)) break;
  return undefined;
}

on("view project zoom", ask);

const common = { group: "Check next", view: "questions", when: () => current };
const digits = ["1", "2", "3"];
command({ ...common, label: "It is the type in that row", keys: digits, shown: digits, run: ({ key }) => current.options[key - 1] && answer(key - 1) });
command({ ...common, label: "None of them: a type of its own", keys: ["n"], run: () => answer("new") });
command({ ...common, label: "A mixture: ask about its parts", keys: ["m"], when: () => current?.size > 1, run: () => answer("mixed") });
command({ ...common, label: "Reject as not vocalizations", keys: ["x"], run: () => answer("reject") });
command({ ...common, label: "Not sure", keys: ["s"], run: () => answer("skip") });
command({ ...common, label: "Play one clip of each row", keys: [" "], run: playEachRow });
command({ ...common, label: "See all the clips in question", keys: ["o"], run: showOnWall });
