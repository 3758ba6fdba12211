"""A figure as a file for a paper. docs/figures.md is the guide."""

import base64
import json
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from gclviz.errors import GclvizError
from gclviz.figures.style import Figure, to_json
from gclviz.files import atomic_write

if TYPE_CHECKING:
    import plotly.graph_objects as go

FIGURE_FORMATS = {"pdf": "application/pdf", "svg": "image/svg+xml"}
COLUMN_INCHES = {1: 3.3, 2: 7.0}  # as in AAAI's template
_HEIGHT_INCHES = 1, 20


def save_figure(
    figure: "go.Figure | Figure",
    path: str | PathLike[str],
    columns: int = 1,
    *,
    height: float | None = None,
    caption: bool = True,
) -> None:
    """Write a figure from `gclviz.plot` as PDF or SVG, by the ending of `path`.

    `columns` is 1 or 2, and `height` that of the plot in inches. Without `caption`, the title and
    the notes under it are left to the paper's own caption.
    """
    path = Path(path).expanduser()
    content = figure_bytes(figure, path.suffix[1:].lower(), columns, height, caption)
    with atomic_write(path) as file:
        file.write(content)


def check_figure_file(format: str, columns: int) -> None:
    if format not in FIGURE_FORMATS:
        raise GclvizError(f"A figure is written as {' or '.join(FIGURE_FORMATS)}, not {format!r}.")
    if columns not in COLUMN_INCHES:
        raise GclvizError(f"A figure is 1 or 2 columns wide, not {columns!r}.")


def figure_bytes(
    figure: "go.Figure | Figure",
    format: str = "pdf",
    columns: int = 1,
    height: float | None = None,
    caption: bool = True,
) -> bytes:
    check_figure_file(format, columns)
    low, high = _HEIGHT_INCHES
    if height is not None and not (isinstance(height, int | float) and low <= height <= high):
        raise GclvizError(f"height must be from {low} to {high} inches, not {height!r}.")
    spec = plain_figure(figure)
    from gclviz.export.vector.page import printed

    return printed(spec, format, COLUMN_INCHES[columns], height, caption)


def plain_figure(figure: "go.Figure | Figure") -> Figure:
    """A copy in one form, whoever made it: that which a browser gets, with its arrays unpacked."""
    spec = figure.to_plotly_json() if hasattr(figure, "to_plotly_json") else figure
    if not isinstance(spec, dict) or "data" not in spec:
        raise GclvizError(f"A {type(figure).__name__} is not a figure. Make one with gclviz.plot.")
    return {"layout": {}} | json.loads(to_json(spec), object_hook=_unpacked)


def _unpacked(value: dict[str, Any]) -> Any:
    if "bdata" not in value:
        return value
    array = np.frombuffer(base64.b64decode(value["bdata"]), f"<{value['dtype']}")
    return array.reshape([int(size) for size in value.get("shape", "-1").split(",")])
