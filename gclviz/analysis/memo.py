"""One cache for every derived result in the process, bounded in bytes."""

import functools
import math
import threading
from collections import Counter, OrderedDict
from collections.abc import Callable, Hashable
from itertools import count, islice
from typing import Any

import psutil

from gclviz.ops.device import memory_errors, relief
from gclviz.ops.footprint import Blocks, blocks_of, size_of

__all__ = ["clear", "is_cached", "key_of", "make_room", "memoised", "size_of"]

# One page of a large graph needs several results of that graph's size at once. So the budget is a
# multiple of the largest result held, between these limits.
BUDGET_BYTES = 512 * 2**20
MOST_BYTES = min(2560 * 2**20, psutil.virtual_memory().total // 6)
_LARGEST_TIMES = 8
MAX_ENTRIES = 2048
_MEASURED_AGAIN = 24  # of the newest, because results grow as their cached properties are read
# Adding up the whole cache takes longer than a lesson's picture, so tiny results share a count.
_TINY_SHARE, _TINY_PER_COUNT = 1 / 512, _MEASURED_AGAIN
# A slider on a large graph would fill the budget with results that are seldom asked for again, and
# fresh memory is slow. So a function keeps only its latest few of this size.
LARGE_BYTES, _LARGE_KEPT = 48 * 2**20, 2
_SMALL_BYTES = 8 * 2**20
_MEMORY_ADVICE = "Try a smaller k or δ, a smaller graph or, on a GPU, GCLVIZ_DEVICE=cpu."

_lock = threading.Lock()
_entries: OrderedDict[Hashable, tuple[Any, Blocks]] = OrderedDict()
_computing: dict[Hashable, threading.Lock] = {}
_arrivals = count(1)


def key_of(function: Callable[..., Any], *args: Any, **kwargs: Any) -> Hashable:
    """Large arguments stand in by their `token` or `fingerprint`, so a key keeps none alive."""

    def token(value: Any) -> Hashable:
        return getattr(value, "token", None) or getattr(value, "fingerprint", value)

    named = tuple((name, token(value)) for name, value in sorted(kwargs.items()))
    return function.__module__, function.__qualname__, tuple(map(token, args)), named


def _function_of(key: Any) -> Hashable:
    return key[:2]


def memoised[**P, R](function: Callable[P, R]) -> Callable[P, R]:
    """Cache a pure function. Threads that ask for the same result wait for one computation."""

    @functools.wraps(function)
    def cached(*args: P.args, **kwargs: P.kwargs) -> R:
        key = key_of(function, *args, **kwargs)
        with _lock:
            turn = _computing.setdefault(key, threading.Lock())
        try:
            with turn:
                with _lock:
                    if key in _entries:
                        _entries.move_to_end(key)
                        return _entries[key][0]
                with memory_errors(_MEMORY_ADVICE):
                    result = function(*args, **kwargs)
                _keep(key, result)
                return result
        finally:
            with _lock:
                _computing.pop(key, None)

    return cached


def is_cached(function: Callable[..., Any], *args: Any) -> bool:
    return key_of(function, *args) in _entries


def clear() -> None:
    with _lock:
        _entries.clear()


def _drop_large() -> None:
    """Maps and layouts are small and slow to make, so they stay."""
    with _lock:
        for key, (_, blocks) in list(_entries.items()):
            if sum(blocks.values()) > _SMALL_BYTES:
                del _entries[key]
    # glibc would keep gigabytes of them for the threads that made them. musl has no such call.
    if hasattr(psutil, "heap_trim"):
        psutil.heap_trim()


relief.append(_drop_large)


def make_room(needed: float, available: float = math.inf) -> None:
    """Before work that needs more bytes than the cache may hold, unless that would not be enough.
    What is dropped comes back in a small part of the work's time."""
    if MOST_BYTES < needed <= available + MOST_BYTES:
        _drop_large()


def _keep(key: Hashable, result: Any) -> None:
    own = blocks_of(result)
    with _lock:
        _entries[key] = result, own
        if sum(own.values()) < _TINY_SHARE * BUDGET_BYTES and next(_arrivals) % _TINY_PER_COUNT:
            return
        for recent, (value, _) in list(islice(reversed(_entries.items()), 1, _MEASURED_AGAIN)):
            _entries[recent] = value, blocks_of(value)
        if sum(own.values()) > LARGE_BYTES:
            alike = [k for k in _entries if _function_of(k) == _function_of(key)]
            large = [k for k in alike if sum(_entries[k][1].values()) > LARGE_BYTES]
            for stale in large[:-_LARGE_KEPT]:
                del _entries[stale]
        # Memory that results share counts once, and until the last of them goes.
        held: Blocks = {}
        for _, blocks in _entries.values():
            held |= blocks
        total = sum(held.values())
        if total <= BUDGET_BYTES and len(_entries) <= MAX_ENTRIES:
            return
        largest = max(sum(blocks.values()) for _, blocks in _entries.values())
        budget = max(BUDGET_BYTES, min(MOST_BYTES, _LARGEST_TIMES * largest))
        holders = Counter(block for _, blocks in _entries.values() for block in blocks)
        while len(_entries) > 1 and (total > budget or len(_entries) > MAX_ENTRIES):
            for block, size in _entries.popitem(last=False)[1][1].items():
                holders[block] -= 1
                total -= 0 if holders[block] else size
