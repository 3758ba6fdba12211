"""Each kind of trace that gclviz's figures use: points and lines, bars, boxes and heat maps."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib.lines import Line2D
from matplotlib.markers import MarkerStyle
from matplotlib.patches import Patch
from matplotlib.path import Path

from gclviz.errors import GclvizError
from gclviz.export.vector.labels import Label
from gclviz.export.vector.notation import colour, colour_scale, each, filled, text_style, words
from gclviz.export.vector.panel import Panel
from gclviz.figures.style import BLUE, INK, Trace

DASHES = {"dash": (0, (4, 2.5)), "dot": (0, (1, 2)), "dashdot": "-."}
VEIL = {"facecolor": (1, 1, 1, 0.6), "edgecolor": "none", "pad": 0}  # keeps a label legible
_SYMBOLS = {
    "circle": "o",
    "square": "s",
    "diamond": "D",
    "star": "*",
    "triangle-up": "^",
    "triangle-down": "v",
    "cross": "P",
    "x": "X",
}
_STEPS = {"vh": "steps-pre", "hv": "steps-post", "hvh": "steps-mid"}
_SIDES = {"left": -1, "right": 1, "bottom": -1, "top": 1}
_ARROWHEAD = np.array([[0, 0], [-1, 0.42], [-1, -0.42], [0, 0]])


def draw(panel: Panel, traces: Sequence[Trace], layout: dict[str, Any]) -> None:
    bars = [trace for trace in traces if trace.get("type") == "bar"]
    stacks: dict[Any, Any] = {}
    for order, trace in enumerate(traces):
        kind, layer = trace.get("type", "scatter"), 2 + order / len(traces)
        key = None  # for the legend
        if kind in ("scatter", "scattergl"):
            key = _scatter(panel, trace, layer, stacks)
        elif kind == "bar":
            key = _bars(panel, trace, bars, layout, stacks)
        elif kind == "box" and "q1" in trace:
            _box(panel, trace)
        elif kind == "heatmap":
            _heat_map(panel, trace)
        else:
            raise GclvizError(
                f"gclviz saves points, lines, bars, boxes and heat maps, but not this {kind} trace."
            )
        if key is not None and trace.get("name") and trace.get("showlegend", True):
            panel.keys.append((key, words(trace["name"])))


def _colours(panel: Panel, trace: Trace, count: int) -> np.ndarray:
    """A row of red, green, blue and opacity for each mark."""
    marker = trace.get("marker", {})
    given = marker.get("color", trace.get("line", {}).get("color", BLUE))
    if isinstance(given, str):
        rows = np.tile(colour(given), (count, 1))
    elif len(given) and isinstance(given[0], str):
        rows = np.array([colour(css) for css in given[:count]])
    else:
        scale = colour_scale(marker, values := np.array(given, float), "c")
        rows = np.where(np.isnan(values)[:, None], 0.7, scale.to_rgba(values))
        if marker.get("showscale", "colorbar" in marker):
            panel.colour_bars.append((scale, marker.get("colorbar", {})))
    rows[:, 3] *= np.asarray(marker.get("opacity", 1)) * trace.get("opacity", 1)
    return rows


def _scatter(panel: Panel, trace: Trace, layer: float, stacks: dict[Any, Any]) -> Any:
    x, y = (panel.coordinates(trace, name) for name in "xy")
    mode, line = trace.get("mode", "lines+markers"), trace.get("line", {})
    ink = colour(line.get("color", BLUE))
    ink = (*ink[:3], ink[3] * trace.get("opacity", 1))
    if "stackgroup" in trace or trace.get("fill") in ("toself", "tozeroy"):
        floor = stacks.get(trace.get("stackgroup"), 0)
        y, shade = y + floor, colour(trace["fillcolor"]) if "fillcolor" in trace else ink
        if "stackgroup" in trace:
            stacks[trace["stackgroup"]] = y
        if trace.get("fill") == "toself":
            panel.ax.fill(x, y, color=shade, linewidth=0, zorder=layer)
        else:
            panel.ax.fill_between(x, floor, y, color=shade, linewidth=0, zorder=layer)
        return Patch(color=shade)
    key = Line2D([], [], linestyle="none")
    if "lines" in mode:
        style: dict[str, Any] = {
            "color": ink,
            "linewidth": panel.scale * line.get("width", 2),
            "linestyle": DASHES.get(line.get("dash"), "-"),
        }
        panel.ax.plot(
            x, y, drawstyle=_STEPS.get(line.get("shape"), "default"), **style, zorder=layer
        )
        key.set(**style)
    _error_bars(panel, trace, x, y, layer)
    sizes = panel.scale * np.array(each(trace.get("marker", {}).get("size", 6), len(x)), float)
    if "markers" in mode and len(x):
        key.set(**_markers(panel, trace, np.stack([x, y], axis=1), sizes, layer))
        panel.marks.append(np.column_stack([x, y, sizes / 2]))
    if "text" in mode:
        _point_labels(panel, trace, x, y, sizes * ("markers" in mode))
    return key if len(x) else None


def _markers(
    panel: Panel, trace: Trace, xy: np.ndarray, sizes: np.ndarray, layer: float
) -> dict[str, Any]:
    """Returns the look of the first, for the legend."""
    marker, count = trace.get("marker", {}), len(xy)
    fills, outline = _colours(panel, trace, count), marker.get("line", {})
    symbols = each(marker.get("symbol", "circle"), count)
    is_open = np.array([symbol.endswith("-open") for symbol in symbols])[:, None]
    rims = np.array([colour(css) for css in each(outline.get("color", INK), 1)])
    edges, faces = np.where(is_open, fills, rims), np.where(is_open, 0, fills)
    widths = panel.scale * np.maximum(each(outline.get("width", 0), count), 1.2 * is_open[:, 0])
    shapes = {name: _SYMBOLS.get(name.removesuffix("-open"), "o") for name in set(symbols)}
    points = panel.ax.scatter(xy[:, 0], xy[:, 1], sizes**2, zorder=layer)
    points.set(facecolors=faces, edgecolors=edges, linewidths=widths)
    points.set_clip_on(trace.get("cliponaxis", True))
    if symbols[0] == "arrow":
        # The direction holds on paper because arrows are drawn on maps, whose scales are equal.
        steps = np.nan_to_num(np.diff(xy, axis=0, prepend=xy[:1]))
        points.set_paths([_arrowhead(np.arctan2(dy, dx)) for dx, dy in steps])
        return {}
    styles = {name: MarkerStyle(shape) for name, shape in shapes.items()}
    paths = {name: s.get_path().transformed(s.get_transform()) for name, s in styles.items()}
    points.set_paths([paths[name] for name in (symbols if len(paths) > 1 else paths)])
    look = {
        "marker": shapes[symbols[0]],
        "markersize": 4.5,
        "markeredgewidth": float(is_open[0, 0] or faces[0, :3].min() == 1),
    }
    return look | {"markerfacecolor": faces[0], "markeredgecolor": edges[0]}


def _arrowhead(turn: float) -> Path:
    cos, sin = np.cos(turn), np.sin(turn)
    return Path(_ARROWHEAD @ np.array([[cos, sin], [-sin, cos]]) + [0.15 * cos, 0.15 * sin])


def _error_bars(panel: Panel, trace: Trace, x: np.ndarray, y: np.ndarray, layer: float) -> None:
    for name in "xy":
        if "array" in (bars := trace.get(f"error_{name}", {})):
            reach = np.array([bars.get("arrayminus", bars["array"]), bars["array"]], float)
            width = panel.scale * bars.get("thickness", 2)
            options: dict[str, Any] = {f"{name}err": np.abs(reach), "fmt": "none", "zorder": layer}
            options |= {"capsize": panel.scale * bars.get("width", 4), "capthick": width}
            ink = colour(bars.get("color", INK))
            panel.ax.errorbar(x, y, ecolor=ink, elinewidth=width, **options)


def _texts(trace: Trace, x: np.ndarray, y: np.ndarray) -> list[str]:
    given, template = each(trace.get("text", ""), len(x)), trace.get("texttemplate")
    if not template:
        return given
    return [filled(template, x=a, y=b, text=text) for a, b, text in zip(x, y, given, strict=False)]


def _point_labels(
    panel: Panel, trace: Trace, x: np.ndarray, y: np.ndarray, sizes: np.ndarray
) -> None:
    places = each(trace.get("textposition", "middle center"), len(x))
    inks = each(trace.get("textfont", {}).get("color", INK), len(x))
    for at, markup in enumerate(_texts(trace, x, y)):
        if text := words(markup or "").strip():
            row, column = places[at].split()
            side = _SIDES.get(column, 0), _SIDES.get(row, 0)
            style: dict[str, Any] = {"color": colour(inks[at]), "size": panel.font - 0.5}
            style |= text_style(markup)
            if side == (0, 0) and sizes[at]:  # inside its mark, so it goes wherever that does
                layer = {"ha": "center", "va": "center_baseline", "zorder": 3.1, "clip_on": True}
                style |= layer | {"size": 0.55 * sizes[at]}
                panel.numbers.append(panel.ax.text(x[at], y[at], text, **style))
            else:
                clearance = sizes[at] / 2 + 1 if sizes[at] else 2.5
                style["bbox"] = VEIL
                label = Label((x[at], y[at]), text, side, clearance, style=style)
                panel.labels.append(label)
                panel.ax.margins(0.12)


def _bars(
    panel: Panel, trace: Trace, bars: list[Trace], layout: dict[str, Any], stacks: dict[Any, Any]
) -> Any:
    is_flat = trace.get("orientation") == "h"
    along, across = ("y", "x") if is_flat else ("x", "y")
    places, lengths = panel.coordinates(trace, along), panel.coordinates(trace, across)
    if not len(places):
        return None
    used = np.unique(np.concatenate([panel.coordinates(bar, along) for bar in bars]))
    room = (np.diff(used).min() if len(used) > 1 else 1) * (1 - layout.get("bargap", 0.2))
    mode, bases = layout.get("barmode", "group"), each(trace.get("base", 0), len(places))
    if mode == "group":
        room, number = room / len(bars), [bar is trace for bar in bars].index(True)
        places = places + room * (number - (len(bars) - 1) / 2)
    elif mode != "overlay":
        bases = [stacks.get(at, 0) for at in places]
        stacks |= dict(zip(places, bases + lengths, strict=True))
    fills, ends = _colours(panel, trace, len(places)), bases + lengths
    draw_bars = panel.ax.barh if is_flat else panel.ax.bar
    draw_bars(places, lengths, trace.get("width", room), bases, color=fills, zorder=2)
    x, y = (ends, places) if is_flat else (places, ends)
    _error_bars(panel, trace, x, y, 2.5)
    values = (lengths, places) if is_flat else (places, lengths)
    for at, markup in enumerate(_texts(trace, *values)):
        if markup and trace.get("textposition") != "none":
            way = -1 if lengths[at] < 0 else 1
            side, style = (way, 0) if is_flat else (0, way), {"size": panel.font - 0.5}
            panel.labels.append(Label((x[at], y[at]), words(markup), side, 1, style=style))
            panel.ax.set(**{f"{across}margin": 0.16})
    return Patch(color=fills[0])


def _box(panel: Panel, trace: Trace) -> None:
    is_flat = trace.get("orientation") == "h"
    names = {"whislo": "lowerfence", "q1": "q1", "med": "median", "q3": "q3"}
    names["whishi"] = "upperfence"
    places = panel.coordinates(trace, "y" if is_flat else "x")
    ink = colour(trace.get("marker", {}).get("color", BLUE))
    line = {"color": ink, "linewidth": 1.6 * panel.scale}
    panel.ax.bxp(
        [{own: trace[name][at] for own, name in names.items()} for at in range(len(places))],
        places,
        widths=0.6,
        orientation="horizontal" if is_flat else "vertical",
        patch_artist=True,
        showfliers=False,
        manage_ticks=False,
        boxprops={"facecolor": (*ink[:3], 0.45), "edgecolor": ink, "linewidth": line["linewidth"]},
        whiskerprops=line,
        capprops=line,
        medianprops=line,
    )


def _heat_map(panel: Panel, trace: Trace) -> None:
    z = np.array(trace["z"], float)
    x, y = (
        panel.coordinates(trace, name) if name in trace else np.arange(size)
        for name, size in zip("xy", z.shape[::-1], strict=True)
    )
    scale, gap = colour_scale(trace, z, "z"), panel.scale * trace.get("xgap", 0)
    look: dict[str, Any] = {"norm": scale.norm, "cmap": scale.cmap, "linewidth": gap, "zorder": 2}
    panel.ax.pcolormesh(_borders(x), _borders(y), z, edgecolors="white" if gap else "face", **look)
    if trace.get("showscale", True):
        panel.colour_bars.append((scale, trace.get("colorbar", {})))
    for row, column in np.argwhere(np.isfinite(z)) if trace.get("texttemplate") else ():
        given = trace["text"][row][column] if "text" in trace else ""
        text = words(filled(trace["texttemplate"], z=z[row, column], text=given))
        cell = panel.ax.text(x[column], y[row], text, ha="center", va="center", in_layout=False)
        panel.cells.append(cell)


def _borders(centres: np.ndarray) -> np.ndarray:
    halves = np.diff(centres) / 2 if len(centres) > 1 else np.array([0.5])
    return np.hstack(
        [centres[0] - halves[0], centres + np.append(halves, halves[-1])[: len(centres)]]
    )
