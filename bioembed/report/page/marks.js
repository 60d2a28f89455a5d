// A colour and a shape for each category, so that no meaning rests on colour alone.

// Circle, triangle, square, plus, diamond, cross, inverted triangle and star, as in the figures.
export const SHAPES = [
  "M0-1A1 1 0 0 1 0 1A1 1 0 0 1 0-1Z",
  "M0-1.2L1.15 .9H-1.15Z",
  "M-.9-.9H.9V.9H-.9Z",
  "M-.4-1.2H.4V-.4H1.2V.4H.4V1.2H-.4V.4H-1.2V-.4H-.4Z",
  "M0-1.25L1.1 0L0 1.25L-1.1 0Z",
  "M0-.55L.6-1.15L1.15-.6L.55 0L1.15 .6L.6 1.15L0 .55L-.6 1.15L-1.15 .6L-.55 0L-1.15-.6L-.6-1.15Z",
  "M0 1.2L1.15-.9H-1.15Z",
  "M0-1.35L.4-.45L1.3-.35L.6 .3L.8 1.2L0 .7L-.8 1.2L-.6 .3L-1.3-.35L-.4-.45Z",
];
export const NO_MARK = { colour: "#aab1ba", shape: SHAPES[0] };

/** Seven colours and eight shapes meet in 56 pairs. */
export function nthMark(index, colours) {
  return { colour: colours[index % colours.length], shape: SHAPES[index % SHAPES.length] };
}

/** A mark as an element, for legends. */
export function glyph({ colour, shape }) {
  const [svg, path] = ["svg", "path"].map((tag) => document.createElementNS("http://www.w3.org/2000/svg", tag));
  svg.setAttribute("class", "glyph");
  svg.setAttribute("aria-hidden", "true");
  svg.setAttribute("viewBox", "-1.4 -1.4 2.8 2.8");
  path.setAttribute("d", shape);
  path.setAttribute("fill", colour);
  svg.append(path);
  return svg;
}
