// The map. It lights the wall's clips and rings the selected ones; a click or a lasso sets the wall.
import { Failure, post } from "../core/api.js";
import { command } from "../core/commands.js";
import { byId, drag, showState, turns } from "../core/dom.js";
import { on, state, titled } from "../core/state.js";
import { playTile, tileOf } from "../wall/tile.js";
import { openWall, tiles } from "../wall/wall.js";
import { MapCanvas } from "./canvas.js";
import { markAt, useColumns } from "./columns.js";

const MOST_RINGS = 3000;
const [canvas, pane, tip] = ["map", "map-pane", "map-tip"].map(byId);
const [newestLoad, newestTip] = [turns(), turns()];
let [points, types, drawing, outline, lit] = [null, null, null, [], []];
let [loadedRevision, frame, pointed, timer] = [null, null, null, null];
const outdated = new Set(["dim", "lit"]);

function paint() {
  const { filter, wallIds } = state;
  if (outdated.has("dim")) {
    drawing.visible = [...points.ids.keys()].filter((index) => !filter || filter.ids.has(points.ids[index]));
    drawing.paint("dim", drawing.visible, markAt);
  }
  if (outdated.has("lit")) {
    lit = wallIds.map((id) => points.indexOf.get(id)).filter((index) => index !== undefined);
    drawing.paint("lit", lit, markAt);
  }
  outdated.clear();
}

function draw() {
  frame = null;
  if (!drawing || !canvas.clientWidth) return;
  paint();
  const ringed = [...state.selection].slice(0, MOST_RINGS).concat(pointed ?? []);
  const rings = ringed.map((id) => points.indexOf.get(id)).filter((index) => index !== undefined);
  const name = types.values.includes(state.source.type) && titled(state.source.type).slice(0, 30);
  drawing.show({ rings, outline, label: name && lit.length && { text: name, points: lit.slice(0, 500) } });
  canvas.dataset.lit = lit.length;
  canvas.dataset.rings = rings.length;
}

function redraw() {
  frame ??= requestAnimationFrame(draw);
}

function repaint() {
  outdated.add("dim").add("lit");
  redraw();
}

async function load() {
  const { revision } = state.project;
  if (pane.hidden || state.view !== "types" || revision === loadedRevision) return;
  const isNewest = newestLoad();
  loadedRevision = revision;
  if (!points) showState(byId("map-state"), "Laying out the map. You can work meanwhile.", "busy");
  try {
    const latest = await post("map-types");
    const fresh = latest.version !== points?.version && await post("map");
    if (!isNewest()) return;
    if (fresh) {
      points = { ...fresh, indexOf: new Map(fresh.ids.map((id, index) => [id, index])) };
      drawing = new MapCanvas(canvas, fresh.x, fresh.y);
    }
    types = latest;
    showState(byId("map-state"));
    await useColumns({ ids: points.ids, types, repaint });
  } catch (failure) {
    if (!(failure instanceof Failure)) throw failure;
    loadedRevision = null;
    showState(byId("map-state"), `The map is not up to date. ${failure.message}`, "problem");
  }
}

function pointOf(event) {
  const box = canvas.getBoundingClientRect();
  return [event.clientX - box.left, event.clientY - box.top];
}

async function showClip(index) {
  const [id, code] = [points.ids[index], types.codes[index]];
  const home = { type: types.values[code] ?? (code === -2 ? "rejected" : "noise") };
  await openWall(state.wallIds.includes(id) ? state.source : home, [id]);
  if (tiles.has(id)) playTile(tiles.get(id));
}

function endLasso(up) {
  const reach = Math.max(...outline.map(([x, y]) => Math.hypot(x - outline[0][0], y - outline[0][1])));
  const ids = up && reach > 5 ? drawing.within(outline).map((index) => points.ids[index]) : [];
  const clicked = up && reach <= 5 ? drawing.nearest(outline[0]) : null;
  outline = [];
  redraw();
  if (ids.length) openWall({ title: "Lassoed on the map", ids }, ids);
  if (clicked !== null) showClip(clicked);
}

function hideTip() {
  newestTip();
  tip.hidden = true;
}

canvas.onpointerdown = (down) => {
  if (!drawing) return;
  hideTip();
  if (down.shiftKey || down.button) {
    drag((event) => {
      drawing.pan(event.movementX, event.movementY);
      repaint();
    }, redraw);
    return;
  }
  outline = [pointOf(down)];
  drag((event) => {
    outline.push(pointOf(event));
    redraw();
  }, endLasso);
};

canvas.onpointermove = async (event) => {
  if (!drawing || event.buttons) return;
  const [isNewest, place] = [newestTip(), pointOf(event)];
  await new Promise((resolve) => { setTimeout(resolve, 90); });
  const index = isNewest() ? drawing.nearest(place) : null;
  const { clips } = index === null ? { clips: [] } : await post("clips", { ids: [points.ids[index]] });
  if (!isNewest()) return;
  tip.replaceChildren(...clips.map((clip) => tileOf(clip, { showType: true })));
  tip.hidden = !clips.length;
  tip.className = place[1] < canvas.clientHeight / 2 ? "low" : "high";
};
canvas.onpointerleave = hideTip;
canvas.oncontextmenu = (event) => event.preventDefault();
canvas.addEventListener("wheel", (event) => {
  event.preventDefault();
  drawing?.zoomAt(pointOf(event), 2 ** (-event.deltaY / 300));
  repaint();
}, { passive: false });

function pointAt({ target }) {
  pointed = target.closest(".tile")?.clip.id;
  redraw();
}

function toggle() {
  pane.hidden = !pane.hidden;
  return load();
}

function fit() {
  drawing?.reset();
  repaint();
}

byId("wall").onpointerover = pointAt;
byId("wall").onpointerleave = pointAt;
new ResizeObserver(repaint).observe(canvas);
pane.hidden = innerWidth < 1100;

// The wall comes first: the map follows once that has been drawn.
on("wallIds", () => {
  clearTimeout(timer);
  timer = setTimeout(() => {
    if (!byId("wall").dataset.revision) return;
    outdated.add("lit");
    redraw();
    load();
  }, 60);
});
on("filter", repaint);
on("selection", redraw);

/** Where a clip's point is in the window. */
export function placeOf(id) {
  const [box, [x, y]] = [canvas.getBoundingClientRect(), drawing.place(points.indexOf.get(id))];
  return [box.left + x, box.top + y];
}

const common = { group: "Map", view: "types" };
command({ ...common, id: "map", label: "Map", help: "Show or hide the map", keys: ["p"], run: toggle });
command({ ...common, id: "map-wide", label: "Size", help: "Make the map larger or smaller", keys: ["P"], run: () => pane.classList.toggle("wide") });
command({ ...common, id: "map-reset", label: "Fit", help: "Show the whole map", keys: ["0"], run: fit });
