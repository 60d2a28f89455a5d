// The keys of the present view, listed from the commands themselves.
import { command, commands, keyCap } from "./commands.js";
import { dialog } from "./dialogs.js";
import { element } from "./dom.js";
import { state } from "./state.js";

function row({ label, help, keys, shown = keys.slice(0, 1) }) {
  return [element("dt", {}, shown.map(keyCap)), element("dd", {}, help ?? label)];
}

function showHelp() {
  const groups = Map.groupBy(commands.filter(({ views }) => !views || views.includes(state.view)), (each) => each.group ?? "Everywhere");
  const sections = [...groups].map(([title, members]) => (
    element("section", {}, element("h3", {}, title), element("dl", {}, members.flatMap(row)))
  ));
  return dialog("Keys", "wide", () => ({ content: [element("div", { className: "keys", tabIndex: 0, autofocus: true }, sections)] }));
}

command({ id: "help", label: "Keys", help: "List the keys", keys: ["?"], run: showHelp });
