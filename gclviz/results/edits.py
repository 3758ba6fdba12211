"""The changes that can be made at chosen nodes, and a control group to make them at too."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import scipy.sparse as sp

from gclviz.errors import GclvizError
from gclviz.formatting import count
from gclviz.graphs.graph import NO_ANCHOR, SPARED, Graph, undirected_pairs
from gclviz.graphs.lookup import positions_of
from gclviz.results.run import Run
from gclviz.results.view import RunView
from gclviz.settings import suggest

_Change = tuple[dict[str, Any], int]  # the Graph's new fields, and how many things differ


def _without(graph: Graph, gone: np.ndarray) -> _Change:
    weights = None if graph.weights is None else graph.weights[~gone]
    return {"edges": graph.edges[~gone], "weights": weights}, int(gone.sum())


def _cut(view: RunView, chosen: np.ndarray) -> _Change:
    return _without(view.graph, chosen[view.graph.edges].any(axis=1))


def _cut_across(view: RunView, chosen: np.ndarray) -> _Change:
    edges = view.graph.edges
    first, second = view.clustering().assignment[edges].T
    return _without(view.graph, chosen[edges].any(axis=1) & (first != second))


def _use_learned(view: RunView, chosen: np.ndarray) -> _Change:
    """GGSL's choice of edges, at the weights of the graph, which training scores afresh."""
    graph, learned = view.graph, view.learned()
    old, new = ~chosen[graph.edges].any(axis=1), chosen[learned.edges].any(axis=1)
    source, target = np.concatenate([graph.edges[old], learned.edges[new]]).T
    listed = [graph.edge_weights[old], learned.ranking.base_weights[: learned.size][new]]
    edges, weights = undirected_pairs(source, target, graph.num_nodes, np.concatenate(listed))
    changed = (learned.with_status(status) for status in ("added", "dropped"))
    return {"edges": edges, "weights": weights}, sum(chosen[e].any(axis=1).sum() for e in changed)


def _marked(graph: Graph, chosen: np.ndarray, mark: int) -> dict[str, Any]:
    earlier = 0 if graph.marks is None else graph.marks
    return {"marks": np.where(chosen, mark, earlier).astype(np.int8)}


def _spare(view: RunView, chosen: np.ndarray) -> _Change:
    return _marked(view.graph, chosen, SPARED), int(chosen[view.graph.edges].any(axis=1).sum())


def _drop(view: RunView, chosen: np.ndarray) -> _Change:
    return _marked(view.graph, chosen, NO_ANCHOR), int(chosen.sum())


def _mask(view: RunView, chosen: np.ndarray) -> _Change:
    x = view.graph.x
    had_any = abs(x[np.flatnonzero(chosen)]).sum(axis=1) > 0
    return {"features": sp.diags_array((~chosen).astype(np.float32)) @ x}, int(had_any.sum())


@dataclass(frozen=True)
class Action:
    title: str
    about: str
    unit: str  # of what it changes
    change: Callable[[RunView, np.ndarray], _Change]
    needs_infonce: bool = False


# fmt: off
ACTIONS = {
    "cut-edges": Action(
        "Cut their edges", "Every edge at these nodes is removed.", "edge", _cut),
    "cut-cross-cluster-edges": Action(
        "Cut their edges between clusters",
        "An edge at these nodes is removed if this run puts its ends in different clusters.",
        "edge", _cut_across),
    "use-learned-edges": Action(
        "Give them their learned edges",
        "The edges at these nodes become those that GGSL chooses for this run.",
        "edge", _use_learned),
    "spare-neighbours": Action(
        "Spare their neighbours",
        "These nodes and their neighbours are no longer each other's negatives.",
        "pair", _spare, True),
    "drop-anchors": Action(
        "Drop them as anchors",
        "These nodes' own losses no longer count. They still pass messages, and are negatives.",
        "anchor", _drop, True),
    "mask-features": Action(
        "Mask their features", "These nodes' features are set to zero.", "node", _mask),
}
# fmt: on


def actions_of(run: Run) -> list[str]:
    meets_infonce = run.info.has("infonce") and run.settings.scheme != "joint"
    return [name for name, action in ACTIONS.items() if meets_infonce or not action.needs_infonce]


@dataclass(frozen=True, eq=False)
class Edit:
    nodes: np.ndarray
    graph: Graph
    size: int  # how many of the action's unit it changed

    @classmethod
    def of(cls, view: RunView, nodes: np.ndarray, action: str) -> "Edit":
        if action not in ACTIONS:
            raise GclvizError(f"There is no action {action!r}. {suggest(str(action), ACTIONS)}")
        if action not in actions_of(view.run):
            raise GclvizError(f"{action} changes InfoNCE, which this run does not train with.")
        graph, chosen = view.graph, np.zeros(view.graph.num_nodes, bool)
        chosen[nodes] = True
        fields, size = ACTIONS[action].change(view, chosen)
        what = f"{action} at {count(len(nodes), 'node')}"
        note = f"Changed by {what}. {ACTIONS[action].about}"
        if ACTIONS[action].needs_infonce:
            note += " Only a method that trains with InfoNCE heeds this."
        # Spectral features stay those of the old edges, so that one thing changes at a time.
        fields = {"features": graph.x, "name": "", "origin": None} | fields
        changed = replace(
            graph, title=f"{graph.title}, {what}", notes=(*graph.notes, note), **fields
        )
        return cls(nodes, changed, int(size))


def edit(run: Run | RunView, nodes: Iterable[Any], action: str) -> Graph:
    """The run's graph, with one of `ACTIONS` done at the nodes with these ids."""
    return Edit.of(RunView.of(run), positions_of(run.graph, nodes), action).graph


def like_degree(degrees: np.ndarray, nodes: np.ndarray, seed: int) -> np.ndarray:
    """As many other nodes, drawn at random from those nearest in degree to each of `nodes`."""
    if 2 * len(nodes) > len(degrees):
        raise GclvizError("Choose at most half of the nodes, so that a control group is left.")
    rng, free = np.random.default_rng(seed), np.ones(len(degrees), bool)
    free[nodes] = False
    logs, drawn = np.log1p(degrees), []
    values, wanted = np.unique(logs[nodes], return_counts=True)
    for value, size in zip(values[::-1], wanted[::-1], strict=True):  # hubs have the fewest peers
        others = rng.permutation(np.flatnonzero(free))
        drawn.append(others[np.argsort(np.abs(logs[others] - value), kind="stable")[:size]])
        free[drawn[-1]] = False
    return np.sort(np.concatenate(drawn))
