"""One pair of axes: its scales, ranges and ticks, and what its traces leave for the page."""

from dataclasses import dataclass, field
from itertools import pairwise
from typing import Any

import numpy as np
from matplotlib import ticker
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.cm import ScalarMappable

from gclviz.export.vector.labels import PIXELS, Label, width_of, wrapped
from gclviz.export.vector.notation import number, text_style, title_of, words

_NAME_SHARE = 0.36  # of the width, that the names of the rows may take


@dataclass
class Panel:
    ax: Axes
    axes: dict[str, dict[str, Any]]  # plotly's, under "x" and "y"
    scale: float  # points on paper for a pixel on screen
    font: float
    labels: list[Label] = field(default_factory=list)
    keys: list[tuple[Artist, str]] = field(default_factory=list)  # for the legend
    colour_bars: list[tuple[ScalarMappable, dict[str, Any]]] = field(default_factory=list)
    categories: dict[str, list[str]] = field(default_factory=lambda: {"x": [], "y": []})
    marks: list[np.ndarray] = field(default_factory=list)  # rows of x, y and radius in points
    cells: list[Any] = field(default_factory=list)  # the texts of a heat map
    numbers: list[Any] = field(default_factory=list)  # the texts inside marks

    def __post_init__(self) -> None:
        for name, spec in self.axes.items():
            self.ax.set(**{f"{name}scale": "log" if spec.get("type") == "log" else "linear"})

    @property
    def is_map(self) -> bool:
        return all(spec.get("visible") is False for spec in self.axes.values())

    @property
    def shape(self) -> np.ndarray:
        """A map's width and height, in units of x. One of the earth has longer units of y."""
        spans = np.abs(np.diff([self.ax.get_xlim(), self.ax.get_ylim()]))[:, 0]
        return spans * (1, self.axes["y"].get("scaleratio", 1))

    def coordinates(self, trace: dict[str, Any], name: str) -> np.ndarray:
        """Names stand at 0, 1, 2 and so on, and so do the points of a trace that gives none."""
        if name not in trace:
            return np.arange(len(trace.get("y" if name == "x" else "x", ())), dtype=float)
        values = trace[name]
        if self.axes[name].get("type") == "category" or any(isinstance(v, str) for v in values):
            names = [v if isinstance(v, str) else number(v) for v in values]
            known = self.categories[name] = list(dict.fromkeys([*self.categories[name], *names]))
            values = [known.index(each) for each in names]
        return np.array(values, float)

    def finish(self, width: float) -> None:
        """Once the traces are drawn. `width` is the panel's, in points."""
        self.ax.autoscale_view()
        for name, axis in (("x", self.ax.xaxis), ("y", self.ax.yaxis)):
            spec = self.axes[name]
            self._ticks(name, axis, width)
            self.ax.set(**{f"{name}lim": self._range(name), f"{name}label": title_of(spec)})
            axis.grid(spec.get("showgrid", not self.categories[name]))
            if spec.get("zeroline"):
                rule = self.ax.axvline if name == "x" else self.ax.axhline
                rule(0, color="0.5", linewidth=0.6, zorder=0.8)
            if spec.get("visible") is False:
                axis.set_visible(False)
                self.ax.spines["bottom" if name == "x" else "left"].set_visible(False)
        if self.axes["y"].get("scaleanchor") and not self.is_map:
            self.ax.set_aspect("equal")

    def _range(self, name: str) -> tuple[float, float]:
        spec = self.axes[name]
        low, high = self.ax.get_xlim() if name == "x" else self.ax.get_ylim()
        if "range" in spec:
            low, high = 10.0 ** np.array(spec["range"]) if _is_log(spec) else spec["range"]
        elif spec.get("rangemode") == "tozero":
            low, high = min(low, 0), max(high, 0)
        elif spec.get("rangemode") == "nonnegative":
            low = max(low, 0)
        return (high, low) if spec.get("autorange") == "reversed" else (low, high)

    def _ticks(self, name: str, axis: Axis, width: float) -> None:
        spec, names = self.axes[name], self.categories[name]
        places = range(len(names)) if names else spec.get("tickvals")
        form, suffix = spec.get("tickformat", ","), spec.get("ticksuffix", "")
        axis.set_minor_locator(ticker.NullLocator())
        if places is not None:
            marked = names or spec.get("ticktext") or [number(each) for each in places]
            texts = [words(each) for each in marked]
            if name == "y":
                texts = [wrapped(each, max(_NAME_SHARE * width, 30), self.font) for each in texts]
            axis.set_ticks(list(places), texts)
            for label, markup in zip(axis.get_ticklabels(), marked, strict=True):
                label.set(**text_style(markup))
        elif _is_log(spec):
            low, high = np.log10(self._range(name))
            steps = (1, 2, 5) if abs(high - low) < 2.7 else (1,)
            axis.set_major_locator(ticker.LogLocator(subs=steps))
            axis.set_major_formatter(lambda value, _: number(value, ","))
        else:
            data = getattr(self.ax.dataLim, f"interval{name}")
            is_whole = "dtick" in spec or (name == "x" and title_of(spec) == "Epoch")
            locator = ticker.MaxNLocator("auto", steps=[1, 2, 5, 10], integer=is_whole)
            every = "dtick" in spec and np.ptp(data) < 25
            axis.set_major_locator(ticker.MultipleLocator(spec["dtick"]) if every else locator)
            # Three digits would give close ticks the same text.
            form = form if form.endswith(("%", "f")) else ","
            axis.set_major_formatter(lambda value, _: number(round(value, 14) + 0, form) + suffix)
        if spec.get("showticklabels") is False:
            axis.set_ticks([])

    def share_words(self, left: "Panel") -> None:
        """Leave out what the y axis of the panel to the left says already."""
        own, other = self.axes["y"], left.axes["y"]
        if title_of(own) == title_of(other):
            self.ax.set_ylabel("")
        if "ticktext" in own and own["ticktext"] == other.get("ticktext"):
            self.ax.tick_params(labelleft=False)

    def untangle(self) -> None:
        """Once the panel has its size: make the axes' titles and ticks fit it."""
        width, height = np.array(self.ax.bbox.size) / PIXELS
        for axis, room in ((self.ax.xaxis, width), (self.ax.yaxis, height)):
            axis.label.set_text(wrapped(axis.label.get_text(), room, self.font))
        axis = self.ax.xaxis
        if _collide(axis) and self._has_names("x"):
            places, texts = axis.get_ticklocs(), [each.get_text() for each in axis.get_ticklabels()]
            room = np.diff(self.ax.transData.transform([[0, 1], [1, 1]])[:, 0])[0] / PIXELS - 3
            if all(width_of(word, self.font) <= room for each in texts for word in each.split()):
                axis.set_ticks(places, [wrapped(each, room, self.font) for each in texts])
            else:
                upright = [" ".join(each.split()) for each in texts]
                axis.set_ticks(places, upright, rotation=90)

    def thin_ticks(self) -> None:
        """The last resort, where even upright names touch."""
        for axis in (self.ax.xaxis, self.ax.yaxis):
            labels, step = axis.get_ticklabels(), 1
            while _collide(axis):
                step += 1
                for at, label in enumerate(labels):
                    label.set_visible(at % step == 0)

    def _has_names(self, name: str) -> bool:
        texts = self.categories[name] or self.axes[name].get("ticktext", ())
        return any(not str(each).replace(".", "").isdigit() for each in texts)

    def equal_scales(self) -> None:
        """Widen one range of a map, so that a distance is the same in every direction."""
        limits, size = np.array([self.ax.get_xlim(), self.ax.get_ylim()]), self.ax.bbox.size
        spans = np.diff(limits)[:, 0]
        reach = spans * size / self.shape * (self.shape / size).max() / 2
        x, y = limits.mean(axis=1, keepdims=True) + np.outer(reach, [-1, 1])
        self.ax.set(xlim=x, ylim=y)

    def fit_cells(self) -> None:
        """A heat map's numbers shrink to their cells, and go where they could not be read."""
        if self.cells:
            cell = np.abs(np.diff(self.ax.transData.transform([[0, 0], [1, 1]]), axis=0))[0]
            largest = np.max([each.get_window_extent().size for each in self.cells], axis=0)
            size = self.font * min(1, 0.88 * (cell / largest).min())
            for each in self.cells:
                each.set(fontsize=size, visible=size >= 4)

    def hide_covered(self) -> None:
        """Where marks overlap, only the topmost keeps the text inside it."""
        boxes = [each.get_window_extent() for each in self.numbers]
        for at, each in enumerate(self.numbers):
            each.set_visible(not boxes[at].count_overlaps(boxes[at + 1 :]))


def _is_log(spec: dict[str, Any]) -> bool:
    return spec.get("type") == "log"


def _collide(axis: Axis) -> bool:
    low, high = sorted(axis.get_view_interval())
    labels = axis.get_ticklabels() if axis.get_visible() else []
    along = "xy".index(axis.axis_name)  # type: ignore[attr-defined]
    shown = [each for each in labels if low <= each.get_position()[along] <= high]
    pad = PIXELS * (1 if along == 0 else -0.3)  # a line of text has its own room above and below
    boxes = [each.get_window_extent().padded(pad) for each in shown if each.get_text()]
    return any(first.overlaps(second) for first, second in pairwise(boxes))
