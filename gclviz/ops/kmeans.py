"""K-means and the silhouette coefficient, on any device."""

import math

import torch
from torch import Generator, Tensor

from gclviz.ops.progress import report
from gclviz.ops.sampling import permutation, uniform

_FIT_POINTS = 20_000
_BLOCK_VALUES = 2**22


def kmeans(
    points: Tensor, count: int, generator: Generator, restarts: int = 3, steps: int = 30
) -> tuple[Tensor, Tensor]:
    """Each point's cluster and the (count, D) centres, from the best of some k-means++ starts.

    Above 20,000 points the centres are fitted to a sample of that size.
    """
    sample = points
    if len(points) > _FIT_POINTS:
        sample = points[permutation(len(points), generator)[:_FIT_POINTS]]
    centres = _first_centres(sample, count, restarts, generator)  # (restarts, count, D)
    previous = None
    settled = len(sample) * restarts // 1000  # as many points as may still be moving at the end
    across = sample.T.contiguous()  # with the points along the last axis, the minimum vectorises
    numbers = torch.arange(count, dtype=sample.dtype, device=sample.device)[:, None]
    for step in range(steps):
        report(step / steps)
        costs = (-2 * centres @ across).add_(centres.square().sum(2, keepdim=True))
        least = costs.amin(1, keepdim=True)  # (restarts, 1, N)
        assigned = costs.eq_(least).mul_(numbers).amax(1, keepdim=True)  # of ties, the last
        if previous is not None and (assigned != previous).sum() <= settled:
            break
        members = torch.eq(assigned, numbers, out=costs)
        sizes = members.sum(2, keepdim=True)
        means = members @ sample / sizes.clamp(min=1)
        centres, previous = torch.where(sizes > 0, means, centres), assigned
    best = centres[least.sum((1, 2)).argmin()]
    return _costs(points, best).min(-1).indices, best


def refine(points: Tensor, assigned: Tensor, count: int) -> tuple[Tensor, Tensor]:
    """One step of Lloyd's algorithm from a rough assignment, such as one found in fewer columns."""
    centres, sizes = cluster_means(points, assigned, count)
    assigned = _costs(points, centres).masked_fill_(sizes == 0, math.inf).min(1).indices
    return assigned, cluster_means(points, assigned, count)[0]


def distances_to(points: Tensor, centres: Tensor) -> Tensor:
    lengths = torch.linalg.vector_norm(points, dim=1, keepdim=True)
    return _costs(points, centres).add_(lengths.square()).clamp_(min=0).sqrt_()


def _members(assigned: Tensor, count: int, dtype: torch.dtype) -> Tensor:
    """One-hot, along a new last axis."""
    zeros = assigned.new_zeros(*assigned.shape, count, dtype=dtype)
    return zeros.scatter_(-1, assigned[..., None], 1)


def _costs(points: Tensor, centres: Tensor) -> Tensor:
    """Squared distances, less each point's own squared length."""
    flat = centres.flatten(0, -2)
    costs = (points @ (-2 * flat).T).add_(flat.square().sum(1))
    return costs.view(len(points), *centres.shape[:-1])


def _first_centres(points: Tensor, count: int, restarts: int, generator: Generator) -> Tensor:
    """Greedy k-means++: draw a few candidates by squared distance, and keep the most useful."""
    lengths = points.square().sum(1)
    trials, each = 2 + int(math.log(count)), torch.arange(restarts, device=points.device)
    gaps = points.new_full((restarts, 1, len(points)), math.inf)
    chosen: list[Tensor] = []
    for _ in range(count):
        odds = (gaps[:, 0] if chosen else torch.ones_like(gaps[:, 0])).cumsum(1)
        draws = uniform((restarts, trials), generator) * odds[:, -1:]
        drawn = torch.searchsorted(odds, draws).clamp(max=len(points) - 1)
        distances = (_costs(points, points[drawn]).permute(1, 2, 0) + lengths).clamp(min=0)
        options = torch.minimum(gaps, distances)  # (restarts, trials, N)
        best = options.sum(-1).argmin(1)
        gaps = options[each, best][:, None].contiguous()
        chosen.append(points[drawn[each, best]])
    return torch.stack(chosen, 1)


def cluster_means(points: Tensor, assigned: Tensor, count: int) -> tuple[Tensor, Tensor]:
    """Each cluster's mean (zero where it is empty) and size."""
    sizes = points.new_zeros(count).index_add_(0, assigned, points.new_ones(len(points)))
    sums = points.new_zeros(count, points.shape[1]).index_add(0, assigned, points)
    return sums / sizes.clamp(min=1)[:, None], sizes


def silhouettes(points: Tensor, assigned: Tensor, rows: Tensor | None = None) -> Tensor:
    """The Euclidean silhouette of each point in `rows` (default: all). 0 alone in a cluster."""
    _, assigned, sizes = assigned.unique(return_inverse=True, return_counts=True)
    rows = torch.arange(len(points), device=points.device) if rows is None else rows
    if len(sizes) < 2:
        return points.new_zeros(len(rows))
    points = points - points.mean(0)  # keeps the expanded squares from cancelling
    members, lengths = _members(assigned, len(sizes), points.dtype), points.square().sum(1)
    scores = []
    for block in rows.split(max(64, _BLOCK_VALUES // len(points))):
        squares = (points[block] @ points.T).mul_(-2).add_(lengths)
        distances = squares.add_(lengths[block, None]).clamp_(min=0).sqrt_()
        sums = distances.scatter_(1, block[:, None], 0) @ members
        own = assigned[block]
        inside = sums.gather(1, own[:, None])[:, 0] / (sizes[own] - 1)
        outside = (sums / sizes).scatter_(1, own[:, None], math.inf).amin(1)
        score = (outside - inside) / torch.maximum(inside, outside)
        scores.append(torch.where(sizes[own] > 1, score.nan_to_num(), 0))
    return torch.cat(scores)
