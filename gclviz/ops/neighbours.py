"""Nearest neighbours by cosine similarity."""

import torch
import torch.nn.functional as F
from torch import Tensor

from gclviz.ops.dense import inner_products

_BLOCK_VALUES = 2**22


def nearest(points: Tensor, count: int, queries: Tensor | None = None) -> tuple[Tensor, Tensor]:
    """Similarities and indices of the `count` points nearest to each query, nearest first.

    Without `queries`, each point is one, and finds itself among its neighbours.
    """
    points = F.normalize(points)
    queries = points if queries is None else F.normalize(queries)
    found = [
        inner_products(block, points).topk(min(count, len(points)))
        for block in queries.split(max(64, _BLOCK_VALUES // len(points)))
    ]
    return torch.cat([block.values for block in found]), torch.cat([b.indices for b in found])
