// Drawing the map's points, and finding them again under the pointer.
const MOST_WITH_SHAPES = 8000;
const MARGIN = 14;

function boundsOf(values) {
  return [values.reduce((a, b) => Math.min(a, b), Infinity), values.reduce((a, b) => Math.max(a, b), -Infinity)];
}

function isInside([x, y], outline) {
  let inside = false;
  outline.forEach(([ax, ay], index) => {
    const [bx, by] = outline.at(index - 1);
    if (ay > y !== by > y && x < ax + ((y - ay) / (by - ay)) * (bx - ax)) inside = !inside;
  });
  return inside;
}

export class MapCanvas {
  /** The points that pass the filter, by their index. */
  visible = [];
  #view = { zoom: 1, left: 0, top: 0 };
  #stamps = new Map();
  #layers = { dim: document.createElement("canvas"), lit: document.createElement("canvas") };

  constructor(canvas, x, y) {
    Object.assign(this, { canvas, x, y, across: boundsOf(x), down: boundsOf(y) });
  }

  /** A function from a point's index to its place on the canvas. */
  get place() {
    const { clientWidth: width, clientHeight: height } = this.canvas;
    const [[left, right], [top, bottom], view] = [this.across, this.down, this.#view];
    const fit = Math.min((width - 2 * MARGIN) / (right - left || 1), (height - 2 * MARGIN) / (bottom - top || 1));
    const scale = fit * view.zoom;
    const originX = (width / 2 - ((left + right) / 2) * fit) * view.zoom + view.left;
    const originY = (height / 2 - ((top + bottom) / 2) * fit) * view.zoom + view.top;
    return (index) => [originX + this.x[index] * scale, originY + this.y[index] * scale];
  }

  reset() {
    this.#view = { zoom: 1, left: 0, top: 0 };
  }

  pan(right, down) {
    this.#view.left += right;
    this.#view.top += down;
  }

  zoomAt([x, y], wanted) {
    const { zoom, left, top } = this.#view;
    const factor = Math.min(zoom * wanted, 200) / zoom;
    this.#view = { zoom: zoom * factor, left: x - (x - left) * factor, top: y - (y - top) * factor };
    if (this.#view.zoom <= 1) this.reset();
  }

  nearest([x, y], reach = 10) {
    let [best, least] = [null, reach];
    const { place } = this;
    for (const index of this.visible) {
      const [px, py] = place(index);
      const distance = Math.abs(px - x) < least ? Math.hypot(px - x, py - y) : least;
      if (distance < least) [best, least] = [index, distance];
    }
    return best;
  }

  within(outline) {
    const { place } = this;
    return this.visible.filter((index) => isInside(place(index), outline));
  }

  #stamp({ colour, shape }, radius) {
    const key = `${colour} ${shape} ${radius}`;
    if (!this.#stamps.has(key)) {
      const side = Math.ceil(3 * radius * devicePixelRatio);
      const pen = Object.assign(document.createElement("canvas"), { width: side, height: side }).getContext("2d");
      pen.setTransform(side / 3, 0, 0, side / 3, side / 2, side / 2);
      pen.fillStyle = colour;
      pen.fill(new Path2D(shape));
      this.#stamps.set(key, pen.canvas);
    }
    return this.#stamps.get(key);
  }

  #pen(canvas) {
    canvas.width = Math.max(this.canvas.clientWidth * devicePixelRatio, 1);
    canvas.height = Math.max(this.canvas.clientHeight * devicePixelRatio, 1);
    const pen = canvas.getContext("2d");
    pen.scale(devicePixelRatio, devicePixelRatio);
    return pen;
  }

  /** `layer` is "dim" or "lit". Where points are too many for shapes, they are dots. */
  paint(layer, points, markOf) {
    const [pen, { place }, { clientWidth, clientHeight }] = [this.#pen(this.#layers[layer]), this, this.canvas];
    const inView = ([x, y]) => x > -5 && y > -5 && x < clientWidth + 5 && y < clientHeight + 5;
    const seen = points.filter((index) => inView(place(index)));
    const radius = (layer === "lit" ? 3.6 : 2.6) * (seen.length > 2000 ? 0.75 : 1);
    const taken = new Uint8Array((clientWidth + 10) * (clientHeight + 10));
    pen.globalAlpha = layer === "lit" ? 0.95 : 0.45;
    for (const index of seen) {
      const [[x, y], mark] = [place(index), markOf(index)];
      const pixel = Math.floor(y + 5) * (clientWidth + 10) + Math.floor(x + 5);
      if (taken[pixel]) continue;
      taken[pixel] = 1;
      if (seen.length <= MOST_WITH_SHAPES) {
        pen.drawImage(this.#stamp(mark, radius), x - 1.5 * radius, y - 1.5 * radius, 3 * radius, 3 * radius);
      } else {
        pen.fillStyle = mark.colour;
        pen.fillRect(x - 1, y - 1, 2, 2);
      }
    }
  }

  /** What was painted, with a name over the lit points, rings, and a lasso. */
  show({ rings, outline, label }) {
    const [pen, { place }] = [this.#pen(this.canvas), this];
    for (const layer of Object.values(this.#layers)) pen.drawImage(layer, 0, 0, this.canvas.clientWidth, this.canvas.clientHeight);
    Object.assign(pen, { strokeStyle: "#111820", lineWidth: rings.length > 30 ? 0.7 : 1.8 });
    for (const [x, y] of rings.map(place)) {
      pen.beginPath();
      pen.arc(x, y, rings.length > 30 ? 4.5 : 7, 0, 2 * Math.PI);
      pen.stroke();
    }
    if (label) this.#write(pen, label.text, label.points.map(place));
    if (!outline.length) return;
    pen.beginPath();
    for (const [x, y] of outline) pen.lineTo(x, y);
    pen.closePath();
    Object.assign(pen, { fillStyle: "#0b62a422", strokeStyle: "#0b62a4", lineWidth: 1.5 });
    pen.fill();
    pen.stroke();
  }

  #write(pen, text, places) {
    const quantile = (axis, share) => places.map((each) => each[axis]).sort((a, b) => a - b)[Math.floor(share * places.length)];
    Object.assign(pen, { font: "600 12px system-ui, sans-serif", textAlign: "center", lineJoin: "round", lineWidth: 4, strokeStyle: "#fff", fillStyle: "#111820" });
    const half = pen.measureText(text).width / 2 + 3;
    const x = Math.max(half, Math.min(quantile(0, 0.5), this.canvas.clientWidth - half));
    const y = Math.max(quantile(1, 0.04) - 12, 12);
    pen.strokeText(text, x, y);
    pen.fillText(text, x, y);
  }
}
