"""Random draws from a run's own generator. Nothing here touches torch's global one."""

import torch
from torch import Generator, Tensor

from gclviz.ops.sorting import largest


def seeded(seed: int, device: torch.device) -> Generator:
    return Generator(device).manual_seed(seed)


def permutation(size: int, generator: Generator) -> Tensor:
    return torch.randperm(size, generator=generator, device=generator.device)


def uniform(shape: int | tuple[int, ...], generator: Generator) -> Tensor:
    size = (shape,) if isinstance(shape, int) else shape
    return torch.rand(size, generator=generator, device=generator.device)


def integers(high: int, count: int, generator: Generator) -> Tensor:
    return torch.randint(high, (count,), generator=generator, device=generator.device)


def survivors(size: int, drop: float, generator: Generator) -> Tensor:
    """The positions left after dropping the share `drop`, ascending.

    Their number is fixed, not binomial, so that a GPU never has to report a shape to the host.
    """
    if drop == 0:
        return torch.arange(size, device=generator.device)
    return largest(uniform(size, generator), size - round(drop * size))


def dropout(x: Tensor, rate: float, generator: Generator) -> Tensor:
    if rate == 0:
        return x
    if x.is_mps:  # which refuses to draw from the whole range of int64
        return x * (uniform(x.shape, generator) >= rate).to(x.dtype).div_(1 - rate)
    # One 64-bit draw decides four values: the CPU's generator is serial, and would dominate.
    words = torch.empty((x.numel() + 3) // 4, dtype=torch.int64, device=x.device)
    draws = words.random_(-(2**63), None, generator=generator).view(torch.int16)[: x.numel()]
    kept = (draws >= round(rate * 2**16) - 2**15).view(x.shape)
    return x * kept.to(x.dtype).div_(1 - rate)
