// Find similar clips, from the clip in focus or from an audio file.
import { address, Failure, request } from "../core/api.js";
import { command } from "../core/commands.js";
import { byId } from "../core/dom.js";
import { enqueue } from "../core/queue.js";
import { state } from "../core/state.js";
import { toast } from "../core/toast.js";
import { openWall, tiles } from "./wall.js";

async function fromFile(file, isFolder = false) {
  const most = state.project.mostUploadBytes;
  if (isFolder) throw new Failure(`${file.name} is a folder. Drop one audio file.`, 400);
  if (file.size > most) throw new Failure(`${file.name} is over the limit of ${most / 1e6} MB. Cut out the sound that you are looking for.`, 400);
  // If the request had to read it, an unreadable file would look like a lost server.
  const body = await file.arrayBuffer().catch(() => {
    throw new Failure(`${file.name} cannot be read. Drop one audio file, and no folder.`, 400);
  });
  toast(`Listening to ${file.name}…`, "busy");
  const { number } = await (await request(address("upload", { name: file.name }), { method: "POST", body })).json();
  await openWall({ set: `upload:${number}` });
  byId("toast").hidden = true;
}

addEventListener("dragover", (event) => {
  if (!event.dataTransfer.types.includes("Files")) return;
  event.preventDefault();
  byId("drop").hidden = false;
});
addEventListener("dragleave", (event) => { byId("drop").hidden ||= !event.relatedTarget; });
addEventListener("drop", (event) => {
  byId("drop").hidden = true;
  const item = [...event.dataTransfer.items].find(({ kind }) => kind === "file");
  if (!item) return;
  event.preventDefault();
  const [file, entry] = [item.getAsFile(), item.webkitGetAsEntry()];
  enqueue(() => fromFile(file, entry?.isDirectory));
});
byId("file").onchange = ({ target }) => {
  const [file] = target.files;
  if (file) enqueue(() => fromFile(file));
  target.value = "";
};

const common = { group: "Clips", views: ["types"] };
command({ ...common, id: "similar", label: "Find similar", keys: ["f"], when: () => tiles.has(state.focus), run: () => openWall({ set: `similar:${state.focus}` }) });
command({ ...common, id: "similar-file", label: "Find like a file", help: "Find clips like an audio file", keys: ["F"], run: () => byId("file").click() });
