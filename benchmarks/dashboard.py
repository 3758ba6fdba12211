"""The dashboard in Chromium: start-up, each page, and each slider from key press to paint."""

import statistics
import tempfile
import time
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

import gclviz
from benchmarks.graphs import build
from benchmarks.measure import Case, Row, Target, among, peak_gb
from gclviz.files import home

if TYPE_CHECKING:
    from benchmarks.driver import Visitor

GRAPHS = ("cora", "pubmed", "200k", "star")
_SLIDER_SECONDS = {"cora": 0.15, "pubmed": 0.4, "200k": 1.5}
# Of Conflict, and on to its UMAP.
_OPENING = {"cora": (Target(1.5), Target(2.5)), "pubmed": (Target(2.5), Target(5))}
_STORED_RUNS = 1000
_MEMORY_GB = {"200k": 6.0, "star": 2.0}
_PAINTED = '[data-chart="{}"][data-paints]'
# What shows that each page is open. The last ones have no chart of a single classifying run.
_PAGES = {
    "Conflict": _PAINTED.format("graph"),
    "Health": ':text("The checks read training")',
    "Edges": _PAINTED.format("edges"),
    "Embeddings": _PAINTED.format("embedding"),
    "Clusters": _PAINTED.format("prototypes"),
    "Train": _PAINTED.format("live"),
    "Data": _PAINTED.format("degrees"),
    "Anomalies": 'h3:has-text("Who is suspicious?")',
    "Compare": 'h3:has-text("Which one wins?")',
}
# The slider, where it starts, the charts that must repaint, and the way that it moves.
_SLIDERS = (
    ("τ", "/conflict?tau=0.4", ("graph", "embedding"), "ArrowLeft"),
    ("δ", "/edges?delta=0.6", ("edges",), "ArrowRight"),
    ("k", "/edges?k=4&tau=0.7", ("edges",), "ArrowLeft"),
    ("Clusters", "/clusters?clusters=8", ("prototypes", "sizes"), "ArrowRight"),
    ("κ", "/clusters?clusters_tab=Soft", ("prototypes", "soft"), "ArrowRight"),
)
_MOVES = 3


def cases(graphs: Sequence[str], device: str) -> list[Case]:
    return [
        *among([Case(start_up, "generated"), Case(many_runs, "karate")], graphs),
        *among((Case(pages, graph) for graph in GRAPHS), graphs),
    ]


def start_up(_: str) -> Iterator[Row]:
    from benchmarks.driver import Visitor, chromium, serve

    with chromium() as browser, tempfile.TemporaryDirectory() as empty:
        started = time.perf_counter()
        with serve(Path(empty)) as server:
            page = Visitor(browser, server.url).page
            page.goto(server.url)
            page.wait_for_selector(".gcl-chart[data-paints]")
            seconds = time.perf_counter() - started
            yield Row(
                "`streamlit run app.py` to a first chart", seconds, target=Target(seconds=4.5)
            )
            page.get_by_text("Test accuracy").wait_for()
            yield Row("and on to its final score", time.perf_counter() - started)


def pages(name: str) -> Iterator[Row]:
    """Every slider stop is new to the server. Only the candidates at k = 2 are in its cache."""
    from benchmarks.driver import Visitor, chromium, serve
    from gclviz.storage import owners, store

    graph = build(name)
    chosen = {"k": 3} if name == "star" else {}
    run = gclviz.train(graph, "regcl", epochs=3 if graph.num_nodes > 5000 else 20, **chosen)  # type: ignore[arg-type]
    store.add_run(run, owners.HOST)
    del run
    with chromium() as browser, serve(home()) as server:
        visitor = Visitor(browser, server.url)
        visitor.context.set_default_timeout(300_000)
        visitor.open("/runs")
        opening = _OPENING.get(name, (None, None))
        for title, sign in _PAGES.items():
            started = time.perf_counter()
            visitor.page.locator('[data-testid="stTopNavLink"]', has_text=title).first.click()
            visitor.page.wait_for_selector(sign)
            visitor.page.wait_for_selector('[data-test-script-state="notRunning"]')
            limit = opening[0] if title == "Conflict" else None
            yield Row(f"Open {title}", time.perf_counter() - started, target=limit)
            if title == "Conflict":
                visitor.wait_for("UMAP of the")
                yield Row("and on to UMAP", time.perf_counter() - started, target=opening[1])
            visitor.settle()
        target = Target(seconds=_SLIDER_SECONDS[name]) if name in _SLIDER_SECONDS else None
        for label, link, charts, key in _SLIDERS:
            if name == "star" and label == "k":
                continue  # beyond two hops a star has nothing to add, so no chart changes
            visitor.open(link, charts[0])
            moves = [visitor.slide(label, charts, key) for _ in range(_MOVES)]
            note = f"slowest {max(moves):.2f} s"
            yield Row(
                f"{label} slider to paint", statistics.median(moves), target=target, note=note
            )
        yield from _on_conflict(visitor)
        limit = Target(gb=_MEMORY_GB[name]) if name in _MEMORY_GB else None
        yield Row(
            "The server's peak over all of this", gb=peak_gb(server.process.pid), target=limit
        )

    with chromium() as browser, serve(home()) as server:
        visitor = Visitor(browser, server.url)
        visitor.open("/runs")
        started = time.perf_counter()
        visitor.page.locator('[data-testid="stTopNavLink"]', has_text="Conflict").first.click()
        visitor.page.wait_for_selector(_PAINTED.format("graph"))
        visitor.page.wait_for_selector(f"{_PAINTED.format('embedding')}:has-text('UMAP of the')")
        seconds = time.perf_counter() - started
        yield Row("After a restart, Conflict with both maps", seconds, target=Target(seconds=1.5))


def _on_conflict(visitor: "Visitor") -> Iterator[Row]:
    visitor.open("/conflict", "graph")
    page = visitor.page
    started = time.perf_counter()
    page.get_by_role("textbox", name="Selection").fill("7")
    page.keyboard.press("Enter")
    page.wait_for_selector(".st-key-card h4:not(:has-text('the top hotspot'))")
    yield Row("Select a node, to its card", time.perf_counter() - started)
    visitor.settle()
    started = time.perf_counter()
    page.get_by_text("gradient", exact=True).first.click()
    page.wait_for_selector(f"{_PAINTED.format('graph')} .gcl-title:has-text('gradient')")
    yield Row("Colour by gradient conflict", time.perf_counter() - started)


def many_runs(name: str) -> Iterator[Row]:
    """One rerun of a page that is already open, from the key press to its end in the browser."""
    from dataclasses import replace

    from benchmarks.driver import Visitor, chromium, serve
    from gclviz.storage import owners, store

    run = gclviz.train(name, epochs=2, hidden=8, head=8)
    for seed in range(_STORED_RUNS):
        copy = replace(run, id=f"{seed:016x}", settings=replace(run.settings, seed=seed))
        store.add_run(copy, owners.HOST)
    with chromium() as browser, serve(home()) as server:
        visitor = Visitor(browser, server.url)
        for path in ("/runs", "/conflict", "/compare?compare_tab=two runs"):
            visitor.open(path)
            visitor.page.wait_for_function("!document.body.innerText.includes('PCA of')")
            seconds = statistics.median(visitor.rerun() for _ in range(5))
            what = f"A rerun of {path[1:].partition('?')[0].title()} with {_STORED_RUNS:,} runs"
            yield Row(what, seconds, target=Target(seconds=0.3))
