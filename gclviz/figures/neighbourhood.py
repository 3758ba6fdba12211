"""One node with its neighbours on a ring around it."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from gclviz.figures.colouring import by_class
from gclviz.figures.maps import Edges, arrows, edge_shape, labelled_points, plane
from gclviz.figures.scene import highest
from gclviz.figures.style import (
    GREY,
    INK,
    PULL,
    PUSH,
    STATUS_COLOURS,
    Figure,
    Trace,
    axis,
    figure,
    line,
    named_ticks,
    short,
)
from gclviz.graphs.graph import Graph

MAX_RING, MAX_NAMED_RING = 30, 12  # names need more room than numbers


def called(graph: Graph, node: int) -> str:
    return short(graph.captions[node], 40) if graph.is_named else f"node {node}"


def _ring(count: int) -> np.ndarray:
    angles = np.pi / 2 - 2 * np.pi * (np.arange(count) + 0.5) / max(count, 1)
    return np.stack([1.25 * np.cos(angles), np.sin(angles)], axis=1)


def _nodes(graph: Graph, centre: int, others: np.ndarray, details: Sequence[str]) -> Trace:
    nodes, classes = np.append(centre, others), by_class(graph)
    xy, codes = np.vstack([[0, 0], _ring(len(others))]), classes.codes[nodes]
    rows = ["top" if y > 0.3 else "bottom" if y < -0.3 else "middle" for y in xy[:, 1]]
    sides = ["right" if x > 0.3 else "left" if x < -0.3 else "center" for x in xy[:, 0]]
    hover = [
        f"{called(graph, node)}<br>{short(classes.names[code], 40)}<br>{detail}"
        for node, code, detail in zip(nodes, codes, ["", *details], strict=True)
    ]
    marker = {
        "color": [classes.colours[code] for code in codes],
        "size": [24] + [15] * len(others),
        "opacity": 1,
        "line": {"color": INK, "width": [2] + [0] * len(others)},
    }
    return labelled_points(
        xy,
        ["", *(short(name, 14) for name in graph.captions[others])],
        marker,
        textposition=[f"{row} {side}" for row, side in zip(rows, sides, strict=True)],
        meta="nodes",
        customdata=nodes,
        hovertext=hover,
        hoverinfo="text",
    )


def _has_long_names(graph: Graph, rows: pd.DataFrame) -> bool:
    return any(len(name) > 6 for name in graph.captions[rows["node"].to_numpy()])


def _strongest(graph: Graph, rows: pd.DataFrame, by: Any) -> tuple[pd.DataFrame, str]:
    """At most a ring's worth, with each class together."""
    size = MAX_NAMED_RING if _has_long_names(graph, rows) else MAX_RING
    note = f" The top {size} of {len(rows):,} are shown." if len(rows) > size else ""
    rows = rows.iloc[highest(by, size)] if note else rows
    order = np.argsort(by_class(graph).codes[rows["node"].to_numpy()], kind="stable")
    return rows.iloc[order], note


def _axes(graph: Graph, rows: pd.DataFrame) -> dict[str, Any]:
    reach = 2.3 if _has_long_names(graph, rows) else 1.6
    return plane(np.array([[-reach, -1.15], [reach, 1.15]]), str(rows["node"].tolist()))


def push_and_pull(graph: Graph, node: int, around: pd.DataFrame) -> Figure:
    """`around` is `Conflict.around(node)`."""
    rows = around[around["node"] != node]
    rows, note = _strongest(graph, rows, rows["opposed"])
    others, push, pull = rows["node"].to_numpy(), rows["push"].to_numpy(), -rows["pull"].to_numpy()
    ring, traces = _ring(len(rows)), []
    for name, values, way, colour in (("Pull", pull, -1, PULL), ("Push", push, 1, PUSH)):
        longest = values.max(initial=1e-30)
        reach = 0.53 + way * 0.38 * values[:, None] / longest
        label = f"{name} (longest: {longest:.2g})"
        traces.append(arrows(0.53 * ring, reach * ring, label, colour))
    spokes = Edges(np.stack([np.full(len(ring), len(ring)), np.arange(len(ring))], axis=1))
    details = [f"push {a:.3g}, pull {-b:.3g}" for a, b in zip(push, pull, strict=True)]
    how = "Both act at once, and are drawn on separate scales."
    return figure(
        f"Push and pull on the neighbours of {called(graph, node)}",
        how + note if len(rows) else "It has no neighbour on this graph, so nothing conflicts.",
        [*(traces if len(rows) else []), _nodes(graph, node, others, details)],
        shapes=[edge_shape(np.vstack([ring, [0, 0]]), spokes, 0.4, 1)] if len(rows) else [],
        **_axes(graph, rows),
    )


def rewired(graph: Graph, node: int, edges: pd.DataFrame) -> Figure:
    """`edges` is `LearnedGraph.around(node, conflict)`."""
    # The best of each status in turn, or the dropped ones, which score lowest, would never show.
    turns = edges.groupby("status")["score"].rank(method="first", ascending=False)
    rows, note = _strongest(graph, edges, -turns)
    ring, traces, listed = _ring(len(rows)), [], set()
    heaviest = max(rows["weight"].to_numpy().max(initial=0), 1e-30)
    for (x, y), status, weight in zip(ring.tolist(), rows["status"], rows["weight"], strict=True):
        style = {"width": 1.5 + 4 * weight / heaviest, "dash": "solid" if weight else "dot"}
        options = {"legendgroup": status, "showlegend": status not in listed, "hoverinfo": "skip"}
        colour = STATUS_COLOURS[status]
        traces.append(line([0, x], [0, y], status.title(), colour, line=style, **options))
        listed.add(status)
    details = [
        f"{row.status}: weight {row.weight:.3g}<br>α {row.alpha_inter:.2f} inter, "
        f"{row.alpha_intra:.2f} intra"
        for row in rows.itertuples()
    ]
    how = "Width is the learned weight, and a node's colour its class. Hover for α."
    return figure(
        f"Learned edges of {called(graph, node)}",
        how + note if len(rows) else "It has no such edge.",
        [*traces, _nodes(graph, node, rows["node"].to_numpy(), details)],
        **_axes(graph, rows),
    )


def two_kinds_of_neighbour(graph: Graph, node: int, table: pd.DataFrame) -> Figure:
    """`table` is `neighbours_of(graph, snapshot, node)`."""
    rows, traces = table.head(MAX_RING), []
    colours = {"both": INK, "nearest only": STATUS_COLOURS["added"], "linked only": GREY}
    for kind, colour in colours.items():
        at = np.flatnonzero(rows["kind"] == kind)
        bar = {
            "type": "bar",
            "x": at,
            "y": rows["similarity"].to_numpy()[at],
            "name": kind.capitalize(),
        }
        nodes = rows["node"].to_numpy()[at]
        hover = [f"{called(graph, each)}" for each in nodes]
        traces.append(
            bar
            | {"marker": {"color": colour}, "meta": "nodes", "customdata": nodes, "width": 0.8}
            | {"hovertext": hover, "hovertemplate": "%{hovertext}: %{y:.3f}<extra></extra>"}
        )
    both, linked = int((table["kind"] == "both").sum()), int(graph.degrees[node])
    return figure(
        f"Nearest embeddings against graph neighbours of {called(graph, node)}",
        f"{both} of its {linked:,} graph neighbours are also among its nearest embeddings.",
        traces,
        xaxis=named_ticks(graph.captions[rows["node"].to_numpy()]),
        yaxis=axis("Cosine similarity"),
        barmode="overlay",
        showlegend=True,
    )
