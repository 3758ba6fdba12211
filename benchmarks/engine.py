"""Training, and what each slider recomputes, against their targets.

Needs no Streamlit, plotly or UMAP.
"""

import statistics
import tempfile
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from typing import Any

import psutil
import torch

import gclviz
from benchmarks.graphs import build
from benchmarks.measure import GB, Case, Row, Target, among, once, timed
from gclviz.export.graph_files import GRAPH_FORMATS, write_graph
from gclviz.ops.device import pick_dtype
from gclviz.registry import METHODS
from gclviz.results.run import Run
from gclviz.results.view import RunView
from gclviz.training.api import new_run
from gclviz.training.loop import Trainer
from gclviz.training.memory import memory_needed

AUTHORS_WIDTHS = {"hidden": (1024, 512), "head": 512, "hops": 1, "negatives": 0}
EPOCH = "ReGCL epoch"
# What is left of "slider to paint" once the page and the browser have had their share.
SLIDER_SECONDS = {"cora": 0.1, "pubmed": 0.6, "200k": 1.4}


def cases(graphs: Sequence[str], device: str) -> list[Case]:
    if device == "cpu":
        cora = {"bfloat16": Target(yardsticks=0.33), "float32": Target(yardsticks=0.65)}
        exact = Case(exact_loss, "pubmed", (Target(gb=1.5),))
    else:
        cora = {"auto": Target(yardsticks=0.5)}
        exact = Case(exact_loss, "200k", (Target(seconds=2, gb=8),))
    listed = [
        *(Case(authors_widths, "cora", pair) for pair in cora.items()),
        Case(default_run, "cora", (Target(yardsticks=8),)),
        Case(slowest_method, "cora", (Target(yardsticks=15),)),
        Case(change, "cora", (Target(yardsticks=60),)),
        Case(auto, "cora", (Target(yardsticks=30),)),
        Case(default_run, "pubmed", (Target(yardsticks=45, gb=1.5),)),
        exact,
        Case(default_epoch, "20k", (None,)),
        Case(default_epoch, "200k", (Target(yardsticks=8, gb=6),)),
        Case(short_run, "200k", (2, 6)),
        Case(graph_files, "200k"),
        Case(short_run, "star", (3, 2)),
        Case(both_stages, "cora", ("clusterscl", Target(yardsticks=8))),
        Case(both_stages, "dci-wiki", ("dci", Target(yardsticks=25))),
        *(Case(detector, "dci-wiki", (m, Target(yardsticks=40))) for m in ("care-gnn", "gcc")),
    ]
    # It takes 16 GB, so it runs only when it is named.
    return among(listed, graphs) + [Case(million, "1m")] * ("1m" in graphs)


def derived(rows: Sequence[Row]) -> Iterator[Row]:
    epochs = {row.graph: row for row in rows if row.what == EPOCH}
    if {"20k", "200k"} <= epochs.keys():
        for what, name in (("epoch time", "seconds"), ("memory", "gb")):
            ratio = getattr(epochs["200k"], name) / getattr(epochs["20k"], name)
            what = f"Ten times the graph: {what}"
            yield Row(what, ratio=ratio, target=Target(ratio=13), graph="200k / 20k")


def _epochs(name: str, what: str, count: int, target: Target | None, **settings: Any) -> Row:
    """The median of `count`, after one to warm up, as the yardstick is timed."""
    graph = build(name)
    with timed(what, target) as row:
        trainer = Trainer(new_run(graph, "regcl", settings), record=False, score_start=False)
        for _ in range(1 + count):
            trainer.step()
        row.seconds = statistics.median(trainer.run.history["seconds"][2:])
    return row


def authors_widths(name: str, precision: str, target: Target) -> Iterator[Row]:
    what = f"{EPOCH} at the authors' widths, {precision}"
    if precision == "bfloat16" and pick_dtype("auto", torch.device("cpu")) != torch.bfloat16:
        # Emulated, these epochs would take ten minutes.
        yield Row(what, target=target, note="this processor has no bfloat16")
    else:
        yield _epochs(name, what, 12, target, precision=precision, **AUTHORS_WIDTHS)


def default_epoch(name: str, target: Target | None) -> Iterator[Row]:
    yield _epochs(name, EPOCH, 3, target)


def exact_loss(name: str, target: Target) -> Iterator[Row]:
    yield _epochs(name, f"{EPOCH}, exact loss", 2, target, negatives=0)


def _trained(name: str, method: str, what: str, target: Target | None, **chosen: Any) -> Any:
    graph = build(name)
    foreseen = new_run(graph, method, chosen)
    before = psutil.Process().memory_info().rss
    needed = (before + memory_needed(graph, foreseen.info, foreseen.settings)) / GB
    with timed(what, target) as row:
        run = gclviz.train(graph, method, **chosen)
    share = run.history["seconds"].sum() / (row.seconds or 1)
    row.note = f"{run.epoch} epochs are {share:.0%} of it; foreseen {needed:.1f} GB"
    return run, row


def default_run(name: str, target: Target) -> Iterator[Row]:
    run, row = _trained(name, "regcl", "Default ReGCL run", target)
    yield row
    yield once("Gradient conflict", run.gradients, Target(yardsticks=5) if name == "cora" else None)
    yield once("The node table, with fragility", run.nodes)
    yield from _sliders(run, name, None)


def slowest_method(name: str, target: Target) -> Iterator[Row]:
    what = "The slowest method's default run"
    rows = {info.title: _trained(name, key, what, target)[1] for key, info in METHODS.items()}
    slowest = max(rows, key=lambda title: rows[title].seconds)
    yield replace(rows[slowest], note=f"{slowest}, of {len(rows)}")


def change(name: str, target: Target) -> Iterator[Row]:
    run = gclviz.train(build(name))
    nodes = run.conflict().nlargest(100, "excess").index
    what = "Cutting 100 hotspots' edges, at 3 seeds"
    yield once(what, lambda: gclviz.intervene(run, nodes, "cut-edges", 3), target)


def auto(name: str, target: Target) -> Iterator[Row]:
    yield _trained(name, "auto", "A run of `auto`", target)[1]


def detector(name: str, method: str, target: Target) -> Iterator[Row]:
    yield _trained(name, method, f"{METHODS[method].title}, ten folds", target)[1]


def graph_files(name: str) -> Iterator[Row]:
    """The first also computes the tables that both hold."""
    view = RunView.of(gclviz.train(build(name), epochs=1))
    for kind in GRAPH_FORMATS:
        before = psutil.Process().memory_info().rss / GB
        target = Target(seconds=30, gb=1)
        with tempfile.TemporaryFile() as file, timed(f"Export {kind}", target) as row:
            write_graph(file, view, kind)
        yield replace(row, gb=(row.gb or 0) - before, note="memory is what it adds to the run's")


def million(name: str) -> Iterator[Row]:
    within = Target(gb=16)
    run, row = _trained(name, "regcl", "ReGCL run", within, epochs=2)
    yield row
    yield Row("Its second epoch", run.history["seconds"].iloc[-1], target=Target(yardsticks=40))
    yield once("Conflict, with the node table", run.nodes, within)
    yield once("Health", run.diagnose, within)


def both_stages(name: str, method: str, target: Target) -> Iterator[Row]:
    settings = {"encoder": "gat", "split": "per-class"} if method == "clusterscl" else {}
    what = "ClusterSCL, GAT, both stages" if settings else "DCI, pre-training and ten folds"
    yield _trained(name, method, what, target, **settings)[1]


def short_run(name: str, k: int, gb: float) -> Iterator[Row]:
    run, row = _trained(name, "regcl", f"ReGCL run, k = {k}", Target(gb=gb), epochs=2, k=k)
    yield row
    yield once("First conflict and edges", lambda: (run.conflict(), run.edges()), Target(gb=gb))
    yield from _sliders(run, name, gb)


def _edges_page(run: Run, **view: Any) -> None:
    run.measure(view.get("tau"))
    learned = run.learned(**view)
    learned.summary(), learned.around(0, run.measure(on="learned", **view))


def _sliders(run: Run, name: str, gb: float | None) -> Iterator[Row]:
    """Each move is to a value that has not been seen, on an open page. A figure is the median."""
    target = Target(seconds=SLIDER_SECONDS.get(name), gb=gb)

    def moves(what: str, values: Iterable[Any], move: Callable[[Any], object]) -> Row:
        with timed(what, target) as row:
            seconds = []
            for value in values:
                started = time.perf_counter()
                move(value)
                seconds.append(time.perf_counter() - started)
            row.seconds = statistics.median(seconds)
        return row

    _edges_page(run)
    clusters = run.clusters()
    other_k = [k for k in (1, 2, 3) if k != run.settings.k]
    yield moves("τ, Conflict page", (0.23, 0.37, 0.73), run.measure)
    yield moves(
        "τ, Edges page", (0.13, 0.27, 0.43, 0.57, 0.83), lambda tau: _edges_page(run, tau=tau)
    )
    yield moves(
        "δ, Edges page", (0.4, 0.7, 1.3, 1.9, 2.4), lambda delta: _edges_page(run, delta=delta)
    )
    for k in other_k:
        yield moves(f"k to {k}, Edges page", [k], lambda k: _edges_page(run, k=k))
    yield moves("Cluster count", (4, 9, 16), lambda count: run.clusters(count).against_classes())
    yield moves("κ", (0.05, 0.2, 0.6), clusters.soft)
