"""Lesson 6: what SupCon, GS-SupCon and ClusterSCL do to the clusters inside a class."""

from typing import Any

import numpy as np
import torch

from gclviz.analysis.clusters import find_clusters, mean_silhouette
from gclviz.analysis.evaluation import protocol_for
from gclviz.analysis.layout import layout_of
from gclviz.analysis.memo import memoised
from gclviz.analysis.prototypes import augment, telling_samples
from gclviz.analysis.snapshot import Snapshot, contrast_space
from gclviz.analysis.spread import feature_spread
from gclviz.figures.clusters import augmentation
from gclviz.figures.latex import cda_weight
from gclviz.figures.style import (
    CLASS_COLOURS,
    CLUSTER_COLOURS,
    FAINT,
    GREY,
    INK,
    PULL,
    STATUS_COLOURS,
    Figure,
    Trace,
    axis,
    cycled,
    line,
)
from gclviz.graphs.features import dense
from gclviz.graphs.generated import Recipe, planted
from gclviz.graphs.graph import Graph
from gclviz.graphs.partition import metis_parts
from gclviz.lessons.drawing import (
    CLASS_SHAPES,
    NEW_METHOD,
    PLAIN_METHOD,
    boxed,
    dots,
    film,
    links,
    map_of,
    maps_of,
    picture,
    rings,
    side_by_side,
    square,
)
from gclviz.lessons.scores import leaders
from gclviz.lessons.step import SEED, Control, Lesson, SetUp, Slide, Step
from gclviz.lessons.training import Groups, Plan, Progress, generated, plan
from gclviz.ops.dense import unit
from gclviz.ops.device import to_numpy
from gclviz.settings import Settings

CLASSES, STYLES = 3, 3
COUNTS = (1, 2, 3, 6, 9, 12)
METHODS = {"supcon": GREY, "gs-supcon": PLAIN_METHOD, "clusterscl": NEW_METHOD}
PARTNERS = ("Nearest", "Typical", "Farthest", "Other class")
_SIGNS = "●▲■"  # CLASS_SHAPES, as text
_LEGEND = "Colour is class. Shape is style, which no model is told."
# As in the authors' implementation, so that nothing here is tuned for or against a method.
# fmt: off
_AUTHORS = {
    "hidden": (64, 64), "head": 64, "last_activation": True, "dropout": 0.5, "epochs": 30,
    "learning_rate": 1e-3, "weight_decay": 5e-4, "batch_size": 32, "tau": 0.07, "kappa": 0.07,
    "entropy_weight": 0.1,
}
# fmt: on


def recipe_of(seed: int, variance: float) -> Recipe:
    return Recipe(180, CLASSES, 0.9, 0.4, variance, degree=6.0, features=90, seed=seed)


def _plan(method: str, seed: int, variance: float, clusters: int = 0) -> Plan:
    clusters *= method != "supcon"  # it has none, so one run serves every count
    return plan(recipe_of(seed, variance), method, 10, seed=seed, clusters=clusters, **_AUTHORS)


def _supcon(seed: int, variance: float) -> Groups:
    return ((_plan("supcon", seed, variance),),)


def _clusterscl(seed: int, variance: float, clusters: int) -> Groups:
    return ((_plan("clusterscl", seed, variance, clusters),),)


def _all(seed: int, variance: float, clusters: int) -> Groups:
    untrained = plan(recipe_of(seed, variance), "propagation", seed=seed)
    return tuple(_plan(method, seed, variance, clusters) for method in METHODS), (untrained,)


def _groups(seed: int) -> np.ndarray:
    """Each node's class and style as one number. The variance does not change who is in which."""
    _, labels, styles = planted(recipe_of(seed, 0))
    return labels * STYLES + styles


def separation(points: torch.Tensor, groups: np.ndarray) -> float:
    """The silhouette of the styles within each class, averaged over the classes."""
    within = (np.where(groups // STYLES == label, groups, -1) for label in range(CLASSES))
    return float(np.mean([mean_silhouette(points, each) for each in within]))


@memoised
def _separation(snapshot: Snapshot, seed: int) -> float:
    return separation(contrast_space(snapshot), _groups(seed))


def _styled(xy: np.ndarray, groups: np.ndarray, size: float = 9) -> Trace:
    colours = [CLASS_COLOURS[group // STYLES] for group in groups]
    symbols = [CLASS_SHAPES[group % STYLES] for group in groups]
    return dots(xy, range(len(xy)), colours, size, symbol=symbols, opacity=0.9)


def _likeness(points: torch.Tensor, groups: np.ndarray) -> np.ndarray:
    """The mean cosine between the nodes of each two groups."""
    cosines = to_numpy(points @ points.T)
    members = np.eye(CLASSES * STYLES)[groups]
    others = 1 - np.eye(len(groups))
    return (members.T @ (cosines * others) @ members) / (members.T @ others @ members)


@memoised
def styles(seed: int, variance: float) -> Slide:
    graph, groups = generated(recipe_of(seed, variance)), _groups(seed)
    xy, points = layout_of(graph), unit(torch.tensor(dense(graph.x)))
    traces = [links(xy, graph.edges, FAINT, 1), _styled(xy, groups, 11)]
    where = picture("The graph", _LEGEND, traces, **square(xy, 0.04, stretch=True))
    likeness, each = _likeness(points, groups), np.arange(CLASSES * STYLES)
    signs = [
        f'<span style="color:{CLASS_COLOURS[group // STYLES]}">{_SIGNS[group % STYLES]}</span>'
        for group in each
    ]
    ticks: dict[str, Any] = {"tickvals": each.tolist(), "ticktext": signs, "tickfont": {"size": 22}}
    ticks |= {"showgrid": False, "tickangle": 0, "constrain": "domain"}
    cells = {
        "type": "heatmap",
        "z": likeness.round(3),
        "zmin": 0.1,
        "zmax": 0.5,
        "xgap": 2,
        "ygap": 2,
    }
    cells |= {"colorscale": [[0, "rgba(79,155,203,0.06)"], [1, "#3f6fd0"]], "showscale": False}
    matrix = picture(
        "How alike the features are",
        "A stronger blue is a higher mean cosine.",
        [cells | {"hovertemplate": "%{z:.2f}<extra></extra>"}],
        xaxis=axis(**ticks),
        yaxis=axis(autorange="reversed", scaleanchor="x", **ticks),
    )
    same_class, same_style = each[:, None] // STYLES == each // STYLES, each[:, None] == each
    cases = {"style": same_style, "class": same_class & ~same_style, "neither": ~same_class}
    facts = {f"same_{name}": f"{likeness[at].mean():.2f}" for name, at in cases.items()}
    facts["other_class"] = facts.pop("same_neither")
    equation = (
        r"\text{intra-class variance} = \operatorname*{mean}_i\,|x_i - \bar x_{y_i}|^2 = "
        f"{feature_spread(graph)[0]:.2f}"
    )
    return Slide([where, matrix], equation, facts | {"variance": f"{variance:g}"})


def _separation_curves(runs: Progress, seed: int) -> Figure:
    traces = []
    for recording in (each for each in runs.recordings if each.run.method in METHODS):
        epochs = [each.epoch for each in recording.snapshots]
        values = np.array([_separation(each, seed) for each in recording.snapshots])
        style = {"mode": "lines+markers", "hovertemplate": "%{y:.2f}"}
        traces.append(line(epochs, values, recording.title, METHODS[recording.run.method], **style))
    return picture(
        "Are the styles apart?",
        "At 0 they are mixed.",
        traces,
        xaxis=axis("Epoch", range=[-1, runs.recordings[0].run.settings.epochs + 1]),
        yaxis=axis("Silhouette within classes", range=[-0.15, 0.65], zeroline=True),
        showlegend=True,
    )


@memoised
def supcon(runs: Progress, seed: int) -> Slide:
    recording, groups = runs.recordings[0], _groups(seed)
    maps = [boxed(xy) for xy in maps_of(recording, projected=True)]
    frames = {
        f"Epoch {each.epoch}": [_styled(xy, groups, 10)]
        for each, xy in zip(recording.snapshots, maps, strict=True)
    }
    axes = square(np.concatenate(maps), 0.04, stretch=True)
    played = film("Where SupCon compares nodes (PCA)", _LEGEND, frames, **axes)
    rows = recording.run.rows[1 : recording.last.epoch + 1]
    equation = (
        r"L = \operatorname*{mean}_{i,\;p\text{ in }i\text{'s class}} -\log"
        r"\frac{e^{h_i\cdot h_p/\tau}}{\sum_{j\ne i} e^{h_i\cdot h_j/\tau}}"
    ) + (rf"\qquad {rows[0]['loss']:.2f}\;\to\;{rows[-1]['loss']:.2f}" if rows else "")
    encoded = unit(torch.from_numpy(recording.last.embeddings))
    facts = {
        "before": f"{_separation(recording.snapshots[0], seed):.2f}",
        "after": f"{_separation(recording.last, seed):.2f}",
        "encoder": f"{separation(encoded, groups):.2f}",
    }
    return Slide([played, _separation_curves(runs, seed)], equation, facts)


@memoised
def _parts(graph: Graph, count: int) -> np.ndarray:
    return metis_parts(graph, count)


@memoised
def positive_pairs(graph: Graph, seed: int, count: int) -> tuple[np.ndarray, np.ndarray]:
    """The pairs of training nodes that share a class, and whether each also shares a METIS part."""
    assert graph.labels is not None
    known = protocol_for(graph, Settings(seed=seed, split="per-class")).splits[0].train
    pairs = known[np.stack(np.triu_indices(len(known), 1), axis=1)]
    pairs = pairs[np.equal(*graph.labels[pairs].T)]
    return pairs, np.equal(*_parts(graph, count)[pairs].T)


@memoised
def groups(seed: int, variance: float, clusters: int) -> Slide:
    graph = generated(recipe_of(seed, variance))
    xy, (pairs, kept) = layout_of(graph), positive_pairs(graph, seed, clusters)
    anchor, colours = pairs[0, 0], np.array(cycled(CLUSTER_COLOURS, clusters))
    own, parts = pairs[:, 0] == anchor, colours[_parts(graph, clusters)]
    partners = pairs[own, 1]
    traces = [
        dots(xy, range(len(xy)), parts.tolist(), 8, opacity=0.6),
        links(xy, pairs[own & ~kept], STATUS_COLOURS["dropped"], 1.5, "Lost pair", dash="dot"),
        links(xy, pairs[own & kept], PULL, 2.5, "Kept pair"),
        dots(xy, partners, parts[partners].tolist(), 13, line={"color": INK, "width": 1.5}),
        dots(xy, [anchor], INK, 19, "Anchor", symbol="star"),
    ]
    how = "Colour is the part. Lines go to labelled nodes of its class."
    where = picture("One anchor's positives", how, traces, **square(xy, 0.04, stretch=True))
    shares = np.array([100 * positive_pairs(graph, seed, each)[1].mean() for each in COUNTS])
    bar = {"type": "bar", "y": shares, "texttemplate": "%{y:.0f}%", "textposition": "outside"}
    marker = {"color": [PULL if each == clusters else FAINT for each in COUNTS]}
    bars = picture(
        "Positive pairs that are left",
        "Over all anchors.",
        [bar | {"marker": marker, "cliponaxis": False, "hoverinfo": "skip"}],
        xaxis=axis("Parts", tickvals=list(range(len(COUNTS))), ticktext=list(map(str, COUNTS))),
        yaxis=axis(range=[0, 110], ticksuffix="%"),
    )
    equation = (
        r"\frac{\#\{\text{same class and same part}\}}{\#\{\text{same class}\}} = "
        rf"\frac{{{kept.sum()}}}{{{len(kept)}}} = {100 * kept.mean():.0f}\%"
    )
    facts = {"parts": str(clusters), "kept": f"{kept.mean():.0%}", "lost": str((~kept).sum())}
    return Slide([where, bars], equation, facts | {"pairs": str(len(kept))})


@memoised
def cda(runs: Progress, seed: int, clusters: int, partner: str) -> Slide:
    recording = runs.recordings[0]
    graph, found = recording.graph, find_clusters(recording.graph, recording.last, clusters)
    anchor = int(recording.run.protocol.splits[0].train[0])
    samples = telling_samples(found, anchor, graph.num_nodes)[::-1]
    strangers = np.flatnonzero(graph.labels != recording.run.protocol.labels[anchor])
    options = samples[0], samples[len(samples) // 2], samples[-1], strangers[0]
    pairs = {
        name: augment(found, anchor, int(node))
        for name, node in zip(PARTNERS, options, strict=True)
    }
    nearest, chosen, farthest = pairs["Nearest"], pairs[partner], pairs["Farthest"]
    geometry = augmentation(found, chosen)
    title = {
        "text": "One pair, at true distances",
        "subtitle": {"text": "The virtual sample lies between the sample and the prototype."},
    }
    geometry["layout"] |= {"dragmode": False, "title": title}
    if partner == PARTNERS[-1]:  # a negative is moved in just the same way, and then pushed
        for trace in geometry["data"][:2]:
            trace["name"] = trace["name"].replace("Pull with", "With")
    xy = map_of(recording.last, projected=True)
    traces = [
        _styled(xy, _groups(seed), 8),
        rings(xy, [chosen.sample], 20, "Sample"),
        dots(xy, [anchor], INK, 17, "Anchor", symbol="star"),
    ]
    where = picture("The pair (PCA)", "Colour is class.", traces, **square(xy, stretch=True))
    equation = (
        r"\alpha = " + cda_weight(chosen) + r",\qquad \tilde h_j = \alpha h_j + (1-\alpha)\,w_c"
    )
    facts = {"alpha_near": f"{nearest.alpha:.2f}", "alpha_far": f"{farthest.alpha:.2f}"}
    facts |= {"far": f"{farthest.distances[0]:.2f}", "far_virtual": f"{farthest.distances[1]:.2f}"}
    return Slide([geometry, where], equation, facts)


@memoised
def compare(runs: Progress, seed: int, clusters: int) -> Slide:
    recordings, groups = runs.recordings[: len(METHODS)], _groups(seed)
    kept = positive_pairs(recordings[0].graph, seed, clusters)[1].mean()
    titles = [f"<b>{each.title}</b>" for each in recordings]
    panels, axes = side_by_side([maps_of(each, projected=True) for each in recordings], titles)
    frames = {
        f"Epoch {each.epoch}": [_styled(maps[at], groups, 7) for maps in panels]
        for at, each in enumerate(recordings[0].snapshots)
    }
    played = film("Where each loss compares nodes (PCA)", _LEGEND, frames, **axes)
    apart = [_separation(each.last, seed) for each in recordings]
    scores = [rf"{100 * each.run.metrics['test_accuracy']:.0f}\%" for each in runs.finished]
    scores += [r"\dots"] * (len(METHODS) + 1 - len(scores))
    rows = [
        ["", *(rf"\text{{{each.title}}}" for each in recordings), r"\text{Propagation}"],
        [r"\text{pairs used}", r"100\%", rf"{100 * kept:.0f}\%", r"100\%", ""],
        [r"\text{test accuracy}", *scores],
    ]
    table = r"\begin{array}{lcccc}" + r"\\".join(" & ".join(row) for row in rows) + r"\end{array}"
    facts = {name.replace("-", "_"): f"{v:.2f}" for name, v in zip(METHODS, apart, strict=True)}
    facts |= {
        "kept": f"{kept:.0%}",
        "most_apart": leaders(
            dict(zip((each.title for each in recordings), apart, strict=True)), 2
        ),
    }
    return Slide([played, _separation_curves(runs, seed)], table, facts)


def _set_up(seed: int, variance: float, clusters: int) -> SetUp:
    return SetUp(_all(seed, variance, clusters)[0], "clusters")


LESSON = Lesson(
    "clusters",
    {
        "seed": SEED,
        "variance": Control("How far the styles differ", (0.0, 0.3, 0.6, 0.9, 1.0), 0.9),
        "clusters": Control("Parts of the graph", COUNTS, 9, "parts"),
        "partner": Control("The anchor's partner", PARTNERS, "Farthest"),
    },
    (
        Step("styles", styles, ("variance",), widths=(5, 4)),
        Step("supcon", supcon, ("variance",), _supcon, widths=(3, 2)),
        Step("groups", groups, ("clusters",), widths=(3, 2)),
        Step("cda", cda, ("partner", "clusters"), _clusterscl, widths=(3, 2)),
        Step("compare", compare, ("variance", "clusters"), _all, widths=(2, 1)),
    ),
    _set_up,
)
