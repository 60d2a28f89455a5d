// The map of clips, on a canvas. The static report and the review page share this module.
const MOST_WITH_SHAPES = 8000;
const MARGIN = 14;
const MOST_ZOOM = 200;
const LONGEST_CLICK = 5; // pixels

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

export class PointMap {
  #canvas;
  #settings;
  #layers;
  #points = null;
  #view = { zoom: 1, left: 0, top: 0 };
  #overlay = { rings: [], label: null };
  #drag = null;
  #frame = null;
  #size = [0, 0];
  #stamps = new Map();

  /**
   * Points go by their index. `layers` gives each layer's `radius` and `opacity` by name, lowest
   * first, and `markAt` a point's colour and shape. `onHover` gets a place on the canvas, or null.
   * A drag is a lasso if there is an `onLasso`, and otherwise zooms. A Shift-drag pans.
   * The wheel needs Ctrl to zoom if `pageScrolls`.
   */
  constructor(canvas, settings) {
    [this.#canvas, this.#settings] = [canvas, settings];
    this.#layers = Object.entries(settings.layers).map(([name, look]) => (
      { name, ...look, points: [], picture: document.createElement("canvas"), outdated: true }
    ));
    canvas.onpointerdown = (event) => this.#press(event);
    canvas.onpointermove = (event) => this.#move(event);
    canvas.onpointerup = canvas.onpointercancel = (event) => this.#release(event);
    canvas.onpointerleave = () => settings.onHover(null);
    canvas.oncontextmenu = (event) => event.preventDefault();
    canvas.addEventListener("wheel", (event) => {
      if (settings.pageScrolls && !event.ctrlKey) return;
      event.preventDefault();
      this.zoom(2 ** (-event.deltaY / 300), this.#placeOf(event));
    }, { passive: false });
    new ResizeObserver(() => {
      this.#size = [canvas.clientWidth, canvas.clientHeight];
      this.#repaint();
    }).observe(canvas);
  }

  /** Nothing is shown until the layers are filled. */
  setPoints(x, y) {
    this.#points = { x, y, across: boundsOf(x), down: boundsOf(y) };
    for (const layer of this.#layers) layer.points = [];
    this.#overlay = { rings: [], label: null };
    this.fit();
  }

  /** Put these points, with their present marks, into the layers named. */
  fill(pointsByLayer) {
    for (const layer of this.#layers.filter(({ name }) => name in pointsByLayer)) {
      Object.assign(layer, { points: pointsByLayer[layer.name], outdated: true });
    }
    this.#redraw();
  }

  /** Ring some points, and write a label's `text` above its `points`. */
  annotate(rings, label = null) {
    this.#overlay = { rings, label };
    this.#redraw();
  }

  /** A function from a point's index to its place on the canvas. */
  get place() {
    const { clientWidth: width, clientHeight: height } = this.#canvas;
    const [{ x, y, across: [left, right], down: [top, bottom] }, view] = [this.#points, this.#view];
    const fit = Math.min((width - 2 * MARGIN) / (right - left || 1), (height - 2 * MARGIN) / (bottom - top || 1));
    const scale = fit * view.zoom;
    const originX = (width / 2 - ((left + right) / 2) * fit) * view.zoom + view.left;
    const originY = (height / 2 - ((top + bottom) / 2) * fit) * view.zoom + view.top;
    return (index) => [originX + x[index] * scale, originY + y[index] * scale];
  }

  fit() {
    this.#view = { zoom: 1, left: 0, top: 0 };
    this.#repaint();
  }

  /** Zoom in or out around `from`, and move that place `to` another. */
  zoom(wanted, from = this.#middle, to = from) {
    const { zoom, left, top } = this.#view;
    const factor = Math.min(zoom * wanted, MOST_ZOOM) / zoom;
    this.#view = { zoom: zoom * factor, left: to[0] - (from[0] - left) * factor, top: to[1] - (from[1] - top) * factor };
    if (this.#view.zoom <= 1 && wanted !== 1) this.fit();
    this.#repaint();
  }

  /** The point that is shown nearest to a place, or null if none is within reach. */
  nearest([x, y], reach = 10) {
    if (!this.#points) return null;
    let [best, least] = [null, reach];
    const { place } = this;
    for (const { points } of this.#layers) {
      for (const index of points) {
        const [px, py] = place(index);
        const distance = Math.abs(px - x) <= least ? Math.hypot(px - x, py - y) : Infinity;
        if (distance <= least) [best, least] = [index, distance];
      }
    }
    return best;
  }

  get #middle() {
    return [this.#canvas.clientWidth / 2, this.#canvas.clientHeight / 2];
  }

  #isInView([x, y]) {
    return x >= 0 && y >= 0 && x <= this.#size[0] && y <= this.#size[1];
  }

  #placeOf(event) {
    const box = this.#canvas.getBoundingClientRect();
    return [event.clientX - box.left, event.clientY - box.top];
  }

  #press(event) {
    if (!this.#points) return;
    this.#canvas.setPointerCapture(event.pointerId);
    this.#drag = { pans: event.shiftKey || event.button > 0, path: [this.#placeOf(event)] };
    this.#settings.onHover(null);
  }

  #move(event) {
    const place = this.#placeOf(event);
    if (!this.#drag) {
      if (!event.buttons) this.#settings.onHover(place);
      return;
    }
    if (this.#drag.pans) this.zoom(1, this.#drag.path.pop(), place);
    this.#drag.path.push(place);
    this.#redraw();
  }

  #release(event) {
    const [drag, outline, { onClick, onLasso }] = [this.#drag, this.#outline, this.#settings];
    this.#drag = null;
    this.#redraw();
    if (!outline.length || event.type === "pointercancel") return;
    const [[x0, y0], [x1, y1], { place }] = [drag.path[0], drag.path.at(-1), this];
    if (outline.every(([x, y]) => Math.hypot(x - x0, y - y0) <= LONGEST_CLICK)) {
      const index = this.nearest([x0, y0]);
      if (index !== null) onClick(index);
    } else if (onLasso) {
      // The pointer may leave the canvas, and zooming leaves unseen points out there.
      const isCaught = (index) => this.#isInView(place(index)) && isInside(place(index), outline);
      onLasso([...new Set(this.#layers.flatMap(({ points }) => points.filter(isCaught)))]);
    } else {
      const { clientWidth, clientHeight } = this.#canvas;
      const factor = Math.min(clientWidth / Math.abs(x1 - x0), clientHeight / Math.abs(y1 - y0));
      this.zoom(factor, [(x0 + x1) / 2, (y0 + y1) / 2], this.#middle);
    }
  }

  /** The corners of the lasso, or of the box to zoom to, that is being dragged. */
  get #outline() {
    if (!this.#drag || this.#drag.pans) return [];
    const { path } = this.#drag;
    const [[x0, y0], [x1, y1]] = [path[0], path.at(-1)];
    return this.#settings.onLasso ? path : [[x0, y0], [x1, y0], [x1, y1], [x0, y1]];
  }

  #repaint() {
    for (const layer of this.#layers) layer.outdated = true;
    this.#redraw();
  }

  #redraw() {
    this.#frame ??= requestAnimationFrame(() => {
      this.#frame = null;
      if (this.#points && this.#canvas.clientWidth) this.#draw();
    });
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
    canvas.width = Math.max(this.#canvas.clientWidth * devicePixelRatio, 1);
    canvas.height = Math.max(this.#canvas.clientHeight * devicePixelRatio, 1);
    const pen = canvas.getContext("2d");
    pen.scale(devicePixelRatio, devicePixelRatio);
    return pen;
  }

  /** Where points are too many for shapes, they are dots. */
  #paint(layer) {
    const [pen, { place }, { clientWidth, clientHeight }] = [this.#pen(layer.picture), this, this.#canvas];
    const inView = ([x, y]) => x > -5 && y > -5 && x < clientWidth + 5 && y < clientHeight + 5;
    const seen = layer.points.filter((index) => inView(place(index)));
    const radius = layer.radius * (seen.length > 2000 ? 0.75 : 1);
    const taken = new Uint8Array((clientWidth + 10) * (clientHeight + 10));
    pen.globalAlpha = layer.opacity;
    for (const index of seen) {
      const [[x, y], mark] = [place(index), this.#settings.markAt(index)];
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
    layer.outdated = false;
    this.#canvas.dataset[layer.name] = layer.points.length;
  }

  #draw() {
    const [pen, { place }, { clientWidth, clientHeight }] = [this.#pen(this.#canvas), this, this.#canvas];
    const [{ rings, label }, outline] = [this.#overlay, this.#outline];
    pen.fillStyle = "#fff"; // a saved picture would be transparent
    pen.fillRect(0, 0, clientWidth, clientHeight);
    for (const layer of this.#layers) {
      if (layer.outdated) this.#paint(layer);
      pen.drawImage(layer.picture, 0, 0, clientWidth, clientHeight);
    }
    this.#canvas.dataset.rings = rings.length;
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
    const x = Math.max(half, Math.min(quantile(0, 0.5), this.#canvas.clientWidth - half));
    const y = Math.max(quantile(1, 0.04) - 12, 12);
    pen.strokeText(text, x, y);
    pen.fillText(text, x, y);
  }
}
