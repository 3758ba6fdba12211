"""The dense part of InfoNCE's denominators, tile by tile, exact or sampled.

Each denominator is split in two. The *near* nodes (an anchor's own, and its neighbours) are few,
and `infonce.py` handles them one by one. This module sums over all the others, the *far* ones.
Leaving the near ones out, in place of subtracting them later, is what lets GW-NCE weigh them down
to nothing without cancellation.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import torch
from torch import Tensor

from gclviz.ops.adjacency import Adjacency
from gclviz.ops.dense import LOG2_E
from gclviz.ops.progress import report
from gclviz.ops.sorting import sort_with_order
from gclviz.ops.sparse import Pattern

# Rows a side: on the CPU a tile stays in cache, and on a GPU it outweighs its kernel launches.
TILE = {"cpu": 1024, "mps": 4096, "cuda": 16384}
# Of tiles held for backward. The others are computed again.
KEPT_BYTES = {"cpu": 2**27, "mps": 2**28, "cuda": 2**30}


@dataclass(frozen=True, eq=False)
class Discount:
    """A far node in the anchor's own cluster counts `weight` times."""

    assignment: Tensor
    clusters: int
    weight: float


@dataclass(frozen=True, eq=False)
class Summation:
    """How the far nodes are summed, and what the loss leaves out."""

    dtype: torch.dtype | None = None  # of the tiles, if narrower than the embeddings'
    sample: Tensor | None = None  # far nodes, all drawn with equal chance, no repeats; None for all
    discount: Discount | None = None
    spared: Adjacency | None = None  # pairs that are not each other's negatives
    anchors: Tensor | None = None  # the nodes whose loss counts; None for all
    first_view_only: bool = False  # for measuring: no gradient, and the second view's Z is NaN

    @property
    def estimated(self) -> bool:
        return self.sample is not None


EXACT = Summation()


def far_sums(h: Tensor, near: Pattern, tau: float, how: Summation = EXACT) -> Tensor:
    """Σ exp(h[i, a] · h[j, b] / τ) over every view b of every node j that is not near i.

    `h` is (N, views, D), `near` is symmetric, and the result is (N, views).
    """
    return _FarSums.apply(h, near, tau, how, torch.is_grad_enabled() and h.requires_grad)


@torch.no_grad()
def first_far_sums(u: Tensor, v: Tensor, near: Pattern, tau: float, how: Summation) -> Tensor:
    """`far_sums` for u's anchors alone, which need no similarities within v. It is (N,)."""
    tiles = _Tiles(u[:, None], near, tau, how)
    within = tiles.sums()[0]
    tiles.use_columns(v[:, None])
    return within.add_(tiles.sums()[0])


def tile_side(device: torch.device) -> int:
    small = device.type == "cuda" and torch.cuda.get_device_properties(device).total_memory < 2**34
    return TILE[device.type] // (2 if small else 1)


class _Tiles:
    """The matrix of exp(similarity / τ), with a row per view of each node, and near pairs at 0."""

    def __init__(self, h: Tensor, near: Pattern, tau: float, how: Summation) -> None:
        nodes, self.views, _ = h.shape
        self.how, self.factor, self.dtype = how, (LOG2_E / tau) ** 0.5, h.dtype
        self.rows = self.columns = self._scaled(h)
        if how.sample is not None:
            self.use_columns(h)
        self.scale = len(self.rows) / len(self.columns)  # how many nodes a column stands for
        row, col = near.row, near.col
        if how.sample is not None:
            slot = row.new_full((nodes,), -1)
            slot[how.sample] = torch.arange(len(how.sample), device=h.device)
            drawn = (slot >= 0).index_select(0, col).nonzero()[:, 0]
            row, col = row[drawn], slot[col[drawn]]
        # Nodes a side. Where there are few columns, a tile takes more rows.
        side = tile_side(h.device) // self.views
        self.wide = side if self.symmetric else min(side, len(self.columns) // self.views)
        self.high = side * (side // self.wide)
        self.down = -(-nodes // self.high)
        self.across = -(-len(self.columns) // (self.wide * self.views))
        self._masks = self._by_tile(row, col)
        self._weights = how.discount and self._by_cluster(how.discount, how.sample)

    @property
    def symmetric(self) -> bool:
        return self.columns is self.rows

    def use_columns(self, h: Tensor) -> None:
        """Compare the rows with `h`, or with its sample. The same pairs stay near."""
        self.columns = self._scaled(h if self.how.sample is None else h[self.how.sample])

    def _scaled(self, h: Tensor) -> Tensor:
        scaled, step = h.new_empty(h.shape, dtype=self.how.dtype), 8 * tile_side(h.device)
        for part, place in zip(h.split(step), scaled.split(step), strict=True):
            torch.mul(part, self.factor, out=place)  # in parts: the product is first made wide
        return scaled.flatten(0, 1)

    def _by_tile(self, row: Tensor, col: Tensor) -> tuple[Tensor, ...]:
        """Each tile's near pairs, as places in the flattened tile."""
        views, count = self.views, self.down * self.across
        down, across = row // self.high, col // self.wide
        start = across * self.wide
        width = (len(self.columns) - start * views).clamp_(max=self.wide * views)
        corner = ((row - down * self.high) * width + col - start) * views
        each = torch.arange(views, device=row.device)
        places = (corner[:, None] + width[:, None] * each)[:, :, None] + each
        if count == 1:  # and so a GPU need not tell the host any sizes
            return (places,)
        tile, order = sort_with_order(down * self.across + across, count)
        bounds = torch.searchsorted(tile, torch.arange(count + 1, device=row.device))
        return places.index_select(0, order).split(bounds.diff().tolist())

    def _by_cluster(self, discount: Discount, sample: Tensor | None) -> tuple[Tensor, Tensor]:
        """Each row's cluster, and what each column weighs for each cluster."""
        of_rows = discount.assignment[:, None].expand(-1, self.views)
        of_columns = (of_rows if sample is None else of_rows[sample]).reshape(1, -1)
        weights = self.rows.new_ones(discount.clusters, len(self.columns))
        return of_rows.flatten(), weights.scatter_(0, of_columns, discount.weight)

    def __iter__(self) -> Iterator[tuple[int, slice, slice]]:
        """Each tile's number, rows and columns. Of a symmetric matrix, the upper ones only."""
        high, wide = self.high * self.views, self.wide * self.views
        for i in range(self.down):
            report(1 - (1 - i / self.down) ** (1 + self.symmetric))
            for j in range(i if self.symmetric else 0, self.across):
                rows, columns = slice(i * high, (i + 1) * high), slice(j * wide, (j + 1) * wide)
                yield i * self.across + j, rows, columns

    def compute(self, number: int, rows: slice, columns: slice) -> Tensor:
        tile = (self.rows[rows] @ self.columns[columns].T).exp2_()
        tile.view(-1).index_fill_(0, self._masks[number].view(-1), 0)
        if self._weights:
            cluster_of_row, by_cluster = self._weights
            tile *= by_cluster[:, columns].index_select(0, cluster_of_row[rows])
        return tile

    def sums(self, room: int = 0) -> tuple[Tensor, dict[int, Tensor]]:
        """Each row's sum, and as many tiles as fit into `room` bytes."""
        sums, kept = self.rows.new_zeros(len(self.rows), dtype=self.dtype), {}
        for number, rows, columns in self:
            tile = self.compute(number, rows, columns)
            # torch adds bfloat16 up in float32, and rounds once at the end.
            sums[rows].add_(tile.sum(1))
            if self.symmetric and rows != columns:
                sums[columns].add_(tile.sum(0))
            room -= tile.nbytes
            if room >= 0:
                kept[number] = tile
        return sums * self.scale, kept


class _FarSums(torch.autograd.Function):
    """With the (N · views, D) rows h, and F = exp(h hᵀ / τ) on the far pairs: F 1 forward, and
    (diag(g) F + Fᵀ diag(g)) h / τ backward. The plain form is in tests/reference.py."""

    @staticmethod
    def forward(
        ctx: Any, h: Tensor, near: Pattern, tau: float, how: Summation, differentiate: bool
    ) -> Tensor:
        tiles = _Tiles(h, near, tau, how)
        sums, ctx.kept = tiles.sums(KEPT_BYTES[h.device.type] if differentiate else 0)
        ctx.tiles, ctx.tau, ctx.sample = tiles, tau, how.sample
        return sums.view(h.shape[:2])

    @staticmethod
    def backward(ctx: Any, grad: Tensor) -> tuple[Tensor | None, ...]:
        tiles: _Tiles = ctx.tiles
        weight = (grad.reshape(-1) * (tiles.scale / ctx.tau / tiles.factor)).to(tiles.rows.dtype)
        to_rows = grad.new_zeros(tiles.rows.shape)
        to_columns = to_rows if tiles.symmetric else grad.new_zeros(tiles.columns.shape)
        for number, rows, columns in tiles:
            tile = ctx.kept.pop(number, None)
            if tile is None:
                tile = tiles.compute(number, rows, columns)
            # In a symmetric tile an entry stands in its row's sum and in its column's.
            tile *= weight[rows, None] + weight[columns] if tiles.symmetric else weight[rows, None]
            to_rows[rows].add_(tile @ tiles.columns[columns])
            if not tiles.symmetric or rows != columns:
                to_columns[columns].add_(tile.T @ tiles.rows[rows])
        result = to_rows.view(*grad.shape, -1)
        if ctx.sample is not None:
            result.index_add_(0, ctx.sample, to_columns.view(-1, *result.shape[1:]))
        return result, None, None, None, None
