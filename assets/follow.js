// Appended to chart.js in the dashboard: while a slider is dragged, a chart asks the server for its
// figure at the stop under the thumb. gclviz/ui/state/following.py answers.

const SYMBOLS = { tau: "τ", delta: "δ", kappa: "κ" };
const followers = (window.gclvizFollowers ??= new Set());
const tellFollowers = (window.gclvizTell ??= () => followers.forEach((chart) => chart.follow()));
window.gclvizThumbs ??= new MutationObserver(tellFollowers);
window.gclvizThumbs.observe(document.body, { subtree: true, attributeFilter: ["aria-valuetext"] });
for (const kind of ["focusin", "pointerover"]) addEventListener(kind, tellFollowers);

const sliderOf = (name, state = "") => document.querySelector(`.st-key-control-${name}${state} input`);

Chart = class extends Chart {
  update(data, ...more) {
    this.given = data;
    data.follows ? followers.add(this) : followers.delete(this);
    // The answer to an earlier stop must not pull the picture back from under the thumb.
    const isBehind = this.ahead && this.query();
    super.update(isBehind ? { ...data, figure: this.data.figure } : data, ...more);
    this.figures = new Map([["", data.figure]]);
    if (!isBehind) this.mark("");
    this.queue.then(() => this.follow());
  }

  // The sliders that no longer stand where the page was drawn, but for those that are `supposed`.
  query(supposed = {}) {
    const drawn = Object.entries(this.given.follows?.at ?? {});
    const now = (name, text) => supposed[name] ?? sliderOf(name)?.ariaValueText ?? text;
    const moved = drawn.filter(([name, text]) => now(name, text) !== text);
    return String(new URLSearchParams(moved.map(([name, text]) => [name, now(name, text)])));
  }

  // The stops on either side of a slider that is under the pointer or has the focus.
  nearby() {
    return Object.entries(this.given.follows.stops).flatMap(([name, stops]) => {
      const at = stops.indexOf(sliderOf(name, ":is(:hover, :focus-within)")?.ariaValueText);
      const sides = at < 0 ? [] : [stops[at - 1], stops[at + 1]].filter(Boolean);
      return sides.map((text) => this.query({ [name]: text }));
    });
  }

  // The numbers around the chart wait for the release, so it says which stop it shows.
  mark(query) {
    const words = ([name, text]) => `${SYMBOLS[name] ?? name} = ${text}`;
    this.ahead = query;
    this.root.dataset.ahead = [...new URLSearchParams(query)].map(words).join(", ");
    const isDragging = [...followers].some((chart) => chart.ahead);
    document.querySelector('[data-testid="stMain"]')?.classList.toggle("gcl-dragging", isDragging);
  }

  // One request at a time: for wherever the thumb has got to, and then for where it may go next.
  async follow() {
    if (this.gone || !this.given.follows) return;
    const [{ figures, given }, query] = [this, this.query()];
    if (figures.get(query) && (query !== this.ahead || figures.get(query) !== this.data.figure)) {
      this.data = { ...given, figure: figures.get(query) };
      this.mark(query);
      this.schedule();
    }
    const wanted = [query, ...this.nearby()].find((each) => !figures.has(each));
    if (this.asking || wanted === undefined) return;
    this.asking = true;
    if (wanted !== query) await this.queue; // drawing comes first
    const address = new URL(`gclviz/figure/${given.follows.token}?${wanted}`, document.baseURI);
    const read = (answer) => (answer.ok ? answer.text() : null);
    figures.set(wanted, await fetch(address).then(read, () => null));
    this.asking = false;
    this.follow();
  }

  remove() {
    followers.delete(this);
    this.mark("");
    super.remove();
  }
};
