"""GGSL (ReGCL Eq. 12-14): score candidate pairs by their gradient weights, and keep the best."""

import torch
from torch import Tensor

from gclviz.contrast.alpha import z_scores
from gclviz.contrast.candidates import Candidates
from gclviz.contrast.softmax import Softmax
from gclviz.ops.adjacency import Adjacency
from gclviz.ops.sorting import largest


def edge_terms(
    softmax: Softmax, candidates: Candidates, view: int, graph: Adjacency
) -> list[Tensor]:
    """A view's terms for every candidate, with u as anchor, averaged over (i, j) and (j, i)."""
    u, v = softmax.views
    pairs, pattern = candidates.pairs, candidates.pattern
    source, target = pairs.source, pairs.target

    def at_ends(per_node: Tensor) -> tuple[Tensor, Tensor]:
        return per_node.index_select(0, source), per_node.index_select(0, target)

    half_gcn = torch.mul(*at_ends(graph.scale)) * pairs.weight / 2
    source_share, target_share = at_ends(1 / softmax.totals[0])
    if view == 0:
        return [softmax.values(pattern, u, u) * (source_share + target_share) * half_gcn]
    there = softmax.values(pattern, u, v)
    back = there if u is v else softmax.values(pattern, v, u)
    return [
        (there * source_share + back * target_share) * half_gcn,
        torch.add(*at_ends(softmax.miss(0))) * half_gcn,
    ]


def edge_scores(terms: list[Tensor]) -> Tensor:
    """Eq. 14: the mean of the sigmoids of the z-scored terms."""
    return torch.stack([z_scores(term).sigmoid() for term in terms]).mean(0)


def best_candidates(scores: Tensor, count: int) -> Tensor:
    return largest(scores, count)
