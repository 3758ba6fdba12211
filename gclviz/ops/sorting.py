"""Sorting and selection. On the CPU these borrow numpy's vectorised ones, which are faster.

Measured on two cores: with torch's own, a ReGCL epoch on 100,000 nodes takes 12% longer.
"""

import numpy as np
import torch
from torch import Tensor


def sort_with_order(keys: Tensor, bound: int) -> tuple[Tensor, Tensor]:
    """A stable sort of integers from 0 to below `bound`: the sorted keys, and where each was."""
    bits = len(keys).bit_length()
    if not keys.is_cpu or bound.bit_length() + bits > 63:
        return torch.sort(keys.long(), stable=True)
    # With its position in its low bits, a key brings the order along.
    packed = np.left_shift(keys.numpy(), bits, dtype=np.int64)
    packed |= np.arange(len(packed), dtype=np.uint32 if bits < 32 else np.int64)
    packed.sort()
    order = packed & (1 << bits) - 1
    packed >>= bits
    return torch.from_numpy(packed), torch.from_numpy(order)


def descending(values: Tensor) -> Tensor:
    """The stable order of float32 values that are not negative, from the largest down."""
    # Such floats sort as their bits do.
    return sort_with_order(~values.view(torch.int32) & 2**31 - 1, 2**31)[1]


def largest(values: Tensor, count: int) -> Tensor:
    """The positions of the `count` largest values, ascending, which keeps later gathers local."""
    count = min(count, len(values))
    if not values.is_cpu or not count:
        return values.topk(count, sorted=False).indices.sort().values
    array = values.numpy()
    least = np.partition(array, -count)[-count]
    chosen = ~(array <= least)  # NaN counts as largest, as it does in torch
    chosen[np.flatnonzero(array == least)[: count - np.count_nonzero(chosen)]] = True
    return torch.from_numpy(np.flatnonzero(chosen)[:count])
