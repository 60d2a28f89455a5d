// Edits go to the server one at a time, and the page changes only once they are on disk.
import { Failure, get, isConnected, post } from "./api.js";
import { command } from "./commands.js";
import { byId } from "./dom.js";
import { on, set, state } from "./state.js";
import { toast } from "./toast.js";

const POLL_MS = 1500;
let line = Promise.resolve();
let waiting = 0;

function showStatus(text, kind) {
  Object.assign(byId("saved"), { textContent: text, className: kind });
}

export async function refresh() {
  const project = await get("overview");
  if (!state.project || project.revision > state.project.revision) set({ project });
}

async function send(kind, content, revision, before) {
  try {
    const done = await post("edit", { revision: revision ?? state.project.revision, kind, arguments: content });
    const prefix = { undo: "Undone: ", redo: "Redone: " }[kind] ?? "";
    const summary = done.summary ? `${prefix}${done.summary}.` : "Nothing changed.";
    toast([summary, ...done.warnings].join(" "), done.warnings.length ? "warning" : "");
    before?.(done);
    set({ project: done.overview });
    return done;
  } catch (failure) {
    if (!(failure instanceof Failure)) throw failure;
    toast(`Not saved. ${failure.message}`, "problem");
    if (failure.status) await refresh().catch(() => {});
    return null;
  }
}

/**
 * Resolves to the server's answer, or to null if the edit was not made.
 * revision: the one that the user was looking at, if that may not be the latest.
 * before: runs once the edit is saved, before the page is redrawn.
 */
export async function edit(kind, content = {}, { revision, before } = {}) {
  waiting += 1;
  showStatus("Saving…", "busy");
  const turn = line.then(() => send(kind, content, revision, before));
  line = turn.catch(() => {});
  const done = await turn.finally(() => { waiting -= 1; });
  if (!done) showStatus("Last edit not made", "problem");
  else if (!waiting) showStatus("✓ Saved", "good");
  return done;
}

/** Another tab, or the command line, may be editing too. */
async function poll() {
  if (waiting || !state.project || document.hidden) return;
  const wasLost = !isConnected();
  const { revision } = await get("revision");
  if (wasLost) set({ project: state.project }); // whatever failed to load tries again
  if (waiting || revision <= state.project.revision) return;
  await refresh();
  toast("The project was changed elsewhere. This page now shows that.");
}

setInterval(poll, POLL_MS);
document.addEventListener("visibilitychange", poll);
addEventListener("beforeunload", (event) => waiting && event.preventDefault());
showStatus("✓ Saved", "good");

for (const [id, label, keys] of [["undo", "Undo", ["z", "Ctrl+z"]], ["redo", "Redo", ["Z", "Ctrl+Z", "Ctrl+y"]]]) {
  command({ id, label, keys, when: () => state.project[id] || waiting, run: () => edit(id) });
  on("project", () => {
    document.querySelector(`[data-command=${id}]`).title = state.project[id] ?? `Nothing to ${id}`;
  });
}
