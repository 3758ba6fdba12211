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
window.gclvizLoadPlotly().catch(() => {}); // a chart that needs it tries again, and says so
