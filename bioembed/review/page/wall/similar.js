// Find similar clips, from the clip in focus or from an audio file.
import { address, post, request } from "../core/api.js";
import { command } from "../core/commands.js";
import { byId, element, turns } from "../core/dom.js";
import { state } from "../core/state.js";
import { toast } from "../core/toast.js";
import { strip, tilePlot } from "./tile.js";
import { openWall, tiles } from "./wall.js";

const newest = turns();

function showMatches(name, { similarities }, query) {
  const text = element("p", { className: "muted" }, "The most alike come first. The figure under each is its similarity, which is 1 for the same sound.");
  const intro = () => element("div", { className: "query" }, query(), text);
  return openWall({ title: `Similar to ${name}`, ids: Object.keys(similarities), similarities, intro });
}

async function fromClip() {
  const [{ clip }, isNewest] = [tiles.get(state.focus), newest()];
  const found = await post("similar", { id: clip.id });
  if (isNewest()) showMatches(clip.file, found, () => strip([clip], { note: "query" }));
}

async function fromFile(file) {
  const [{ mostUploadBytes }, isNewest] = [state.project, newest()];
  if (file.size > mostUploadBytes) {
    toast(`${file.name} is over the limit of ${mostUploadBytes / 1e6} MB. Cut out the sound that you are looking for.`, "problem");
    return;
  }
  toast(`Listening to ${file.name}…`, "busy");
  const found = await (await request(address("upload", { name: file.name }), { method: "POST", body: file })).json();
  if (!isNewest()) return;
  byId("toast").hidden = true;
  const picture = () => element("img", { src: found.picture, alt: `Spectrogram of ${file.name}` });
  showMatches(file.name, found, () => element("div", { className: "tile" }, tilePlot(picture(), found.seconds)));
}

addEventListener("dragover", (event) => {
  if (!event.dataTransfer.types.includes("Files")) return;
  event.preventDefault();
  byId("drop").hidden = false;
});
addEventListener("dragleave", (event) => { byId("drop").hidden ||= !event.relatedTarget; });
addEventListener("drop", (event) => {
  byId("drop").hidden = true;
  if (!event.dataTransfer.files.length) return;
  event.preventDefault();
  fromFile(event.dataTransfer.files[0]);
});
byId("file").onchange = ({ target }) => {
  if (target.files.length) fromFile(target.files[0]);
  target.value = "";
};

command({ group: "Clips", view: "types", id: "similar", label: "Find similar", keys: ["f"], when: () => tiles.has(state.focus), run: fromClip });
command({ id: "similar-file", label: "Find like a file", help: "Find clips like an audio file", keys: ["F"], run: () => byId("file").click() });
