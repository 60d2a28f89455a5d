// One short message at a time, at the foot of the window.
import { Failure } from "./api.js";
import { byId } from "./dom.js";

let timer;

export function toast(text, kind = "") {
  Object.assign(byId("toast"), { textContent: text, className: kind, hidden: false });
  clearTimeout(timer);
  timer = setTimeout(() => { byId("toast").hidden = true; }, kind ? 10_000 : 3500);
}

byId("toast").onclick = () => { byId("toast").hidden = true; };

// A request that nobody waits for still tells the user why it failed. The banner tells of a lost server.
addEventListener("unhandledrejection", (event) => {
  if (!(event.reason instanceof Failure)) return;
  event.preventDefault();
  if (event.reason.status) toast(event.reason.message, "problem");
});
