"""Opening the store's files, and remembering which of them are damaged."""

import functools
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

import numpy as np

from gclviz import container
from gclviz.errors import GclvizError

_Version = tuple[Path, int, int]  # a file's path, size and time of change
_damaged: set[_Version] = set()
_written: dict[Path, _Version] = {}  # by this process


def _version(path: Path) -> _Version:
    with suppress(OSError):
        found = path.stat()
        return path, found.st_size, found.st_mtime_ns
    return path, 0, 0


@contextmanager
def opened(path: Path) -> Iterator[tuple[dict[str, Any], Mapping[str, np.ndarray]]]:
    version = _version(path)
    try:
        with container.opened(path, str(path)) as content:
            yield content
    except container.DamagedFile as error:
        _damaged.add(version)
        raise GclvizError(f"{path} is damaged. The Runs page can delete it.") from error


@functools.lru_cache(4096)
def _summary(version: _Version, summarise: Callable[[dict[str, Any], int], Any]) -> Any:
    with opened(version[0]) as (header, _):
        return summarise(header, version[1])


def summary[T](path: Path, summarise: Callable[[dict[str, Any], int], T]) -> T | None:
    """`summarise(header, size)`, or None for a file that is absent or known to be unreadable."""
    with suppress(GclvizError):
        return None if (version := _version(path)) in _damaged else _summary(version, summarise)
    return None


def mark_whole(path: Path) -> None:
    _written[path] = _version(path)


def is_whole(path: Path) -> bool:
    """Reads all of the file, since only its checksums show a changed byte."""
    with suppress(GclvizError):
        version = _version(path)
        return version not in _damaged and (_written.get(path) == version or _read_through(version))
    return False


@functools.lru_cache(4096)
def _read_through(version: _Version) -> bool:
    with opened(version[0]) as (_, arrays):
        return all(arrays[name] is not None for name in arrays)
