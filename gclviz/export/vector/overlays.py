"""What a layout draws besides its traces: shapes, such as a map's edges, and annotations."""

import re
from typing import Any

import numpy as np
from matplotlib.patches import Ellipse, PathPatch
from matplotlib.path import Path
from matplotlib.transforms import Transform, blended_transform_factory

from gclviz.errors import GclvizError
from gclviz.export.vector.labels import Label, wrapped
from gclviz.export.vector.notation import colour, text_style, words
from gclviz.export.vector.panel import Panel
from gclviz.export.vector.traces import DASHES, VEIL
from gclviz.figures.style import GREY, INK

_ANCHORS = {"left": 1, "right": -1, "bottom": 1, "top": -1}  # the side that the text then lies on


def _in_data(item: dict[str, Any], name: str) -> bool:
    return not item.get(f"{name}ref", name).endswith(("paper", "domain"))


def _transform(panel: Panel, item: dict[str, Any]) -> Transform:
    x, y = (panel.ax.transData if _in_data(item, name) else panel.ax.transAxes for name in "xy")
    return blended_transform_factory(x, y)


def _outline(shape: dict[str, Any]) -> Path:
    if shape["type"] == "path":
        if set(re.findall(r"[A-Za-z]", shape["path"])) - set("MLe"):
            raise GclvizError("gclviz saves only shapes whose paths are straight lines.")
        steps = np.array(re.findall(r"([ML]) ?([^ ,]+)[ ,]([^ML]+)", shape["path"])).reshape(-1, 3)
        codes = np.where(steps[:, 0] == "M", Path.MOVETO, Path.LINETO)
        return Path(steps[:, 1:].astype(float), codes)
    x0, x1, y0, y1 = (shape[name] for name in ("x0", "x1", "y0", "y1"))
    if shape["type"] == "circle":
        oval = Ellipse(((x0 + x1) / 2, (y0 + y1) / 2), x1 - x0, y1 - y0)
        return oval.get_path().transformed(oval.get_patch_transform())
    if shape["type"] == "rect":
        return Path([[x0, y0], [x1, y0], [x1, y1], [x0, y1], [x0, y0]], closed=True)
    return Path([[x0, y0], [x1, y1]])


def draw_shape(panel: Panel, shape: dict[str, Any]) -> None:
    line, outline, ax = shape.get("line", {}), _outline(shape), panel.ax
    ink, fill = colour(line.get("color", GREY)), colour(shape.get("fillcolor", "none"))
    opacity = shape.get("opacity", 1)
    patch = PathPatch(
        outline,
        transform=_transform(panel, shape),
        edgecolor=(*ink[:3], ink[3] * opacity),
        facecolor=(*fill[:3], fill[3] * opacity) if fill[3] else "none",
        linewidth=panel.scale * line.get("width", 2),
        linestyle=DASHES.get(line.get("dash"), "-"),
        zorder=1 if shape.get("layer") == "below" else 4,
        in_layout=False,
    )
    ax.add_artist(patch)
    if shape["type"] == "line":  # a rule at 0 must be in view, wherever the points are
        ax.update_datalim(outline.vertices, _in_data(shape, "x"), _in_data(shape, "y"))
    if text := words(shape.get("label", {}).get("text", "")):
        end = shape["x1"], shape["y1"]
        ax.annotate(text, end, xycoords=patch.get_transform(), color=ink, ha="right", va="bottom")


def draw_annotation(panel: Panel, note: dict[str, Any], width: float) -> None:
    """`width` is the panel's, in points."""
    text, points = words(note.get("text", "")), note.get("showarrow", True)
    ink = colour(note.get("font", {}).get("color", INK))
    style: dict[str, Any] = {"color": ink, "size": panel.font - 0.5} | text_style(note.get("text"))
    side = _ANCHORS.get(note.get("xanchor", ""), 0), _ANCHORS.get(note.get("yanchor", ""), 0)
    if not (_in_data(note, "x") and _in_data(note, "y")):  # a panel's heading, or the like
        style |= {"ha": ("center", "left", "right")[side[0]], "size": panel.font}
        style |= {"va": ("center", "bottom", "top")[side[1]]}
        text = wrapped(text, 0.8 * width, panel.font, style.get("weight", "normal"))
        panel.ax.text(note["x"], note["y"], text, transform=_transform(panel, note), **style)
        return
    if "bordercolor" in note:
        rim = {"edgecolor": colour(note["bordercolor"]), "facecolor": "white", "pad": 1.3}
        style["bbox"] = rim | {"linewidth": panel.scale * note.get("borderwidth", 1)}
    else:
        style["bbox"] = VEIL
    shift = np.array([note.get("xshift", 0), note.get("yshift", 0)], float)
    shift += [note.get("ax", -10), -note.get("ay", -30)] if points else 0
    x, y = (
        10 ** note[name] if panel.axes[name].get("type") == "log" else note[name] for name in "xy"
    )
    offset = tuple(panel.scale * shift)
    panel.labels.append(Label((x, y), text, side, 1, offset, points, style))
