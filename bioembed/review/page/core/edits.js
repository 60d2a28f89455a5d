// Edits, undo, and following other editors. The page changes only once an edit is on disk.
import { Failure, get, isConnected, post } from "./api.js";
import { command } from "./commands.js";
import { askYes } from "./dialogs.js";
import { byId } from "./dom.js";
import { dropCommands, enqueue, isBusy } from "./queue.js";
import { on, only, set, state } from "./state.js";
import { toast } from "./toast.js";
import { go, refresh } from "./views.js";

const POLL_MS = 1500;

function showStatus(text, kind) {
  Object.assign(byId("saved"), { textContent: text, className: kind });
}

/** A request that writes to the project. */
export async function save(path, content) {
  showStatus("Saving…", "busy");
  try {
    const done = await post(path, content);
    showStatus("✓ Saved", "good");
    return done;
  } catch (failure) {
    showStatus("Last edit not made", "problem");
    if (failure.status) await refresh();
    throw new Failure(`Not saved. ${failure.message}`, failure.status);
  }
}

/** Make an edit and show it. `placeAfter` gets the server's answer, and says where to go. */
export async function edit(kind, content = {}, placeAfter = () => ({})) {
  const done = await save("edit", { revision: state.project.revision, kind, arguments: content, only: only() });
  const prefix = { undo: "Undone: ", redo: "Redone: " }[kind] ?? "";
  const summary = done.summary ? `${prefix}${done.summary}.` : "Nothing changed.";
  toast([summary, ...done.warnings].join(" "), done.warnings.length ? "warning" : "");
  await go({ project: done.overview, edited: kind, ...placeAfter(done) }).finally(() => set({ edited: null }));
}

/** Another tab, another reviewer or the command line may be editing too. */
async function poll() {
  if (isBusy() || !state.project || document.hidden) return;
  const wasLost = !isConnected();
  const { revision, blind } = await get("revision");
  const hasChanged = () => !blind && revision > state.project.revision;
  if (isBusy() || !(wasLost || hasChanged() || blind !== state.project.blind)) return;
  enqueue(async () => {
    const tells = hasChanged();
    await refresh();
    if (tells) toast(`The project was changed elsewhere. This page now shows that.${dropCommands()}`);
  });
}

setInterval(poll, POLL_MS);
document.addEventListener("visibilitychange", poll);
showStatus("✓ Saved", "good");

/** There is one history, so the edit in turn may be someone else's. */
async function step(kind, verb) {
  const { reviewer, summary } = state.project[kind];
  const isOwn = reviewer === null || reviewer === state.project.reviewer;
  if (isOwn || await askYes(`${verb} an edit by ${reviewer}?`, `${summary}.`, verb)) await edit(kind);
}

for (const [id, label, keys] of [["undo", "Undo", ["z", "Ctrl+z"]], ["redo", "Redo", ["Z", "Ctrl+Z", "Ctrl+y"]]]) {
  command({ id, label, keys, when: () => state.project[id], run: () => step(id, label) });
  on("project", () => {
    document.querySelector(`[data-command=${id}]`).title = state.project[id]?.summary ?? `Nothing to ${id}`;
  });
}
