"""Nodes as points: which are drawn, which are lit, and their traces."""

from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np

from gclviz.analysis.memo import memoised
from gclviz.figures.colouring import Colouring, Groups, Scale
from gclviz.figures.style import FAINT, INK, Trace, colourbar, short, text
from gclviz.graphs.graph import Graph

MAX_NODES, MAX_EDGES = 6000, 12_000
MAX_SELECTED, MAX_HOTSPOTS = 2000, 200
WEBGL_POINTS = 700  # fewer are quicker as SVG, and a page gets only a few WebGL contexts
MAX_LEGEND = 20
ALL_NAMED = 150  # a map of up to this many nodes names all that it has room for
MOST_NAMED, _NAMING_FROM = 7, 40  # on a larger one: how many it names, and of how many it picks
NONE = np.empty(0, np.int64)


@memoised
def _hover_names(graph: Graph) -> np.ndarray:
    if not graph.is_named:
        return "Node " + graph.names
    return np.array([short(name, 80) for name in graph.captions], object)


@memoised
def _sample(size: int) -> np.ndarray:
    return np.random.default_rng(0).permutation(size)[:MAX_NODES]


def highest(values: Any, count: int) -> np.ndarray:
    """The positions of the largest values, largest first. NaN comes last."""
    negated = -np.asarray(values)
    top = np.argpartition(negated, min(count, len(negated)) - 1)[:count]
    return top[np.argsort(negated[top], kind="stable")]


@dataclass(frozen=True, eq=False)
class Scene:
    """One sample and one selection, for all the views on a page."""

    graph: Graph
    selection: np.ndarray = field(default_factory=lambda: NONE)
    importance: np.ndarray | None = None  # a sample always holds the nodes that are highest in it
    point_scale: float = 1
    selectable: bool = True  # not in a notebook or a report
    also_lit: np.ndarray = field(default_factory=lambda: NONE)

    @cached_property
    def lit(self) -> np.ndarray:
        """The selection. A single node lights its neighbours too."""
        near = self.graph.neighbours(self.selection[0]) if len(self.selection) == 1 else NONE
        return np.unique(np.concatenate([self.selection, near, self.also_lit]))

    @cached_property
    def shown(self) -> np.ndarray:
        if self.graph.num_nodes <= MAX_NODES:
            return np.arange(self.graph.num_nodes)
        hot = NONE if self.importance is None else highest(self.importance, MAX_HOTSPOTS)
        lit = self.lit[:: 1 + len(self.lit) // MAX_SELECTED]
        return np.unique(np.concatenate([_sample(self.graph.num_nodes), hot, lit]))

    @cached_property
    def named(self) -> np.ndarray:
        """The nodes that a map should name, the most wanted first."""
        graph, is_small = self.graph, self.graph.num_nodes <= ALL_NAMED
        rank = graph.degrees if self.importance is None else self.importance
        if len(self.selection):
            among = np.intersect1d(self.lit, self.shown)
            best = among[highest(rank[among], ALL_NAMED if is_small else _NAMING_FROM)]
            first = self.selection if len(self.selection) == 1 else NONE
            return np.concatenate([first, best[~np.isin(best, first)]])
        if is_small:
            return highest(rank, ALL_NAMED)
        return NONE if self.importance is None else highest(rank, _NAMING_FROM)

    @property
    def note(self) -> str:
        if len(self.shown) == self.graph.num_nodes:
            return ""
        extras = ("the hotspots and " if self.importance is not None else "") + "the selection"
        return f" Draws {len(self.shown):,} of {self.graph.num_nodes:,} nodes, with {extras}."

    @property
    def trace_type(self) -> str:
        return "scattergl" if len(self.shown) > WEBGL_POINTS else "scatter"

    @property
    def marker_size(self) -> float:
        return round(self.point_scale * float(np.clip(60 / len(self.shown) ** 0.31, 3.5, 11)), 1)

    def traces(self, x: np.ndarray, y: np.ndarray, colouring: Colouring) -> list[Trace]:
        """A click or lasso on these reports the nodes in `customdata`."""
        size, names = self.marker_size, _hover_names(self.graph)

        def points(nodes: np.ndarray, marker: dict, hover: str = "", **options: Any) -> Trace:
            return {
                "type": self.trace_type,
                "mode": "markers",
                "meta": "nodes",
                "x": x[nodes],
                "y": y[nodes],
                "customdata": nodes,
                "text": names[nodes],
                "marker": {"size": size, "line": {"width": 0}} | marker,
                "hovertemplate": f"%{{text}}{hover}<extra></extra>",
                "showlegend": False,
            } | options

        coloured, traces = self.shown, []
        if len(self.selection):
            is_lit = np.isin(self.shown, self.lit)
            traces, coloured = [points(self.shown[~is_lit], {"color": FAINT})], self.shown[is_lit]
            size += 2 * (len(coloured) < 100)
        if isinstance(colouring, Scale):
            coloured = coloured[np.argsort(colouring.values[coloured])]  # the hottest on top
            if (unknown := np.isnan(colouring.values[coloured])).any():
                traces.append(points(coloured[unknown], {"color": FAINT}, "<br>No value"))
                coloured = coloured[~unknown]
            hover = f"<br>{colouring.title}: %{{marker.color:.4~g}}"
            traces.append(points(coloured, _scaled(colouring, coloured), hover))
        else:
            for nodes, colour, name in _grouped(colouring, coloured):
                listed = bool(name) and len(colouring.names) > 1
                hover = "<br>%{fullData.name}" if listed else ""
                traces.append(points(nodes, {"color": colour}, hover, name=name, showlegend=listed))
        if 0 < len(self.selection) <= MAX_LEGEND:
            ring = {"symbol": "circle-open", "size": size + 8, "color": INK, "line": {"width": 2}}
            traces.append(points(self.selection, ring))
        return traces


def _scaled(scale: Scale, nodes: np.ndarray) -> dict[str, Any]:
    bar = colourbar(scale.title)
    return {
        "color": scale.values[nodes],
        "colorscale": scale.colours,
        "cmin": scale.span[0],
        "cmax": scale.span[1],
        "colorbar": bar | {"len": 0.8, "tickformat": ".6~g", "xpad": 4},
    }


def _grouped(groups: Groups, nodes: np.ndarray) -> list[tuple[np.ndarray, str, str]]:
    """Nodes, colour and name for each group. Too many for a legend are merged by colour."""
    codes = groups.codes[nodes] % len(groups.names)
    if len(groups.names) > MAX_LEGEND + 1:
        colours = np.array(groups.colours)[codes]
        return [(nodes[colours == each], str(each), "") for each in np.unique(colours)]
    order = sorted(np.unique(codes), key=lambda code: code != groups.backdrop)
    return [(nodes[codes == c], groups.colours[c], text(groups.names[c])) for c in order]
