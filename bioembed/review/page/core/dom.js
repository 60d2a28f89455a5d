// Users' text reaches the page only as text nodes and attribute values, never as markup.
export const byId = (id) => document.getElementById(id);

/** Names with a dash, and `role`, are attributes. Children that are false or null are left out. */
export function element(tag, properties = {}, ...children) {
  const made = document.createElement(tag);
  for (const [name, value] of Object.entries(properties)) {
    if (name.includes("-") || name === "role") made.setAttribute(name, value);
    else made[name] = value;
  }
  made.append(...children.flat().filter((child) => child || child === 0));
  return made;
}

/** Like `replaceChildren`, but children that stay are not moved, which spares their layout. */
export function arrange(parent, children) {
  const kept = new Set(children);
  for (const child of [...parent.children]) if (!kept.has(child)) child.remove();
  let next = parent.firstChild;
  for (const child of children) {
    if (child === next) next = next.nextSibling;
    else parent.insertBefore(child, next);
  }
}

export const number = (value) => value.toLocaleString("en");
export const counted = (count, noun) => `${number(count)} ${noun}${count === 1 ? "" : "s"}`;
export const clamp = (value, least, most) => Math.max(least, Math.min(value, most));
export const duration = (seconds) => (
  seconds < 1 ? `${Number((seconds * 1000).toPrecision(3))} ms` : `${Number(seconds.toFixed(2))} s`
);
export const sampleOf = (items, most) => items.filter((_, index) => index % Math.ceil(items.length / most) === 0);
export const card = (title, ...content) => element("section", { className: "card" }, element("h2", {}, title), ...content);
export const byName = new Intl.Collator("en", { numeric: true }).compare;

export function table(header, lines) {
  const cells = (tag, texts) => element("tr", {}, texts.map((text) => element(tag, {}, text)));
  const whole = element("table", {}, element("thead", {}, cells("th", header)), element("tbody", {}, lines.map((line) => cells("td", line))));
  return element("div", { className: "scroll" }, whole);
}

/** Say what is empty, loading or wrong. With no text, the message is hidden. */
export function showState(place, text = "", kind = "") {
  Object.assign(place, { textContent: text, hidden: !text, className: `state ${kind}` });
}

/** `newest()` gives a test of whether no later call has been made, to drop outdated answers. */
export function turns() {
  let latest = 0;
  return () => {
    const own = ++latest;
    return () => own === latest;
  };
}

/** Follow one drag, which ends with a release, or with `end(null)` if the browser cancels it. */
export function drag(move, end) {
  const stop = new AbortController();
  const finish = (event) => {
    stop.abort();
    end(event.type === "pointerup" ? event : null);
  };
  addEventListener("pointermove", move, { signal: stop.signal });
  addEventListener("pointerup", finish, { signal: stop.signal });
  addEventListener("pointercancel", finish, { signal: stop.signal });
}
