"""The edges that CARE-GNN keeps."""

from dataclasses import replace

import numpy as np
import pandas as pd

from gclviz.figures.colouring import Groups
from gclviz.figures.maps import Edges, graph_map
from gclviz.figures.scene import Scene
from gclviz.figures.style import BLUE, GREY, ORANGE, Figure, axis, figure, line
from gclviz.results.filtering import NeighbourFilter

_KEPT_BY = (
    ("Dropped by both ends", ORANGE),
    ("Kept by one end", GREY),
    ("Kept by both ends", BLUE),
)


def filter_map(scene: Scene, xy: np.ndarray, found: NeighbourFilter) -> Figure:
    keepers, layers = found.kept.sum(axis=1), []
    for count in (1, 2, 0):  # the dropped on top, as they are often few
        (name, colour), pairs = _KEPT_BY[count], found.graph.edges[keepers == count]
        layers.append(Edges(pairs, colour, f"{name}: {len(pairs):,}"))
    nodes = Groups("node", np.zeros(len(xy), int), ["Node"], [GREY])
    how = "Each node keeps the neighbours whose predicted labels are most like its own."
    small = replace(scene, point_scale=0.55)
    return graph_map(small, xy, nodes, "The edges that CARE-GNN keeps", how, layers)


def threshold_curves(history: pd.DataFrame) -> Figure:
    """A line for each fold, and the last, whose model the run keeps, in colour."""
    stages = list(history.dropna(subset="threshold").groupby("stage", sort=False))
    traces = [
        line(
            np.arange(1, len(rows) + 1),
            rows["threshold"].to_numpy(),
            str(stage),
            BLUE if stage == stages[-1][0] else GREY,
        )
        for stage, rows in stages
    ]
    return figure(
        "The threshold over training",
        "It rises while the kept neighbours grow more alike, and stops once it only wavers.",
        traces,
        xaxis=axis("Epoch"),
        yaxis=axis("Share of neighbours kept"),
        showlegend=False,
    )
