"""METIS: parts of about equal size with few edges between them."""

import threading

import numpy as np

from gclviz.graphs.graph import Graph

_METIS = threading.Lock()  # it keeps its random state in a global


def metis_parts(graph: Graph, count: int) -> np.ndarray:
    """Each node's part. The same graph always gives the same parts."""
    import pymetis

    if count == 1:
        return np.zeros(graph.num_nodes, np.int64)
    index = pymetis.zero_copy_dtype()
    links = pymetis.CSRAdjacency(
        graph.adjacency.indptr.astype(index), graph.adjacency.indices.astype(index)
    )
    with _METIS:
        parts = pymetis.part_graph(count, links, recursive=True, options=pymetis.Options(seed=0))
    return np.asarray(parts.vertex_part, np.int64)
