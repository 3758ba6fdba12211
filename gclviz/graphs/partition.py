"""Parts of about equal size with few edges between them: by METIS, where it is installed."""

import threading
from importlib.util import find_spec

import numpy as np
import scipy.sparse as sp

from gclviz.graphs.graph import Graph

_METIS = threading.Lock()  # it keeps its random state in a global
_STARTS = 8
_DIFFUSIONS = (64, 32, 32, 16, 16, 8, 8, 8, 4, 4, 4, 2, 2, 2, 1, 1, 1, 1)  # steps before each cut


def has_metis() -> bool:
    """pymetis is required only where it has a wheel, which docs/development.md lists."""
    return find_spec("pymetis") is not None


def partition_notes() -> list[str]:
    """What a run that uses `metis_parts` must say about them."""
    missing = "pymetis is not installed, so the parts come from a simpler bisection than METIS."
    return [] if has_metis() else [missing]


def metis_parts(graph: Graph, count: int) -> np.ndarray:
    """Each node's part, whatever the weights. The same graph always gives the same parts."""
    if count == 1 or not has_metis():
        return bisected_parts((graph.adjacency > 0).astype(np.float32), count)
    import pymetis

    index = pymetis.zero_copy_dtype()
    links = pymetis.CSRAdjacency(
        graph.adjacency.indptr.astype(index), graph.adjacency.indices.astype(index)
    )
    with _METIS:
        parts = pymetis.part_graph(count, links, recursive=True, options=pymetis.Options(seed=0))
    return np.asarray(parts.vertex_part, np.int64)


def bisected_parts(links: sp.csr_array, count: int) -> np.ndarray:
    """Cut in two, and each side again, until there are `count` parts."""
    size, fewer = links.shape[0], count // 2
    parts = np.zeros(size, np.int64)
    if count > 1 and size > 1:
        is_first = _bisection(links, max(1, size * fewer // count))
        first, second = np.flatnonzero(is_first), np.flatnonzero(~is_first)
        parts[first] = bisected_parts(links[first][:, first], fewer)
        parts[second] = fewer + bisected_parts(links[second][:, second], count - fewer)
    return parts


def _bisection(links: sp.csr_array, wanted: int) -> np.ndarray:
    """A mask of `wanted` nodes with few edges to the rest: the best of some random starts.

    The sides diffuse along the edges and are sharpened again, in turn, which shortens their border.
    """
    size = links.shape[0]
    walk = sp.diags_array(1 / (links.sum(axis=1) + 1)) @ (links + sp.eye_array(size, dtype="f"))
    sides = np.random.default_rng(0).standard_normal((size, _STARTS), np.float32)
    for steps in _DIFFUSIONS:
        for _ in range(steps):
            sides = walk @ sides
        nearest = np.argsort(-sides, axis=0, kind="stable")[:wanted]
        sides = np.zeros_like(sides)
        np.put_along_axis(sides, nearest, 1, axis=0)
    cuts = ((links @ sides) * (1 - sides)).sum(axis=0)
    return sides[:, cuts.argmin()] > 0
