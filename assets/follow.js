// Appended to chart.js in the dashboard: while a slider is dragged, a chart asks the server for its
// figure at the stop under the thumb. gclviz/ui/state/following.py answers.

const SYMBOLS = { tau: "τ", delta: "δ", kappa: "κ" };
const followers = (window.gclvizFollowers ??= new Set());
window.gclvizThumbs ??= new MutationObserver(() => followers.forEach((chart) => chart.follow()));
window.gclvizThumbs.observe(document.body, { subtree: true, attributeFilter: ["aria-valuetext"] });

function thumbsAt(names) {
  const text = (name) => document.querySelector(`.st-key-control-${name} input`)?.ariaValueText;
  return Object.fromEntries(names.map((name) => [name, text(name)]).filter(([, shown]) => shown));
}

Chart = class extends Chart {
  update(data, ...more) {
    this.given = data;
    data.follows ? followers.add(this) : followers.delete(this);
    // The answer to an earlier stop must not pull the picture back from under the thumb.
    const isBehind = this.ahead && this.moved().length;
    super.update(isBehind ? { ...data, figure: this.data.figure } : data, ...more);
    this.figures = new Map();
    isBehind ? this.follow() : this.mark([]);
  }

  // The sliders that no longer stand where the page was drawn, with where they stand.
  moved() {
    const at = this.given.follows?.at ?? {};
    return Object.entries(thumbsAt(Object.keys(at))).filter(([name, text]) => text !== at[name]);
  }

  // The numbers around the chart wait for the release, so it says which stop it shows.
  mark(moved) {
    this.ahead = moved.length > 0;
    this.root.dataset.ahead = moved.map(([name, text]) => `${SYMBOLS[name] ?? name} = ${text}`).join(", ");
  }

  // One request at a time, and then one for wherever the thumb has got to.
  async follow() {
    if (this.asking || !this.given.follows) return;
    const [given, figures, moved] = [this.given, this.figures, this.moved()];
    const query = String(new URLSearchParams(moved));
    if (query && !figures.has(query)) {
      this.asking = true;
      const address = new URL(`gclviz/figure/${given.follows.token}?${query}`, document.baseURI);
      const figure = await fetch(address).then((answer) => (answer.ok ? answer.text() : null), () => null);
      figures.set(query, figure);
      this.asking = false;
      if (this.gone || (given !== this.given && !this.moved().length)) return;
    }
    const figure = query ? figures.get(query) : given.figure;
    if (figure) {
      this.data = { ...this.given, figure };
      this.mark(moved);
      this.schedule();
    }
    if (given !== this.given || query !== String(new URLSearchParams(this.moved()))) this.follow();
  }

  remove() {
    followers.delete(this);
    super.remove();
  }
};
