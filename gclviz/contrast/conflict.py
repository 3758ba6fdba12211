"""ReGCL's gradient weights (Eq. 7-11), and the per-node conflict built on them."""

from dataclasses import dataclass

import torch
from torch import Generator, Tensor

from gclviz.contrast.push import pushes
from gclviz.contrast.softmax import Softmax
from gclviz.ops.adjacency import Adjacency


@dataclass(frozen=True, eq=False)
class GradientWeights:
    """For the anchors of one view. Each tensor lies on the pattern of the graph above it."""

    other_graph: Adjacency
    push: Tensor
    pull: Tensor
    inter_term: Tensor  # P(u_i, v_k) S²_ik
    own_graph: Adjacency
    intra_term: Tensor  # P(u_i, u_j) S¹_ij, 0 for j = i


@torch.no_grad()
def gradient_weights(
    softmax: Softmax, view: int = 0, sampler: Generator | None = None
) -> GradientWeights:
    """The weights for the anchors of `view`. A `sampler` lets push estimate its sum at hubs."""
    own, other = softmax.graphs[view], softmax.graphs[1 - view]
    anchors, others = softmax.views[view], softmax.views[1 - view]
    if softmax.how.dtype is not None:
        anchors, others = anchors.to(softmax.how.dtype), others.to(softmax.how.dtype)

    def chances(values: Tensor, graph: Adjacency) -> Tensor:
        return values / softmax.totals[view].index_select(0, graph.pattern.row)

    def term(values: Tensor, of: int) -> Tensor:
        graph = softmax.graphs[of]
        return chances(values.index_select(0, softmax.places(of)), graph).mul_(graph.gcn)

    return GradientWeights(
        other_graph=other,
        push=chances(pushes(anchors, others, other, softmax.tau, sampler), other),
        pull=softmax.miss(view).neg().index_select(0, other.pattern.row).mul_(other.gcn),
        inter_term=term(softmax.inter[view], 1 - view),
        own_graph=own,
        intra_term=term(softmax.intra[view], view),
    )


def node_conflict(weights: GradientWeights) -> dict[str, Tensor]:
    """inter, intra, positive, total, share and lift, as docs/methods.md defines them."""
    own, other = weights.own_graph, weights.other_graph
    columns = _opposed(weights.push, weights.pull, weights.intra_term, own, other)

    # The same, if every node were equally similar to every other.
    chance, received = 1 / (2 * own.num_nodes - 1), other.pattern.row_sums(other.gcn)
    even_push = chance * (received.index_select(0, other.pattern.col) - other.gcn)
    even_intra = chance * own.gcn.index_fill(0, own.loops, 0)
    even = _opposed(even_push, (chance - 1) * other.gcn, even_intra, own, other)["total"]

    total, pulled = columns["total"], other.pattern.row_sums(-weights.pull)
    columns["share"] = torch.where(pulled > 0, total / pulled, 0)
    columns["lift"] = torch.where(even > 0, total / even, 1)
    return columns


def _opposed(
    push: Tensor, pull: Tensor, intra_term: Tensor, own: Adjacency, other: Adjacency
) -> dict[str, Tensor]:
    opposed = torch.minimum(push, -pull)
    inter = other.pattern.row_sums(opposed.index_fill(0, other.loops, 0))
    intra, positive = own.pattern.row_sums(intra_term), opposed[other.loops]
    return {"inter": inter, "intra": intra, "positive": positive, "total": inter + intra + positive}
