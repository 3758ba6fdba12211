"""The two dense operations that training spends its time in."""

from typing import Any

import torch
import torch.nn.functional as F
from torch import Tensor

_WORTH_REROUTING = 2**24  # multiply-adds


def inner_products(a: Tensor, b: Tensor) -> Tensor:
    """`a @ b.T`, for (M, K) and (N, K)."""
    if a.is_cpu and a.dtype == torch.float32 and a.numel() * len(b) >= _WORTH_REROUTING:
        return _ThroughConvolution.apply(a, b)
    return a @ b.T


class _ThroughConvolution(torch.autograd.Function):
    """torch sends float32 products to MKL, which leaves half of an AMD core's width unused.

    The same product as a 1 × 1 convolution goes to oneDNN, which uses all of it.
    """

    @staticmethod
    def forward(ctx: Any, a: Tensor, b: Tensor) -> Tensor:
        ctx.save_for_backward(a, b)
        image = a.contiguous()[None, :, None, :].permute(0, 3, 1, 2)  # channels last: no copy
        product = F.conv2d(image, b[:, :, None, None]).permute(0, 2, 3, 1)
        return product.reshape(len(a), len(b)).detach()  # not a view, so callers may work in place

    @staticmethod
    def backward(ctx: Any, grad: Tensor) -> tuple[Tensor | None, Tensor | None]:
        a, b = ctx.saved_tensors
        needs_a, needs_b = ctx.needs_input_grad
        return inner_products(grad, b.T) if needs_a else None, grad.T @ a if needs_b else None


def unit(x: Tensor) -> Tensor:
    """Rows scaled to length 1: `F.normalize`, with a backward of two passes in place of eight."""
    return _Unit.apply(x)


class _Unit(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, x: Tensor) -> Tensor:
        length = torch.linalg.vector_norm(x, dim=1, keepdim=True)
        # A row of zeros has no direction, so it stays zero and passes no gradient.
        scale = torch.where(length > 1e-12, 1 / length, 0).where(length.isfinite(), torch.nan)
        rows = x * scale
        ctx.save_for_backward(rows, scale)
        return rows

    @staticmethod
    def backward(ctx: Any, grad: Tensor) -> Tensor:
        rows, scale = ctx.saved_tensors
        product = grad * rows
        along = product.sum(1, keepdim=True)
        return torch.addcmul(grad, rows, along, value=-1, out=product).mul_(scale)
