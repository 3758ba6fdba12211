"""What is in a graph."""

import numpy as np

from gclviz.figures.colouring import by_class
from gclviz.figures.conflict import MAX_BOXES
from gclviz.figures.scene import highest
from gclviz.figures.style import BLUE, Figure, axis, figure, named_ticks
from gclviz.graphs.graph import Graph


def degree_distribution(graph: Graph) -> Figure:
    degrees, counts = np.unique(graph.degrees[graph.degrees > 0], return_counts=True)
    points = {"type": "scatter", "mode": "markers", "x": degrees, "y": counts}
    points |= {"marker": {"color": BLUE}, "hovertemplate": "%{y:,} of degree %{x:,}<extra></extra>"}
    isolated = int((graph.degrees == 0).sum())
    return figure(
        "Degrees",
        f"Hubs are at the right. {isolated:,} isolated nodes are not drawn.",
        [points],
        xaxis=axis("Degree", type="log", dtick="D2" if graph.degrees.max() < 500 else 1),
        yaxis=axis("Nodes", type="log", dtick="D2" if counts.max(initial=0) < 500 else 1),
    )


def class_balance(graph: Graph) -> Figure:
    classes = by_class(graph)
    sizes = np.bincount(classes.codes % len(classes.names))
    codes = [code for code in highest(sizes, MAX_BOXES) if sizes[code]]
    bar = {"type": "bar", "y": sizes[codes], "hovertemplate": "%{x}: %{y:,}<extra></extra>"}
    return figure(
        "Class balance",
        "Largest first."
        + f" Shows {MAX_BOXES} of them." * bool(np.count_nonzero(sizes) > MAX_BOXES),
        [bar | {"marker": {"color": [classes.colours[code] for code in codes]}}],
        xaxis=named_ticks(classes.names[code] for code in codes),
        yaxis=axis("Nodes"),
    )
