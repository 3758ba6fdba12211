"""Lesson 4: GGSL step by step, then GW-NCE's α and how much it changes."""

from typing import Any

import numpy as np
import torch

from gclviz import formatting
from gclviz.analysis.layout import layout_of
from gclviz.analysis.memo import memoised
from gclviz.analysis.rewiring import (
    LearnedGraph,
    candidates_of,
    conflict_on_learned,
    learned_graph,
    whole_graph,
)
from gclviz.analysis.snapshot import Snapshot, contrast_space
from gclviz.contrast.alpha import gw_nce, z_scores
from gclviz.contrast.infonce import InfoNCE
from gclviz.contrast.structure import edge_terms
from gclviz.figures.colouring import by_class
from gclviz.figures.latex import wrapping_lines
from gclviz.figures.style import FAINT, GREY, INK, PUSH, STATUS_COLOURS, Figure, Trace, axis, line
from gclviz.graphs.generated import Recipe
from gclviz.graphs.graph import Graph
from gclviz.graphs.statistics import homophily
from gclviz.lessons.drawing import (
    CLASS_SHAPES,
    NEW_METHOD,
    dots,
    links,
    log_axis,
    picture,
    rings,
    square,
)
from gclviz.lessons.step import SEED, TAU, Control, Lesson, SetUp, Slide, Step, choosing, setting
from gclviz.lessons.training import Groups, Plan, Progress, Recording, generated, plan
from gclviz.ops.device import to_numpy

NODES, TRAINED_TAU = 30, 0.5
SIZES = (NODES, 100, 300, 1000)
HOPS, BUDGETS = (1, 2, 3), (0.25, 0.5, 0.75, 1.0, 1.5, 2.0, 3.0)
_ADDED, _DROPPED = STATUS_COLOURS["added"], STATUS_COLOURS["dropped"]


def _recipe(seed: int, nodes: int = NODES) -> Recipe:
    return Recipe(nodes, 3, homophily=0.85, noise=0.5, degree=3.5, features=48, seed=seed)


def _plan(seed: int, nodes: int = NODES, tau: float = TRAINED_TAU) -> Plan:
    return plan(_recipe(seed, nodes), "regcl", 3, seed=seed, tau=tau, epochs=30, delta=1.0, k=2)


def _one(seed: int) -> Groups:
    return ((_plan(seed),),)


def _each_size(seed: int, tau: float) -> Groups:
    return tuple((_plan(seed, nodes, tau),) for nodes in SIZES)


def _on_graph(graph: Graph, title: str, how: str, under: list[Trace], *over: Trace) -> Figure:
    # Shapes for the classes, because here colour belongs to the edges.
    xy, shapes = layout_of(graph), [CLASS_SHAPES[code] for code in by_class(graph).codes]
    nodes = dots(xy, range(NODES), "#8fb8de", 15, clickable=True, symbol=shapes)
    axes = square(xy, 0.06, stretch=True)
    spec = picture(title, how, [*under, nodes, *over], showlegend=True, **axes)
    spec["layout"]["legend"]["itemsizing"] = "trace"  # a line's width can have a meaning
    return spec


def _touching(pairs: np.ndarray, node: int) -> np.ndarray:
    return (pairs == node).any(axis=1)


def _bars(x: object, y: object, colour: object, name: Any = "", **options: object) -> Trace:
    bar = {"type": "bar", "x": x, "y": y, "name": name, "showlegend": bool(name)}
    return bar | {"marker": {"color": colour}, "hoverinfo": "skip"} | options


@memoised
def candidates(seed: int, node: int, k: int) -> Slide:
    graph = generated(_recipe(seed))
    xy, found = layout_of(graph), candidates_of(graph, k)
    new = to_numpy(torch.stack([found.pairs.source, found.pairs.target], 1)[found.others])
    under = [
        links(xy, new, _ADDED, 0.8) | {"opacity": 0.45},
        links(xy, graph.edges, GREY, 2.2, "Edge"),
        links(xy, new[_touching(new, node)], _ADDED, 2.5, "New candidate"),
    ]
    how = "Bold green: those of the ringed node. Click another."
    title = f"Pairs within {formatting.count(k, 'hop')}"
    counts = [len(candidates_of(graph, each).pairs) for each in HOPS]
    pairs = NODES * (NODES - 1) // 2
    colours = [_ADDED if each == k else FAINT for each in (*HOPS, None)]
    names = [*(f"k = {each}" for each in HOPS), "All"]
    labels = {"texttemplate": "%{y}", "textposition": "outside", "cliponaxis": False}
    bars = picture(
        "Pairs to score",
        "Green is your k.",
        [_bars(names, [*counts, pairs], colours, **labels)],
        xaxis=axis(),
        yaxis=axis("Pairs"),
        margin={"t": 24},
    )
    equation = (
        rf"C = \{{\,(i,j) : \text{{hops}}(i,j) \le {k}\,\}},\qquad |C| = "
        rf"\underbrace{{{graph.num_edges}}}_{{\text{{edges}}}} + "
        rf"\underbrace{{{len(new)}}}_{{\text{{new}}}} = {len(found.pairs)}"
    )
    facts = {f"within_{each}": str(count) for each, count in zip(HOPS, counts, strict=True)}
    facts |= {"pairs": str(pairs), "growth": f"{counts[1] / counts[0]:.1f}"}
    return Slide(
        [_on_graph(graph, title, how, under, rings(xy, [node], 27)), bars], equation, facts
    )


def _learned(recording: Recording, delta: float, k: int) -> LearnedGraph:
    return learned_graph(recording.graph, recording.last, TRAINED_TAU, delta, k)


def standard_terms(graph: Graph, snapshot: Snapshot, k: int, pair: np.ndarray) -> list[float]:
    """One candidate's three terms, each z-scored over all the candidates."""
    h, found = contrast_space(snapshot), candidates_of(graph, k)
    infonce, whole = InfoNCE(h, h, TRAINED_TAU), whole_graph(graph)
    at = (found.pairs.source == int(pair[0])) & (found.pairs.target == int(pair[1]))
    terms = [term for view in (0, 1) for term in edge_terms(infonce, found, view, whole)]
    return [float(z_scores(term)[at]) for term in terms]


def _ranking(title: str, how: str, scores: np.ndarray, groups: list, **layout: object) -> Figure:
    return picture(
        title,
        how,
        [_bars(at + 1, scores[at], colour, name, width=1) for at, colour, name in groups],
        xaxis=axis("Candidates, best first", showgrid=False, range=[0, len(scores) + 1]),
        yaxis=axis("Score", range=[0, 1]),
        barmode="overlay",
        **layout,
    )


@memoised
def scores(runs: Progress, node: int, k: int) -> Slide:
    graph, ranking = runs.recordings[0].graph, _learned(runs.recordings[0], 1.0, k).ranking
    xy, own = layout_of(graph), np.flatnonzero(_touching(ranking.pairs, node))
    under = [links(xy, graph.edges, FAINT, 2)]
    for at in own[::-1]:
        colour = GREY if ranking.is_edge[at] else _ADDED
        under.append(links(xy, ranking.pairs[[at]], colour, 9 * float(ranking.scores[at]) ** 2))
    how = "A wider line has a higher score. Click another node."
    where = _on_graph(graph, "The ringed node's candidates", how, under, rings(xy, [node], 27))
    groups = [
        (np.flatnonzero(ranking.is_edge), GREY, "Edge"),
        (np.flatnonzero(~ranking.is_edge), _ADDED, "New pair"),
    ]
    bars = _ranking("All the scores", "Dots mark the ringed node's.", ranking.scores, groups)
    tips = np.stack([np.arange(len(ranking.scores)) + 1, ranking.scores], axis=1)
    bars["data"].append(dots(tips, own, INK, 7) | {"hoverinfo": "skip", "hovertemplate": None})
    best = int(own[0]) if len(own) else 0
    terms = standard_terms(graph, runs.recordings[0].last, k, ranking.pairs[best])
    equation = wrapping_lines(
        r"\text{score}_{ij} = \operatorname{mean}\,\sigma(z) \text{ of } P(u_i,u_j)S_{ij},\;"
        r"P(u_i,v_j)S_{ij},\;(1-P(u_i,v_i))S_{ij}",
        r"\text{score}_{%d,%d} = \tfrac13\big(" % tuple(ranking.pairs[best])  # noqa: UP031
        + " + ".join(rf"\sigma({term:.2f})" for term in terms)
        + rf"\big) = {ranking.scores[best]:.2f}",
    )
    ends, tenth = graph.degrees[ranking.pairs].mean(axis=1), max(1, len(ranking.pairs) // 10)
    facts = {
        "top_degree": f"{ends[:tenth].mean():.1f}",
        "bottom_degree": f"{ends[-tenth:].mean():.1f}",
    }
    return Slide([where, bars], equation, facts)


def _rewired(learned: LearnedGraph, how: str, dropped: bool, *over: Trace) -> Figure:
    xy = layout_of(learned.original)
    lost = links(xy, learned.with_status("dropped"), _DROPPED, 1.5, "Dropped", dash="dot")
    under = [
        links(xy, learned.with_status("kept"), GREY, 2.2, "Kept"),
        links(xy, learned.with_status("added"), _ADDED, 2.2, "Added"),
        lost | {"opacity": 1 if dropped else 0.35},
    ]
    return _on_graph(learned.original, "The learned graph", how, under, *over)


def _share(value: float | None) -> str:
    return "–" if value is None else f"{value:.0%}"


@memoised
def cut(runs: Progress, delta: float, k: int) -> Slide:
    learned = _learned(runs.recordings[0], delta, k)
    graph, ranking, counts = learned.original, learned.ranking, learned.summary()
    unused = learned.size + np.flatnonzero(~ranking.is_edge[learned.size :])
    groups = [(at, STATUS_COLOURS[status], "") for status, at in learned.positions.items()]
    knife = {"type": "line", "x0": learned.size + 0.5, "x1": learned.size + 0.5, "y0": 0, "y1": 1}
    bars = _ranking(
        "The cut",
        "What is left of the line is in.",
        ranking.scores,
        [*groups, (unused, FAINT, "Never an edge")],
        shapes=[knife | {"line": {"color": INK, "width": 2}}],
        showlegend=True,
    )
    equation = (
        rf"\min(\operatorname{{round}}(\delta|E|), |C|) = \min(\operatorname{{round}}({delta:g}"
        rf"\cdot{graph.num_edges}), {len(ranking.pairs)}) = "
        rf"\underbrace{{{counts['kept']}}}_{{\text{{kept}}}} + "
        rf"\underbrace{{{counts['added']}}}_{{\text{{added}}}}"
    )
    facts = {name: str(counts[name]) for name in ("kept", "added", "dropped")}
    facts |= {"edges": str(graph.num_edges), "delta": f"{delta:g}", "k": str(k)}
    facts["homophily_before"] = _share(homophily(graph.edges, graph.labels))
    facts["homophily_after"] = _share(counts["homophily"])
    return Slide([_rewired(learned, "A node's shape is its class.", True), bars], equation, facts)


@memoised
def stranded(runs: Progress, delta: float, k: int) -> Slide:
    recording = runs.recordings[0]
    learned, graph = _learned(recording, delta, k), recording.graph
    lost = learned.stranded
    ring = rings(layout_of(graph), lost, 27, "Stranded")
    traces = []
    for hops, shade in zip(HOPS, ("#8fb8de", "#4f9bcb", "#5560d0"), strict=True):
        counts = [len(_learned(recording, each, hops).stranded) for each in BUDGETS]
        style = {"width": 4 if hops == k else 1.5}
        traces.append(line(BUDGETS, counts, f"k = {hops}", shade, line=style, mode="lines+markers"))
    curves = picture(
        "Stranded nodes along δ",
        "The ring is your δ.",
        [*traces, rings(np.array([[delta, len(lost)]]), [0], 20)],
        xaxis=axis("δ"),
        yaxis=axis("Nodes", rangemode="tozero"),
    )
    equation = (
        r"N(i) = \emptyset \;\Rightarrow\; S_{ii} = 1,\; u_i = f(x_i)\qquad "
        rf"{len(lost)} \text{{ of }} {NODES} \text{{ nodes}}"
    )
    halved = _learned(recording, 0.5, k).stranded
    facts = {"stranded": str(len(lost)), "delta": f"{delta:g}", "halved": str(len(halved))}
    for name, degrees in (
        ("lost", graph.degrees[halved]),
        ("rest", np.delete(graph.degrees, halved)),
    ):
        facts[f"{name}_degree"] = f"{degrees.mean():.1f}" if len(degrees) else "–"
    where = _rewired(learned, "A ringed node has lost every edge.", False, ring)
    return Slide([where, curves], equation, facts)


@memoised
def alpha(runs: Progress, delta: float, k: int) -> Slide:
    recording = runs.recordings[0]
    learned, xy = _learned(recording, delta, k), layout_of(recording.graph)
    values = conflict_on_learned(
        recording.graph, recording.last, TRAINED_TAU, delta, k
    ).edge_alphas[0]
    bands = (("α < 0.4", 0, 0.4, 6.0), ("0.4 to 0.6", 0.4, 0.6, 3.0), ("α > 0.6", 0.6, 2, 1.0))
    under = [
        links(xy, learned.edges[(values >= low) & (values < high)], NEW_METHOD, width, name)
        for name, low, high, width in bands
    ]
    how = "A wide edge is spared most of its push."
    counts, edges = np.histogram(values, 20, (0, 1))
    pairs = NODES * (NODES - 1) // 2
    rest = {"text": [f"{pairs - len(values)}"], "textposition": "outside", "constraintext": "none"}
    bars = picture(
        "α of every pair of nodes",
        "Off the learned graph it is exactly 1.",
        [
            _bars(edges[:-1] + 0.025, counts, NEW_METHOD, "Edges", width=0.046),
            _bars([1], [pairs - len(values)], PUSH, "Other pairs", width=0.046, **rest),
        ],
        xaxis=axis("α", range=[0, 1.06], showgrid=False),
        yaxis=log_axis("Pairs", (1, 3, 10, 30, 100, 300)) | {"range": [-0.3, 2.95]},
        barmode="overlay",
    )
    equation = wrapping_lines(
        r"Z_i^\alpha = \textstyle\sum_j \alpha_{ij}\,e^{u_i\cdot v_j/\tau} + "
        r"\sum_{j\ne i} \alpha'_{ij}\,e^{u_i\cdot u_j/\tau}",
        r"\alpha_{ij} = \operatorname{mean}\,\sigma(-z) \text{ of the pair's terms: from }"
        rf"{values.min():.2f}\text{{ to }}{values.max():.2f}",
    )
    facts = {"mean": f"{values.mean():.2f}", "edges": str(len(values)), "pairs": str(pairs)}
    facts["share"] = f"{len(values) / pairs:.0%}"
    return Slide(
        [_on_graph(recording.graph, "α on the learned edges", how, under), bars], equation, facts
    )


@memoised
def effect_of_alpha(graph: Graph, snapshot: Snapshot, tau: float) -> tuple[float, float, float]:
    """InfoNCE, GW-NCE, and the angle in degrees between their gradients on the embeddings."""
    learned = conflict_on_learned(graph, snapshot, tau, 1.0, 2).weights.other_graph
    h = contrast_space(snapshot).clone().requires_grad_()
    on_sphere = torch.nn.functional.normalize(h)
    losses, gradients = [], []
    for loss_of in (InfoNCE.loss, gw_nce):
        loss = loss_of(InfoNCE(on_sphere, on_sphere, tau, (learned, learned)))
        gradients.append(torch.autograd.grad(loss, h, retain_graph=True)[0].flatten())
        losses.append(float(loss.detach()))
    cosine = torch.cosine_similarity(gradients[0], gradients[1], dim=0, eps=1e-30)
    return losses[0], losses[1], float(cosine.clamp(-1, 1).arccos().rad2deg())


@memoised
def effect(runs: Progress, tau: float) -> Slide:
    recordings = runs.finished or runs.recordings
    plain, weighted, turned = np.array(
        [effect_of_alpha(t.graph, t.last, tau) for t in recordings]
    ).T
    removed = 100 * (1 - np.exp(weighted - plain))
    sizes = axis("Nodes", tickvals=list(range(len(SIZES))), ticktext=[f"{n:,}" for n in SIZES])

    def bars(title: str, how: str, values: np.ndarray, unit: str, top: float) -> Figure:
        labels = {"texttemplate": "%{y:.1f}" + unit, "textposition": "outside", "cliponaxis": False}
        return picture(
            title,
            how,
            [_bars(np.arange(len(values)), values, NEW_METHOD, width=0.7, **labels)],
            xaxis=sizes | {"range": [-0.6, len(SIZES) - 0.4], "showgrid": False},
            yaxis=axis(range=[0, max(top, 1.1 * values.max())], ticksuffix=unit),
        )

    figures = [
        bars(
            "How much of Z goes", "The share of the denominator that α removes.", removed, "%", 30
        ),
        bars("How far the gradient turns", "0° is the very same direction.", turned, "°", 30),
    ]
    equation = (
        rf"N = {SIZES[len(recordings) - 1]}:\quad 1 - \frac{{Z^\alpha}}{{Z}} = "
        rf"1 - e^{{L_\text{{GW}} - L}} = 1 - e^{{{weighted[-1]:.3f} - {plain[-1]:.3f}}} = "
        rf"{removed[-1]:.1f}\%"
    )
    facts = {"tau": f"{tau:g}"}
    for name, at in (("small", 0), ("large", len(recordings) - 1)):
        facts |= {name: f"{SIZES[at]:,}", f"removed_{name}": f"{removed[at]:.1f}%"}
        facts[f"turned_{name}"] = f"{turned[at]:.1f}°"
    return Slide(figures, equation, facts)


def _set_up(seed: int, delta: float, k: int, tau: float) -> SetUp:
    return SetUp((_plan(seed, tau=tau),), "edges", {"delta": delta, "k": k})


_WIDTHS = (3, 2)
LESSON = Lesson(
    "rewiring",
    {
        "seed": SEED,
        "k": setting("k", HOPS, 2),
        "delta": setting("delta", BUDGETS, 1.0),
        "tau": TAU,
        "node": Control("Node", tuple(range(NODES)), 0),
    },
    (
        Step("candidates", candidates, ("k", "node"), None, choosing("node"), _WIDTHS),
        Step("scores", scores, ("k", "node"), _one, choosing("node"), _WIDTHS),
        Step("cut", cut, ("delta", "k"), _one, widths=_WIDTHS),
        Step("stranded", stranded, ("delta", "k"), _one, widths=_WIDTHS),
        Step("alpha", alpha, ("delta", "k"), _one, widths=_WIDTHS),
        Step("effect", effect, ("tau",), _each_size),
    ),
    _set_up,
)
