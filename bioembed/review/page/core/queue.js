// All that the user does is a job in one queue. A job ends only once the page shows its result,
// so each acts on what the one before has left, however fast the keys come.
import { isWritten, pauseBeforeWriting, writeAddress } from "./address.js";
import { Failure } from "./api.js";
import { counted } from "./dom.js";
import { toast } from "./toast.js";

let jobs = [];
let [running, isReplaying, timer] = [false, false, null];

export const isBusy = () => running;

/** `cause` is the key press or the click, for a job that acts on whatever is selected by then. */
export function enqueue(run, cause = null) {
  if (isReplaying) jobs.unshift({ run, cause }); // it takes the turn of the key that made it
  else jobs.push({ run, cause });
  if (!running) work();
}

/** A handler that makes its event a job. It returns nothing, since false would cancel the event. */
export const queued = (run) => (event) => { enqueue(() => run(event)); };

/** What was meant for a state that did not come about must not run. Returns a sentence that says so. */
export function dropCommands() {
  const before = jobs.length;
  jobs = jobs.filter(({ cause }) => !cause);
  return jobs.length < before ? ` Left out ${counted(before - jobs.length, "command")} that came after.` : "";
}

const field = () => (document.activeElement.closest("dialog[open], input[type=search]") ? document.activeElement : null);

/** Other jobs may lie between the keys, such as the loading of more clips. */
const nextKey = () => jobs.findIndex(({ cause }) => cause?.type === "keydown");

/** Call it on giving a field or a dialog the keyboard. Keys that were pressed since are meant for that. */
export function typeAhead() {
  for (let target = field(); target && nextKey() >= 0; target = field()) {
    const { key, ctrlKey, metaKey } = jobs.splice(nextKey(), 1)[0].cause;
    if (target.matches("input") && !ctrlKey && !metaKey && (key.length === 1 || key === "Backspace")) {
      const { selectionStart: start, selectionEnd: end } = target;
      if (key.length === 1) target.setRangeText(key, start, end, "end");
      else target.setRangeText("", start === end ? Math.max(start - 1, 0) : start, end, "end");
      target.dispatchEvent(new Event("input"));
    } else {
      isReplaying = true;
      target.dispatchEvent(new KeyboardEvent("keydown", { key, bubbles: true, cancelable: true }));
      isReplaying = false;
    }
  }
}

export function focusField(input) {
  input.focus();
  typeAhead();
}

function rest() {
  writeAddress();
  document.body.dataset.busy = false;
}

async function work() {
  running = true;
  document.body.dataset.busy = true;
  clearTimeout(timer);
  while (jobs.length) {
    try {
      await jobs.shift().run();
    } catch (failure) {
      toast(failure.message + dropCommands(), "problem");
      if (!(failure instanceof Failure)) reportError(failure);
    }
  }
  running = false;
  if (isWritten() || !pauseBeforeWriting()) rest();
  else timer = setTimeout(rest, pauseBeforeWriting());
}

addEventListener("beforeunload", (event) => {
  if (jobs.some(({ cause }) => cause) || document.querySelector("#saved.busy")) event.preventDefault();
});
