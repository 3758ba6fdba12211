"""What is in a graph."""

import numpy as np

from gclviz.figures.colouring import by_class
from gclviz.figures.conflict import MAX_BOXES
from gclviz.figures.scene import highest
from gclviz.figures.style import BLUE, Figure, axis, figure, log_axis, named_ticks
from gclviz.graphs.graph import Graph


def degree_distribution(graph: Graph) -> Figure:
    degrees, counts = np.unique(graph.degrees[graph.degrees > 0], return_counts=True)
    points = {"type": "scatter", "mode": "markers", "x": degrees, "y": counts}
    points |= {"marker": {"color": BLUE}, "hovertemplate": "%{y:,} of degree %{x:,}<extra></extra>"}
    isolated = int((graph.degrees == 0).sum())
    return figure(
        "Degrees",
        "Hubs are at the right."
        + (f" Isolated nodes ({isolated:,}) are not drawn." if isolated else ""),
        [points],
        xaxis=log_axis("Degree", graph.degrees.max()),
        yaxis=log_axis("Nodes", int(counts.max(initial=0))),
    )


def class_balance(graph: Graph) -> Figure:
    classes = by_class(graph)
    sizes = np.bincount(classes.codes % len(classes.names))
    codes = [code for code in highest(sizes, MAX_BOXES) if sizes[code]]
    bar = {"type": "bar", "orientation": "h", "x": sizes[codes]}
    bar["hovertemplate"] = "%{y}: %{x:,}<extra></extra>"
    return figure(
        "Class balance",
        f"Largest first. Shows {MAX_BOXES} of them."
        if np.count_nonzero(sizes) > MAX_BOXES
        else "Largest first.",
        [bar | {"marker": {"color": [classes.colours[code] for code in codes]}}],
        xaxis=axis("Nodes"),
        yaxis=named_ticks((classes.names[code] for code in codes), autorange="reversed"),
    )
