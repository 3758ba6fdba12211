"""Maps that outlast the process, so that a run looks the same each time that it is opened."""

from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

import numpy as np

from gclviz.files import atomic_write, home


def map_path(key: str) -> Path:
    return home() / "cache" / f"map-{key}.npy"


def kept(key: str, nodes: int, compute: Callable[[], np.ndarray]) -> np.ndarray:
    """A cache: a file that is damaged, evicted or cannot be written only costs the time."""
    with suppress(OSError, ValueError, EOFError):
        xy = np.load(map_path(key), allow_pickle=False)
        if xy.shape == (nodes, 2) and np.isfinite(xy).all():
            return xy
    xy = compute()
    with suppress(OSError), atomic_write(map_path(key)) as file:
        np.save(file, xy)
    return xy
