// plotly.js takes a second to fetch and parse, so it begins before any page has drawn.
window.gclvizLoadPlotly = () =>
  (window.gclvizPlotly ??= new Promise((resolve, reject) => {
    const script = document.createElement("script");
    script.src = new URL("gclviz/plotly.min.js", document.baseURI);
    script.onload = () => resolve(window.Plotly);
    script.onerror = () => {
      window.gclvizPlotly = null;
      reject(new Error("plotly.min.js did not load"));
    };
    document.head.append(script);
  }));

window
  .gclvizLoadPlotly()
  .then((Plotly) => requestIdleCallback(() => gclvizRehearse(Plotly)))
  .catch(() => {}); // a chart that needs it tries again, and says so

// A first map compiles plotly's code and shaders. A page that has no chart yet does that unseen.
async function gclvizRehearse(Plotly) {
  if (document.querySelector(".gcl-chart")) return;
  const plot = document.body.appendChild(document.createElement("div"));
  plot.style = "position: fixed; visibility: hidden";
  const marker = { color: [0, 1], showscale: true };
  const points = { type: "scattergl", mode: "markers", x: [0, 1], y: [0, 1], marker };
  await Plotly.newPlot(plot, [points], { width: 200, height: 200, annotations: [{ text: "a" }] });
  Plotly.purge(plot);
  plot.remove();
}
