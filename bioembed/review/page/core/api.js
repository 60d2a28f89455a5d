// Requests to the server, and whether it is still there.
import { byId } from "./dom.js";

const ROOT = new URL("../../api/", import.meta.url);
const STOPPED = "The server is not answering. Your earlier edits are saved, but no new one can be. "
  + "If it has stopped, run bioembed review again and open the address that it prints.";
const REPLACED = "This page belongs to an earlier run of bioembed review, whose edits are saved. "
  + "Open the address that the new one printed.";

/** Its message is for the user. `status` is 0 if the server was not reached. */
export class Failure extends Error {
  constructor(message, status) {
    super(message);
    this.status = status;
  }
}

export const address = (path, query = {}) => `${new URL(path, ROOT)}?${new URLSearchParams(query)}`;

export const isConnected = () => byId("banner").hidden;

function showConnection(problem) {
  if (byId("banner").textContent === problem) return;
  Object.assign(byId("banner"), { textContent: problem, hidden: !problem });
  document.body.classList.toggle("offline", Boolean(problem));
}

export async function request(url, options) {
  const response = await fetch(url, options).catch(() => null);
  if (!response || response.status === 403) {
    showConnection(response ? REPLACED : STOPPED);
    throw new Failure("The server could not be reached.", 0);
  }
  showConnection("");
  if (!response.ok) throw new Failure((await response.json()).error, response.status);
  return response;
}

export const get = async (path) => (await request(address(path))).json();

export async function post(path, content = {}) {
  return (await request(address(path), { method: "POST", body: JSON.stringify(content) })).json();
}
