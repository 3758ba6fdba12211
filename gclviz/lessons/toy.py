"""The ten-node graph of the first two lessons."""

import itertools
from collections.abc import Iterable
from typing import Any

import numpy as np

from gclviz.figures.style import CLUSTER_COLOURS, INK
from gclviz.graphs.graph import Graph
from gclviz.lessons.drawing import note, square

SIZE = 10
GROUPS = np.repeat([0, 1], 5)
COLOURS = [CLUSTER_COLOURS[0]] * 5 + ["#2a9d7c"] * 5
# fmt: off
PLACES = np.array([
    [-0.35, 0.72], [-0.8, 1.4], [-1.2, 0.5], [0.3, 1.42], [0.7, 0.55],
    [0.25, -0.42], [-0.7, -0.58], [0.95, -1.0], [0.0, -1.38], [-0.95, -1.4],
])
# No two nodes have the same closed neighbourhood, or one GCN layer would merge them for good.
EDGES = frozenset({
    "0-1", "0-2", "0-3", "0-4", "1-2", "1-3", "3-4",
    "4-5", "5-6", "5-7", "5-8", "6-8", "7-8", "8-9",
})
# fmt: on
AXES = square(np.array([[-1.8, -1.8], [1.7, 1.8]]), 0)
PAIRS = tuple(f"{a}-{b}" for a, b in itertools.combinations(range(SIZE), 2))


def ends(pairs: Iterable[str]) -> np.ndarray:
    """Names such as "0-3" as sorted rows of node numbers."""
    rows = sorted([int(end) for end in pair.split("-")] for pair in pairs)
    return np.array(rows, np.int64).reshape(-1, 2)


def beside(node: int, words: str, colour: str = INK) -> dict[str, Any]:
    """A label in the widest gap between the node's edges, where no arrow can run."""
    pairs = ends(EDGES)
    others = pairs[(pairs == node).any(axis=1)].sum(axis=1) - node
    turns = np.sort(np.arctan2(*(PLACES[others] - PLACES[node]).T[::-1]))
    gaps = np.diff(turns, append=turns[0] + 2 * np.pi)
    turn = turns[gaps.argmax()] + gaps.max() / 2
    x, y = float(np.cos(turn)), float(np.sin(turn))
    sides = {"xanchor": "left" if x > 0.5 else "right" if x < -0.5 else "center"}
    sides["yanchor"] = "bottom" if y > 0.5 else "top" if y < -0.5 else "middle"
    sized = f'<span style="font-size:1.1em">{words}</span>'
    return note(PLACES[node], sized, colour, xshift=21 * x, yshift=21 * y, **sides)


def toy_graph(title: str, features: np.ndarray, edits: tuple[str, ...] = ()) -> Graph:
    """Each of `edits` removes that edge if the graph has it, and adds it otherwise."""
    return Graph(
        title=title,
        num_nodes=SIZE,
        edges=ends(EDGES ^ set(edits)),
        features=features.astype(np.float32),
        labels=GROUPS,
        class_names=("Upper group", "Lower group"),
        credit="Drawn for a gclviz lesson. Not real data.",
    )
