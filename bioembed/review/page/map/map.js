// The map. It lights the wall's clips and rings the selected ones; a click or a lasso sets the wall.
import { PointMap } from "../../shared/map.js";
import { Failure, post } from "../core/api.js";
import { command } from "../core/commands.js";
import { byId, showState, turns } from "../core/dom.js";
import { on, state, titled } from "../core/state.js";
import { playTile, tileOf } from "../wall/tile.js";
import { openWall, tiles } from "../wall/wall.js";
import { markAt, useColumns } from "./columns.js";

const MOST_RINGS = 3000;
const [canvas, pane, tip] = ["map", "map-pane", "map-tip"].map(byId);
const [newestLoad, newestTip] = [turns(), turns()];
let [points, types, lit] = [null, null, []];
let [loadedRevision, pointed, timer] = [null, null, null];
const map = new PointMap(canvas, {
  layers: { dim: { radius: 2.6, opacity: 0.45 }, lit: { radius: 3.6, opacity: 0.95 } },
  markAt,
  onClick: showClip,
  onHover: showTip,
  onLasso: openLassoed,
});

const indicesOf = (ids) => ids.map((id) => points.indexOf.get(id)).filter((index) => index !== undefined);

function annotate() {
  if (!points) return;
  const ringed = [...state.selection].slice(0, MOST_RINGS).concat(pointed ?? []);
  const name = types.values.includes(state.source.type) && titled(state.source.type).slice(0, 30);
  map.annotate(indicesOf(ringed), name && lit.length && { text: name, points: lit.slice(0, 500) });
}

function lightWall() {
  if (!points) return;
  lit = indicesOf(state.wallIds);
  map.fill({ lit });
  annotate();
}

function repaint() {
  if (!points) return;
  const { filter } = state;
  map.fill({ dim: [...points.ids.keys()].filter((index) => !filter || filter.ids.has(points.ids[index])) });
  lightWall();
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
      map.setPoints(fresh.x, fresh.y);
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

async function showClip(index) {
  const [id, code] = [points.ids[index], types.codes[index]];
  const home = { type: types.values[code] ?? (code === -2 ? "rejected" : "noise") };
  await openWall(state.wallIds.includes(id) ? state.source : home, [id]);
  if (tiles.has(id)) playTile(tiles.get(id));
}

function openLassoed(indices) {
  const ids = indices.map((index) => points.ids[index]);
  if (ids.length) openWall({ title: "Lassoed on the map", ids }, ids);
}

async function showTip(place) {
  const isNewest = newestTip();
  if (place) await new Promise((resolve) => { setTimeout(resolve, 90); });
  const index = place && isNewest() ? map.nearest(place) : null;
  const { clips } = index === null ? { clips: [] } : await post("clips", { ids: [points.ids[index]] });
  if (!isNewest()) return;
  tip.replaceChildren(...clips.map((clip) => tileOf(clip, { showType: true })));
  tip.hidden = !clips.length;
  tip.className = place?.[1] < canvas.clientHeight / 2 ? "low" : "high";
}

function pointAt({ target }) {
  pointed = target.closest(".tile")?.clip.id;
  annotate();
}

function toggle() {
  pane.hidden = !pane.hidden;
  return load();
}

byId("wall").onpointerover = pointAt;
byId("wall").onpointerleave = pointAt;
pane.hidden = innerWidth < 1100;

// The wall comes first: the map follows once that has been drawn.
on("wallIds", () => {
  clearTimeout(timer);
  timer = setTimeout(() => {
    if (!byId("wall").dataset.revision) return;
    lightWall();
    load();
  }, 60);
});
on("filter", repaint);
on("selection", annotate);

/** Where a clip's point is in the window. */
export function placeOf(id) {
  const [box, [x, y]] = [canvas.getBoundingClientRect(), map.place(points.indexOf.get(id))];
  return [box.left + x, box.top + y];
}

const common = { group: "Map", view: "types" };
command({ ...common, id: "map", label: "Map", help: "Show or hide the map", keys: ["p"], run: toggle });
command({ ...common, id: "map-wide", label: "Size", help: "Make the map larger or smaller", keys: ["P"], run: () => pane.classList.toggle("wide") });
command({ ...common, id: "map-reset", label: "Fit", help: "Show the whole map", keys: ["0"], run: () => map.fit() });
