// Appended to chart.js in the dashboard: the toolbar's save button asks the server for a figure
// that is fit for a paper. Nothing is built, here or there, until it is pressed.

const SAVE_MENU = `
  <b>Save for a paper</b>
  <span>One column</span>
  <button type="button" value="pdf 1" aria-label="PDF, one column" autofocus>PDF</button>
  <button type="button" value="svg 1" aria-label="SVG, one column">SVG</button>
  <span>Two columns</span>
  <button type="button" value="pdf 2" aria-label="PDF, two columns">PDF</button>
  <button type="button" value="svg 2" aria-label="SVG, two columns">SVG</button>
  <label><input type="checkbox" checked> With its title and notes</label>
  <output aria-live="polite"></output>`;

Chart = class extends Chart {
  configure(Plotly, ...more) {
    const config = super.configure(Plotly, ...more);
    const button = config.modeBarButtons.flat().find((each) => each.name === "svg");
    button.title = "Save as PDF or SVG";
    button.click = (_, event) => this.openSaveMenu(event.currentTarget);
    return config;
  }

  openSaveMenu(button) {
    if (!this.menu) {
      this.menu = Object.assign(document.createElement("div"), { popover: "auto", innerHTML: SAVE_MENU });
      this.menu.className = "gcl-save";
      this.menu.onclick = ({ target }) => target.matches("button") && this.askForFile(...target.value.split(" "));
      this.root.append(this.menu);
    }
    this.menu.querySelector("output").textContent = "";
    this.menu.showPopover();
    const [place, size] = [button, this.menu].map((each) => each.getBoundingClientRect());
    this.menu.style.left = `${Math.max(4, place.right - size.width)}px`;
    this.menu.style.top = `${Math.max(4, Math.min(place.bottom + 4, innerHeight - size.height - 30))}px`;
  }

  // As it is on screen: zoomed, without the traces that the legend has hidden, at the player's frame.
  askForFile(format, columns) {
    const axes = Object.entries(this.plot.layout).filter(([name, axis]) => /^[xy]axis\d*$/.test(name) && axis.range && !axis.autorange);
    this.wanted = {
      id: Math.random(),
      format,
      columns: Number(columns),
      caption: this.menu.querySelector("input").checked,
      ranges: Object.fromEntries(axes.map(([name, axis]) => [name, [...axis.range]])),
      hidden: this.plot.data.flatMap((trace, at) => (trace.visible === "legendonly" ? [at] : [])),
      frame: this.frames ? Math.round(this.position) : null,
    };
    this.menu.querySelector("output").textContent = "Drawing…";
    this.report("save", this.wanted);
  }

  update(data, ...more) {
    super.update(data, ...more);
    if (!this.wanted || data.file?.id !== this.wanted.id) return;
    const { error, name, type, content } = data.file;
    this.wanted = null;
    this.report("save", { received: true });
    this.menu.querySelector("output").textContent = error ?? "";
    if (error) return;
    this.menu.hidePopover();
    const bytes = Uint8Array.from(atob(content), (letter) => letter.charCodeAt(0));
    const href = URL.createObjectURL(new Blob([bytes], { type }));
    Object.assign(document.createElement("a"), { href, download: name }).click();
    setTimeout(() => URL.revokeObjectURL(href), 60_000);
  }
};
