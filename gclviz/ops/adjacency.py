"""An undirected, weighted graph on a device, and its GCN matrix."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import torch
from torch import Tensor

from gclviz.ops.device import to_tensor
from gclviz.ops.sparse import Pattern, sparse_product


@dataclass(frozen=True, eq=False)
class Adjacency:
    """Edges, each listed once. `pattern` holds both directions of each, and the self-loops."""

    source: Tensor
    target: Tensor
    weight: Tensor
    num_nodes: int

    @classmethod
    def from_arrays(
        cls, edges: np.ndarray, weights: np.ndarray, num_nodes: int, device: torch.device
    ) -> "Adjacency":
        source, target = to_tensor(edges.T, device)
        return cls(source, target, to_tensor(weights, device), num_nodes)

    def __len__(self) -> int:
        return len(self.source)

    def subset(self, chosen: Tensor, weight: Tensor | None = None) -> "Adjacency":
        """The edges at the positions `chosen`, with their own weights unless others are given."""
        weight = self.weight[chosen] if weight is None else weight
        return Adjacency(self.source[chosen], self.target[chosen], weight, self.num_nodes)

    @cached_property
    def _sorted(self) -> tuple[Tensor, Tensor]:
        size = self.num_nodes
        loops = torch.arange(size, device=self.source.device) * (size + 1)
        forward, backward = self.source * size + self.target, self.target * size + self.source
        keys, order = torch.cat([forward, backward, loops]).sort(stable=True)
        return keys, order

    @cached_property
    def pattern(self) -> Pattern:
        return Pattern.from_keys(self._sorted[0], (self.num_nodes, self.num_nodes))

    @cached_property
    def _positions(self) -> Tensor:
        order = self._sorted[1]
        return torch.empty_like(order).scatter_(
            0, order, torch.arange(len(order), device=order.device)
        )

    @property
    def forward(self) -> Tensor:
        """Where each edge's (source, target) entry is in `pattern`."""
        return self._positions[: len(self)]

    @property
    def backward(self) -> Tensor:
        return self._positions[len(self) : 2 * len(self)]

    @property
    def loops(self) -> Tensor:
        return self._positions[2 * len(self) :]

    @property
    def links(self) -> Tensor:
        """Every entry of `pattern` but the self-loops."""
        return self._positions[: 2 * len(self)]

    @cached_property
    def entries(self) -> Tensor:
        """e_ij on `pattern`, with self-loops of weight 1."""
        loops = self.weight.new_ones(self.num_nodes)
        return torch.cat([self.weight, self.weight, loops])[self._sorted[1]]

    @cached_property
    def scale(self) -> Tensor:
        """1 / sqrt(d_i), where d_i = 1 + Σ_j e_ij."""
        degrees = self.weight.new_ones(self.num_nodes)
        degrees.index_add_(0, self.source, self.weight).index_add_(0, self.target, self.weight)
        return degrees.rsqrt()

    @cached_property
    def gcn(self) -> Tensor:
        """S_ij = e_ij / sqrt(d_i d_j) on `pattern`."""
        return self.entries * self.scale[self.pattern.row] * self.scale[self.pattern.col]

    def propagate(self, x: Tensor, hops: int = 1) -> Tensor:
        """S^hops x."""
        for _ in range(hops):
            x = sparse_product(self.pattern, self.gcn, x, symmetric=True)
        return x

    def smooth(self, x: Tensor, hops: int) -> Tensor:
        """The mean of x, S x, ..., S^hops x."""
        total = x
        for _ in range(hops):
            x = self.propagate(x)
            total = total + x
        return total / (hops + 1)
