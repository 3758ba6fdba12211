// The chart bridge: keeps one plotly chart alive through reruns, so zoom survives a slider move.

const INK = "#1f2431"; // as in gclviz/figures/style.py
const PAPER = "#fffffe";
const GRID = "rgba(138,147,163,0.2)";
const FRAME_MILLISECONDS = 350;
const DOUBLE_CLICK_MILLISECONDS = 300; // plotly's own
const QUIET_MILLISECONDS = 300;
const IS_TOUCH = matchMedia("(pointer: coarse)").matches;
const AXES = ["xaxis", "yaxis"];
const zooms = (window.gclvizZooms ??= new Map());

function unescaped(text) {
  const entities = { "&lt;": "<", "&gt;": ">", "&#36;": "$", "&amp;": "&" };
  return text.replace(/&(lt|gt|#36|amp);/g, (entity) => entities[entity]);
}

function decoded({ dtype, bdata }) {
  const bytes = Uint8Array.from(atob(bdata), (letter) => letter.charCodeAt(0));
  return new (dtype === "f4" ? Float32Array : Int32Array)(bytes.buffer);
}

function themeOf(element) {
  const style = getComputedStyle(element);
  return {
    ink: style.getPropertyValue("--st-text-color").trim() || INK,
    paper: style.getPropertyValue("--st-background-color").trim() || PAPER,
    font: { family: style.fontFamily, size: Math.round(parseFloat(style.fontSize) * 0.82) },
  };
}

function templateOf({ ink, paper, font }) {
  const axis = { gridcolor: GRID, zerolinecolor: "#8a93a3", linecolor: GRID };
  const layout = {
    font: { ...font, color: ink },
    paper_bgcolor: "rgba(0,0,0,0)",
    plot_bgcolor: "rgba(0,0,0,0)",
    margin: { l: 6, r: 6, t: IS_TOUCH ? 32 : 8, b: 6 }, // by touch, the toolbar always shows
    legend: { itemsizing: "constant", tracegroupgap: 0 },
    hoverlabel: { bgcolor: paper, bordercolor: "#8a93a3", font: { ...font, color: ink } },
    modebar: { bgcolor: paper, color: "#8a93a3", activecolor: ink },
    xaxis: axis,
    yaxis: axis,
  };
  return { layout };
}

// Whether a zoomed window still has anything in it. A chart's data may have changed under it.
function showsAnything(figure, zoom) {
  const holds = (axis, value) => {
    const at = figure.layout[axis]?.type === "log" ? Math.log10(value) : value;
    return Math.min(...zoom[axis]) <= at && at <= Math.max(...zoom[axis]);
  };
  const isPoints = (trace) => trace.type.startsWith("scatter");
  const inside = (trace) => trace.x.some((x, i) => holds("xaxis", x) && holds("yaxis", trace.y[i]));
  return figure.data.some((trace) => !isPoints(trace) || inside(trace));
}

class Chart {
  constructor(parent) {
    this.root = document.createElement("figure");
    this.root.className = "gcl-chart";
    this.root.innerHTML = `
      <figcaption><span class="gcl-title"></span><span class="gcl-how"></span></figcaption>
      <div class="gcl-plot"><div class="gcl-canvas"></div></div>
      <div class="gcl-player" hidden>
        <button type="button">Play</button>
        <button type="button" class="gcl-step">Step</button>
        <input type="range" min="0" step="any" aria-label="Epoch"><output></output>
      </div>`;
    parent.append(this.root);
    this.part = (selector) => this.root.querySelector(selector);
    this.plot = this.part(".gcl-canvas");
    this.edges = new EdgeLayer(this.plot);
    this.queue = Promise.resolve();
    this.paints = 0;
    this.part(".gcl-player button").onclick = () => (this.playing ? this.pause() : this.play());
    this.part(".gcl-step").onclick = () => {
      this.pause();
      this.seek((Math.floor(this.position) + 1) % this.frames.length);
    };
    this.part("input").oninput = (event) => {
      this.pause();
      this.seek(Number(event.target.value));
    };
    this.observer = new ResizeObserver(() => this.schedule());
    this.observer.observe(this.plot);
  }

  update(data, report) {
    Object.assign(this, { data, report });
    this.root.style.height = data.height;
    this.root.dataset.chart = data.key;
    this.schedule();
  }

  // Updates that arrive during a draw collapse into one.
  schedule() {
    const turn = this.queue.then(() => this.turnToDraw()).then(() => this.draw()).catch((error) => {
      this.part(".gcl-how").textContent = `This chart could not be drawn: ${error.message}`;
      console.error(error);
    });
    this.root.ariaBusy = true;
    this.queue = turn;
    turn.then(() => (this.root.ariaBusy = this.queue !== turn));
  }

  // A chart below the fold waits until the others have been still for a moment, or it comes into view.
  async turnToDraw() {
    const isHidden = () => this.root.getBoundingClientRect().top > innerHeight;
    if (!isHidden()) return void (window.gclvizBusyAt = performance.now());
    const asked = performance.now();
    const isQuiet = () => performance.now() - Math.max(asked, window.gclvizBusyAt ?? 0) > QUIET_MILLISECONDS;
    const isPatient = () => performance.now() - asked < 10 * QUIET_MILLISECONDS;
    while (this.data.figure !== this.json && isHidden() && !isQuiet() && isPatient()) {
      await new Promise((resolve) => setTimeout(resolve, 50));
    }
  }

  async draw() {
    const Plotly = await window.gclvizLoadPlotly();
    if (this.gone || !this.plot.clientWidth) return;
    const [json, theme] = [this.data.figure, themeOf(this.root)];
    const look = () => JSON.stringify([theme, this.plot.clientWidth, this.plot.clientHeight]);
    if (json === this.json && look() === this.look) return;
    const figure = JSON.parse(json, (_, value) =>
      value === INK ? theme.ink : value === PAPER ? theme.paper : value?.bdata === undefined ? value : decoded(value),
    );
    const { title, ...layout } = figure.layout;
    this.part(".gcl-title").textContent = unescaped(title.text);
    this.part(".gcl-how").textContent = unescaped(title.subtitle.text);
    const [hasNewData, wasPlaying] = [json !== this.json, Boolean(this.playing)];
    this.setFrames(figure.frames);
    const plays = figure.autoplay && hasNewData && !matchMedia("(prefers-reduced-motion)").matches;
    Object.assign(this, { json, look: look(), title, theme });
    // Plotly's own uirevision loses a zoom on equal-scale axes, so ranges are kept here.
    // A zoom belongs to one graph and one pair of axes.
    const units = AXES.map((axis) => layout[axis]?.title?.text);
    this.view = JSON.stringify([this.data.key, this.data.subject, layout.uirevision, units]);
    const zoom = zooms.get(this.view);
    if (zoom && hasNewData && !layout.uirevision && !showsAnything(figure, zoom)) zooms.delete(this.view);
    for (const axis of AXES) {
      const range = zooms.get(this.view)?.[axis];
      const kept = range && { range: [...range], autorange: false };
      layout[axis] = { ...layout[axis], ...kept, uirevision: this.paints + 1 };
    }
    const isNew = !this.plot.on;
    await Plotly.react(this.plot, figure.data, {
      uirevision: "chart",
      ...(IS_TOUCH && { dragmode: false }), // a finger scrolls the page, until a tool is chosen
      ...layout,
      shapes: this.edges.take(layout.shapes),
      template: templateOf(theme),
      width: this.plot.clientWidth,
      height: this.plot.clientHeight,
      selectionrevision: this.paints + 1, // the selection is drawn by the figure itself
    }, (this.config ??= this.configure(Plotly, figure)));
    if (isNew) this.listen();
    this.edges.fit();
    this.thinNames();
    if (plays && this.frames && !this.gone) {
      this.seek(0);
      this.play();
    } else if (this.frames && !this.gone) {
      if (this.position < this.frames.length - 1) this.seek(this.position);
      if (wasPlaying) this.play();
    }
    this.root.dataset.paints = ++this.paints;
  }

  // Names are placed for a plot of the usual size. On a narrower one, those that meet give way.
  thinNames() {
    const taken = [];
    const meets = (a, b) => a.left < b.right && b.left < a.right && a.top < b.bottom && b.top < a.bottom;
    (this.plot.layout.annotations ?? []).forEach(({ name }, index) => {
      const drawn = this.plot.querySelector(`.annotation[data-index="${index}"]`);
      const box = name === "node" && drawn?.querySelector("rect")?.getBoundingClientRect();
      if (box && taken.some((other) => meets(box, other))) drawn.style.visibility = "hidden";
      else if (box) taken.push(box);
    });
  }

  configure(Plotly, figure) {
    const save = (format, icon) => ({
      name: format,
      title: `Download as ${format.toUpperCase()}`,
      icon,
      click: () => this.save(Plotly, format),
    });
    const selects = this.data.picks && figure.data.some((trace) => trace.meta === "nodes");
    const tools = ["zoom2d", "pan2d", ...(selects ? ["lasso2d"] : [])];
    tools.push({ name: "reset", title: "Reset the view", icon: Plotly.Icons.home, click: () => this.resetZoom() });
    return {
      displaylogo: false,
      displayModeBar: IS_TOUCH || "hover",
      showTips: false,
      doubleClick: false,
      plotGlPixelRatio: Math.min(2, window.devicePixelRatio),
      modeBarButtons: [tools, [save("png", Plotly.Icons.camera), save("svg", Plotly.Icons.disk)]],
    };
  }

  listen() {
    const pick = (event, how) => {
      const points = (event?.points ?? []).filter((point) => point.data.meta === "nodes");
      const nodes = [...new Set(points.map((point) => point.data.customdata[point.pointNumber]))];
      if (nodes.length && this.data.picks) this.report("picked", { nodes, how });
    };
    // On a zoomed chart a click may be half of the double click that resets it, so it waits.
    let [waiting, doubledAt] = [null, -Infinity];
    this.plot.on("plotly_click", (event) => {
      if (performance.now() - doubledAt < DOUBLE_CLICK_MILLISECONDS) return;
      if (!zooms.has(this.view)) return pick(event, "click");
      clearTimeout(waiting);
      waiting = setTimeout(() => pick(event, "click"), DOUBLE_CLICK_MILLISECONDS);
    });
    // After a tap the browser plays a mouse click too, which plotly would count a second time.
    this.plot.addEventListener("touchend", (event) => {
      if (event.cancelable && event.target.closest(".draglayer")) event.preventDefault();
    });
    this.plot.on("plotly_selected", (event) => pick(event, "lasso"));
    this.plot.on("plotly_doubleclick", () => {
      clearTimeout(waiting);
      doubledAt = performance.now();
      this.resetZoom();
    });
    for (const moment of ["plotly_relayouting", "plotly_afterplot"]) this.plot.on(moment, () => this.edges.fit());
    this.plot.on("plotly_relayout", (change) => {
      if (!Object.keys(change).some((name) => name.includes("axis.range"))) return;
      const ranges = AXES.map((axis) => [axis, [...this.plot.layout[axis].range]]);
      zooms.set(this.view, Object.fromEntries(ranges));
    });
  }

  resetZoom() {
    zooms.delete(this.view);
    this.look = null;
    this.schedule();
  }

  save(Plotly, format) {
    const width = Math.max(900, this.plot.clientWidth);
    const height = Math.max(560, this.plot.clientHeight);
    // WebGL points would be a bitmap inside the SVG.
    const data = this.plot.data.map((t) => (t.type === "scattergl" ? { ...t, type: "scatter" } : t));
    const layout = {
      ...this.plot.layout,
      shapes: [...this.edges.shapes, ...(this.plot.layout.shapes ?? [])],
      title: { ...this.title, x: 0.02 },
      margin: { l: 30, r: 30, t: 80, b: 30 },
      paper_bgcolor: this.theme.paper,
    };
    const filename = unescaped(this.title.text).replace(/[^\p{L}\p{N}]+/gu, "-").toLowerCase();
    const scale = format === "png" ? 2 : 1;
    Plotly.downloadImage({ data, layout }, { format, filename, width, height, scale });
  }

  setFrames(frames) {
    this.pause();
    const names = (list) => list?.map((frame) => frame.name).join();
    const isSame = names(frames) === names(this.frames);
    this.frames = frames?.length > 1 ? frames : null;
    this.part(".gcl-player").hidden = !this.frames;
    if (!this.frames || isSame) return; // a new selection or zoom leaves the player where it is
    this.part("input").max = this.position = frames.length - 1;
    this.part("input").value = this.position;
    this.part("output").textContent = frames.at(-1).name;
  }

  // Between two frames, points glide in straight lines.
  seek(position) {
    const [from, to] = [Math.floor, Math.ceil].map((round) => this.frames[round(position)]);
    const mixed = (axis) =>
      from.data.map((trace, t) =>
        trace[axis].map((start, i) => start + (to.data[t][axis][i] - start) * (position % 1)),
      );
    this.part("input").value = this.position = position;
    this.part("output").textContent = this.frames[Math.round(position)].name;
    window.Plotly.restyle(this.plot, { x: mixed("x"), y: mixed("y") });
  }

  play() {
    const last = this.frames.length - 1;
    const [origin, began] = [this.position < last ? this.position : 0, performance.now()];
    const pace = Math.min(FRAME_MILLISECONDS, 8000 / last);
    const tick = () => {
      this.seek(Math.min(last, origin + (performance.now() - began) / pace));
      if (this.position < last) this.playing = requestAnimationFrame(tick);
      else this.pause();
    };
    this.part(".gcl-player button").textContent = "Pause";
    this.playing = requestAnimationFrame(tick);
  }

  pause() {
    cancelAnimationFrame(this.playing);
    this.playing = null;
    this.part(".gcl-player button").textContent = "Play";
  }

  remove() {
    this.gone = true;
    this.pause();
    this.observer.disconnect();
    this.queue.then(() => {
      // A browser allows few WebGL contexts, and frees them only when it collects garbage.
      const contexts = (this.plot._fullLayout?._glcanvas?.data() ?? []).map((c) => c.regl?._gl);
      window.Plotly?.purge(this.plot);
      for (const gl of contexts) gl?.getExtension("WEBGL_lose_context")?.loseContext();
    });
    this.root.remove();
  }
}

export default function ({ data, parentElement, setTriggerValue }) {
  const chart = (parentElement.gclvizChart ??= new Chart(parentElement));
  chart.update(data, setTriggerValue);
  const turn = (chart.turn = {});
  return () => {
    // Streamlit also cleans up after a call that a newer one overtook. That chart is still in use.
    if (chart.turn !== turn) return;
    chart.remove();
    delete parentElement.gclvizChart;
  };
}
