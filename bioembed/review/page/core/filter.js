// Show only: one value of one column. It holds for the list, the wall, the map and the questions.
import { post } from "./api.js";
import { command } from "./commands.js";
import { askChoice, matches } from "./dialogs.js";
import { byId, counted } from "./dom.js";
import { filterText, on, only, state } from "./state.js";
import { go } from "./views.js";

const EVERYTHING = { value: null, text: "everything" };
const choicesOf = (texts) => texts.map((text) => ({ value: text, text }));
const valuesOf = async (name) => (await post("column", { name, with_codes: false })).values;

async function choose() {
  const columns = [...only() ? [EVERYTHING] : [], ...choicesOf((await post("columns")).names)];
  const column = await askChoice("Show only", { placeholder: "Choose a column" }, (typed) => matches(columns, typed));
  if (column === null) await go({ column, value: null });
  if (!column) return;
  const values = choicesOf(await valuesOf(column));
  const value = await askChoice(`Show only ${column}`, { placeholder: "Choose a value" }, (typed) => matches(values, typed));
  if (value !== undefined) await go({ column, value });
}

async function nextValue() {
  const values = await valuesOf(state.column);
  await go({ value: values[(values.indexOf(state.value) + 1) % values.length] });
}

on("project", () => {
  const { hidden, reviewer } = state.project;
  byId("filter").classList.toggle("on", Boolean(only()));
  byId("filter-text").textContent = only() ? `Only ${filterText()}` : "";
  byId("filter-hidden").textContent = only() && hidden !== undefined ? `${counted(hidden, "clip")} hidden` : "";
  byId("reviewer").textContent = `Reviewer: ${reviewer}`;
});

const common = { group: "Show only", views: ["types", "questions"] };
command({ ...common, id: "filter", label: "Show only…", help: "Show only one value of a column", keys: ["L"], run: choose });
command({ ...common, id: "filter-next", label: "Next", help: "The next value of that column", keys: ["v"], when: only, run: nextValue });
command({ ...common, id: "filter-off", label: "Show all", keys: ["V"], when: only, run: () => go({ column: null, value: null }) });
