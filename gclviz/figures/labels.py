"""Words on a map, placed so that none hides another."""

import html
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from gclviz.figures.style import INK, PAPER, Trace

# Labels are placed for a plot of this size, in pixels, which is about the least that one gets.
_PLOT = np.array([430.0, 320.0])
_SIZE, _LETTER = 11, 5.7  # of the font, and a letter's mean width at it
_CROWD = np.array([12.0, 12.0])  # the room that a named point keeps round itself
_MOST_COVERED = 2  # points under one name
_SIDES = {
    "top center": (0, 1),
    "bottom center": (0, -1),
    "middle right": (1, 0),
    "middle left": (-1, 0),
}
# Where a boxed label may go, as steps of its own size, nearest first.
_AROUND = [
    reach * np.array(way)
    for reach in (1, 2)
    for way in ((0, 1), (0, -1), (0.7, 0.8), (-0.7, 0.8), (0.7, -0.8), (-0.7, -0.8))
]


def corners(xy: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The least x and y, and the greatest. numpy is slow down the columns of so narrow an array."""
    rows = np.ascontiguousarray(xy.T)
    return rows.min(axis=1), rows.max(axis=1)


@dataclass
class Room:
    """The boxes that are taken so far, on a plot that spans `xy`."""

    xy: np.ndarray
    shape: np.ndarray = field(default_factory=lambda: _PLOT)
    boxes: list[np.ndarray] = field(default_factory=list)

    def __post_init__(self) -> None:
        self._low, high = corners(self.xy)
        self._scale = self.shape / np.maximum(high - self._low, 1e-9)

    def pixels(self, points: np.ndarray) -> np.ndarray:
        return (points - self._low) * self._scale

    def take(self, point: np.ndarray, offset: np.ndarray, size: np.ndarray) -> bool:
        """Whether a box fits at `offset` pixels from a point. If so, it is now taken."""
        centre = self.pixels(point) + offset
        if (np.abs(centre - self.shape / 2) + size / 2 > self.shape / 2 + 16).any():
            return False
        if self.boxes:
            centres, sizes = np.split(np.array(self.boxes), 2, axis=1)
            if (np.abs(centres - centre) < (sizes + size) / 2).all(axis=1).any():
                return False
        self.boxes.append(np.concatenate([centre, size]))
        return True


def _size(words: str, padding: float = 0) -> np.ndarray:
    return np.array([_LETTER * len(html.unescape(words)), _SIZE + 1]) + 2 * padding


def beside(room: Room, points: np.ndarray, labels: Sequence[str], marker: float) -> Trace:
    """Plain text next to each point, on the side where it covers the fewest others. First come,
    first served, and what does not fit is left out. `marker` is the points' size."""
    placed, everyone = [], room.pixels(room.xy)
    for number, (point, words) in enumerate(zip(points, labels, strict=True)):
        size = _size(words)
        offsets = np.array(list(_SIDES.values())) * (size + marker + 2) / 2
        gaps = np.abs(everyone - (room.pixels(point) + offsets)[:, None])
        covered = (gaps < (size + marker / 2) / 2).all(axis=2).sum(axis=1)
        for side in np.argsort(covered, kind="stable"):
            if covered[side] <= _MOST_COVERED and room.take(point, offsets[side], size):
                placed.append((number, words, list(_SIDES)[side]))
                break
    numbers = [number for number, _, _ in placed]
    return {
        "type": "scatter",
        "mode": "markers+text",
        "meta": "names",
        "x": points[numbers, 0],
        "y": points[numbers, 1],
        "text": [words for _, words, _ in placed],
        "textposition": [side for _, _, side in placed],
        "textfont": {"color": INK, "size": _SIZE, "shadow": "auto"},
        "marker": {"size": marker, "opacity": 0},  # which only holds the text off the point
        "hoverinfo": "skip",
        "showlegend": False,
    }


def moved(room: Room, point: np.ndarray, size: np.ndarray, covers: bool) -> dict[str, Any] | None:
    """An annotation's place: on its point if it `covers` that and there is room, or else nearby,
    on a line to it. None if there is no room at all."""
    place = {"x": float(point[0]), "y": float(point[1])}
    if covers and room.take(point, np.zeros(2), size):
        return place | {"showarrow": False}
    for offset in (steps * (size + 3) for steps in _AROUND):
        if room.take(point, offset, size):
            line = {"showarrow": True, "arrowhead": 0, "arrowwidth": 1, "arrowcolor": INK}
            return place | line | {"ax": float(offset[0]), "ay": -float(offset[1])}
    return None


def pointing(
    room: Room, points: np.ndarray, labels: Sequence[str], most: int
) -> list[dict[str, Any]]:
    """Annotations, which lie above WebGL points as a trace would not. Of points that crowd
    together, only the first is named."""
    style = {"font": {"size": _SIZE, "color": INK}, "bgcolor": PAPER, "opacity": 0.88}
    found: list[dict[str, Any]] = []
    for point, words in zip(points, labels, strict=True):
        is_clear = len(found) < most and room.take(point, np.zeros(2), _CROWD)
        if is_clear and (place := moved(room, point, _size(words, 2), False)):
            found.append(place | style | {"text": words, "borderpad": 1, "name": "node"})
    return found
