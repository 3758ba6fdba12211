"""Lesson 1: message passing pulls neighbours together, and InfoNCE pushes them apart."""

import numpy as np
import torch
from torch import Tensor, nn

from gclviz.analysis.conflict import Conflict, measure_conflict
from gclviz.analysis.memo import memoised
from gclviz.contrast.infonce import InfoNCE
from gclviz.figures.latex import wrapping_lines
from gclviz.figures.maps import arrows
from gclviz.figures.style import (
    FAINT,
    GREY,
    HEAT,
    PULL,
    PUSH,
    STATUS_COLOURS,
    Figure,
    Trace,
)
from gclviz.formatting import count
from gclviz.graphs.graph import Graph
from gclviz.lessons import toy
from gclviz.lessons.drawing import dots, film, links, numbered, picture, rings, square
from gclviz.lessons.step import SEED, Control, Lesson, SetUp, Slide, Step, Values, setting
from gclviz.lessons.training import Groups, Progress, plan
from gclviz.nn.adam import Adam
from gclviz.nn.inputs import adjacency_of
from gclviz.ops.adjacency import Adjacency
from gclviz.ops.dense import unit
from gclviz.ops.device import to_numpy
from gclviz.ops.sampling import permutation, seeded

Edits = tuple[str, ...]
STEPS, RATE, HUDDLE_ROUNDS = 40, 0.05, 2
_CPU, _NOBODY = torch.device("cpu"), -1
_PULL_LENGTH = 0.88  # or a head would hide under the node that it lands on
_PUSH_LENGTH = 1.2  # on screen, per unit of N τ ∂L/∂u
_CIRCLE = square(np.array([[-1.25, -1.25], [1.25, 1.25]]), 0) | {
    "shapes": [
        {"type": "circle", "x0": -1, "x1": 1, "y0": -1, "y1": 1, "layer": "below"}
        | {"line": {"color": FAINT, "width": 6}}
    ],
    "showlegend": True,
}


@memoised
def graph_of(edits: Edits) -> Graph:
    """With one-hot features, a GCN's weights are a free vector for each node."""
    return toy.toy_graph("Ten nodes from a lesson", np.eye(toy.SIZE), edits)


@memoised
def _matrix(graph: Graph) -> Adjacency:
    return adjacency_of(graph, _CPU)


def smoothed(seed: int, edits: Edits, rounds: int) -> Tensor:
    """Evenly spread in a random order, and then some rounds of u ← S u / |S u|."""
    turns = permutation(toy.SIZE, seeded(seed, _CPU)) * (2 * torch.pi / toy.SIZE)
    u, graph = torch.stack([turns.cos(), turns.sin()], 1), _matrix(graph_of(edits))
    for _ in range(rounds):
        u = unit(graph.propagate(u))
    return u


def pull_on(u: Tensor, graph: Graph) -> np.ndarray:
    """How far one more round of message passing would move each node."""
    return to_numpy(unit(_matrix(graph).propagate(u)) - u)


def push_on(u: Tensor, tau: float) -> tuple[np.ndarray, float]:
    """InfoNCE's downhill direction for each node, along the circle, and the loss."""
    free = u.detach().clone().requires_grad_()
    on_circle = unit(free)
    loss = InfoNCE(on_circle, on_circle, tau).loss()
    return to_numpy(-torch.autograd.grad(loss, free)[0]), float(loss.detach())


def angles(u: Tensor, graph: Graph) -> tuple[float, float]:
    """The mean angle between neighbours, and between all other pairs, in degrees."""
    between = np.degrees(np.arccos(to_numpy(u @ u.T).clip(-1, 1)))
    linked = graph.adjacency.toarray() > 0
    others = ~linked & ~np.eye(len(linked), dtype=bool)
    return tuple(float(between[w].mean()) if w.any() else np.nan for w in (linked, others))  # type: ignore[return-value]


def _degrees(angle: float) -> str:
    return f"{angle:.0f}°" if np.isfinite(angle) else "–"


def _circle(u: Tensor, graph: Graph, pull: bool, push: np.ndarray | None) -> list[Trace]:
    xy, traces = to_numpy(u), []
    if pull:
        traces.append(
            arrows(xy, xy + _PULL_LENGTH * pull_on(u, graph), "Pull: message passing", PULL, 3)
        )
    if push is not None:
        traces.append(arrows(xy, xy + push, "Push: InfoNCE", PUSH, 3))
    chords = links(xy, graph.edges, GREY, 1) | {"opacity": 0.55}
    return [chords, *traces, numbered(xy, toy.COLOURS, 24, clickable=False)]


def _drawn_push(u: Tensor, tau: float) -> tuple[np.ndarray, float]:
    push, loss = push_on(u, tau)
    return push * (_PUSH_LENGTH * toy.SIZE * tau), loss


def _graph_picture(edits: Edits, held: int, conflict: Conflict | None = None) -> Figure:
    xy, edges = toy.PLACES, toy.EDGES ^ set(edits)
    added, removed = toy.ends(set(edits) - toy.EDGES), toy.ends(set(edits) & toy.EDGES)
    # A handle in the middle of each edge. Its number follows those of the nodes.
    middles = np.vstack([xy, xy[toy.ends(toy.PAIRS)].mean(axis=1)])
    handles = [toy.SIZE + toy.PAIRS.index(pair) for pair in sorted(edges)]
    traces = [
        links(xy, toy.ends(edges & toy.EDGES), GREY, 2.5),
        links(xy, added, STATUS_COLOURS["added"], 4, "Added"),
        links(xy, removed, STATUS_COLOURS["dropped"], 2, "Removed", dash="dot"),
        dots(middles, handles, GREY, 7, clickable=True)
        | {"hovertemplate": "Remove this edge<extra></extra>"},
        rings(xy, [held] if held != _NOBODY else [], 44),
    ]
    nodes, notes, title = numbered(xy, toy.COLOURS, 32), [], "The graph"
    if conflict is not None:
        total = conflict.nodes["total"].to_numpy()
        nodes, title = numbered(xy, total, 32, "#10141c"), "Conflict at each node"
        nodes["marker"] |= {"colorscale": HEAT, "cmin": 0, "cmax": 0.5}
        notes = [toy.beside(node, f"<b>{value:.2f}</b>") for node, value in enumerate(total)]
    how = "Click two nodes to link or unlink them."
    if held != _NOBODY:
        how = f"Now click the node to link with {held}, or to unlink."
    return picture(title, how, [*traces, nodes], annotations=notes, showlegend=True, **toy.AXES)


def _clicked(values: Values, node: int) -> Values:
    held = values["held"]
    if node >= toy.SIZE:
        pair = toy.PAIRS[node - toy.SIZE]
    elif held in (_NOBODY, node):
        return {"held": node if held == _NOBODY else _NOBODY}
    else:
        pair = f"{min(held, node)}-{max(held, node)}"
    return {"held": _NOBODY, "edits": tuple(sorted(set(values["edits"]) ^ {pair}))}


@memoised
def pull(seed: int, edits: Edits, held: int, rounds: int) -> Slide:
    graph, u = graph_of(edits), smoothed(seed, edits, rounds)
    before, now = angles(smoothed(seed, edits, 0), graph), angles(u, graph)
    links_of = _matrix(graph)
    row = to_numpy(links_of.pattern.row) == 0
    around = zip(to_numpy(links_of.pattern.col)[row], to_numpy(links_of.gcn)[row], strict=True)
    terms = [rf"{weight:.2f}\,u_{j}" for j, weight in around]
    x, y = links_of.propagate(u)[0].tolist()
    circle = picture(
        f"The embeddings after {count(rounds, 'round')}",
        "An arrow points to where the next round puts its node.",
        _circle(u, graph, True, None),
        **_CIRCLE,
    )
    equation = wrapping_lines(
        r"u_i \leftarrow \textstyle\sum_j S_{ij}\,u_j,\text{ scaled to length 1,}"
        r"\quad S_{ij} = 1/\sqrt{d_i d_j}",
        r"u_0 \leftarrow "
        + " + ".join(terms[:5] + ([r"\dots"] if len(terms) > 5 else []))
        + rf" = ({x:.2f},\,{y:.2f})",
    )
    last = angles(smoothed(seed, edits, _ROUNDS.options[-1]), graph)
    facts = {"rounds": str(rounds), "most_rounds": str(_ROUNDS.options[-1])}
    for when, (near, far) in {"before": before, "now": now, "last": last}.items():
        facts |= {f"neighbours_{when}": _degrees(near), f"others_{when}": _degrees(far)}
    return Slide([_graph_picture(edits, held), circle], equation, facts)


@memoised
def repelled(seed: int, edits: Edits, tau: float) -> list[Tensor]:
    """Adam on InfoNCE alone, from where message passing left the nodes."""
    model = nn.ParameterList([smoothed(seed, edits, HUDDLE_ROUNDS)])
    optimiser, path = Adam(model, 2 * RATE, 0), []
    for _ in range(STEPS + 1):
        u = unit(model[0])
        path.append(u.detach())
        InfoNCE(u, u, tau).loss().backward()
        optimiser.step()
    return path


def _played(
    title: str, graph: Graph, tau: float, pull: bool, path: list[Tensor]
) -> tuple[Figure, list[float]]:
    frames, losses = {}, []
    for number, u in enumerate(path):
        push, loss = _drawn_push(u, tau)
        frames[f"Step {number}, loss {loss:.2f}"] = _circle(u, graph, pull, push)
        losses.append(loss)
    return film(title, "Grey lines join neighbours in the graph.", frames, **_CIRCLE), losses


def _loss_line(tau: float, losses: list[float]) -> str:
    return (
        rf"L = \operatorname*{{mean}}_i\,-\log\frac{{e^{{u_i\cdot v_i/{tau:g}}}}}"
        rf"{{\sum_j e^{{u_i\cdot v_j/{tau:g}}} + \sum_{{j\ne i}} e^{{u_i\cdot u_j/{tau:g}}}}}"
        rf"\qquad {losses[0]:.2f} \;\to\; {losses[-1]:.2f}"
    )


@memoised
def push(seed: int, edits: Edits, held: int, tau: float) -> Slide:
    graph, path = graph_of(edits), repelled(seed, edits, tau)
    circle, losses = _played("InfoNCE alone", graph, tau, False, path)
    facts = {
        "neighbours_before": _degrees(angles(path[0], graph)[0]),
        "neighbours_after": _degrees(angles(path[-1], graph)[0]),
        "steps": str(STEPS),
    }
    return Slide([_graph_picture(edits, held), circle], _loss_line(tau, losses), facts)


@memoised
def conflict_of(seed: int, edits: Edits, tau: float) -> Conflict:
    u, graph = smoothed(seed, edits, 1), _matrix(graph_of(edits))
    return measure_conflict(u, u, (graph, graph), tau)


@memoised
def edit(seed: int, edits: Edits, held: int, tau: float) -> Slide:
    graph, u = graph_of(edits), smoothed(seed, edits, 1)
    conflict = conflict_of(seed, edits, tau)
    before, now = (each.nodes["total"] for each in (conflict_of(seed, (), tau), conflict))
    node = int((now - before).abs().idxmax() if edits else now.idxmax())
    row = conflict.nodes.iloc[node]
    circle = picture(
        "Both forces, after one round",
        "Each colour has its own scale.",
        _circle(u, graph, True, _drawn_push(u, tau)[0]),
        **_CIRCLE,
    )
    equation = wrapping_lines(
        rf"\text{{conflict}}_{node} = \text{{inter}} + \text{{intra}} + \text{{positive}} = "
        rf"{row['inter']:.2f} + {row['intra']:.2f} + {row['positive']:.2f} = {row['total']:.2f}",
        rf"\textstyle\sum_i \text{{conflict}}_i = {now.sum():.2f}"
        + (rf"\qquad\text{{({before.sum():.2f} before your edits)}}" if edits else ""),
    )
    cuts = {"two_edges": (), "one_edge": ("5-7",), "no_edge": ("5-7", "7-8")}
    facts = {n: f"{conflict_of(seed, cut, tau).nodes['total'][7]:.2f}" for n, cut in cuts.items()}
    return Slide([_graph_picture(edits, held, conflict), circle], equation, facts)


def _gcn(seed: int, edits: Edits, tau: float, hops: int) -> Groups:
    linear = {"hidden": (2,), "head": 0, "weight_decay": 0.0, "learning_rate": RATE}
    whole = {"edge_drop": (0.0, 0.0), "feature_mask": (0.0, 0.0)}
    chosen = {"seed": seed, "tau": tau, "hops": hops, "epochs": STEPS} | linear | whole
    return ((plan(graph_of(edits), "grace", STEPS, **chosen),),)


@memoised
def both(runs: Progress, seed: int, edits: Edits, held: int, tau: float) -> Slide:
    recording = runs.recordings[0]
    # The film starts from its first frame anyway, so that is all that is drawn in the meantime.
    shown = recording.snapshots if recording.finished else recording.snapshots[:1]
    path = [torch.from_numpy(each.projection) for each in shown]
    circle, losses = _played("A GCN trained with InfoNCE", recording.graph, tau, True, path)
    near, far = angles(path[-1], recording.graph)
    free = push_on(repelled(seed, edits, tau)[-1], tau)[1]
    facts = {
        "neighbours_before": _degrees(angles(path[0], recording.graph)[0]),
        "neighbours_after": _degrees(near),
        "others_after": _degrees(far),
        "free_loss": f"{free:.2f}",
        "loss": f"{losses[-1]:.2f}",
    }
    encoder = (
        rf"u = v = \operatorname{{unit}}(S^{{{recording.run.settings.hops}}}\Theta + b),\quad "
    )
    return Slide([_graph_picture(edits, held), circle], encoder + _loss_line(tau, losses), facts)


def _set_up(seed: int, edits: Edits, tau: float, hops: int) -> SetUp:
    return SetUp(_gcn(seed, edits, tau, hops)[0], "conflict")


_ROUNDS = Control("Rounds of message passing", (0, 1, 2, 3, 4, 6, 10, 30), 0)
_WIDTHS = (4, 5)
LESSON = Lesson(
    "forces",
    {
        "seed": SEED,
        "rounds": _ROUNDS,
        "tau": setting("tau", (0.1, 0.2, 0.3, 0.5, 1.0), 0.3),
        "hops": setting("hops", (1, 2, 3, 4, 8), 2),
        "edits": Control("Edges that you changed", toy.PAIRS, (), kind="several"),
        "held": Control("The node that was clicked first", (_NOBODY, *range(toy.SIZE)), _NOBODY),
    },
    (
        Step("pull", pull, ("rounds", "edits"), click=_clicked, widths=_WIDTHS),
        Step("push", push, ("tau", "edits"), click=_clicked, widths=_WIDTHS),
        Step("edit", edit, ("tau", "edits"), click=_clicked, widths=_WIDTHS),
        Step("both", both, ("hops", "tau", "edits"), _gcn, _clicked, _WIDTHS),
    ),
    _set_up,
)
