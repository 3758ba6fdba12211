"""InfoNCE's softmax over two views, held as row sums and values on a few near pairs."""

from dataclasses import replace
from functools import cached_property

import torch
from torch import Tensor

from gclviz.contrast.sums import EXACT, Summation, far_sums, first_far_sums
from gclviz.errors import GclvizError
from gclviz.ops.adjacency import Adjacency
from gclviz.ops.dense import LOG2_E
from gclviz.ops.sorting import sort_with_order
from gclviz.ops.sparse import Pattern, pair_dots

# exp(±1/τ), summed over the nodes and divided by them again, must stay inside the number format.
FLOAT32_MIN_TAU, FLOAT64_MIN_TAU = 0.02, 0.002
# bfloat16 would round larger logits than these by several percent.
BFLOAT16_MIN_TAU = 0.1


def affinity(similarity: Tensor, tau: float) -> Tensor:
    """f = exp(similarity / τ)."""
    return (similarity * (LOG2_E / tau)).exp2_()


class InfoNCE:
    """f = exp(similarity / τ) and Z for the anchors of both views (0: u, 1: v).

    Pairs that are an edge of one of `graphs`, and each node with itself, are near: they keep their
    own values, in float32 or better. `u` and `v` are (N, D) with unit rows. Passing one tensor
    twice is four times as fast. `known` is that of the same views and τ on other graphs: Z
    does not depend on the edges, so its sums are reused. They must then not be weighed.
    """

    def __init__(
        self,
        u: Tensor,
        v: Tensor,
        tau: float,
        graphs: tuple[Adjacency, ...] = (),
        how: Summation = EXACT,
        known: "InfoNCE | None" = None,
    ) -> None:
        if not tau >= (least := FLOAT32_MIN_TAU if u.is_mps else FLOAT64_MIN_TAU):
            raise GclvizError(f"tau must be at least {least} on this device, not {tau}.")
        equal = u is v
        if tau < FLOAT32_MIN_TAU:
            u = u.double()
            v = u if equal else v.double()
        if tau < BFLOAT16_MIN_TAU:
            how = replace(how, dtype=None)
        self.views, self.tau, self.graphs, self.how = (u, v), tau, graphs, how
        listed = graphs if how.spared is None else (*graphs, how.spared)
        self.near, self._places = _union(listed, len(u), u.device)
        self.own = self.near.row == self.near.col

        similarity = pair_dots(self.near, u, v)
        diagonal = listed[0].loops if listed else self.near.row
        diagonal = self._places[0][diagonal] if self._places else diagonal
        self.positive_logit = similarity.index_select(0, diagonal) / tau
        uv = affinity(similarity, tau)
        if equal:
            self.inter, self.intra = (uv, uv), (uv.masked_fill(self.own, 0),) * 2
        else:
            # On `near`, by the anchor's view: f with the other view, and with its own.
            self.inter = uv, uv.index_select(0, self.near.transposed[1])
            self.intra = self._within(u), self._within(v)

        if how.spared is not None:
            self._spare(how.spared)
        if known is not None:
            # An estimate from other near pairs may fall short of even these ones' sum.
            views = range(1 if equal else 2)
            rest = [known.negatives(view) - self._near_sum(view, ~self.own) for view in views]
            self.far = torch.stack(rest, 1).clamp(min=0).expand(-1, 2)
        elif equal:
            self.far = 2 * far_sums(u[:, None], self.near, tau, how).expand(-1, 2)
        elif how.first_view_only:
            first = first_far_sums(u, v, self.near, tau, how)
            self.far = torch.stack([first, torch.full_like(first, torch.nan)], 1)
        else:
            self.far = far_sums(torch.stack([u, v], 1), self.near, tau, how)

    def _spare(self, pairs: Adjacency) -> None:
        counted = self.on_near(torch.ones_like(pairs.entries).index_fill_(0, pairs.links, 0), -1)
        self.inter = self.inter[0] * counted, self.inter[1] * counted
        self.intra = self.intra[0] * counted, self.intra[1] * counted

    def _within(self, h: Tensor) -> Tensor:
        if not self.graphs and self.how.spared is None:
            return h.new_zeros(len(h))
        return self.values(self.near, h, h).masked_fill(self.own, 0)

    def values(self, pairs: Pattern, a: Tensor, b: Tensor) -> Tensor:
        return affinity(pair_dots(pairs, a, b), self.tau)

    def on_graph(self, values: Tensor, view: int) -> Tensor:
        """Of values on `near`, those on the pattern of a view's graph."""
        return values.index_select(0, self._places[view]) if self._places else values

    def on_near(self, weights: Tensor, view: int) -> Tensor:
        """Weights on the pattern of a view's graph, with 1 for the other near pairs."""
        if not self._places:
            return weights
        return weights.new_ones(len(self.own)).scatter_(0, self._places[view], weights)

    def _near_sum(
        self, view: int, inter_weight: Tensor | float = 1, intra_weight: Tensor | float = 1
    ) -> Tensor:
        near = (self.inter[view] * inter_weight).add_(self.intra[view] * intra_weight)
        return self.near.row_sums(near)

    def denominator(
        self, view: int, inter_weight: Tensor | float = 1, intra_weight: Tensor | float = 1
    ) -> Tensor:
        return self.far[:, view] + self._near_sum(view, inter_weight, intra_weight)

    @cached_property
    def _negatives(self) -> tuple[Tensor, Tensor]:
        first = self.denominator(0, inter_weight=~self.own)
        equal = self.views[0] is self.views[1]
        return first, first if equal else self.denominator(1, inter_weight=~self.own)

    def negatives(self, view: int) -> Tensor:
        """Z_i without the positive."""
        return self._negatives[view]

    @cached_property
    def totals(self) -> tuple[Tensor, Tensor]:
        """Z_i for the anchors of each view."""
        positive = self.positive_logit.exp()
        return self.negatives(0) + positive, self.negatives(1) + positive

    def miss(self, view: int) -> Tensor:
        """1 − P(anchor, its positive), summed from the negatives so that it stays exact near 0."""
        return self.negatives(view) / self.totals[view]

    def loss(self, totals: tuple[Tensor, Tensor] | None = None) -> Tensor:
        """InfoNCE (ReGCL Eq. 2), averaged over both views. GW-NCE brings its own totals."""
        first, second = totals or self.totals
        losses = (first.log() + second.log()) / 2 - self.positive_logit
        return (losses if self.how.anchors is None else losses[self.how.anchors]).mean()


def _union(
    graphs: tuple[Adjacency, ...], size: int, device: torch.device
) -> tuple[Pattern, tuple[Tensor, ...]]:
    """The near pairs and, if the graphs differ, where each one's entries are among them."""
    if not graphs:
        return Pattern.diagonal(size, device), ()
    if all(graph is graphs[0] for graph in graphs):
        return graphs[0].pattern, ()
    listed = [graph.pattern.keys for graph in graphs]
    keys, order = sort_with_order(torch.cat(listed), size**2)
    is_new = keys.diff(prepend=keys.new_full((1,), -1)) != 0
    places = torch.empty_like(order).scatter_(0, order, is_new.cumsum(0) - 1)
    near = Pattern.from_keys(keys[is_new], (size, size))
    return near, places.split([len(part) for part in listed])
