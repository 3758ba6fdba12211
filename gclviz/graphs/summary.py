"""What is in a graph, as plain values: the first thing to check after reading a file."""

from collections.abc import Iterable
from dataclasses import asdict
from typing import TYPE_CHECKING, Any

import numpy as np
from scipy.sparse.csgraph import connected_components

from gclviz.graphs.graph import TEST, TRAIN, UNUSED, VALIDATION, Graph
from gclviz.graphs.statistics import homophily

if TYPE_CHECKING:
    from gclviz.graphs.readers import Column

_PARTS = {"train": TRAIN, "validation": VALIDATION, "test": TEST, "unused": UNUSED}


def summarise(graph: Graph, columns: Iterable["Column"] = ()) -> dict[str, Any]:
    """JSON values only. `features` counts the graph's own, and `split` is its own, or None."""
    degrees, roles = graph.degrees, graph.roles
    component_sizes = np.bincount(connected_components(graph.adjacency, directed=False)[1])
    labelled = np.empty(0, int) if graph.labels is None else graph.labels[graph.labels >= 0]
    class_sizes = np.bincount(labelled, minlength=graph.num_classes).tolist()
    return {
        "title": graph.title,
        "nodes": int(graph.num_nodes),
        "edges": graph.num_edges,
        "features": 0 if graph.features is None else int(graph.features.shape[1]),
        "classes": graph.num_classes,
        "weighted": graph.weights is not None,
        "degrees": {
            "min": int(degrees.min()),
            "median": float(np.median(degrees)),
            "mean": float(degrees.mean()),
            "max": int(degrees.max()),
            "isolated": int((degrees == 0).sum()),
        },
        "components": {"count": len(component_sizes), "largest": int(component_sizes.max())},
        "class_balance": dict(zip(graph.class_names, class_sizes, strict=False)),
        "unlabelled": int(graph.num_nodes) - len(labelled),
        "homophily": homophily(graph.edges, graph.labels),
        "split": None if roles is None else {k: int((roles == v).sum()) for k, v in _PARTS.items()},
        "columns": [asdict(column) for column in columns],
        "notes": list(graph.notes),
    }
