"""Nearest neighbours by cosine similarity."""

import torch
from torch import Tensor

from gclviz.ops.dense import unit
from gclviz.ops.progress import report

_BLOCK_VALUES = 2**21
_GROUP = 16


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
