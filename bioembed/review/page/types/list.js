// The list of types, with how much of each has been checked.
import { glyph } from "../../shared/marks.js";
import { command } from "../core/commands.js";
import { arrange, byId, byName, element, number } from "../core/dom.js";
import { markOfType } from "../core/marks.js";
import { on, state, typeNamed } from "../core/state.js";
import { openWall } from "../wall/wall.js";

const ORDERS = {
  size: (a, b) => b.clips - a.clips,
  name: () => 0,
  checked: (a, b) => a.confirmed / a.clips - b.confirmed / b.clips,
  stability: (a, b) => (a.stability ?? 2) - (b.stability ?? 2),
};
let listed = [];

const isOpen = (source) => !state.source?.ids && source.type === state.source?.type;

function checkedText({ clips, confirmed }) {
  if (confirmed === clips) return element("span", { className: "checked" }, "✓ all");
  return element("span", {}, confirmed ? `${Math.max(Math.floor((100 * confirmed) / clips), 1)}%` : "–");
}

function row(source, text, clips, ...rest) {
  const made = element(
    "button",
    { className: "type-row", title: text, onclick: () => openWall({ ...source }) },
    glyph(markOfType(source.type)),
    element("span", { className: "name" }, text),
    element("span", {}, number(clips)),
    rest,
  );
  return Object.assign(made, { source });
}

function typeRow(type) {
  const stability = element("span", {}, type.stability?.toFixed(2) ?? "–");
  const made = row({ type: type.name }, type.name, type.clips, stability, checkedText(type));
  return Object.assign(made, { shows: JSON.stringify(type) });
}

function markOpen() {
  for (const each of listed) each.setAttribute("aria-current", isOpen(each.source));
  listed.find((each) => isOpen(each.source))?.scrollIntoView({ block: "nearest" });
}

function showList() {
  const { types, noise, rejected, added } = state.project;
  const sought = byId("type-search").value.trim().toLowerCase();
  const order = ORDERS[byId("type-order").value];
  const unchanged = new Map(listed.map((each) => [each.shows, each]));
  const rows = types
    .filter(({ name }) => name.toLowerCase().includes(sought))
    .sort((a, b) => order(a, b) || byName(a.name, b.name))
    .map((type) => unchanged.get(JSON.stringify(type)) ?? typeRow(type));
  const others = [
    row({ type: "noise" }, "No type", noise),
    row({ type: "rejected" }, "Rejected", rejected),
    ...(added ? [row({ added: true }, "Added later", added)] : []),
  ];
  const none = types.length ? "No type has such a name." : "There are no types yet. Select clips and move them to a new one.";
  arrange(byId("type-list"), rows.length ? rows : [element("p", { className: "state" }, none)]);
  byId("other-list").replaceChildren(...others);
  listed = [...rows, ...others];
  markOpen();
}

function showProgress() {
  const sum = (field) => state.project.types.reduce((total, type) => total + type[field], 0);
  const [max, value, count] = [sum("clips"), sum("confirmed"), state.project.types.length];
  Object.assign(byId("progress"), { max: max || 1, value });
  byId("progress-text").textContent = `${number(count)} type${count === 1 ? "" : "s"} · ${number(value)} of ${number(max)} clips checked`;
}

/** The open type may have been merged, renamed or emptied, here or elsewhere. */
function keepAWallOpen() {
  const { source, view } = state;
  const exists = source?.type === undefined || ["noise", "rejected"].includes(source.type) || typeNamed(source.type);
  if (source && exists) return;
  state.source = { ...listed[0].source };
  if (view === "types") openWall(state.source);
}

export function openNext(steps) {
  const next = listed[listed.findIndex((each) => isOpen(each.source)) + steps];
  if (next) openWall({ ...next.source });
}

on("project", () => {
  showList();
  showProgress();
  keepAWallOpen();
});
on("source", markOpen);
byId("type-search").oninput = showList;
byId("type-search").onkeydown = ({ key }) => key === "Enter" && openWall({ ...listed[0].source });
byId("type-order").onchange = showList;

const common = { group: "Types", view: "types" };
command({ ...common, label: "Next type", keys: ["j", "PageDown"], repeats: true, run: () => openNext(1) });
command({ ...common, label: "Previous type", keys: ["k", "PageUp"], repeats: true, run: () => openNext(-1) });
command({ ...common, label: "Find a type by name", keys: ["/"], run: () => byId("type-search").select() });
command({ ...common, label: "Choose the order of the list", keys: ["B"], run: () => byId("type-order").focus() });
