"""Nearest neighbours by cosine similarity."""

import torch
from torch import Tensor

from gclviz.ops.dense import inner_products, unit
from gclviz.ops.progress import report

_BLOCK_VALUES = 2**22


def nearest(points: Tensor, count: int, queries: Tensor | None = None) -> tuple[Tensor, Tensor]:
    """Similarities and indices of the `count` points nearest to each query, nearest first.

    Without `queries`, each point is one, and finds itself among its neighbours.
    """
    points = unit(points)
    queries = points if queries is None else unit(queries)
    found, blocks = [], queries.split(max(64, _BLOCK_VALUES // len(points)))
    for done, block in enumerate(blocks):
        report(done / len(blocks))
        found.append(inner_products(block, points).topk(min(count, len(points))))
    return torch.cat([block.values for block in found]), torch.cat([b.indices for b in found])
