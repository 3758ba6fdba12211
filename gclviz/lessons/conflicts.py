"""Lesson 2: the three conflicts of ReGCL's Fig. 2, and their weights against autograd."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor, nn

from gclviz.analysis.conflict import Conflict, measure_conflict
from gclviz.analysis.memo import memoised
from gclviz.contrast.infonce import InfoNCE
from gclviz.figures.latex import tex, wrapping_lines
from gclviz.figures.maps import arrows
from gclviz.figures.style import GREY, INK, PAPER, PULL, PUSH, Figure, Trace, axis
from gclviz.graphs.graph import Graph
from gclviz.lessons import toy
from gclviz.lessons.chances import chances
from gclviz.lessons.drawing import links, numbered, picture, rings
from gclviz.lessons.scores import leaders
from gclviz.lessons.step import SEED, Control, Lesson, SetUp, Slide, Step, choosing
from gclviz.lessons.training import Plan, plan
from gclviz.methods.base import Context
from gclviz.nn.adam import Adam
from gclviz.nn.layers import glorot
from gclviz.ops.adjacency import Adjacency
from gclviz.ops.device import to_numpy
from gclviz.settings import Settings

TAU, FEATURES, WIDTH, WARM_UP = 0.5, 8, 4, 20
_CORRECTED, _PRINTED = "Corrected", "As printed"
_CLEARANCE = 0.2  # between a node's centre and an arrow


@memoised
def graph_of(seed: int) -> Graph:
    rng = np.random.default_rng(seed)
    features = rng.normal(size=(2, FEATURES))[toy.GROUPS] + rng.normal(size=(toy.SIZE, FEATURES))
    return toy.toy_graph("Ten nodes with features, from a lesson", features / FEATURES**0.5)


def _plan(seed: int, drop: float) -> Plan:
    chosen = {"hidden": (WIDTH,), "head": 0, "edge_drop": (drop, drop), "feature_mask": (0.25,) * 2}
    return plan(graph_of(seed), "grace", seed=seed, tau=TAU, **chosen)  # type: ignore[arg-type]


@dataclass(frozen=True, eq=False)
class Views:
    """One linear layer and raw dot products in float64, where the paper's weights are exact."""

    features: tuple[Tensor, ...]
    graphs: tuple[Adjacency, ...]
    theta: Tensor
    conflict: Conflict
    inter: np.ndarray  # P(u_i, v_j)
    intra: np.ndarray  # P(u_i, u_j)

    def gcn(self, view: int) -> np.ndarray:
        return self.graphs[view].propagate(torch.eye(toy.SIZE).double()).numpy()

    def neighbours(self, view: int, node: int) -> list[int]:
        return [int(j) for j in np.flatnonzero(self.gcn(view)[node]) if j != node]


def _embed(features: Sequence[Tensor], graphs: Sequence[Adjacency], theta: Tensor) -> list[Tensor]:
    return [graph.propagate(x @ theta) for x, graph in zip(features, graphs, strict=True)]


@memoised
def views_of(seed: int, drop: float) -> Views:
    context = Context(graph_of(seed), Settings(**dict(_plan(seed, drop).settings)))
    model = nn.ParameterList([glorot(FEATURES, WIDTH, context.generator).detach().double()])
    views = context.augment(context.exact, context.generator)
    features = tuple(view.features.dense().double() for view in views)
    first, second = (
        Adjacency(each.source, each.target, each.weight.double(), toy.SIZE)
        for each in (view.graph for view in views)
    )
    # A little training, or every P would be the same and no weight would stand out.
    optimiser = Adam(model, 0.05, 0)
    for _ in range(WARM_UP):
        u, v = _embed(features, (first, second), model[0])
        InfoNCE(u, v, TAU).loss().backward()
        optimiser.step()
    theta = model[0].detach()
    u, v = _embed(features, (first, second), theta)
    conflict = measure_conflict(u, v, (first, second), TAU)
    return Views(features, (first, second), theta, conflict, *chances(InfoNCE(u, v, TAU)))


def by_autograd(views: Views, anchor: int) -> dict[str, np.ndarray]:
    """Each node's weight in the anchor's gradient, found without the paper's formulas.

    The gradient on a node's features is a multiple of Θ u_i / τ, and the weight is that multiple.
    Holding the other embeddings still leaves only the route that the weight describes.
    """
    features = [x.clone().requires_grad_() for x in views.features]
    u, v = _embed(features, views.graphs, views.theta)
    own = (torch.arange(toy.SIZE) == anchor)[:, None]
    direction = views.theta @ u[anchor].detach() / TAU

    def weights(u: Tensor, v: Tensor, view: int) -> np.ndarray:
        infonce = InfoNCE(u, v, TAU)
        loss = infonce.totals[0][anchor].log() - infonce.positive_logit[anchor]
        gradient = torch.autograd.grad(loss, features[view], retain_graph=True)[0]
        return (gradient @ direction / (direction @ direction)).numpy()

    return {
        "pull": weights(u.detach(), v.where(own, v.detach()), 1),
        "push": weights(u.detach(), v.where(~own, v.detach()), 1),
        "intra": weights(u.where(~own, u.detach()), v.detach(), 0),
    }


Route = tuple[int, int, float]  # a node's features reach another's embedding, with this weight


def _route_mark(route: Route, colour: str) -> Trace:
    """An arrow, or a ring where a node's features reach its own embedding."""
    start, end = toy.PLACES[list(route[:2])]
    if route[0] == route[1]:
        return rings(toy.PLACES, route[:1], 42, colour=colour)
    way = (end - start) / np.linalg.norm(end - start) * _CLEARANCE
    return arrows((start + way)[None], (end - way)[None], "", colour, 4)


def _view_picture(
    views: Views,
    view: int,
    anchor: int,
    how: str,
    pulls: Sequence[Route] = (),
    pushes: Sequence[Route] = (),
    shares: np.ndarray | None = None,
) -> Figure:
    xy, graph = toy.PLACES, views.graphs[view]
    kept = to_numpy(torch.stack([graph.source, graph.target], 1))
    labels = {end: f"{weight:+.3f}".replace("-", "−") for _, end, weight in (*pulls, *pushes)}
    if shares is not None:
        labels = {node: f"{share:.0%}" for node, share in enumerate(shares) if share}
    colours = [PUSH if node in labels else GREY for node in range(len(xy))]
    colours[anchor] = (INK, PULL)[view]
    labels[anchor] = "<br>".join(filter(None, [("anchor", "positive")[view], labels.get(anchor)]))
    traces = [
        links(xy, toy.ends(toy.EDGES), GREY, 1, dash="dot"),
        links(xy, kept, GREY, 2.5),
        *(_route_mark(route, PULL) for route in pulls),
        *(_route_mark(route, PUSH) for route in pushes),
        numbered(xy, colours, 32, ["#ffffff" if each != INK else PAPER for each in colours]),
    ]
    notes = [toy.beside(node, f"<b>{words}</b>", colours[node]) for node, words in labels.items()]
    title = f"View {view + 1}: embeddings {'uv'[view]}"
    return picture(title, how, traces, annotations=notes, showlegend=False, **toy.AXES)


def _weights_at(views: Views, anchor: int, node: int) -> tuple[list[Route], list[Route]]:
    """The routes from a node's features in view 2: into the positive, and into negatives."""
    gcn, chance = views.gcn(1)[node], views.inter[anchor]
    pull = views.conflict.around(anchor).set_index("node")["pull"][node]
    reached = [int(j) for j in np.flatnonzero(gcn) if j != anchor]
    return [(node, anchor, pull)], [(node, j, chance[j] * gcn[j]) for j in reached]


def _sum(routes: Sequence[Route]) -> str:
    return " + ".join(f"{weight:.3f}" for *_, weight in routes) + " = " if routes[1:] else ""


def _pull_and_push(views: Views, anchor: int, node: int, pushes: Sequence[Route]) -> str:
    row = views.conflict.around(anchor).set_index("node").loc[node]
    return wrapping_lines(
        rf"\textcolor{{{PULL}}}{{\text{{pull}}}} = (P(u_{anchor},v_{anchor})-1)\,"
        rf"S_{{{anchor}{node}}} = ({views.inter[anchor, anchor]:.3f}-1)\cdot{row['gcn']:.2f}"
        rf" = {row['pull']:.3f}",
        rf"\textcolor{{{PUSH}}}{{\text{{push}}}} = \textstyle\sum_{{j\ne {anchor}}} "
        rf"P(u_{anchor},v_j)\,S_{{j{node}}} = {_sum(pushes)}{row['push']:.3f}",
    )


def _cancelled(views: Views, anchor: int, node: int) -> dict[str, str]:
    row = views.conflict.around(anchor).set_index("node").loc[node]
    facts = {"pull": f"{-row['pull']:.3f}", "push": f"{row['push']:.3f}"}
    return facts | {"cancelled": f"{row['opposed'] / -row['pull']:.0%}", "anchor": str(anchor)}


_ALONE = "It has no neighbour in this view."
_CHOOSE = "Click a node to make it the anchor."


@memoised
def two_views(seed: int, drop: float, anchor: int) -> Slide:
    views = views_of(seed, drop)
    inter, intra, total = views.inter[anchor], views.intra[anchor], views.conflict.denominators
    figures = [
        _view_picture(views, 0, anchor, _CHOOSE, shares=intra),
        _view_picture(views, 1, anchor, "Numbers are P. Dotted edges are dropped.", shares=inter),
    ]
    equation = (
        rf"P(u_{anchor},v_{anchor}) = \frac{{e^{{u_{anchor}\cdot v_{anchor}/\tau}}}}"
        rf"{{\sum_j e^{{u_{anchor}\cdot v_j/\tau}} + \sum_{{j\ne {anchor}}} "
        rf"e^{{u_{anchor}\cdot u_j/\tau}}}} = \frac{{{inter[anchor] * total[anchor]:.2f}}}"
        rf"{{{total[anchor]:.2f}}} = {100 * inter[anchor]:.1f}\%"
    )
    near = graph_of(seed).neighbours(anchor)
    facts = {
        "anchor": str(anchor),
        "positive": f"{inter[anchor]:.0%}",
        "neighbours": f"{(inter + intra)[near].sum():.0%}",
        "copies": str(2 * len(near)),
    }
    return Slide(figures, equation, facts)


@memoised
def inter_view(seed: int, drop: float, anchor: int) -> Slide:
    views = views_of(seed, drop)
    first, around = _view_picture(views, 0, anchor, _CHOOSE), views.conflict.around(anchor)
    around = around[around["node"] != anchor]
    facts = {"anchor": str(anchor), "inter": f"{views.conflict.nodes['inter'][anchor]:.3f}"}
    if around.empty:
        verdict = "In view 2 it has no neighbour, so no features are torn both ways."
        equation = r"\text{inter} = \textstyle\sum_k \min(\text{push}_k, |\text{pull}_k|) = 0"
        second = _view_picture(views, 1, anchor, _ALONE)
        return Slide([first, second], equation, facts | {"verdict": verdict})
    node = int(around.loc[around["opposed"].idxmax(), "node"])
    pulls, pushes = _weights_at(views, anchor, node)
    how = f"Where the features of neighbour {node} go."
    facts |= _cancelled(views, anchor, node)
    facts["verdict"] = (
        f"Neighbour {node} is pulled by {facts['pull']} and pushed by {facts['push']}, "
        f"so {facts['cancelled']} of its pull cancels."
    )
    second = _view_picture(views, 1, anchor, how, pulls, pushes)
    return Slide([first, second], _pull_and_push(views, anchor, node, pushes), facts)


@memoised
def intra_view(seed: int, drop: float, anchor: int) -> Slide:
    views = views_of(seed, drop)
    weights = views.intra[anchor] * views.gcn(0)[anchor]
    pushes = [(anchor, j, weights[j]) for j in views.neighbours(0, anchor)]
    intra = views.conflict.nodes["intra"]
    how = "Where the anchor's own features go." if pushes else _ALONE
    figures = [
        _view_picture(views, 0, anchor, how, pushes=pushes),
        _view_picture(views, 1, anchor, _CHOOSE),
    ]
    equation = (
        rf"\textcolor{{{PUSH}}}{{\text{{intra}}}} = \textstyle\sum_{{j\ne {anchor}}} "
        rf"P(u_{anchor},u_j)\,S_{{j{anchor}}} = {_sum(pushes)}{intra[anchor]:.3f}"
    )
    top = int(intra.idxmax())
    facts = {"anchor": str(anchor), "intra": f"{intra[anchor]:.3f}", "top": leaders(intra, 3)}
    facts |= {"top_intra": f"{intra[top]:.3f}", "top_degree": str(len(views.neighbours(0, top)))}
    return Slide(figures, equation, facts | {"degree": str(len(pushes))})


@memoised
def positive(seed: int, drop: float, anchor: int) -> Slide:
    views = views_of(seed, drop)
    pulls, pushes = _weights_at(views, anchor, anchor)
    figures = [
        _view_picture(views, 0, anchor, _CHOOSE),
        _view_picture(views, 1, anchor, "Where the positive's features go.", pulls, pushes),
    ]
    equation = _pull_and_push(views, anchor, anchor, pushes)
    return Slide(figures, equation, _cancelled(views, anchor, anchor))


def compared(views: Views, anchor: int, printed: bool) -> list[tuple[str, int, float, float]]:
    """Each weight's kind and node, with its value by the formula and by autograd."""
    found, rows = by_autograd(views, anchor), []
    around = views.conflict.pairs.query("anchor == @anchor")
    for node, push, pull in zip(around["node"], around["push"], around["pull"], strict=True):
        if printed and node != anchor:  # Eq. 7 as printed lets its sum run over j = i as well
            push += views.inter[anchor, anchor] * views.gcn(1)[anchor, node]
        rows += [
            ("pull", node, pull, found["pull"][node]),
            ("push", node, push, found["push"][node]),
        ]
    return [*rows, ("intra", anchor, views.conflict.nodes["intra"][anchor], found["intra"][anchor])]


@memoised
def check(seed: int, drop: float, anchor: int, formula: str) -> Slide:
    views = views_of(seed, drop)
    both = {each: compared(views, anchor, each == _PRINTED) for each in (_CORRECTED, _PRINTED)}
    gaps = {name: max(abs(a - b) for *_, a, b in rows) for name, rows in both.items()}
    kinds, nodes, claimed, found = (np.array(each) for each in zip(*both[formula], strict=True))
    places = np.arange(len(kinds))
    traces: list[Trace] = [
        {"type": "bar", "x": places[at], "y": claimed[at], "name": name, "width": 0.7}
        | {"marker": {"color": colour}, "hovertemplate": "%{y:.6f}<extra>Formula</extra>"}
        for at, name, colour in (
            (kinds == "pull", "Pull, by formula", PULL),
            (kinds != "pull", "Push, by formula", PUSH),
        )
    ]
    marker = {"symbol": "diamond", "size": 13, "color": INK, "line": {"color": PAPER, "width": 1}}
    traces.append(
        {"type": "scatter", "mode": "markers", "x": places, "y": found, "name": "Autograd"}
        | {"marker": marker, "hovertemplate": "%{y:.6f}<extra>Autograd</extra>"}
    )
    ticks = [
        f"{kind}<br>{'u' if kind == 'intra' else 'v'}<sub>{node}</sub>"
        for kind, node in zip(kinds, nodes, strict=True)
    ]
    bars = picture(
        f"Every weight of anchor {anchor}, found twice",
        "A diamond on the tip of its bar means that formula and autograd agree.",
        traces,
        xaxis=axis(tickvals=places.tolist(), ticktext=ticks, showgrid=False, tickangle=0),
        yaxis=axis("Weight in the gradient", zeroline=True),
        barmode="overlay",
    )
    equation = wrapping_lines(
        rf"\partial L_{anchor}/\partial x_k = (\text{{push}}_k + \text{{pull}}_k)\;"
        rf"\Theta u_{anchor}/\tau",
        rf"\max|\text{{formula}} - \text{{autograd}}| = {tex(gaps[formula])}",
    )
    facts = {"gap": f"{gaps[_CORRECTED]:.0e}", "printed_gap": f"{gaps[_PRINTED]:.2g}"}
    return Slide([bars], equation, facts)


def _set_up(seed: int, drop: float, anchor: int) -> SetUp:
    return SetUp((_plan(seed, drop),), "conflict", {"on": "augmented", "node": anchor})


_ANCHOR = choosing("anchor")
LESSON = Lesson(
    "conflicts",
    {
        "seed": SEED,
        "anchor": Control("Anchor", tuple(range(toy.SIZE)), 5, "anchor"),
        "drop": Control("Share of edges dropped", (0.0, 0.2, 0.4, 0.6, 0.9), 0.2, "edge_drop"),
        "formula": Control("The paper's Eq. 7", (_CORRECTED, _PRINTED), _CORRECTED, kind="buttons"),
    },
    (
        Step("views", two_views, ("anchor", "drop"), click=_ANCHOR),
        Step("inter", inter_view, ("anchor", "drop"), click=_ANCHOR),
        Step("intra", intra_view, ("anchor", "drop"), click=_ANCHOR),
        Step("positive", positive, ("anchor", "drop"), click=_ANCHOR),
        Step("check", check, ("anchor", "formula"), widths=(1,)),
    ),
    _set_up,
)
