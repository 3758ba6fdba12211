"""Lesson 3: what τ does to P, to hard negatives, to training, and to conflict."""

import numpy as np
import pandas as pd
import torch

from gclviz.analysis.layout import layout_of
from gclviz.analysis.memo import memoised
from gclviz.analysis.rewiring import AugmentedPair, conflict_on_original
from gclviz.analysis.snapshot import Snapshot, contrast_space
from gclviz.contrast.infonce import InfoNCE
from gclviz.figures.latex import tex, wrapping_lines
from gclviz.figures.style import FAINT, GREY, INK, PULL, PUSH, Figure, Trace, axis, line
from gclviz.graphs.generated import Recipe
from gclviz.graphs.graph import Graph
from gclviz.lessons.chances import chances
from gclviz.lessons.drawing import dots, links, log_axis, map_of, picture, rings, square
from gclviz.lessons.scores import leaders
from gclviz.lessons.step import SEED, TAU, Control, Lesson, SetUp, Slide, Step, choosing
from gclviz.lessons.training import Groups, Plan, Progress, plan
from gclviz.ops.device import to_numpy

NODES, TRAINED_TAU, TOP = 120, 0.5, 5
STOPS = TAU.options
KINDS = {"Graph neighbours": "#d6284b", "Same class": "#f2c14e", "Other classes": "#8fb8de"}
_ENDS = {"low": STOPS[0], "high": STOPS[-1]}
_END_FACTS = {name: f"{tau:g}" for name, tau in _ENDS.items()}


def _plan(seed: int, tau: float) -> Plan:
    recipe = Recipe(nodes=NODES, classes=3, homophily=0.85, noise=0.6, features=96, seed=seed)
    return plan(recipe, "grace", 4, seed=seed, tau=tau)


def _one(seed: int) -> Groups:
    return ((_plan(seed, TRAINED_TAU),),)


def _each_tau(seed: int, tau: float) -> Groups:
    return tuple((_plan(seed, each),) for each in sorted(STOPS, key=lambda each: each != tau))


@memoised
def push_shares(snapshot: Snapshot, tau: float) -> np.ndarray:
    """Row i is anchor i's P over the other nodes, scaled to sum to 1. The views are equal."""
    h = contrast_space(snapshot)
    negatives = chances(InfoNCE(h, h, tau))[1].astype(float)
    return negatives / negatives.sum(axis=1, keepdims=True)


def effective_count(shares: np.ndarray) -> float:
    """How many equal shares would have this entropy."""
    held = shares[shares > 0]
    return float(np.exp(-(held * np.log(held)).sum()))


def _sizes(shares: np.ndarray) -> np.ndarray:
    return 4 + 62 * np.sqrt(shares)


def _anchor(xy: np.ndarray, anchor: int) -> Trace:
    return dots(xy, [anchor], INK, 17, "Anchor", symbol="star")


@memoised
def softmax(runs: Progress, anchor: int, tau: float) -> Slide:
    snapshot = runs.recordings[0].last
    h, xy = to_numpy(contrast_space(snapshot)), map_of(snapshot, projected=True)
    shares, similarity = push_shares(snapshot, tau)[anchor], h @ h[anchor]
    order = np.array([node for node in np.argsort(-similarity) if node != anchor])
    others = dots(xy, order, PUSH, _sizes(shares[order]), "Negatives", True, opacity=0.6)
    where = picture(
        "Who takes the anchor's push (PCA)",
        "A larger disc takes more. Click one to make it the anchor.",
        [others, _anchor(xy, anchor)],
        **square(xy, stretch=True),
    )
    bar = {"type": "bar", "x": np.arange(1, NODES), "y": 100 * shares[order], "width": 1}
    bars = picture(
        "Each negative's share of the push",
        "From the most similar node to the least.",
        [bar | {"marker": {"color": PUSH}, "hovertemplate": "%{y:.2f}%<extra></extra>"}],
        xaxis=axis("Rank by similarity to the anchor", showgrid=False),
        yaxis=axis("Share, %", range=[0, max(8, 105 * shares.max())]),
    )
    near, far = order[0], order[-1]
    equation = (
        r"\frac{P(u_i,\text{nearest})}{P(u_i,\text{farthest})} = "
        rf"\frac{{e^{{{similarity[near]:.2f}/\tau}}}}{{e^{{{similarity[far]:.2f}/\tau}}}} = "
        rf"e^{{{similarity[near] - similarity[far]:.2f}/{tau:g}}} = "
        + tex(shares[near] / shares[far])
    )
    facts = _END_FACTS | {"negatives": str(NODES - 1)}
    for name, each in (_ENDS | {"now": tau}).items():
        row = push_shares(snapshot, each)[anchor]
        facts[f"top_{name}"] = f"{row[order[:TOP]].sum():.0%}"
        facts[f"count_{name}"] = f"{effective_count(row):.0f}"
    return Slide([where, bars], equation, facts)


def kinds_of(graph: Graph) -> np.ndarray:
    """For each pair, its place in KINDS. A node with itself is −1."""
    assert graph.labels is not None
    kinds = np.where(graph.labels[:, None] == graph.labels, 1, 2)
    kinds[graph.adjacency.toarray() > 0] = 0
    np.fill_diagonal(kinds, -1)
    return kinds


@memoised
def shares_by_kind(graph: Graph, snapshot: Snapshot) -> pd.DataFrame:
    """The mean anchor's push, with a row for each τ."""
    kinds = kinds_of(graph)
    rows = [
        [push_shares(snapshot, tau)[kinds == kind].sum() / len(kinds) for kind in range(len(KINDS))]
        for tau in STOPS
    ]
    return pd.DataFrame(rows, list(STOPS), list(KINDS))


def _at(tau: float) -> dict:
    style = {"color": INK, "width": 2, "dash": "dot"}
    return {"type": "line", "x0": tau, "x1": tau, "yref": "paper", "y0": 0, "y1": 1, "line": style}


@memoised
def hard(runs: Progress, anchor: int, tau: float) -> Slide:
    graph, snapshot = runs.recordings[0].graph, runs.recordings[0].last
    xy, kinds, table = layout_of(graph), kinds_of(graph), shares_by_kind(graph, snapshot)
    sizes, traces = _sizes(push_shares(snapshot, tau)[anchor]), [links(xy, graph.edges, FAINT, 1)]
    for kind, colour in reversed(list(enumerate(KINDS.values()))):
        nodes = np.flatnonzero(kinds[anchor] == kind)
        traces.append(dots(xy, nodes, colour, sizes[nodes], clickable=True, opacity=0.85))
    where = picture(
        "One anchor's push, on the graph",
        "A larger disc takes more. Click one to make it the anchor.",
        [*traces, _anchor(xy, anchor)],
        showlegend=True,
        **square(xy, 0.06, stretch=True),
    )
    stacked = {"stackgroup": "all", "line": {"width": 0}, "hovertemplate": "%{y:.0f}%"}
    areas = picture(
        "All anchors' push, along τ",
        "The dotted line is your τ.",
        [
            line(np.array(STOPS), 100 * table[name].to_numpy(), name, c, fillcolor=c, **stacked)
            for name, c in KINDS.items()
        ],
        xaxis=log_axis("τ", STOPS),
        yaxis=axis("Share, %", range=[0, 100]),
        shapes=[_at(tau)],
    )
    near, same, other = (rf"{100 * share:.0f}\%" for share in table.loc[tau])
    equation = (
        rf"\underbrace{{{near}}}_{{\text{{neighbours}}}} + "
        rf"\underbrace{{{same}}}_{{\text{{same class}}}} + "
        rf"\underbrace{{{other}}}_{{\text{{other classes}}}} \text{{ of }}"
        rf"\sum_{{j\ne i}} e^{{u_i\cdot v_j/{tau:g}}}"
    )
    facts = _END_FACTS | {"neighbours_even": f"{(kinds == 0).sum() / (kinds >= 0).sum():.0%}"}
    for name, each in _ENDS.items():
        facts[f"neighbours_{name}"] = f"{table.loc[each].iloc[0]:.0%}"
        facts[f"others_{name}"] = f"{table.loc[each].iloc[2]:.0%}"
    return Slide([where, areas], equation, facts)


@memoised
def alignment_and_uniformity(views: AugmentedPair) -> tuple[float, float]:
    """Wang and Isola's two measures (ICML 2020). Lower is better in both."""
    u, v = contrast_space(views.first), contrast_space(views.second)
    uniformity = torch.pdist(u.cpu()).square().mul(-2).exp().mean().log()
    return float((u - v).square().sum(1).mean()), float(uniformity)


def _histograms(views: AugmentedPair, tau: float) -> Figure:
    u, v = contrast_space(views.first), contrast_space(views.second)
    cosines, own, traces = to_numpy(u @ v.T).clip(-1, 1), np.eye(len(u), dtype=bool), []
    for name, where, colour in (("Negatives", ~own, PUSH), ("Positives", own, PULL)):
        counts, edges = np.histogram(cosines[where], 25, (-1, 1))
        bar = {"type": "bar", "x": edges[:-1] + 0.04, "y": 100 * counts / counts.sum()}
        look = {"name": name, "marker": {"color": colour}, "opacity": 0.75}
        traces.append(bar | look | {"hovertemplate": "%{y:.0f}%"})
    return picture(
        f"Pairs after training at τ = {tau:g}",
        "Aligned: blue near 1. Uniform: orange around 0.",
        traces,
        xaxis=axis("Cosine across the two views", range=[-1, 1], showgrid=False),
        yaxis=axis("Pairs, %"),
        barmode="overlay",
        bargap=0.05,
    )


@memoised
def trade(runs: Progress, tau: float) -> Slide:
    views = {each.run.settings.tau: each.views for each in runs.recordings if each.views}
    measured = {each: alignment_and_uniformity(views[each]) for each in sorted(views)}
    xy = np.array(list(measured.values()))[:, ::-1]
    sides = ["top right" if each < 0.3 else "bottom left" for each in measured]
    labels = {"text": [f"  τ = {each:g}  " for each in measured], "textposition": sides}
    path = line(xy[:, 0], xy[:, 1], "", GREY, mode="lines+markers+text", cliponaxis=False, **labels)
    path |= {"marker": {"size": 10, "color": INK}, "hovertemplate": "%{text}<extra></extra>"}
    curve = picture(
        "One trained model for each τ",
        "Lower and further left is better. The ring is your τ.",
        [path, rings(xy, [list(measured).index(tau)], 22)],
        xaxis=axis("Uniformity"),
        yaxis=axis("Alignment"),
        showlegend=False,
        margin={"r": 40, "t": 16},
    )
    equation = wrapping_lines(
        rf"\text{{alignment}} = \operatorname{{mean}}\,|u_i-v_i|^2 = {measured[tau][0]:.2f}",
        r"\text{uniformity} = \log\operatorname{mean}\,e^{-2|u_i-u_j|^2} = "
        f"{measured[tau][1]:.2f}",
    )
    facts = {}
    for name, column in (("aligned", 0), ("uniform", 1)):
        negated = {f"{each:g}": -pair[column] for each, pair in measured.items()}
        facts[f"most_{name}"] = leaders(negated, 2)
        facts[f"{name}_value"] = f"{-max(negated.values()):.2f}".replace("-", "−")
    return Slide([_histograms(views[tau], tau), curve], equation, facts)


@memoised
def degree_correlation(graph: Graph, snapshot: Snapshot) -> pd.DataFrame:
    """Spearman's, of total and of lift with degree, with a row for each τ."""
    ranks = pd.Series(graph.degrees).rank()
    tables = (conflict_on_original(graph, snapshot, tau).nodes[["total", "lift"]] for tau in STOPS)
    return pd.DataFrame([table.rank().corrwith(ranks) for table in tables], list(STOPS))


@memoised
def degree(runs: Progress, tau: float, column: str) -> Slide:
    graph, snapshot = runs.recordings[0].graph, runs.recordings[0].last
    nodes, table = (
        conflict_on_original(graph, snapshot, tau).nodes,
        degree_correlation(graph, snapshot),
    )
    xy = np.stack([graph.degrees, nodes[column]], axis=1)
    linked, colours = np.flatnonzero(graph.degrees), {"total": "#d6284b", "lift": "#7a5fd0"}
    scatter = picture(
        f"Each node's {column} against its degree",
        f"Rank correlation {table[column][tau]:.2f}.",
        [dots(xy, linked, colours[column], 10, opacity=0.65)],
        xaxis=log_axis("Degree", (1, 2, 3, 5, 10, 20, 50)),
        yaxis=axis(column, rangemode="tozero"),
    )
    options = {"mode": "lines+markers", "hovertemplate": "%{y:.2f}"}
    curves = picture(
        "How closely each follows degree",
        "1 means that degree alone gives the ranking.",
        [line(np.array(STOPS), table[n].to_numpy(), n, c, **options) for n, c in colours.items()],
        xaxis=log_axis("τ", STOPS),
        yaxis=axis("Rank correlation", range=[-1.05, 1.05], zeroline=True),
        shapes=[_at(tau)],
    )
    equation = wrapping_lines(
        rf"\tau\to\infty :\quad P \to 1/(2N-1) = 1/{2 * NODES - 1}"
        r"\text{ for every pair, and lift} \to 1",
        rf"\tau = {tau:g} :\quad \text{{lift runs from }} {tex(nodes['lift'].min())}"
        rf"\text{{ to }} {tex(nodes['lift'].max())}",
    )
    facts = {f"total_{name}": f"{table['total'][each]:.2f}" for name, each in _ENDS.items()}
    return Slide([scatter, curves], equation, facts | _END_FACTS)


def _set_up(seed: int, tau: float, column: str) -> SetUp:
    return SetUp(_one(seed)[0], "conflict", {"tau": tau, "column": column})


LESSON = Lesson(
    "temperature",
    {
        "seed": SEED,
        "tau": TAU,
        "anchor": Control("Anchor", tuple(range(NODES)), 0, "anchor"),
        "column": Control("Conflict as", ("total", "lift"), "total", "lift", "buttons"),
    },
    (
        Step("softmax", softmax, ("tau", "anchor"), _one, choosing("anchor")),
        Step("hard", hard, ("tau", "anchor"), _one, choosing("anchor")),
        Step("trade", trade, ("tau",), _each_tau),
        Step("degree", degree, ("tau", "column"), _one),
    ),
    _set_up,
)
