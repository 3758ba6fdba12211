"""A run's main figures by name, for notebooks and for the report."""

from collections.abc import Callable
from dataclasses import dataclass, fields
from functools import cached_property
from typing import Any

import pandas as pd

from gclviz.analysis.anomalies import Detection
from gclviz.analysis.conflict import COLUMNS, QUICK_EXACT_NODES
from gclviz.analysis.layout import layout_of
from gclviz.analysis.projection import UMAP_MIN_NODES
from gclviz.errors import GclvizError
from gclviz.figures import anomalies, clusters, conflict, edges, maps, neighbourhood, training
from gclviz.figures.colouring import by_class
from gclviz.figures.scene import Scene
from gclviz.figures.style import Figure
from gclviz.runs.run import Run
from gclviz.settings import suggest


@dataclass(frozen=True)
class Subject:
    """A run and where the sliders stand. None is as in training."""

    run: Run
    tau: float | None = None
    delta: float | None = None
    k: int | None = None
    clusters: int | None = None
    column: str = "total"
    node: Any = None  # for the figures of one node; by default the top hotspot

    @cached_property
    def nodes(self) -> pd.DataFrame:
        if self.column not in COLUMNS:
            raise GclvizError(
                f"There is no column {self.column!r}. {suggest(self.column, COLUMNS)}"
            )
        return self.run.measure(self.tau).nodes

    @property
    def scene(self) -> Scene:
        hot = self.nodes[self.column].to_numpy() if self.run.graph.num_edges else None
        return Scene(self.run.graph, importance=hot, selectable=False)

    @property
    def focus(self) -> int:
        if self.node is None:
            return int(self.nodes[self.column].idxmax())
        if str(self.node) not in self.run.graph.index_of:
            raise GclvizError(f"The graph has no node {self.node!r}.")
        return self.run.graph.index_of[str(self.node)]

    @cached_property
    def detection(self) -> Detection:
        return Detection(self.run.graph, self.run.results)

    def projection(self, epoch: int | None = None) -> maps.Projection:
        kind = "UMAP" if self.run.graph.num_nodes >= UMAP_MIN_NODES else "PCA"
        return maps.Projection(self.run.umap(epoch), kind)


def _conflict(s: Subject) -> Figure:
    graph = s.run.graph
    return conflict.conflict_map(
        s.scene, layout_of(graph), s.nodes, s.column, "original", graph.edges
    )


def _mean_conflict(s: Subject) -> Figure:
    estimated = s.run.graph.num_nodes > QUICK_EXACT_NODES
    return training.conflict_curve(s.run.history, not s.run.met_infonce(), estimated)


def _rewired(s: Subject) -> Figure:
    measured = s.run.measure(s.tau, "learned", s.delta, s.k)
    around = s.run.learned(s.delta, s.k, s.tau).around(s.focus, measured)
    return neighbourhood.rewired(s.run.graph, s.focus, around)


def _prototypes(s: Subject) -> Figure:
    found = s.run.clusters(s.clusters)
    return clusters.prototype_map(s.scene, s.projection(found.epoch), found)


def _folds(s: Subject) -> Figure:
    return anomalies.folds(s.detection, len(s.run.protocol.splits), s.run.metrics)


def _suspects(s: Subject) -> Figure:
    scores = anomalies.by_score(s.detection)
    return maps.embedding_map(Scene(s.run.graph, importance=scores.values), s.projection(), scores)


def _scores_by_cluster(s: Subject) -> Figure:
    found = s.run.clusters(s.clusters)
    return anomalies.scores_by_cluster(s.detection, found.assignment, len(found.prototypes))


# What a run must have for a figure, and why it might not.
_NEEDS: dict[str, Callable[[Run], object]] = {
    "": lambda run: True,
    "labels": lambda run: run.graph.labels is not None,
    "a score": lambda run: run.metrics.get(f"test_{run.protocol.metric}") is not None,
    "a training history": lambda run: run.rows,
    "a scored history": lambda run: run.rows and run.protocol.splits,
    "edges": lambda run: run.graph.num_edges,
    "labels and edges": lambda run: run.graph.labels is not None and run.graph.num_edges,
    "anomaly scores": lambda run: "anomaly_scores" in run.results,
}

FIGURES: dict[str, tuple[str, Callable[[Subject], Figure]]] = {
    "scores": ("a score", lambda s: training.scores(s.run)),
    "roc": ("anomaly scores", lambda s: anomalies.roc(s.detection)),
    "precision-recall": ("anomaly scores", lambda s: anomalies.precision_recall(s.detection)),
    "folds": ("anomaly scores", _folds),
    "suspects": ("anomaly scores", _suspects),
    "anomalies-by-cluster": ("anomaly scores", _scores_by_cluster),
    "embedding": ("", lambda s: maps.embedding_map(s.scene, s.projection(), by_class(s.run.graph))),
    "loss": ("a training history", lambda s: training.loss_curve(s.run.history)),
    "validation": (
        "a scored history",
        lambda s: training.validation_curve(s.run.history, s.run.protocol.metric),
    ),
    "mean-conflict": ("a training history", _mean_conflict),
    "conflict": ("edges", _conflict),
    "push-and-pull": (
        "edges",
        lambda s: neighbourhood.push_and_pull(
            s.run.graph, s.focus, s.run.measure(s.tau).around(s.focus)
        ),
    ),
    "conflict-by-degree": (
        "edges",
        lambda s: conflict.against_degree(s.scene, s.nodes, s.column, s.run.graph.degrees),
    ),
    "conflict-by-class": (
        "labels and edges",
        lambda s: conflict.by_classes(s.run.graph, s.nodes, s.column),
    ),
    "edges": (
        "edges",
        lambda s: edges.edge_map(
            s.scene, layout_of(s.run.graph), s.run.learned(s.delta, s.k, s.tau)
        ),
    ),
    "node-edges": ("edges", _rewired),
    "prototypes": ("", _prototypes),
    "clusters-by-class": ("labels", lambda s: clusters.against_classes(s.run.clusters(s.clusters))),
}


def figures_of(run: Run) -> list[str]:
    return [name for name, (need, _) in FIGURES.items() if _NEEDS[need](run)]


def build(subject: Subject, name: str) -> Figure:
    if name not in FIGURES:
        raise GclvizError(f"There is no figure {name!r}. {suggest(name, FIGURES)}")
    need, draw = FIGURES[name]
    if not _NEEDS[need](subject.run):
        raise GclvizError(f"The {name} figure needs {need}, which this run lacks.")
    return draw(subject)


def plot(run: Run, name: str, **view: Any) -> Any:
    """A plain `plotly.graph_objects.Figure`. `view` takes the fields of `Subject`."""
    import plotly.graph_objects as go

    known = tuple(each.name for each in fields(Subject)[1:])
    for option in view.keys() - known:
        raise GclvizError(f"A figure has no option {option!r}. {suggest(option, known)}")
    return go.Figure(build(Subject(run, **view), name)).update_layout(template="plotly_white")
