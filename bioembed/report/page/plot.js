// A spectrogram between its axes. The static report and the review page share this module.

/** Round numbers from `low` to `high`, at least `gap` apart. */
export function ticks(low, high, gap) {
  const power = 10 ** Math.floor(Math.log10(gap));
  const step = [1, 2, 5, 10].map((times) => times * power).find((each) => each >= gap * 0.999);
  const found = [];
  for (let index = Math.ceil(low / step - 1e-9); index * step <= high + 1e-9; index += 1) {
    found.push(Number((index * step).toPrecision(12)));
  }
  return found;
}

function part(className, ...children) {
  const made = Object.assign(document.createElement("span"), { className });
  made.append(...children);
  return made;
}

function tick(text, side, pixels) {
  const made = part("tick", text);
  made.style[side] = `${pixels}px`;
  return made;
}

function frequencyAxis([low, high], height) {
  const [unit, size] = high >= 2000 ? ["kHz", 1000] : ["Hz", 1];
  const place = (hertz) => ((hertz - low) / (high - low)) * height;
  const marks = ticks(low, high, ((high - low) * Math.max(18, height / 12)) / height)
    .filter((hertz) => place(hertz) > 3 && place(hertz) < height - 4)
    .map((hertz) => tick(String(hertz / size), "bottom", place(hertz)));
  return part("frequencies", ...marks, part("unit", unit));
}

function timeAxis(start, width, pixelsPerSecond) {
  const brief = pixelsPerSecond > 600 && start === 0;
  const [unit, size] = brief ? ["ms", 0.001] : ["s", 1];
  const gap = (start === 0 ? 34 : 70) / pixelsPerSecond;
  const times = ticks(start, start + (width - 6) / pixelsPerSecond, gap);
  return part("times", ...times.map((time, index) => {
    const text = Number((time / size).toPrecision(9)) + (index === times.length - 1 ? ` ${unit}` : "");
    return tick(text, "left", (time - start) * pixelsPerSecond);
  }));
}

/**
 * `picture` shows `seconds` of sound from `start`. It is never stretched: the frame of a short
 * clip is filled up to `narrowest` with blank space.
 */
export function plot(picture, { seconds, pixelsPerSecond, height, band, start = 0, narrowest = 84 }) {
  const width = Math.max(seconds * pixelsPerSecond, 1);
  const frame = part("frame", picture);
  Object.assign(picture.style, { width: `${width}px`, height: `${height}px` });
  Object.assign(frame.style, { width: `${Math.max(width, narrowest)}px`, height: `${height}px` });
  const times = timeAxis(start, Math.max(width, narrowest), pixelsPerSecond);
  return part("plot", frequencyAxis(band, height), frame, times);
}
