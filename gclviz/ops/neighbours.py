"""Nearest neighbours by cosine similarity."""

import torch
from torch import Tensor

from gclviz.ops.dense import unit
from gclviz.ops.kmeans import cluster_means
from gclviz.ops.progress import part, report

_BLOCK_VALUES = 2**21
_GROUP = 16
_CELLS, _CANDIDATES = 128, 2048
_CHECKED, _LEAST_RECALL = 256, 0.9


def nearest(points: Tensor, count: int, queries: Tensor | None = None) -> tuple[Tensor, Tensor]:
    """Similarities and indices of the `count` points nearest to each query, nearest first.

    Without `queries`, each point is one, and finds itself among its neighbours.
    """
    points = unit(points)
    queries = points if queries is None else queries
    count, step = min(count, len(points)), max(64, _BLOCK_VALUES // len(points))
    # Filled in place. Small results kept between large blocks fragment the heap, by gigabytes.
    values = points.new_empty(len(queries), count)
    indices = torch.empty_like(values, dtype=torch.long)
    for start in range(0, len(queries), step):
        report(start / len(queries))
        rows = slice(start, start + step)
        values[rows], indices[rows] = _highest(unit(queries[rows]) @ points.T, count)
    return values, indices


def nearly_nearest(
    points: Tensor, count: int, queries: Tensor | None = None
) -> tuple[Tensor, Tensor]:
    """As `nearest`, where it is enough to find nine neighbours in ten.

    A sample is checked against the exact answer. Points without structure fail that check and are
    searched in full, or the cells would show as clusters that are not there.
    """
    queries = points if queries is None else queries
    if len(points) > 3 * _CANDIDATES and points.is_cpu:
        values, indices = _nearest_by_cell(unit(points), count, queries)
        checked = slice(None, None, -(-len(queries) // _CHECKED))
        with part(1, 1):
            exact = nearest(points, count, queries[checked])[0]
        recall = (values[checked] >= exact[:, -1:] - 1e-6).float().mean()
        if recall >= _LEAST_RECALL:
            return values, indices
    return nearest(points, count, queries)


def _nearest_by_cell(points: Tensor, count: int, queries: Tensor) -> tuple[Tensor, Tensor]:
    """Each query looks among the points of its k-means cell, and the others nearest that centre."""
    centres = points[:: len(points) // _CELLS]
    for _ in range(2):
        centres = unit(cluster_means(points, (points @ centres.T).argmax(1), len(centres))[0])
    closeness, cells = centres @ points.T, (queries @ centres.T).argmax(1)
    own_cells = closeness.argmax(0)
    values = points.new_empty(len(queries), count)
    indices = torch.empty_like(values, dtype=torch.long)
    for cell in cells.unique().tolist():
        is_candidate = own_cells == cell
        is_candidate[closeness[cell].topk(_CANDIDATES, sorted=False).indices] = True
        candidates, members = is_candidate.nonzero()[:, 0], (cells == cell).nonzero()[:, 0]
        with part(cell, len(centres)):
            values[members], found = nearest(points[candidates], count, queries[members])
        indices[members] = candidates[found]
    return values, indices


def _highest(block: Tensor, count: int) -> tuple[Tensor, Tensor]:
    """`block.topk(count)`, which is slow on long rows. Their highest values lie in the groups of
    columns with the highest peaks, or among the few columns that fill no group."""
    groups, device = block.shape[1] // _GROUP, block.device
    if groups < 8 * count:
        return block.topk(count)
    peaks = block[:, : groups * _GROUP].unflatten(1, (_GROUP, groups)).amax(1)
    best = peaks.topk(count, sorted=False).indices
    columns = (best[:, :, None] + groups * torch.arange(_GROUP, device=device)).flatten(1)
    rest = torch.arange(groups * _GROUP, block.shape[1], device=device)
    columns = torch.cat([columns, rest.expand(len(block), -1)], 1)
    values, places = block.gather(1, columns).topk(count)
    return values, columns.gather(1, places)
