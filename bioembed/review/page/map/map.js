// The map. It lights the wall's clips and rings the selected ones; a click or a lasso sets the wall.
import { PointMap } from "../../shared/map.js";
import { Failure, post } from "../core/api.js";
import { command } from "../core/commands.js";
import { byId, showState, turns } from "../core/dom.js";
import { queued } from "../core/queue.js";
import { on, only, openType, state, titled } from "../core/state.js";
import { toast } from "../core/toast.js";
import { go, version } from "../core/views.js";
import { playTile, tileOf } from "../wall/tile.js";
import { openWall, tiles } from "../wall/wall.js";
import { colourBy, listColumns, markAt } from "./colours.js";

const MOST_RINGS = 3000;
const REJECTED = -2;
const AFTER_THE_PICTURES_MS = 150;
const [canvas, pane, tip] = ["map", "map-pane", "map-tip"].map(byId);
const [newestLoad, newestTip] = [turns(), turns()];
let [points, types, lit] = [null, null, []];
let [loaded, pointed, timer] = [null, null, null];
const map = new PointMap(canvas, {
  layers: { dim: { radius: 2.6, opacity: 0.45 }, lit: { radius: 3.6, opacity: 0.95 } },
  markAt,
  onClick: (index) => queued(showClip)({ id: points.ids[index], code: types.codes[index], values: types.values }),
  onHover: showTip,
  onLasso: (indices) => queued(openLassoed)(indices.filter((index) => types.codes[index] !== REJECTED).map((index) => points.ids[index])),
});

const indicesOf = (ids) => ids.map((id) => points.indexOf.get(id)).filter((index) => index !== undefined);

function annotate() {
  if (!points) return;
  const ringed = [...state.selection].slice(0, MOST_RINGS).concat(pointed ?? []);
  const name = openType() && titled(state.type).replace(/^(.{29}).{2,}/u, "$1…");
  map.annotate(indicesOf(ringed), name && lit.length && { text: name, points: lit.slice(0, 500) });
}

/** It runs beside the queue, so that no key waits for it. */
async function load() {
  const [wanted, column] = [`${version()} ${state.colour}`, state.colour];
  if (wanted === loaded) return;
  const isNewest = newestLoad();
  loaded = wanted;
  if (!points) showState(byId("map-state"), "Laying out the map. You can work meanwhile.", "busy");
  const latest = await post("map-types", { only: only() });
  const fresh = latest.version !== points?.version && await post("map");
  const colours = column ? await post("column", { name: column }) : latest;
  if (!isNewest()) return;
  if (fresh) {
    map.setPoints(fresh.x, fresh.y);
    points = { ...fresh, indexOf: new Map(fresh.ids.map((id, index) => [id, index])) };
  }
  types = latest;
  showState(byId("map-state"));
  colourBy(column, colours);
  map.fill({ dim: latest.shown ?? [...points.ids.keys()] });
  if (fresh) requestAnimationFrame(listColumns);
}

function light() {
  if (!points) return;
  lit = indicesOf(state.wallIds);
  map.fill({ lit });
  annotate();
}

export function showMap() {
  if (pane.hidden) return;
  clearTimeout(timer);
  timer = setTimeout(() => load().then(light, (failure) => {
    if (!(failure instanceof Failure)) throw failure;
    loaded = null;
    showState(byId("map-state"), `The map is not up to date. ${failure.message}`, "problem");
  }), AFTER_THE_PICTURES_MS);
}

async function showClip({ id, code, values }) {
  if (state.wallIds.includes(id)) await go({ selection: new Set([id]), focus: id });
  else await openWall({ type: values[code] ?? (code === REJECTED ? "rejected" : "noise") }, [id]);
  if (tiles.has(id)) playTile(tiles.get(id));
}

function openLassoed(ids) {
  return ids.length ? openWall({ set: "lasso", setIds: ids }, ids) : toast("The lasso holds no clip. It leaves rejected ones out.");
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
  showMap();
}

byId("wall").onpointerover = pointAt;
byId("wall").onpointerleave = pointAt;
pane.hidden = innerWidth < 1100;
on("selection", annotate);

/** Where a clip's point is in the window. */
export function placeOf(id) {
  const [box, [x, y]] = [canvas.getBoundingClientRect(), map.place(points.indexOf.get(id))];
  return [box.left + x, box.top + y];
}

const common = { group: "Map", views: ["types"] };
command({ ...common, id: "map", label: "Map", help: "Show or hide the map", keys: ["p"], run: toggle });
command({ ...common, id: "map-wide", label: "Size", help: "Make the map larger or smaller", keys: ["P"], run: () => pane.classList.toggle("wide") });
command({ ...common, id: "map-reset", label: "Fit", help: "Show the whole map", keys: ["0"], run: () => map.fit() });
