// One sound at a time, with a cursor that moves over its spectrogram.
import { address, request } from "./api.js";
import { element, turns } from "./dom.js";
import { on, state } from "./state.js";

const sound = element("audio", { id: "sound" });
const cursor = element("span", { className: "cursor" });
const newest = turns();
let playing = null;
document.body.append(sound);

export const isPlaying = () => playing !== null;

export function stop() {
  newest();
  sound.pause();
  cursor.remove();
  playing?.(false);
  playing = null;
}

/**
 * The cursor starts `left` pixels into `frame`, if there is one.
 * Resolves to whether the sound was heard to its end.
 */
export async function play(path, query, frame, pixelsPerSecond, left = 0) {
  stop();
  const [isNewest, { speed }] = [newest(), state];
  const content = await (await request(address(path, { ...query, speed }))).blob();
  if (!isNewest()) return false;
  URL.revokeObjectURL(sound.src);
  sound.src = URL.createObjectURL(content);
  frame?.append(cursor);
  const follow = () => {
    if (!isNewest()) return;
    cursor.style.left = `${left + sound.currentTime * speed * pixelsPerSecond}px`;
    requestAnimationFrame(follow);
  };
  follow();
  return new Promise((resolve) => {
    playing = resolve;
    sound.onended = () => {
      resolve(true);
      stop();
    };
    // A quick second click interrupts the first sound, which is no error.
    sound.play().catch(() => isNewest() && stop());
  });
}

on("view", stop);
