"""The one sum that reads similarities two hops out, without listing the two-hop pairs."""

import torch
from torch import Generator, Tensor

from gclviz.ops.adjacency import Adjacency
from gclviz.ops.sampling import uniform

HUB_SAMPLE = 256
_BLOCK_VALUES = {"cpu": 2**20, "mps": 2**24, "cuda": 2**26}


def pushes(
    anchors: Tensor, others: Tensor, graph: Adjacency, tau: float, sampler: Generator | None = None
) -> Tensor:
    """Σ_{j≠i} exp(anchors_i · others_j / τ) S_jk for each entry (i, k) of the graph's pattern.

    Both i and j are in k's neighbourhood, so each k is one small dense block. Blocks of about one
    size are padded and multiplied as a batch. With a `sampler`, a neighbourhood of more than
    HUB_SAMPLE nodes is estimated, without bias, from that many of its j.
    """
    pattern, device = graph.pattern, anchors.device
    dtype = torch.promote_types(anchors.dtype, torch.float32)
    sizes = pattern.offsets.diff()
    padded, by_size = _rounded_up(sizes).sort(stable=True)
    widths, counts = (part.tolist() for part in padded.unique_consecutive(return_counts=True))
    spare = len(pattern.col)  # padding reads and writes this extra entry
    node = torch.cat([pattern.col, pattern.col.new_zeros(1)])
    gcn = torch.cat([graph.gcn, graph.gcn.new_zeros(1)]).to(dtype)
    result = torch.zeros_like(gcn)
    budget = _BLOCK_VALUES[device.type]

    def rows_of(matrix: Tensor, entries: Tensor) -> Tensor:
        return matrix.index_select(0, node[entries.flatten()]).view(*entries.shape, -1)

    for width, group in zip(widths, by_size.split(counts), strict=True):
        if width == 1:  # an isolated node has no j ≠ i
            continue
        steps = torch.arange(width, device=device)
        for middle in group.split(max(1, budget // (width * max(width, anchors.shape[1])))):
            start, size = pattern.offsets[middle, None], sizes[middle, None]
            entries = drawn = torch.where(steps < size, start + steps, spare)  # (B, width)
            weight = gcn[entries]
            if sampler is not None and width > HUB_SAMPLE:
                # Evenly spaced from a random start: every j is drawn with the same chance.
                spaced = (steps[:HUB_SAMPLE] + uniform((len(middle), 1), sampler)) / HUB_SAMPLE
                drawn = start + torch.minimum((spaced * size).long(), size - 1)
                weight = gcn[drawn] * size / HUB_SAMPLE
            right = rows_of(others, drawn).mT
            for part in entries.split(max(64, budget // drawn.numel()), dim=1):
                block = (rows_of(anchors, part) @ right).to(dtype).div_(tau).exp_()
                block.masked_fill_(part[:, :, None] == drawn[:, None], 0)
                result[part] = block.mul_(weight[:, None]).sum(2)
    # Row k's entry for i holds the sum for (i, k).
    return result[pattern.transposed[1]]


def _rounded_up(sizes: Tensor) -> Tensor:
    """To the next power of two."""
    powers = 2 ** torch.arange(40, device=sizes.device)
    return powers[torch.searchsorted(powers, sizes)]
