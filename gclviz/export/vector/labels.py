"""Text on a plot: measuring it, wrapping it, and placing labels so that none covers another."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.font_manager import FontProperties
from matplotlib.text import Text
from matplotlib.textpath import text_to_path

from gclviz.figures.style import INK

DPI = 288  # for measuring only: fine enough that text is as wide as it is in a vector file
PIXELS = DPI / 72  # in a point
LINE_HEIGHT = 1.25
_FEW_MARKS = 400
_GAP = 0.8  # points between two labels
_TURNS = np.radians([90, 270, 0, 180, 45, 135, 315, 225, 20, 160, 340, 200, 70, 110, 290, 250])
_WAYS = np.stack([np.cos(_TURNS), np.sin(_TURNS)], axis=1)
_DETOURS = (0, 4, 9, 15, 22, 30)  # points further out than beside its mark


def width_of(text: str, size: float, weight: str = "normal") -> float:
    """In points."""
    font = FontProperties(size=size, weight=weight)
    lines = text.split("\n")
    return max(text_to_path.get_text_width_height_descent(each, font, False)[0] for each in lines)


def wrapped(text: str, width: float, size: float, weight: str = "normal") -> str:
    if "\n" in text:
        return "\n".join(wrapped(line, width, size, weight) for line in text.split("\n"))
    if width_of(text, size, weight) <= width:
        return text
    lines = [""]
    for word in text.split():
        longer = f"{lines[-1]} {word}".strip()
        if lines[-1] and width_of(longer, size, weight) > width:
            lines.append(word)
        else:
            lines[-1] = longer
        while len(lines[-1]) > 1 and width_of(lines[-1], size, weight) > width:  # one long word
            cut = max(1, int(0.9 * len(lines[-1]) * width / width_of(lines[-1], size, weight)))
            lines[-1:] = lines[-1][:cut], lines[-1][cut:]
    return "\n".join(lines)


def height_of(text: str, size: float) -> float:
    return LINE_HEIGHT * size * len(text.splitlines())


@dataclass
class Label:
    xy: tuple[float, float]  # of what it names, in the axes' data
    text: str
    side: tuple[int, int] = (0, 0)  # where it would lie: (0, 1) is above, and (0, 0) on the spot
    clearance: float = 0  # the radius of its mark, in points
    shift: tuple[float, float] = (0, 0)
    pointer: bool = False  # a line joins it to its mark, even where it need not move
    style: dict[str, Any] = field(default_factory=dict)


def place(ax: Axes, labels: Sequence[Label], marks: Sequence[np.ndarray]) -> int:
    """Draw each at the free spot nearest to where it would lie. `marks` has rows of x, y and
    radius. Returns how many labels found no spot, and were left out."""
    discs = np.vstack([*marks, np.empty((0, 3))])
    centres, radii = ax.transData.transform(discs[:, :2]) / PIXELS, discs[:, 2:]
    # In a crowd there is no way round the marks.
    taken = np.hstack([centres - 0.7 * radii, centres + 0.7 * radii])[
        : _FEW_MARKS * (len(discs) <= _FEW_MARKS)
    ]
    bounds = np.array(ax.bbox.extents) / PIXELS + [0, 0, 1.5, 3]
    count, left_out = len(taken), 0
    for label in labels:
        at = ax.transData.transform(label.xy) / PIXELS
        if not ax.bbox.padded(PIXELS).contains(*at * PIXELS):  # zoomed out of view
            continue
        own = radii[np.abs(centres - at).sum(axis=1) < 0.1].max(initial=0)
        label.clearance = max(label.clearance, (own + 0.5) * (not any(label.shift)))
        text = ax.annotate(
            label.text, label.xy, (0, 0), textcoords="offset points", **_CENTRED | label.style
        )
        half = _half_size(text, label)
        offsets, detours = _offsets(label, half)
        boxes = np.hstack([at + offsets - half, at + offsets + half])
        is_inside = ((boxes[:, :2] >= bounds[:2]) & (boxes[:, 2:] <= bounds[2:])).all(axis=1)
        overlaps = (boxes[:, None, :2] < taken[:, 2:]) & (boxes[:, None, 2:] > taken[:, :2])
        hits = np.asarray(overlaps.all(axis=2))
        is_free = is_inside & ~hits[:, count:].any(axis=1)
        if not is_free.any():
            text.remove()
            left_out += 1
            continue
        # It may cover a mark if it must, but never a label.
        covering = 0 if label.side == (0, 0) else 8
        cost = np.where(is_free, detours + covering * hits[:, :count].any(axis=1), np.inf)
        best = int(cost.argmin())
        text.set_position(tuple(offsets[best]))
        if label.pointer or detours[best] > 1 or (best and label.side == (0, 0)):
            _point(ax, label, offsets[best], half)
        taken = np.vstack([taken, boxes[best]])
    return left_out


_CENTRED: dict[str, Any] = {"ha": "center", "va": "center", "annotation_clip": False, "zorder": 20}


def _half_size(text: Text, label: Label) -> np.ndarray:
    size = np.array(text.get_window_extent().size) / PIXELS
    return (size + _GAP) / 2 + 1.5 * label.style.get("bbox", {}).get("pad", 0)


def _offsets(label: Label, half: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Where its centre could go, best first, and how far out of its way each is."""
    side = np.array(label.side, float)
    reach = label.clearance / max(1.0, float(np.linalg.norm(side)))
    offsets, detours = [label.shift + side * (half + reach)], [0.0]
    # Along each way, this far puts the edge of the box on the spot.
    to_edge = (half / np.abs(_WAYS).clip(1e-6)).min(axis=1, keepdims=True)
    unlike = 1 - _WAYS @ side / 2 if side.any() else np.ones(len(_WAYS))
    for detour in _DETOURS:
        offsets += list(_WAYS * (to_edge + max(label.clearance, 1) + detour))
        detours += list(detour + unlike / 2)
    return np.array(offsets), np.array(detours)


def _point(ax: Axes, label: Label, offset: np.ndarray, half: np.ndarray) -> None:
    """A thin line from the edge of a label to its mark."""
    start = offset * (1 - (half / np.abs(offset).clip(1e-6)).min())
    line = {"arrowstyle": "-", "color": INK, "linewidth": 0.35, "shrinkA": 0, "shrinkB": 0}
    line["patchA"] = None  # or matplotlib keeps the line clear of its own empty text
    ax.annotate("", label.xy, tuple(start), textcoords="offset points", arrowprops=line, zorder=19)
