// Check next: one question at a time, each answered with one key.
import { post } from "../core/api.js";
import { command, keyButton } from "../core/commands.js";
import { byId, element, number, showState } from "../core/dom.js";
import { edit } from "../core/edits.js";
import { stop } from "../core/player.js";
import { filterText, on, only, set, typeNamed } from "../core/state.js";
import { version, view } from "../core/views.js";
import { openWall } from "../wall/wall.js";
import { named, playRows, row, someOf, typeTitle } from "./rows.js";

const sheet = byId("question");
/** The question on the screen, or null while there is none to answer. */
let current = null;
let askedFor = null;

function wording({ kind, type, ids }) {
  const whose = only() ? `, of ${filterText()},` : "";
  return {
    pair: [`Is type ${type}${whose} the same as one of these?`, `Type ${type}`, only() ? "Move here" : "Merge", "No, it is its own type"],
    part: [`Do these clips belong in type ${type}?`, `Part of type ${type}`, "Move here", "A new type"],
    clip: ["Is this clip in the right type?", `A clip of type ${type}`, "Move here", "A new type"],
    unknown: [`${ids.length > 1 ? "Are these unknown clips" : "Is this unknown clip"} a new type?`, "No type yet", "Move here", "Yes, a new type"],
  }[kind];
}

function draw() {
  const [[title, subject, join, apart], size] = [wording(current), current.ids.length];
  const options = current.options.map(({ type, clips }, index) => {
    const button = keyButton(type === current.type ? "Yes, keep here" : join, String(index + 1), "primary");
    return row("option", typeTitle(type), someOf(clips, typeNamed(type)?.shown ?? 0), clips, button);
  });
  sheet.replaceChildren(
    element("header", {}, element("h2", {}, title), element("span", { className: "muted" }, `${number(current.answered)} answered · Space plays one of each row`)),
    row("subject", named(subject), someOf(current.clips, size), current.clips, keyButton("See all", "o", "quiet")),
    ...options,
    element(
      "footer",
      { className: "actions" },
      keyButton(apart, "n", "primary"),
      size > 1 && keyButton("They are a mixture", "m"),
      keyButton(size > 1 ? "Not vocalizations" : "Not a vocalization", "x"),
      keyButton("Not sure", "s"),
    ),
  );
}

async function ask() {
  const message = element("p");
  current = null;
  sheet.classList.add("waiting");
  showState(message, "Looking for what matters most…", "busy");
  if (!sheet.querySelector(".row")) sheet.replaceChildren(message);
  try {
    const { question, answered } = await post("question", { only: only() });
    [current, askedFor] = [question && { ...question, answered }, version()];
    byId("view-questions").scrollTop = 0; // the clips in question must be in sight
    if (current) draw();
    else showState(message, `Nothing is left to ask${only() ? ` about ${filterText()}` : ""}. Look over the types (T), or go on to the results (E).`);
  } catch (failure) {
    showState(message, `No question could be found. ${failure.message}`, "problem");
    throw failure;
  } finally {
    if (!current) sheet.replaceChildren(message);
    sheet.classList.remove("waiting");
  }
}

view("questions", async () => {
  if (askedFor !== version()) await ask();
  set({ askedAt: performance.now() });
});
on("zoom", () => current && draw());

function answer(choice) {
  stop();
  return edit("answer", { choice, only: only() });
}

const showOnWall = () => openWall(current.kind === "pair" ? { type: current.type } : { set: "question", setIds: current.ids });

const common = { group: "Check next", views: ["questions"], when: () => current };
const [deciding, digits] = [{ ...common, answers: true }, ["1", "2", "3"]];
command({ ...deciding, label: "It is the type in that row", keys: digits, shown: digits, run: ({ key }) => current.options[key - 1] && answer(key - 1) });
command({ ...deciding, label: "None of them: a type of its own", keys: ["n"], run: () => answer("new") });
command({ ...deciding, label: "A mixture: ask about its parts", keys: ["m"], when: () => current?.ids.length > 1, run: () => answer("mixed") });
command({ ...deciding, label: "Reject as not vocalizations", keys: ["x"], run: () => answer("reject") });
command({ ...common, label: "Not sure", keys: ["s"], run: () => answer("skip") });
command({ ...common, label: "Play one clip of each row", keys: [" "], run: () => playRows(sheet.querySelectorAll(".row")) });
command({ ...common, label: "See all the clips in question", keys: ["o"], run: showOnWall });
