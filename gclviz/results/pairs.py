"""Two runs on equal terms, wherever each was trained."""

from dataclasses import replace

import numpy as np
import pandas as pd

from gclviz.analysis.memo import memoised
from gclviz.analysis.mistakes import ONLY_FIRST, ONLY_SECOND, mcnemar, mistakes_of, outcomes
from gclviz.analysis.snapshot import Snapshot
from gclviz.errors import GclvizError
from gclviz.graphs.graph import Graph, undirected_pairs
from gclviz.graphs.lookup import same_nodes
from gclviz.results.run import Run


@memoised
def on_equal_terms(first: Run, second: Run) -> tuple[Run, Run]:
    """As they are, if both are built in and were scored on the same labels. Otherwise copies that
    are scored by the same probe on the first one's split, with conflict measured on the embeddings
    and not after a head. Each keeps its own edges."""
    order = same_nodes(first.graph, second.graph)
    if order is None:
        raise GclvizError("Runs are compared on graphs with the same nodes, and these have others.")
    in_place = np.arange(len(order))
    is_alike = np.array_equal(order, in_place) and _same_labels(first.graph, second.graph)
    if is_alike and first.info.source and second.info.source:
        return first, second
    return _probed_like(first, first, in_place), _probed_like(second, first, order)


def _same_labels(first: Graph, second: Graph) -> bool:
    return np.array_equal(first.labels, second.labels)  # type: ignore[arg-type]


def _with_edges(graph: Graph, other: Graph, order: np.ndarray) -> Graph:
    """`graph` on the edges of `other`, in which its nodes are at `order`."""
    source, target = np.argsort(order)[other.edges].T
    edges, weights = undirected_pairs(source, target, graph.num_nodes, other.weights)
    is_same = np.array_equal(edges, graph.edges) and np.array_equal(weights, graph.weights)  # type: ignore[arg-type]
    return graph if is_same else replace(graph, edges=edges, weights=weights, features=graph.x)


def _probed_like(run: Run, other: Run, order: np.ndarray) -> Run:
    if run.saw_labels and not _trained_on_the_same(run, other, order):
        raise GclvizError(f"{run.title} saw the labels of another split. Put it first.")
    scored_as = {name: getattr(other.settings, name) for name in ("task", "split", "seed")}
    last = run.snapshot()
    token = f"{last.token} bare on {other.graph.fingerprint}"
    bare = Snapshot(last.epoch, last.stage, last.embeddings[order], token=token)
    graph, settings = _with_edges(other.graph, run.graph, order), replace(run.settings, **scored_as)
    copy = replace(run, graph=graph, settings=settings, snapshots=[bare])
    metrics, copy.results = copy.protocol.frozen(bare.embeddings)
    copy.metrics = (run.metrics if _trained_on_the_same(run, other, order) else {}) | metrics
    return copy


def _trained_on_the_same(run: Run, other: Run, order: np.ndarray) -> bool:
    ours, theirs = run.protocol.splits, other.protocol.splits
    return len(ours) == len(theirs) and all(
        np.array_equal(np.sort(getattr(a, part)), np.sort(order[getattr(b, part)]))
        for a, b in zip(ours, theirs, strict=True)
        for part in ("train", "validation", "test")
    )


def compare(first: Run, second: Run, tau: float | None = None) -> pd.DataFrame:
    """A row for each run: its scores, its mean `share` at one τ, and the test nodes that only it
    has right. `.attrs["p"]` is McNemar's p-value for those. To weigh seed noise, use `sweep`."""
    pair, tau = on_equal_terms(first, second), tau or first.default("tau")
    who = outcomes(*(mistakes_of(run.protocol, run.results) for run in pair))
    wins = [int((who == code).sum()) for code in (ONLY_FIRST, ONLY_SECOND)]
    rows = [
        {
            "validation": run.metrics.get(f"val_{run.protocol.metric}"),
            "test": run.metrics.get(f"test_{run.protocol.metric}"),
            "share": run.measure(tau).nodes["share"].mean(),
            "only_right": count,
        }
        for run, count in zip(pair, wins, strict=True)
    ]
    table = pd.DataFrame(rows, pd.Index([first.title, second.title], name="run"))
    table.attrs["p"] = mcnemar(*wins)
    return table
