// The results of blind checks, and the queue of clips on which the reviewers disagree.
import { startAfresh } from "../core/address.js";
import { Failure, post } from "../core/api.js";
import { command, keyButton } from "../core/commands.js";
import { askTexts } from "../core/dialogs.js";
import { byId, card, counted, element, number, table } from "../core/dom.js";
import { edit } from "../core/edits.js";
import { on, set, state, titled } from "../core/state.js";
import { go, view } from "../core/views.js";
import { askType } from "../types/picker.js";
import { openRecording } from "./recording.js";
import { named, playRows, row, typeTitle } from "./rows.js";

const ABOUT = "In a blind check a second person names a sample of clips against the catalogue, and is shown none of their types. "
  + "Start one here and hand over. An unfinished check goes on when it is started under the same name.";
let found = null;

const percent = (share) => `${(100 * share).toFixed(1)}%`;
const interval = ([value, low, high], text) => `${text(value)} (95% interval ${text(low)} to ${text(high)})`;

function resultOf({ reviewer, hadEdited, seed, clips, agreed, share, kappa, weighted, types, confusions }) {
  const lines = confusions.map(([first, second, count, of]) => [titled(first), titled(second), `${count} of ${of}`]);
  return card(
    `Blind check by ${reviewer}`,
    element("p", {}, `Agreed on ${number(agreed)} of ${counted(clips, "clip")}: `, element("b", {}, interval(share, percent))),
    element("p", {}, "Cohen's kappa: ", element("b", {}, interval(kappa, (value) => value.toFixed(2)))),
    element("p", {}, "Agreement with each type weighted by its size: ", element("b", {}, interval(weighted, percent))),
    element(
      "p",
      { className: "muted" },
      `The sample took equally many clips from ${number(types[0])} of the ${number(types[1])} types, as far as their sizes allowed (seed ${seed}), `,
      "so rare types count for more in the first two figures than in the third. No later edit changes any of them.",
      hadEdited && ` ${reviewer} had also edited the types, so this is not the agreement of two independent people.`,
    ),
    lines.length > 0 && table(["Type", "Was named", "Clips"], lines),
  );
}

function disputeOf({ reviewer, clips, options }) {
  const remarks = ["Its present type", `As ${reviewer} named it`];
  return element(
    "div",
    { className: "question", id: "dispute" },
    element("header", {}, element("h2", {}, "Which is right?"), element("span", { className: "muted" }, `Disagreement ${found.place + 1} of ${number(found.left)} · Space plays one of each row`)),
    row("subject", named("The clip"), clips[0].facts.individual ?? clips[0].file, clips, keyButton("In recording", "o", "quiet")),
    options.map((option, index) => row("option", typeTitle(option.type), remarks[index], option.clips, keyButton("This one", String(index + 1), "primary"))),
    element("footer", { className: "actions" }, keyButton("Another type", "m"), keyButton("Not a vocalization", "x"), keyButton("Previous", "k"), keyButton("Leave it for now", "j")),
  );
}

function draw() {
  const { checks, disputed } = found;
  const settled = checks.length ? card("Disagreements", element("p", { className: "muted" }, "None is left to settle.")) : "";
  byId("view-agreement").replaceChildren(
    disputed ? disputeOf(disputed) : settled,
    ...checks.toReversed().map(resultOf),
    card("Agreement between reviewers", element("p", { className: "muted" }, ABOUT), element("div", { className: "actions" }, keyButton("Start a blind check", "b"))),
  );
}

view("agreement", async () => {
  found = await post("agreement", { place: Math.floor(state.at ?? 0) });
  draw();
  byId("view-agreement").scrollTop = 0; // the next key decides on the clip at the top
  set({ at: found.place || null, askedAt: performance.now() });
});
on("zoom", () => found && draw());

function start() {
  const fields = { "Who names the clips": "", "How many clips": found.size, Seed: 0 };
  return askTexts("Start a blind check", { fields, verb: "Start", note: "The page shows no types until the check has ended." }, async (reviewer, ...numbers) => {
    if (!numbers.every((text) => /^\s*\d+\s*$/.test(text))) throw new Failure("Give whole numbers for the clips and the seed.", 400);
    await post("blind-start", { reviewer, size: Number(numbers[0]), seed: Number(numbers[1]) });
    await startAfresh();
  });
}

const settle = (type) => type !== undefined && edit("settle", { id: found.disputed.id, type });
const askAndSettle = async () => settle(await askType("Settle it as", [found.disputed.id], { anyName: true }));

const common = { group: "Agreement", views: ["agreement"], when: () => found?.disputed };
const digits = ["1", "2"];
command({ ...common, label: "Start a blind check", keys: ["b"], when: () => found, run: start });
command({ ...common, label: "It is the type in that row", keys: digits, shown: digits, answers: true, run: ({ key }) => settle(found.disputed.options[key - 1].type) });
command({ ...common, label: "It is another type", keys: ["m"], answers: true, run: askAndSettle });
command({ ...common, label: "Reject as not a vocalization", keys: ["x"], answers: true, run: () => settle("rejected") });
command({ ...common, label: "Next disagreement", keys: ["j", "s"], run: () => go({ at: (found.place + 1) % found.left }) });
command({ ...common, label: "Previous disagreement", keys: ["k"], run: () => go({ at: (found.place + found.left - 1) % found.left }) });
command({ ...common, label: "See the clip in its recording", keys: ["o"], run: () => openRecording(found.disputed.id, found.disputed.id) });
command({ ...common, label: "Play one clip of each row", keys: [" "], run: () => playRows(byId("dispute").querySelectorAll(".row")) });
