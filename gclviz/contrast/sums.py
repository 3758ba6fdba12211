"""The dense part of InfoNCE's denominators, tile by tile, exact or sampled.

Each denominator is split in two. The *near* nodes (an anchor's own, and its neighbours) are few,
and `softmax.py` handles them one by one. This module sums over all the others, the *far* ones.
Leaving the near ones out, in place of subtracting them later, is what lets GW-NCE weigh them down
to nothing without cancellation.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import torch
from torch import Tensor

from gclviz.ops.dense import inner_products
from gclviz.ops.progress import report
from gclviz.ops.sparse import Pattern

TILE = {"cpu": 1024, "mps": 4096, "cuda": 16384}  # rows a side
KEPT_BYTES = 128 * 2**20  # of tiles held for backward. The others are computed again.


@dataclass(frozen=True, eq=False)
class Summation:
    """How the far nodes are summed."""

    dtype: torch.dtype | None = None  # of the tiles, if narrower than the embeddings'
    sample: Tensor | None = None  # the far nodes drawn uniformly, without repeats; None for all

    @property
    def estimated(self) -> bool:
        return self.sample is not None


EXACT = Summation()


def far_sums(h: Tensor, near: Pattern, tau: float, how: Summation = EXACT) -> Tensor:
    """Σ exp(h[i, a] · h[j, b] / τ) over every view b of every node j that is not near i.

    `h` is (N, views, D), `near` is symmetric, and the result is (N, views).
    """
    return _FarSums.apply(h, near, tau, how, torch.is_grad_enabled() and h.requires_grad)


class _Tiles:
    """The matrix of exp(similarity / τ), with a row per view of each node, and near pairs at 0."""

    def __init__(self, h: Tensor, near: Pattern, tau: float, how: Summation) -> None:
        nodes, self.views, width = h.shape
        self.side = TILE[h.device.type] // self.views  # nodes
        self.symmetric = how.sample is None
        self.rows = self.columns = (h / tau**0.5).to(how.dtype or h.dtype).reshape(-1, width)
        row, col = near.row, near.col
        if how.sample is not None:
            self.columns = self.rows.view(nodes, -1)[how.sample].view(-1, width)
            slot = row.new_full((nodes,), -1)
            slot[how.sample] = torch.arange(len(how.sample), device=h.device)
            drawn = (slot[col] >= 0).nonzero()[:, 0]
            row, col = row[drawn], slot[col[drawn]]
        self.down = -(-nodes // self.side)
        self.across = -(-len(self.columns) // (self.side * self.views))
        self._masks = self._by_tile(row, col)

    def _by_tile(self, row: Tensor, col: Tensor) -> tuple[Tensor, ...]:
        local = torch.stack([row % self.side, col % self.side])
        if self.down * self.across == 1:
            return (local,)
        tile = row // self.side * self.across + col // self.side
        counts = torch.bincount(tile, minlength=self.down * self.across).tolist()
        return local[:, tile.argsort(stable=True)].split(counts, dim=1)

    def __iter__(self) -> Iterator[tuple[int, slice, slice]]:
        """Each tile's number, rows and columns. Of a symmetric matrix, the upper ones only."""
        step = self.side * self.views
        for i in range(self.down):
            report(i / self.down)
            for j in range(i if self.symmetric else 0, self.across):
                rows, columns = slice(i * step, (i + 1) * step), slice(j * step, (j + 1) * step)
                yield i * self.across + j, rows, columns

    def compute(self, number: int, rows: slice, columns: slice) -> Tensor:
        tile = inner_products(self.rows[rows], self.columns[columns]).exp_()
        row, col = self._masks[number]
        tile.view(len(tile) // self.views, self.views, -1, self.views)[row, :, col] = 0
        return tile


class _FarSums(torch.autograd.Function):
    @staticmethod
    def forward(
        ctx: Any, h: Tensor, near: Pattern, tau: float, how: Summation, differentiate: bool
    ) -> Tensor:
        tiles = _Tiles(h, near, tau, how)
        sums = h.new_zeros(len(tiles.rows))
        kept, room = {}, KEPT_BYTES if differentiate else 0
        for number, rows, columns in tiles:
            tile = tiles.compute(number, rows, columns)
            # torch adds bfloat16 up in float32, and rounds once at the end.
            sums[rows] += tile.sum(1)
            if tiles.symmetric and rows != columns:
                sums[columns] += tile.sum(0)
            room -= tile.nbytes
            if room >= 0:
                kept[number] = tile
        ctx.tiles, ctx.kept, ctx.tau, ctx.sample = tiles, kept, tau, how.sample
        ctx.scale = len(tiles.rows) / len(tiles.columns)
        return sums.view(h.shape[:2]) * ctx.scale

    @staticmethod
    def backward(ctx: Any, grad: Tensor) -> tuple[Tensor | None, ...]:
        tiles: _Tiles = ctx.tiles
        weight = (grad.reshape(-1) * (ctx.scale / ctx.tau**0.5)).to(tiles.rows.dtype)
        to_rows = grad.new_zeros(tiles.rows.shape)
        to_columns = to_rows if tiles.symmetric else grad.new_zeros(tiles.columns.shape)
        for number, rows, columns in tiles:
            tile = ctx.kept.pop(number, None)
            if tile is None:
                tile = tiles.compute(number, rows, columns)
            # In a symmetric tile an entry stands in its row's sum and in its column's.
            tile *= weight[rows, None] + weight[columns] if tiles.symmetric else weight[rows, None]
            to_rows[rows] += inner_products(tile, tiles.columns[columns].T)
            if not tiles.symmetric or rows != columns:
                to_columns[columns] += inner_products(tile.T, tiles.rows[rows].T)
        result = to_rows.view(*grad.shape, -1)
        if ctx.sample is not None:
            result.index_add_(0, ctx.sample, to_columns.view(-1, *result.shape[1:]))
        return result, None, None, None, None
