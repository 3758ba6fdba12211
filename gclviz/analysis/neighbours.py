"""A node's nearest embeddings, against its neighbours in the graph."""

import numpy as np
import pandas as pd

from gclviz.analysis.snapshot import Snapshot, directions
from gclviz.graphs.graph import Graph
from gclviz.ops.device import to_numpy

NEAREST = 10


def neighbours_of(graph: Graph, snapshot: Snapshot, node: int) -> pd.DataFrame:
    """Most similar first: `node`, its cosine `similarity`, and which `kind` of neighbour it is."""
    points = directions(snapshot)
    similarity = to_numpy(points @ points[node])
    order = np.argsort(-similarity, kind="stable")
    nearest, linked = order[order != node][:NEAREST], graph.neighbours(node)
    nodes = order[np.isin(order, np.append(nearest, linked))]
    kinds = np.array(["", "nearest only", "linked only", "both"])
    kind = kinds[np.isin(nodes, nearest) + 2 * np.isin(nodes, linked)]
    return pd.DataFrame({"node": nodes, "similarity": similarity[nodes], "kind": kind})
