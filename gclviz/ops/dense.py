"""The dense operations that training spends its time in."""

import math
from typing import Any

import torch
from torch import Tensor

# torch's exp2 is up to four times as fast as its exp, so similarities are scaled by this too.
LOG2_E = math.log2(math.e)
_WORTH_REROUTING = 2**22  # multiply-adds
_HAS_ONEDNN = torch.backends.cpu.get_cpu_capability().startswith("AVX") and hasattr(
    torch.ops.mkldnn, "_linear_pointwise"
)


def inner_products(a: Tensor, b: Tensor) -> Tensor:
    """`a @ b.T`, for (M, K) and (N, K)."""
    suits = _HAS_ONEDNN and a.is_cpu and a.dtype == b.dtype == torch.float32
    # oneDNN copies a transposed `a`, which only a wide product pays for.
    if suits and a.numel() * len(b) >= _WORTH_REROUTING and (a.stride(1) == 1 or len(b) >= 256):
        return _ThroughOneDnn.apply(a, b)
    return a @ b.T


class _ThroughOneDnn(torch.autograd.Function):
    """torch sends float32 products to MKL, which leaves half of an AMD core's width unused.

    The oneDNN kernel that torch's compiler calls uses all of it.
    """

    @staticmethod
    def forward(ctx: Any, a: Tensor, b: Tensor) -> Tensor:
        ctx.save_for_backward(a, b)
        packed = b if b.T.is_contiguous() else b.contiguous()
        return torch.ops.mkldnn._linear_pointwise(a, packed, None, "none", [], "")

    @staticmethod
    def backward(ctx: Any, grad: Tensor) -> tuple[Tensor | None, Tensor | None]:
        a, b = ctx.saved_tensors
        needs_a, needs_b = ctx.needs_input_grad
        to_a = inner_products(grad, b.T) if needs_a else None
        return to_a, inner_products(a.T, grad.T).T if needs_b else None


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
