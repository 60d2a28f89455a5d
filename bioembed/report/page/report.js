// The report's map and gallery. Users' text reaches the page through textContent alone.
import { PointMap } from "./map.js";
import { glyph, NO_MARK, nthMark } from "./marks.js";
import { plot } from "./plot.js";

const byId = (id) => document.getElementById(id);
const content = JSON.parse(byId("content").textContent);
const media = JSON.parse(byId("media").textContent);
const MOST_IN_THE_LEGEND = 120;
const CLUSTERS_AT_ONCE = 20;

const everyClip = content.clips.map((_, clip) => clip);
const withMedia = everyClip.filter((clip) => clip in media);
const map = new PointMap(byId("map"), {
  layers: {
    faint: { radius: 2.8, opacity: 0.08 },
    dim: { radius: 2.8, opacity: 0.45 },
    lit: { radius: 4, opacity: 0.9 },
  },
  pageScrolls: true,
  markAt: (clip) => marks[clip],
  onClick: showClip,
  onHover: nameClipAt,
});
let marks = [];
let chosen = null;
let clustersShown = 0;

const number = (value) => value.toLocaleString("en");
const space = () => content.spaces[byId("space").value];
const grouping = (name) => (name === "cluster" ? space().cluster : content[name]);
const pictureOf = (clip) => `data:image/jpeg;base64,${media[clip][0]}`;

function element(tag, properties, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

function plotOf(clip, zoom, properties) {
  const { pixelsPerSecond, rows, band, pictured } = content;
  const picture = element("img", { src: pictureOf(clip), ...properties });
  const seconds = Math.min(content.seconds[clip], pictured);
  return plot(picture, { seconds, pixelsPerSecond: zoom * pixelsPerSecond, height: zoom * rows, band });
}

function factsOf(clip) {
  return ["type", "cluster", "individual"].flatMap((name) => {
    const { names, of } = grouping(name);
    if (of[clip] >= 0) return [`${name} ${names[of[clip]]}`];
    return name === "cluster" ? ["noise"] : [];
  }).join(" · ");
}

function nameClipAt(place) {
  const clip = place && map.nearest(place);
  byId("hover").textContent = clip === null ? "" : `${content.clips[clip]} · ${factsOf(clip)}`;
}

function highlight() {
  const only = byId("highlight").value;
  const { of } = grouping(byId("colour").value);
  const wanted = (clip) => only === "" || of[clip] === Number(only);
  map.fill({
    faint: everyClip.filter((clip) => !wanted(clip)),
    dim: everyClip.filter((clip) => wanted(clip) && !(clip in media)),
    lit: withMedia.filter(wanted),
  });
}

function showClip(clip, play = true) {
  chosen = clip;
  const here = clip in media;
  const [sound, seconds] = [byId("clip-sound"), content.seconds[clip]];
  const cuts = Object.entries({ shown: content.pictured, heard: content.longest })
    .filter(([, most]) => seconds > most)
    .map(([how, most]) => ` The first ${Number(most.toPrecision(3))} s are ${how}.`);
  const look = { id: "clip-picture", alt: `Spectrogram of ${content.clips[clip]}` };
  byId("clip-name").textContent = content.clips[clip];
  byId("clip-facts").textContent = factsOf(clip);
  byId("clip-axes").textContent = here
    ? `It lasts ${seconds} s.${cuts.join("")}`
    : "This clip's picture and sound were left out, to keep the file small.";
  byId("clip-plot").replaceChildren(here ? plotOf(clip, 1.5, look) : "");
  sound.hidden = !here;
  byId("clip-nearest").hidden = here || !withMedia.length;
  sound.pause();
  if (here) {
    sound.src = `data:audio/mpeg;base64,${media[clip][1]}`;
    // A quick second click interrupts the first sound, which is no error.
    if (play) sound.play().catch(() => {});
  }
  map.annotate([clip]);
}

function showNearest() {
  const { x, y } = space();
  const away = (clip) => Math.hypot(x[clip] - x[chosen], y[clip] - y[chosen]);
  showClip(withMedia.reduce((best, clip) => (away(clip) < away(best) ? clip : best)));
}

function card(clip) {
  const name = content.clips[clip];
  const type = content.type.names[content.type.of[clip]];
  const cut = content.seconds[clip] > content.pictured && `cut from ${content.seconds[clip]} s`;
  return element(
    "button",
    { type: "button", className: "card", title: name, onclick: () => showClip(clip) },
    plotOf(clip, 1, { alt: "" }),
    element("span", { className: "caption" }, [cut, type, name.split("/").pop()].filter(Boolean).join(" · ")),
  );
}

function showMoreClusters() {
  const { sizes, cluster } = space();
  const order = sizes.map((_, index) => index).sort((a, b) => sizes[b] - sizes[a]);
  for (const index of order.slice(clustersShown, clustersShown + CLUSTERS_AT_ONCE)) {
    const groups = ["typical", "doubtful"].flatMap((kind) => {
      const cards = space()[kind][index].filter((clip) => clip in media).map(card);
      const title = element("p", { className: "note" }, `Most ${kind}`);
      return cards.length ? [element("div", { className: kind }, title, element("div", { className: "cards" }, ...cards))] : [];
    });
    const none = element("p", { className: "note" }, "No room was left for this cluster's clips.");
    byId("gallery").append(
      element("h3", {}, `Cluster ${cluster.names[index]}: ${number(sizes[index])} clips`),
      element("div", { className: "beside" }, ...(groups.length ? groups : [none])),
    );
  }
  clustersShown += CLUSTERS_AT_ONCE;
  byId("more").hidden = clustersShown >= order.length;
}

function changeColour() {
  const name = byId("colour").value;
  const { names, of } = grouping(name);
  const own = space().styles[name].map((style) => nthMark(style, content.colours));
  marks = of.map((code) => own[code] ?? NO_MARK);
  const choices = names.map((text, index) => new Option(text, index));
  byId("highlight").replaceChildren(new Option("everything", ""), ...choices);
  const keys = names.slice(0, names.length > MOST_IN_THE_LEGEND ? 0 : own.length)
    .map((text, index) => element("li", {}, glyph(own[index]), text));
  const tooMany = `With ${number(names.length)} of them, colours repeat. Use Highlight.`;
  byId("legend").replaceChildren(...(keys.length ? keys : [element("li", { className: "note" }, tooMany)]));
  highlight();
}

function describeSampling() {
  const [points, sounds, total] = [everyClip.length, withMedia.length, content.total].map(number);
  const mapped = points === total ? `all ${total} clips` : `a sample of ${points} of the ${total} clips`;
  const heard = sounds === total ? "Each has its picture and sound."
    : `To keep this file small, a sample of ${sounds} have a picture and a sound: each cluster's `
      + "most typical and most doubtful, then others at random. They are the larger points.";
  byId("sampling").textContent = `${space().method} of ${mapped}. ${heard}`;
}

function changeSpace() {
  const index = Number(byId("space").value);
  document.querySelectorAll(".checks").forEach((tables, each) => { tables.hidden = each !== index; });
  byId("gallery").replaceChildren();
  clustersShown = 0;
  showMoreClusters();
  describeSampling();
  map.setPoints(space().x, space().y.map((up) => -up));
  changeColour();
  if (chosen !== null) showClip(chosen, false);
}

byId("space").append(...content.spaces.map(({ name }, index) => new Option(name, index)));
const groupings = content.first === "cluster" ? ["cluster", "type", "individual"] : ["type", "cluster", "individual"];
byId("colour").append(...groupings
  .filter((name) => name === "cluster" || content[name].names.length)
  .map((name) => new Option(name, name)));
byId("space").onchange = changeSpace;
byId("colour").onchange = changeColour;
byId("highlight").onchange = highlight;
byId("more").onclick = showMoreClusters;
byId("clip-nearest").onclick = showNearest;
byId("zoom-in").onclick = () => map.zoom(2);
byId("zoom-out").onclick = () => map.zoom(0.5);
byId("fit").onclick = () => map.fit();
byId("save").onclick = () => element("a", { href: byId("map").toDataURL(), download: "map.png" }).click();
changeSpace();
document.body.dataset.ready = "true";
