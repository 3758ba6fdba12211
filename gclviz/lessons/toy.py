"""The ten-node graph of the first two lessons."""

import itertools
from collections.abc import Iterable

import numpy as np

from gclviz.figures.style import CLUSTER_COLOURS
from gclviz.graphs.graph import Graph

SIZE = 10
GROUPS = np.repeat([0, 1], 5)
COLOURS = [CLUSTER_COLOURS[0]] * 5 + ["#2a9d7c"] * 5
# fmt: off
PLACES = np.array([
    [-0.3, 0.62], [-0.95, 1.1], [-1.0, 0.2], [0.45, 1.15], [0.62, 0.4],
    [0.2, -0.25], [-0.6, -0.42], [1.0, -0.55], [0.22, -1.05], [-0.72, -1.18],
])
EDGES = frozenset({
    "0-1", "0-2", "0-3", "0-4", "1-2", "3-4", "4-5", "5-6", "5-7", "5-8", "6-8", "7-8", "8-9",
})
# fmt: on
PAIRS = tuple(f"{a}-{b}" for a, b in itertools.combinations(range(SIZE), 2))


def ends(pairs: Iterable[str]) -> np.ndarray:
    """Names such as "0-3" as sorted rows of node numbers."""
    rows = sorted([int(end) for end in pair.split("-")] for pair in pairs)
    return np.array(rows, np.int64).reshape(-1, 2)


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
