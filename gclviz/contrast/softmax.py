"""InfoNCE's softmax over two views, held as row sums and values on a few near pairs."""

from functools import cached_property

import torch
from torch import Tensor

from gclviz.contrast.sums import EXACT, Summation, far_sums
from gclviz.errors import GclvizError
from gclviz.ops.adjacency import Adjacency
from gclviz.ops.sparse import Pattern, pair_dots

# exp(±1/τ), summed over the nodes and divided by them again, must stay inside the number format.
FLOAT32_MIN_TAU, FLOAT64_MIN_TAU = 0.02, 0.002
# bfloat16 would round larger logits than these by several percent.
BFLOAT16_MIN_TAU = 0.1


class Softmax:
    """f = exp(similarity / τ) and Z for the anchors of both views (0: u, 1: v).

    Pairs that are an edge of one of `graphs`, and each node with itself, are near: they keep their
    own values, in float32 or better. `u` and `v` are (N, D) with unit rows. Passing one tensor
    twice is four times as fast.
    """

    def __init__(
        self,
        u: Tensor,
        v: Tensor,
        tau: float,
        graphs: tuple[Adjacency, ...] = (),
        how: Summation = EXACT,
    ) -> None:
        if not tau >= (least := FLOAT32_MIN_TAU if u.is_mps else FLOAT64_MIN_TAU):
            raise GclvizError(f"tau must be at least {least} on this device, not {tau}.")
        equal = u is v
        if tau < FLOAT32_MIN_TAU:
            u, v = u.double(), v.double()
        if tau < BFLOAT16_MIN_TAU:
            how = Summation(sample=how.sample)
        self.views, self.tau, self.graphs, self.how = (u, v), tau, graphs, how
        self.near, self._places = _union(graphs, len(u), u.device)
        self.own = self.near.row == self.near.col
        self.positive_logit = (u * v).sum(1) / tau

        uv = self.values(self.near, u, v)
        if equal:
            uu = vv = vu = uv
            self.far = 2 * far_sums(u[:, None], self.near, tau, how).expand(-1, 2)
        else:
            uu, vv = self.values(self.near, u, u), self.values(self.near, v, v)
            vu = uv.index_select(0, self.near.transposed[1])
            self.far = far_sums(torch.stack([u, v], 1), self.near, tau, how)
        # On `near`, by the anchor's view: f with the other view, and with its own.
        self.inter = (uv, vu)
        self.intra = (uu.masked_fill(self.own, 0), vv.masked_fill(self.own, 0))

    def values(self, pairs: Pattern, a: Tensor, b: Tensor) -> Tensor:
        return (pair_dots(pairs, a, b) / self.tau).exp()

    def places(self, view: int) -> Tensor:
        """Where the entries of a view's graph are in `near`."""
        return self._places[view]

    def denominator(
        self, view: int, inter_weight: Tensor | float = 1, intra_weight: Tensor | float = 1
    ) -> Tensor:
        near = self.inter[view] * inter_weight + self.intra[view] * intra_weight
        return self.far[:, view] + self.near.row_sums(near)

    @cached_property
    def totals(self) -> tuple[Tensor, Tensor]:
        """Z_i for the anchors of each view."""
        return self.denominator(0), self.denominator(1)

    def miss(self, view: int) -> Tensor:
        """1 − P(anchor, its positive), summed from the negatives so that it stays exact near 0."""
        return self.denominator(view, inter_weight=~self.own) / self.totals[view]

    def loss(self, totals: tuple[Tensor, Tensor] | None = None) -> Tensor:
        """InfoNCE (ReGCL Eq. 2), averaged over both views' anchors. GW-NCE brings its own totals."""
        first, second = totals or self.totals
        return ((first.log() + second.log()) / 2 - self.positive_logit).mean()


def _union(
    graphs: tuple[Adjacency, ...], size: int, device: torch.device
) -> tuple[Pattern, tuple[Tensor, ...]]:
    if not graphs:
        return Pattern.diagonal(size, device), ()
    if graphs[0] is graphs[1]:
        everywhere = torch.arange(len(graphs[0].pattern.row), device=device)
        return graphs[0].pattern, (everywhere, everywhere)
    listed = [graph.pattern.keys for graph in graphs]
    keys, places = torch.cat(listed).unique(return_inverse=True)
    return Pattern.from_keys(keys, (size, size)), places.split([len(part) for part in listed])
