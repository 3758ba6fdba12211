"""A run's main figures by name, for notebooks and for the report."""

import textwrap
from collections.abc import Callable
from dataclasses import dataclass
from typing import TYPE_CHECKING, Unpack

from gclviz.analysis.anomalies import Detection
from gclviz.analysis.health.checks import collapse_note
from gclviz.analysis.layout import layout_of
from gclviz.analysis.projection import UMAP_MIN_NODES
from gclviz.errors import GclvizError
from gclviz.figures import (
    anomalies,
    clusters,
    conflict,
    edges,
    health,
    interventions,
    maps,
    neighbourhood,
    profiles,
    sweep_gallery,
    training,
)
from gclviz.figures.colouring import Colouring, by_class, by_column
from gclviz.figures.scene import Scene
from gclviz.figures.style import Figure, text
from gclviz.options import ViewOptions
from gclviz.results.bad_class import anomaly_note
from gclviz.results.profiles import courses
from gclviz.results.run import Run
from gclviz.results.view import RunView, Topic
from gclviz.runs.across_graphs import Sweeps
from gclviz.runs.interventions import Intervention
from gclviz.runs.sweep import Sweep
from gclviz.settings import suggest

if TYPE_CHECKING:
    import plotly.graph_objects as go


def _scene(view: RunView) -> Scene:
    hot = view.hotness() if view.graph.num_edges else None
    return Scene(view.graph, importance=hot, selectable=False)


def _projection(view: RunView, epoch: int | None) -> maps.Projection:
    kind = "UMAP" if view.graph.num_nodes >= UMAP_MIN_NODES else "PCA"
    return maps.Projection(view.run.umap(epoch), kind, collapse_note(view.run.snapshot(epoch)))


def _detection(view: RunView) -> Detection:
    return Detection(view.graph, view.run.results)


def _colouring(view: RunView) -> Colouring:
    return by_class(view.graph) if view.colour is None else by_column(view.graph, view.colour)


def _embedding(view: RunView) -> Figure:
    return maps.embedding_map(_scene(view), _projection(view, view.epoch), _colouring(view))


def _graph(view: RunView) -> Figure:
    return maps.plain_map(_scene(view), layout_of(view.graph), _colouring(view))


def _conflict(view: RunView) -> Figure:
    return conflict.conflict_map(_scene(view), layout_of(view.graph), view)


def _push_and_pull(view: RunView) -> Figure:
    node = view.focus()
    return neighbourhood.push_and_pull(view.graph, node, view.conflict().around(node))


def _edges(view: RunView) -> Figure:
    return edges.edge_map(_scene(view), layout_of(view.graph), view.learned())


def _node_edges(view: RunView) -> Figure:
    around = view.learned().around(node := view.focus(), view.conflict("learned"))
    return neighbourhood.rewired(view.graph, node, around)


def _prototypes(view: RunView) -> Figure:
    found = view.clustering()
    return clusters.prototype_map(_scene(view), _projection(view, found.epoch), found)


def _folds(view: RunView) -> Figure:
    return anomalies.folds(_detection(view), len(view.run.protocol.splits), view.run.metrics)


def _suspects(view: RunView) -> Figure:
    scores = anomalies.by_score(_detection(view))
    scene = Scene(view.graph, importance=scores.values, selectable=False)
    return maps.embedding_map(scene, _projection(view, view.epoch), scores)


@dataclass(frozen=True)
class Need:
    words: str
    is_met: Callable[[Run], object]


_LABELS = Need("labels", lambda run: run.graph.labels is not None)
_EDGES = Need("edges", lambda run: run.graph.num_edges)
_HISTORY = Need("a training history", lambda run: run.rows)
_COSINES = Need("recorded gradients", lambda run: any("cosine" in row for row in run.rows))
_VIEWS = Need("recorded views", lambda run: health.has_views(run.evidence))
_CLASSES = Need("classes to score on", lambda run: run.protocol.splits and not run.protocol.anomaly)
_LOSS = Need("a logged loss", lambda run: any("loss" in row for row in run.rows))
_SPLIT = Need("enough labels to score on", lambda run: run.protocol.splits)
_SCORE = Need("a score", lambda run: run.metrics.get(f"test_{run.protocol.metric}") is not None)
_ANOMALIES = Need("anomaly scores", lambda run: "anomaly_scores" in run.results)


@dataclass(frozen=True)
class Entry:
    draw: Callable[[RunView], Figure]
    needs: tuple[Need, ...] = ()
    topic: Topic | None = None  # the part of the view that it shows, and whose caveats it carries


# fmt: off
FIGURES = {
    "scores": Entry(lambda v: training.scores(v.run), (_SCORE,)),
    "roc": Entry(lambda v: anomalies.roc(_detection(v)), (_ANOMALIES,)),
    "precision-recall": Entry(lambda v: anomalies.precision_recall(_detection(v)), (_ANOMALIES,)),
    "folds": Entry(_folds, (_ANOMALIES,)),
    "suspects": Entry(_suspects, (_ANOMALIES,), "embeddings"),
    "anomalies-by-cluster": Entry(
        lambda v: anomalies.scores_by_cluster(_detection(v), v.clustering()),
        (_ANOMALIES,), "clusters"),
    "embedding": Entry(_embedding, (), "embeddings"),
    "graph": Entry(_graph, (_EDGES,)),
    "loss": Entry(lambda v: training.loss_curve(v.run.history), (_LOSS,)),
    "validation": Entry(
        lambda v: training.validation_curve(v.run.history, v.run.protocol.metric),
        (_HISTORY, _SPLIT)),
    "mean-conflict": Entry(lambda v: training.conflict_curve(v.run), (_HISTORY,)),
    "gradient-conflict": Entry(lambda v: training.gradient_curve(v.run), (_COSINES,)),
    "conflict": Entry(_conflict, (_EDGES,), "conflict"),
    "push-and-pull": Entry(_push_and_pull, (_EDGES,), "conflict"),
    "course": Entry(
        lambda v: profiles.course(v.run, courses(v.run), v.focus()), (_EDGES, _HISTORY)),
    "conflict-by-degree": Entry(
        lambda v: conflict.against_degree(_scene(v), v), (_EDGES,), "conflict"),
    "conflict-by-class": Entry(conflict.by_classes, (_LABELS, _EDGES), "conflict"),
    "conflict-by-edge": Entry(conflict.by_kind_of_edge, (_LABELS, _EDGES), "conflict"),
    "original-graph": Entry(lambda v: edges.original_map(_scene(v), layout_of(v.graph)), (_EDGES,)),
    "learned-graph": Entry(
        lambda v: edges.learned_map(_scene(v), layout_of(v.graph), v.learned()),
        (_EDGES,), "edges"),
    "edges-by-class": Entry(
        lambda v: edges.change_by_class(v.learned()), (_LABELS, _EDGES), "edges"),
    "edges": Entry(_edges, (_EDGES,), "edges"),
    "node-edges": Entry(_node_edges, (_EDGES,), "edges"),
    "spectrum": Entry(lambda v: health.spectrum(v.run.evidence)),
    "alignment": Entry(lambda v: health.alignment_and_uniformity(v.run.evidence), (_VIEWS,)),
    "similarities": Entry(lambda v: health.similarities(v.run.evidence)),
    "structure": Entry(lambda v: health.structure(v.run.evidence), (_EDGES,)),
    "accuracy-by-degree": Entry(lambda v: health.accuracy_by_degree(v.run.evidence), (_CLASSES,)),
    "accuracy-by-homophily": Entry(
        lambda v: health.accuracy_by_homophily(v.run.evidence), (_CLASSES,)),
    "prototypes": Entry(_prototypes, (), "clusters"),
    "clusters-by-class": Entry(
        lambda v: clusters.against_classes(v.clustering()), (_LABELS,), "clusters"),
}
# fmt: on
ON_UMAP = ("suspects", "embedding", "prototypes")


def figures_of(run: Run) -> list[str]:
    return [name for name, each in FIGURES.items() if all(n.is_met(run) for n in each.needs)]


def check_figure(run: Run, name: str) -> None:
    if name not in FIGURES:
        raise GclvizError(f"There is no figure {name!r}. {suggest(name, FIGURES)}")
    for need in FIGURES[name].needs:
        if not need.is_met(run):
            raise GclvizError(f"The {name} figure needs {need.words}, which this run lacks.")


def build(view: RunView, name: str) -> Figure:
    check_figure(view.run, name)
    entry = FIGURES[name]
    spec = entry.draw(view)
    notes = list(map(str, view.caveats(entry.topic))) if entry.topic else []
    if entry.topic and view.epoch is not None:
        notes.insert(0, f"At epoch {view.epoch}.")
    if _ANOMALIES in entry.needs:
        notes.insert(0, anomaly_note(view.run))
    if view.run.additions:
        notes.append("The run uses additions that are in no paper.")
    subtitle = spec["layout"]["title"]["subtitle"]
    subtitle["text"] = " ".join([subtitle["text"], *map(text, notes)])
    return spec


def plot(
    run: Run | RunView | Sweep | Sweeps | Intervention,
    name: str,
    *,
    score: str = "test",
    **view: Unpack[ViewOptions],
) -> "go.Figure":
    """A plain plotly figure of a run, with the view's caveats under its title, or of a sweep.

    `score` is for a sweep: test, validation or nmi. An intervention's figures are `graph` and
    `nearby`, of test, validation or conflict.
    """
    if isinstance(run, Intervention):
        return as_plotly(interventions.effects(run, score, name))  # type: ignore[arg-type]
    if isinstance(run, Sweep | Sweeps):
        if view:
            raise GclvizError(f"A sweep's figure takes score, but not {', '.join(view)}.")
        return as_plotly(sweep_gallery.build(run, name, score))
    return as_plotly(build(RunView.of(run, **view), name))


def as_plotly(spec: Figure) -> "go.Figure":
    import plotly.graph_objects as go

    subtitle = spec["layout"]["title"]["subtitle"]
    lines = textwrap.wrap(subtitle["text"], 95, break_long_words=False)  # plotly wraps nothing
    subtitle["text"] = "<br>".join(lines)
    margin = {"t": 80 + 20 * len(lines)}
    return go.Figure(spec).update_layout(template="plotly_white", margin=margin)
