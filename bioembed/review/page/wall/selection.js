// Selecting on the wall: by click, by range, by dragging a lasso, and with the arrow keys.
import { command } from "../core/commands.js";
import { byId, clamp, drag, element } from "../core/dom.js";
import { isPlaying, stop } from "../core/player.js";
import { enqueue } from "../core/queue.js";
import { set, state } from "../core/state.js";
import { playTile } from "./tile.js";
import { showMore, tiles } from "./wall.js";

const LEAST_DRAG = 6;
const scroller = byId("wall-scroll");
let anchor = null;

function range(from, to) {
  const ends = [from, to].map((id) => state.wallIds.indexOf(id));
  return state.wallIds.slice(Math.min(...ends), Math.max(...ends) + 1);
}

function choose(id, { shiftKey, ctrlKey, metaKey } = {}) {
  const adding = ctrlKey || metaKey;
  const selection = new Set(adding ? state.selection : []);
  if (!state.selection.has(anchor)) anchor = state.focus ?? id;
  if (shiftKey) for (const each of range(anchor, id)) selection.add(each);
  else if (!selection.delete(id)) selection.add(id);
  if (!shiftKey) anchor = id;
  set({ selection, focus: id });
  tiles.get(id)?.scrollIntoView({ block: "nearest" });
}

function click(event) {
  const tile = event.target.closest(".tile");
  // The wall may have changed while the click waited its turn.
  if (!tile?.isConnected) {
    set({ selection: new Set(), focus: null });
    return;
  }
  choose(tile.clip.id, event);
  if (!(event.shiftKey || event.ctrlKey || event.metaKey)) playTile(tile);
}

/** In the scroller's content, so that the lasso stays put while it scrolls. */
function pointOf(event) {
  const box = scroller.getBoundingClientRect();
  return [clamp(event.clientX - box.left, 0, scroller.clientWidth - 2), event.clientY - box.top + scroller.scrollTop];
}

scroller.onpointerdown = (down) => {
  if (down.button || down.offsetX > scroller.clientWidth) return;
  const [start, band] = [pointOf(down), element("div", { className: "lasso" })];
  const before = down.shiftKey || down.ctrlKey || down.metaKey ? [...state.selection] : [];
  drag((event) => {
    const now = pointOf(event);
    if (!band.isConnected && Math.hypot(now[0] - start[0], now[1] - start[1]) < LEAST_DRAG) return;
    const [left, top] = [0, 1].map((axis) => Math.min(start[axis], now[axis]));
    const [width, height] = [0, 1].map((axis) => Math.abs(start[axis] - now[axis]));
    Object.assign(band.style, { left: `${left}px`, top: `${top}px`, width: `${width}px`, height: `${height}px` });
    scroller.append(band);
    const caught = [...tiles].filter(([, tile]) => (
      tile.offsetLeft < left + width && tile.offsetLeft + tile.offsetWidth > left
      && tile.offsetTop < top + height && tile.offsetTop + tile.offsetHeight > top
    )).map(([id]) => id);
    enqueue(() => set({ selection: new Set([...before, ...caught.filter((id) => tiles.has(id))]), focus: caught.findLast((id) => tiles.has(id)) ?? null }));
  }, (up) => (band.isConnected ? band.remove() : up && enqueue(() => click(down))));
};

/** The tile in the next row up or down whose middle is nearest. */
function inNextRow(tile, direction) {
  const middle = (each) => each.offsetLeft + each.offsetWidth / 2;
  const cost = (each) => Math.abs(each.offsetTop - tile.offsetTop) * 1000 + Math.abs(middle(each) - middle(tile));
  const beyond = [...tiles.values()].filter((each) => (each.offsetTop - tile.offsetTop) * direction > 0);
  return beyond.sort((a, b) => cost(a) - cost(b))[0];
}

async function step(event) {
  const tile = tiles.get(state.focus);
  if (tile && !inNextRow(tile, 1)) await showMore();
  const next = tile ? {
    ArrowLeft: () => tile.previousSibling,
    ArrowRight: () => tile.nextSibling,
    ArrowUp: () => inNextRow(tile, -1),
    ArrowDown: () => inNextRow(tile, 1),
  }[event.key]() : byId("wall").firstChild;
  if (next) choose(next.clip.id, { shiftKey: event.shiftKey });
}

function playOrStop() {
  if (isPlaying()) stop();
  else playTile(tiles.get(state.focus));
}

const common = { group: "Clips", views: ["types"] };
const arrows = ["ArrowLeft", "ArrowUp", "ArrowDown", "ArrowRight"];
command({ ...common, label: "Go to a clip; with Shift, select a range", keys: arrows, shown: arrows, repeats: true, run: step });
command({ ...common, label: "Play or stop", keys: [" "], when: () => tiles.has(state.focus), run: playOrStop });
command({ ...common, label: "Select all", keys: ["a", "Ctrl+a"], run: () => set({ selection: new Set(state.wallIds) }) });
command({ ...common, label: "Select none", keys: ["Escape"], run: () => set({ selection: new Set(), focus: null }) });
