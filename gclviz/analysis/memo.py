"""One cache for every derived result in the process, bounded in bytes."""

import functools
import threading
from collections import OrderedDict
from collections.abc import Callable, Hashable
from dataclasses import is_dataclass
from typing import Any, ParamSpec, TypeVar

BUDGET_BYTES = 768 * 2**20
MAX_ENTRIES = 2048

_P, _R = ParamSpec("_P"), TypeVar("_R")
_lock = threading.Lock()
_entries: OrderedDict[Hashable, tuple[Any, int]] = OrderedDict()
_computing: dict[Hashable, threading.Lock] = {}


def key_of(function: Callable[..., Any], *args: Any, **kwargs: Any) -> Hashable:
    """Large arguments stand in by their `token` or `fingerprint`, so a key keeps none alive."""

    def token(value: Any) -> Hashable:
        return getattr(value, "token", None) or getattr(value, "fingerprint", value)

    named = tuple((name, token(value)) for name, value in sorted(kwargs.items()))
    return function.__module__, function.__qualname__, tuple(map(token, args)), named


def memoised(function: Callable[_P, _R]) -> Callable[_P, _R]:
    """Cache a pure function. Threads that ask for the same result wait for one computation."""

    @functools.wraps(function)
    def cached(*args: _P.args, **kwargs: _P.kwargs) -> _R:
        key = key_of(function, *args, **kwargs)
        with _lock:
            turn = _computing.setdefault(key, threading.Lock())
        try:
            with turn:
                with _lock:
                    if key in _entries:
                        _entries.move_to_end(key)
                        return _entries[key][0]
                result = function(*args, **kwargs)
                _keep(key, result)
                return result
        finally:
            with _lock:
                _computing.pop(key, None)

    return cached


def is_cached(function: Callable[..., Any], *args: Any) -> bool:
    return key_of(function, *args) in _entries


def _keep(key: Hashable, result: Any) -> None:
    size = size_of(result)
    with _lock:
        _entries[key] = result, size
        held = sum(size for _, size in _entries.values())
        while len(_entries) > 1 and (held > BUDGET_BYTES or len(_entries) > MAX_ENTRIES):
            held -= _entries.popitem(last=False)[1][1]


def size_of(value: Any) -> int:
    """The bytes of the arrays, tensors and tables inside `value`."""
    if hasattr(value, "nbytes"):
        return value.nbytes
    if hasattr(value, "memory_usage"):
        return int(value.memory_usage().sum())
    if hasattr(value, "indptr"):
        return value.data.nbytes + value.indices.nbytes
    if is_dataclass(value):
        # A graph that a result refers to belongs to its run.
        value = [
            part for part in list(vars(value).values()) if not hasattr(type(part), "fingerprint")
        ]
    if isinstance(value, dict):
        value = list(value.values())
    return sum(map(size_of, value[:64])) if isinstance(value, list | tuple) else 0
