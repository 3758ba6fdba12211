"""How much memory a result keeps alive."""

from collections.abc import Hashable, Iterator
from typing import Any

import numpy as np
from torch import Tensor

Blocks = dict[Hashable, int]  # the bytes of each allocation


def size_of(value: Any) -> int:
    """The bytes of the arrays, tensors and tables inside `value`, each counted once."""
    return sum(blocks_of(value).values())


def blocks_of(value: Any) -> Blocks:
    return dict(_blocks(value, set()))


def _blocks(value: Any, seen: set[int]) -> Iterator[tuple[Hashable, int]]:
    if value is None or isinstance(value, str | int | float) or id(value) in seen:
        return
    seen.add(id(value))
    # A view keeps the whole of its base alive.
    while isinstance(value, np.ndarray) and isinstance(value.base, np.ndarray | Tensor):
        value = value.base
    if isinstance(value, Tensor):
        storage = value.untyped_storage()
        yield storage.data_ptr(), storage.nbytes()
    elif isinstance(value, np.ndarray):
        yield value.__array_interface__["data"][0], value.nbytes
    elif isinstance(value, bytes):
        yield id(value), len(value)
    elif hasattr(value, "memory_usage"):  # a table. Asking it takes longer than most views do.
        yield id(value), 8 * value.size
    else:
        for part in _parts(value):
            yield from _blocks(part, seen)


def _parts(value: Any) -> list[Any]:
    if isinstance(value, dict):
        return list(value.values())
    if isinstance(value, list | tuple):
        # A long one that starts without arrays is of names, or of a history's rows.
        return list(value) if len(value) <= 64 or blocks_of(value[0]) else []
    # A graph that a result refers to belongs to its run.
    fields = list(getattr(value, "__dict__", {}).values()) if not callable(value) else []
    return [part for part in fields if not hasattr(type(part), "fingerprint")]
