"""Which device and number format to compute with."""

import os
import traceback
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache

import numpy as np
import torch
from torch import Tensor

from gclviz.errors import GclvizError


def _present() -> dict[str, bool]:
    return {
        "cuda": torch.cuda.is_available(),
        "mps": torch.backends.mps.is_available(),
        "cpu": True,
    }


def pick_device(choice: str = "auto") -> torch.device:
    """auto, which the views always use, is `$GCLVIZ_DEVICE`, or else the best that there is."""
    present = _present()
    if choice == "auto":
        choice = os.environ.get("GCLVIZ_DEVICE") or max(present, key=present.__getitem__)
    if choice not in present:
        raise GclvizError(f"GCLVIZ_DEVICE must be one of {', '.join(present)}, not {choice!r}.")
    if not present[choice]:
        raise GclvizError(f"device={choice!r} is not available here: {_why_no_gpu()}.")
    return torch.device(choice)


def _why_no_gpu() -> str:
    if torch.backends.cuda.is_built() or torch.backends.mps.is_built():
        return "torch found no usable GPU"
    return "the installed torch is a CPU-only build"


def describe_device(device: torch.device) -> str:
    if device.type == "cuda":
        return f"CUDA ({torch.cuda.get_device_name(device)})"
    if device.type == "mps":
        return "Apple GPU (MPS)"
    return "CPU" if sum(_present().values()) > 1 else f"CPU ({_why_no_gpu()})"


@cache
def pick_dtype(choice: str, device: torch.device) -> torch.dtype:
    """The format of matrix products. Emulated bfloat16 is slower than float32: auto avoids it."""
    if choice != "auto":
        return getattr(torch, choice)
    if device.type == "cuda":
        native = torch.cuda.is_bf16_supported(including_emulation=False)
    else:
        native = device.type == "cpu" and torch.cpu._is_avx512_bf16_supported()
    return torch.bfloat16 if native else torch.float32


def to_tensor(array: np.ndarray, device: torch.device) -> Tensor:
    """A copy on `device`. Floats become float32, the widest format that every device has."""
    dtype = torch.float32 if array.dtype.kind == "f" else None
    return torch.tensor(np.ascontiguousarray(array), dtype=dtype, device=device)


def to_numpy(tensor: Tensor) -> np.ndarray:
    tensor = tensor.detach().cpu()
    return (tensor.float() if tensor.is_floating_point() else tensor).numpy()


@contextmanager
def memory_errors(advice: str) -> Iterator[None]:
    """Turn any device's out-of-memory error into one message, and free what the work held."""
    try:
        yield
    except (MemoryError, RuntimeError) as error:
        # The CPU and MPS allocators raise a plain RuntimeError.
        text = str(error)
        said = any(s in text for s in ("out of memory", "allocate memory", "not enough memory"))
        if not said and not isinstance(error, MemoryError | torch.OutOfMemoryError):
            raise
        traceback.clear_frames(error.__traceback__)
        torch.cuda.empty_cache()
        raise GclvizError(f"The device ran out of memory. {advice}") from None
