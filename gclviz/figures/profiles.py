"""One node's course over the epochs."""

import numpy as np

from gclviz.figures.style import BLUE, GREY, ORANGE, Figure, axis, figure, line, rule
from gclviz.results.run import Run

_COLOURS = {"excess": ORANGE, "total": GREY, "fragility": BLUE}


def course(run: Run, ranks: dict[str, np.ndarray], node: int) -> Figure:
    """`ranks` is `courses(run)`."""
    epochs = [each.epoch for each in run.snapshots]
    traces = [
        line(epochs, 100 * ranks[name][:, node].astype(float), name, colour, mode="lines+markers")
        for name, colour in _COLOURS.items()
    ]
    return figure(
        "Its course in training",
        f"Among all nodes, at τ = {run.default('tau'):g}. The median node is at 50.",
        traces,
        xaxis=axis("Epoch"),
        yaxis=axis("Percentile", range=[-4, 104], hoverformat=".0f"),
        shapes=[rule("y", 50)],
    )
