// The tables and figures of `measure`, and the downloads.
import { address, Failure, post } from "../core/api.js";
import { command, updateButtons } from "../core/commands.js";
import { askChoice, matches } from "../core/dialogs.js";
import { byId, card, counted, element, showState, table, turns } from "../core/dom.js";
import { state } from "../core/state.js";
import { toast } from "../core/toast.js";
import { go, view } from "../core/views.js";

const [results, newest] = [byId("results"), turns()];
let [askedFor, shown, shownAt] = [null, null, 0];

const link = (file, text = file) => element("a", { href: address(`download/${file}`), download: file }, text);

function tableOf({ title, file, rows, lines: [header, ...lines] }, index) {
  const more = rows > lines.length && element("p", { className: "hint" }, `The first ${lines.length} rows. The file holds them all.`);
  return element(
    "details",
    { open: index === 0 },
    element("summary", {}, title, element("span", { className: "muted" }, counted(rows, "row")), link(file)),
    rows ? table(header, lines) : element("p", { className: "hint" }, "Empty. The notes above say why."),
    more,
  );
}

function figureOf({ title, file }, index) {
  const src = address(`figure/${index}`, { at: shownAt });
  const picture = element("a", { href: src, target: "_blank" }, element("img", { src, alt: title, loading: "lazy" }));
  return element("figure", {}, picture, element("figcaption", {}, title, " ", link(file, "SVG")));
}

async function measure() {
  const { by, within } = state;
  const wanted = JSON.stringify([state.project.revision, by, within]);
  byId("compared").textContent = by === null ? "" : `By ${by}${within === null ? "" : `, within ${within}`}`;
  if (wanted === askedFor) return;
  const [isNewest, message] = [newest(), element("p")];
  [askedFor, shown] = [wanted, null];
  showState(message, "Measuring repertoires, sharing, sequences and sounds. A large project takes minutes, and you can work meanwhile.", "busy");
  results.replaceChildren(message);
  try {
    const found = await post("measure", { by, within });
    if (!isNewest()) return;
    [shown, shownAt] = [found.revision, Date.now()];
    results.replaceChildren(
      found.tests ? card(found.tests.title, table(found.tests.header, found.tests.lines)) : "",
      found.notes.length ? card("Bear in mind", element("ul", {}, found.notes.map((note) => element("li", {}, note)))) : "",
      card("Figures", element("div", { className: "figures" }, found.figures.map(figureOf))),
      card("Tables", found.tables.map(tableOf)),
      card("Methods", element("p", {}, found.methods)),
    );
  } catch (failure) {
    if (!(failure instanceof Failure)) throw failure;
    if (!isNewest()) return;
    askedFor = null;
    showState(message, `Nothing could be measured. ${failure.message}`, "problem");
  }
  updateButtons();
}

async function download(file) {
  toast(`Preparing ${file}…`, "busy");
  await post("export");
  link(file).click();
  byId("toast").hidden = true;
}

/** The chosen column, null for none, or undefined if the user thinks better of it. */
async function askColumn(title) {
  const choices = [...(await post("columns")).names.map((name) => ({ value: name, text: name })), { value: null, text: "nothing" }];
  return askChoice(title, { placeholder: "Choose a column" }, (typed) => matches(choices, typed));
}

async function compareBy() {
  const by = await askColumn("Compare by");
  if (by !== undefined) await go({ by, within: null });
}

async function compareWithin() {
  const within = await askColumn("Compare only within");
  if (within !== undefined) await go({ within });
}

view("results", () => { measure(); }); // it may take minutes, so no key waits for it

const common = { group: "Results", views: ["results"] };
command({ ...common, id: "compare-by", label: "Compare by…", help: "Compare the groups of a column", keys: ["b"], run: compareBy });
command({ ...common, id: "compare-within", label: "Only within…", help: "Compare them only within another", keys: ["B"], when: () => state.by !== null, run: compareWithin });
command({ ...common, id: "download-csv", label: "CSV", help: "Download clusters.csv", keys: ["1"], run: () => download("clusters.csv") });
command({ ...common, id: "download-raven", label: "Raven tables", help: "Download Raven tables", keys: ["2"], run: () => download("raven.zip") });
command({ ...common, id: "download-audacity", label: "Audacity labels", help: "Download Audacity labels", keys: ["3"], run: () => download("audacity.zip") });
command({ ...common, id: "download-measures", label: "All tables and figures", help: "Download all tables and figures", keys: ["4"], when: () => shown === state.project.revision, run: () => link("measures.zip").click() });
