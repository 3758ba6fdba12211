"""Prototypes, their members, and what CDA does to a pair."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from gclviz.analysis.clusters import Clusters
from gclviz.analysis.prototypes import Augmentation, Journey
from gclviz.analysis.traits import cluster_words
from gclviz.figures.colouring import Colouring, by_cluster
from gclviz.figures.labels import Room, moved
from gclviz.figures.maps import (
    Edges,
    Projection,
    arrows,
    edge_shape,
    embedding_map,
    labelled_points,
    plane,
    tag,
)
from gclviz.figures.neighbourhood import called
from gclviz.figures.scene import Scene, highest
from gclviz.figures.style import (
    AMOUNT,
    BLUE,
    GREY,
    INK,
    ORANGE,
    PULL,
    Figure,
    Trace,
    axis,
    colourbar,
    figure,
    line,
    named_ticks,
    rule,
)

_MAX_COLUMNS = 40
_MAX_WORDED = 12  # clusters whose words fit in a legend


def prototype_map(
    scene: Scene,
    projection: Projection,
    clusters: Clusters,
    colouring: Colouring | None = None,
    journey: Journey | None = None,
    pair: Augmentation | None = None,
) -> Figure:
    groups, xy = by_cluster(clusters), projection.xy
    colours = groups.colours
    whose = "the model's own prototypes" if clusters.own else "k-means prototypes"
    how = f"Numbers mark {whose}, each among its nearest members."
    if empty := np.flatnonzero(clusters.sizes == 0).tolist():
        how += f" No node is nearest to {', '.join(map(str, empty))}."
    tracks: list[Trace] = []
    if journey is not None:
        how += " Lines trace them through the epochs."
        epochs = [f"Epoch {each}" for each in journey.epochs]
        for colour, track in zip(colours, journey.positions(xy).transpose(1, 0, 2), strict=True):
            marker = {"color": colour, "size": 9, "line": {"color": INK, "width": 1.5}}
            trace = line(
                track[:, 0],
                track[:, 1],
                "",
                INK,
                mode="lines+markers",
                marker=marker,
                showlegend=False,
            )
            tracks.append(trace | {"type": scene.trace_type, "text": epochs, "hoverinfo": "text"})
    places = clusters.positions(xy)
    room, tags = Room(xy), []
    for c in np.flatnonzero(clusters.sizes):
        place = moved(room, places[c], np.array([17 + 8 * len(str(c)), 27]), covers=True)
        tags.append(tag(places[c], str(c), colours[c]) | (place or {}))
    if pair is not None:
        pointer: dict[str, Any] = {
            "showarrow": True,
            "arrowcolor": INK,
            "borderwidth": 1,
            "ax": 30,
            "ay": -36,
        }
        tags += [
            tag(xy[pair.anchor], "Anchor", **pointer),
            tag(xy[pair.sample], "Sample", **pointer),
        ]
    is_worded = colouring is None and len(colours) <= _MAX_WORDED
    if is_worded:
        words = (", ".join(each) for each in cluster_words(clusters, 2))
        groups = replace(groups, names=[f"{c}: {w}"[:44].rstrip(": ") for c, w in enumerate(words)])
    spec = embedding_map(scene, projection, colouring or groups, how, tracks, room)
    spec["layout"]["annotations"] = [*spec["layout"].get("annotations", ()), *tags]
    spec["layout"]["showlegend"] = is_worded or colouring is not None
    return spec


def _cluster_bars(
    clusters: Clusters, values: np.ndarray, title: str, how: str, unit: str, **y_axis: object
) -> Figure:
    bar = {
        "type": "bar",
        "x": np.arange(len(values)),
        "y": values,
        "marker": {"color": by_cluster(clusters).colours},
        "hovertemplate": "Cluster %{x}: %{y:,.4~r}<extra></extra>",
    }
    x_axis = axis("Cluster", dtick=1 + len(values) // 21)
    return figure(title, how, [bar], xaxis=x_axis, yaxis=axis(unit, **y_axis))


def sizes(clusters: Clusters) -> Figure:
    how = "A bar has its cluster's colour on the map."
    return _cluster_bars(clusters, clusters.sizes, "Cluster sizes", how, "Nodes")


def soft_assignment(clusters: Clusters, node: int, chances: np.ndarray) -> Figure:
    title = f"Soft assignment p(c | v) of {called(clusters.graph, node)}"
    how = "A low κ gives one cluster everything. A high κ shares it out."
    return _cluster_bars(clusters, chances, title, how, "p(c | v)", range=[0, 1])


def confidence_histogram(confidence: np.ndarray) -> Figure:
    counts, edges = np.histogram(confidence.clip(0, 1), 20, (0, 1))
    bar = {"type": "bar", "x": edges[:-1] + 0.025, "y": counts, "marker": {"color": AMOUNT[1][1]}}
    return figure(
        "How sure the assignments are",
        f"{(confidence > 0.9).mean():.0%} of the nodes give one cluster more than 0.9.",
        [bar],
        xaxis=axis("Largest p(c | v)", range=[0, 1]),
        yaxis=axis("Nodes"),
    )


def against_classes(clusters: Clusters) -> Figure:
    counts = clusters.against_classes()
    assert counts is not None
    classes = np.sort(highest(counts.sum(axis=0), _MAX_COLUMNS))
    heatmap = {
        "type": "heatmap",
        "z": counts[:, classes].T,
        "colorscale": [[0, "rgba(79,155,203,0.06)"], [1, "#4f9bcb"]],
        "texttemplate": "%{z}" if len(counts) <= 12 and len(classes) <= 10 else "",
        "textfont": {"color": INK},
        "colorbar": colourbar("Nodes"),
        "hovertemplate": "Cluster %{x}, %{y}: %{z}<extra></extra>",
        "xgap": 1,
        "ygap": 1,
    }
    return figure(
        "Cluster against class",
        f"A pure cluster fills one cell of its column. NMI {clusters.nmi:.2f}.",
        [heatmap],
        xaxis=axis("Cluster", dtick=1 + len(counts) // 21, showgrid=False),
        yaxis=named_ticks((clusters.graph.class_names[c] for c in classes), autorange="reversed"),
    )


def along_count(table: pd.DataFrame, count: int) -> Figure:
    counts = table["clusters"].to_numpy()
    silhouette = "Silhouette (estimated)" if table.attrs["estimated"] else "Silhouette"
    traces = [
        line(counts, table[column].to_numpy(float), name, colour, mode="lines+markers")
        for column, name, colour in (("silhouette", silhouette, BLUE), ("nmi", "NMI", ORANGE))
        if table[column].notna().any()
    ]
    return figure(
        "K-means along the cluster count",
        "Silhouette: are clusters apart? NMI: do they match the classes? Dotted: your count.",
        traces,
        xaxis=axis("Clusters"),
        yaxis=axis("Score, 1 is best", hoverformat=".3f"),
        shapes=[rule("x", count)],
        showlegend=True,
    )


def reassignments(journey: Journey) -> Figure:
    bar = {
        "type": "bar",
        "x": journey.epochs[1:],
        "y": 100 * journey.moved,
        "marker": {"color": BLUE},
    }
    return figure(
        "Nodes that changed prototype",
        "Since the snapshot before. Clusters are matched by their members."
        if journey.moved.any()
        else "No node has changed its prototype up to this epoch.",
        [bar],
        xaxis=axis("Epoch", type="category"),
        yaxis=axis("Nodes, %", hoverformat=".1f", rangemode="nonnegative"),
    )


def augmentation(clusters: Clusters, pair: Augmentation) -> Figure:
    graph = clusters.graph
    xy = pair.plane  # anchor, sample, prototype, virtual sample
    names = [
        f"Anchor: {called(graph, pair.anchor)}",
        f"Sample: {called(graph, pair.sample)}",
        f"Prototype {pair.cluster}",
        f"Virtual sample, α = {pair.alpha:.2f}",
    ]
    marker = {
        "symbol": ["circle", "circle", "diamond", "circle-open"],
        "size": 16,
        "color": [INK, GREY, by_cluster(clusters).colours[pair.cluster], PULL],
        "line": {"color": INK, "width": [0, 0, 2, 3]},
    }
    places = ["bottom center", "bottom center", "top center", "top right"]
    traces = [
        arrows(xy[:1], xy[1:2], f"Pull without CDA: distance {pair.distances[0]:.2f}", GREY),
        arrows(xy[:1], xy[3:], f"Pull with CDA: distance {pair.distances[1]:.2f}", PULL, 3.5),
        labelled_points(xy, names, marker, textposition=places, cliponaxis=False),
    ]
    return figure(
        "Cluster-aware data augmentation (CDA) of one pair",
        "The sample is moved towards the anchor's prototype. These four points share a plane, so "
        "the distances are true.",
        traces,
        shapes=[edge_shape(xy, Edges(np.array([[1, 2]])), 0.6, 1)],
        **plane(xy, f"{pair.anchor} {pair.sample}", margin=0.25),
    )


def spread(table: pd.DataFrame) -> Figure:
    """`table` is `class_spread`: a row per space, and a column per measure."""
    shades: Sequence[str] = (GREY, "#8fb8de", BLUE)
    traces = [
        {"type": "bar", "y": row.to_numpy(float), "name": space, "marker": {"color": shade}}
        | {"texttemplate": "%{y:.2f}", "cliponaxis": False, "hoverinfo": "skip"}
        for (space, row), shade in zip(table.iterrows(), shades, strict=False)
    ]
    return figure(
        "How the classes lie, before and after training",
        "Lower means tighter classes, classes further apart, and labels that fit the space.",
        traces,
        xaxis=named_ticks(table.columns),
        yaxis=axis("On unit-length rows", zeroline=True),
    )
