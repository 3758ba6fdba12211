// Precedes chart.js. A map's thousands of edges lie under plotly's picture, in an SVG of their own.
// As a shape, plotly would convert and draw them again at each slider stop and each frame of a pan.

const SVG = "http://www.w3.org/2000/svg";
const LONG_PATH = 10_000; // letters, or about 330 edges

class EdgeLayer {
  constructor(plot) {
    this.plot = plot;
    this.shapes = [];
    this.svg = document.createElementNS(SVG, "svg");
    this.svg.classList.add("gcl-edges");
    this.svg.setAttribute("preserveAspectRatio", "none");
    plot.before(this.svg);
  }

  // Draws the paths under the nodes, all or none so that they keep their order. Returns the rest.
  take(shapes = []) {
    const paths = shapes.filter((shape) => shape.path && shape.layer === "below");
    const own = paths.some(({ path }) => path.length > LONG_PATH) ? paths : [];
    if (JSON.stringify(own) !== JSON.stringify(this.shapes)) this.svg.replaceChildren(...own.map(pathOf));
    this.shapes = own;
    return shapes.filter((shape) => !own.includes(shape));
  }

  // Onto the plot's area and ranges as they now stand. SVG's y runs down.
  fit() {
    if (!this.shapes.length) return;
    const { xaxis, yaxis } = this.plot._fullLayout;
    const [[left, right], [bottom, top]] = [xaxis.range, yaxis.range];
    this.svg.setAttribute("viewBox", [left, -top, right - left, top - bottom].join(" "));
    this.svg.style.inset = `${yaxis._offset}px auto auto ${xaxis._offset}px`;
    this.svg.style.width = `${xaxis._length}px`;
    this.svg.style.height = `${yaxis._length}px`;
  }
}

function pathOf({ path, opacity, line }) {
  const element = document.createElementNS(SVG, "path");
  const attributes = { d: path, opacity, stroke: line.color, "stroke-width": line.width };
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, value);
  return element;
}
