"""Maps of the nodes: the graph's layout, or a projection of the embeddings."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from gclviz.figures import labels as placing
from gclviz.figures.colouring import Colouring
from gclviz.figures.scene import ALL_NAMED, MAX_EDGES, MOST_NAMED, Scene
from gclviz.figures.style import GREY, INK, PAPER, Figure, Trace, figure, short


@dataclass(frozen=True, eq=False)
class Projection:
    xy: np.ndarray
    kind: str  # UMAP or PCA
    note: str = ""


@dataclass(frozen=True, eq=False)
class Edges:
    pairs: np.ndarray
    colour: str = GREY
    name: str = ""  # for the legend
    over_nodes: bool = False
    strength: float = 1  # of its opacity


def edge_shape(xy: np.ndarray, edges: Edges, opacity: float, width: float) -> dict[str, Any]:
    """One SVG path draws many times as fast as a line trace with gaps."""
    ends = tuple(xy[edges.pairs].ravel().tolist())
    return {
        "type": "path",
        "path": "M%.4f,%.4fL%.4f,%.4f" * len(edges.pairs) % ends,
        "layer": "above" if edges.over_nodes else "below",
        "opacity": opacity,
        "line": {"color": edges.colour, "width": width},
    }


def _edge_layers(scene: Scene, xy: np.ndarray, layers: Sequence[Edges]) -> tuple[list[dict], str]:
    total = sum(len(layer.pairs) for layer in layers)
    step, shapes = 1 + total // (MAX_EDGES + 1), []
    opacity = float(np.clip(22 / max(1, total / step) ** 0.5, 0.25, 0.8))
    chosen = np.zeros(len(xy), bool)
    chosen[scene.selection] = True
    for layer in layers:
        faded = opacity * (0.35 if chosen.any() else 1.5 if layer.name else 1)
        drawn = replace(layer, pairs=layer.pairs[::step])
        shapes.append(
            edge_shape(xy, drawn, min(1, faded * layer.strength), 1 if total > 500 else 1.5)
        )
    for layer in layers if chosen.any() else ():
        near = layer.pairs[chosen[layer.pairs[:, 0]] | chosen[layer.pairs[:, 1]]]
        near = near[:: 1 + len(near) // 1000]
        shapes.append(edge_shape(xy, replace(layer, pairs=near), 0.9, 1.5))
    note = f" Draws one edge in {step:,}." if step > 1 else ""
    return [shape for shape in shapes if shape["path"]], note


def legend_line(name: str, colour: str, dash: str = "solid") -> Trace:
    style = {"color": colour, "width": 3, "dash": dash}
    return {
        "type": "scatter",
        "mode": "lines",
        "x": [None],
        "y": [None],
        "name": name,
        "line": style,
    }


def plane(
    xy: np.ndarray, view: str = "", margin: float = 0.04, stretch: bool = False
) -> dict[str, Any]:
    """Hidden axes, at equal scale unless `stretch`. A zoom lasts while `view` stays the same."""
    low, high = placing.corners(xy)
    pad = margin * max(float((high - low).max()), 1e-3)
    x, y = (
        {"visible": False, "range": [float(a - pad), float(b + pad)]}
        for a, b in zip(low, high, strict=True)
    )
    equal = {} if stretch else {"scaleanchor": "x"}
    return {"xaxis": x, "yaxis": y | equal, "uirevision": view or "plane"}


def tag(xy: np.ndarray, words: str, colour: str = INK, **options: Any) -> dict[str, Any]:
    """A boxed label. As an annotation it lies above WebGL points, which a trace would not."""
    box = {"bgcolor": PAPER, "bordercolor": colour, "borderwidth": 2.5, "borderpad": 3}
    place = {"x": float(xy[0]), "y": float(xy[1]), "showarrow": False}
    return place | box | {"text": f"<b>{words}</b>"} | options


def _with_names(spec: Figure, scene: Scene, xy: np.ndarray, room: placing.Room) -> Figure:
    nodes = scene.named
    names = [short(name, 22) for name in scene.graph.captions[nodes]]
    if scene.graph.num_nodes <= ALL_NAMED:
        size = scene.marker_size + 8 * bool(len(scene.selection))  # with its ring
        spec["data"].append(placing.beside(room, xy[nodes], names, size))
    else:
        spec["layout"]["annotations"] = placing.pointing(room, xy[nodes], names, MOST_NAMED)
    return spec


def graph_map(
    scene: Scene,
    xy: np.ndarray,
    colouring: Colouring,
    title: str,
    how: str,
    layers: Sequence[Edges] | None = None,
) -> Figure:
    layers = [Edges(scene.graph.edges)] if layers is None else layers
    is_geographic, room = xy is scene.graph.positions, placing.Room(xy)
    if is_geographic:  # much of the plot is sea
        scene = replace(scene, point_scale=0.8 * scene.point_scale)
        layers = [replace(layer, strength=0.6 * layer.strength) for layer in layers]
    shapes, note = _edge_layers(scene, xy, layers)
    keys = [legend_line(layer.name, layer.colour) for layer in layers if layer.name]
    traces = [*keys, *scene.traces(xy[:, 0], xy[:, 1], colouring)]
    view = f"{scene.graph.fingerprint} {is_geographic}"
    axes = plane(xy, view, stretch=scene.graph.num_nodes > 200 and not is_geographic)
    if is_geographic:  # true to scale at the latitudes where most of the nodes are
        ratio = 1 / max(0.3, float(np.cos(np.radians(np.median(np.abs(xy[:, 1]))))))
        axes["yaxis"]["scaleratio"] = ratio
        spans = np.maximum(np.ptp(xy, axis=0) * (1, ratio), 1e-9)
        room = placing.Room(xy, spans * (room.shape * (1.25, 1) / spans).min())
    spec = figure(title, how + scene.note + note, traces, shapes=shapes, showlegend=True, **axes)
    return _with_names(spec, scene, xy, room)


def plain_map(scene: Scene, xy: np.ndarray, colouring: Colouring) -> Figure:
    how = "The model has no say in these places."
    return graph_map(scene, xy, colouring, f"The graph, by {colouring.title}", how)


def embedding_map(
    scene: Scene,
    projection: Projection,
    colouring: Colouring,
    how: str = "",
    over: Sequence[Trace] = (),
    room: placing.Room | None = None,
) -> Figure:
    """`room` holds the labels that the caller will add."""
    xy = projection.xy
    spec = figure(
        f"{projection.kind} of the embeddings, by {colouring.title}",
        (how or "Nodes that the model finds alike lie together.") + projection.note + scene.note,
        [*scene.traces(xy[:, 0], xy[:, 1], colouring), *over],
        **plane(xy, scene.graph.fingerprint + projection.kind, stretch=True),
    )
    return _with_names(spec, scene, xy, room or placing.Room(xy))


def playback(
    scene: Scene, frames: Mapping[int, np.ndarray], kind: str, colouring: Colouring
) -> Figure:
    """Shows the last epoch, with a plotly frame for each. The chart bridge adds a player."""
    last = frames[max(frames)]
    traces = scene.traces(last[:, 0], last[:, 1], colouring)
    spec = figure(
        f"{kind} of the embeddings over training, by {colouring.title}",
        "Press play. Each frame is turned and scaled to match its neighbour." + scene.note,
        traces,
        **plane(
            np.concatenate([xy[scene.shown] for xy in frames.values()]),
            scene.graph.fingerprint + kind,
            stretch=True,
        ),
    )
    members = [trace["customdata"] for trace in traces]
    spec["frames"] = [
        {"name": f"Epoch {epoch}", "data": [{"x": xy[n, 0], "y": xy[n, 1]} for n in members]}
        for epoch, xy in sorted(frames.items())
    ]
    return spec


def labelled_points(xy: np.ndarray, labels: Sequence[str], marker: dict, **options: Any) -> Trace:
    return {
        "type": "scatter",
        "mode": "markers+text",
        "x": xy[:, 0],
        "y": xy[:, 1],
        "text": list(labels),
        "textposition": "top center",
        "textfont": {"color": INK},
        "marker": marker,
        "hoverinfo": "skip",
        "showlegend": False,
    } | options


def arrows(
    starts: np.ndarray, ends: np.ndarray, name: str, colour: str, width: float = 2.5
) -> Trace:
    path = np.stack([starts, ends, np.full_like(starts, np.nan)], axis=1).reshape(-1, 2)
    visible = np.linalg.norm(ends - starts, axis=1) > 1e-9
    heads = np.outer(visible, [0, 4 * width + 2, 0]).ravel()
    return {
        "type": "scatter",
        "mode": "lines+markers",
        "x": path[:, 0],
        "y": path[:, 1],
        "name": name,
        "line": {"color": colour, "width": width},
        "marker": {
            "symbol": "arrow",
            "angleref": "previous",
            "size": heads,
            "color": colour,
            "opacity": 1,
            "line": {"width": 0},
        },
        "hoverinfo": "skip",
    }


def without_colour_bar(spec: Figure) -> Figure:
    """For a map beside another on the same scale."""
    for trace in spec["data"]:
        trace.get("marker", {}).pop("colorbar", None)
    return spec
