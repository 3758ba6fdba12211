"""Runs umap-learn in one child process, one fit at a time.

numba holds the interpreter's lock for seconds while it compiles, and concurrent fits abort a
process. In a child, neither can stall or kill the dashboard.
"""

import gc
import os
import pickle
import subprocess
import sys
import threading
import warnings
from typing import Any

import numpy as np

from gclviz.errors import GclvizError

is_ready = threading.Event()  # once it has answered, a fit waits for no import or compiler
_turn = threading.Lock()
_child: "subprocess.Popen[bytes] | None" = None


def start() -> None:
    """Have the child load and compile now, so that the first map does not wait for that."""
    with _turn:
        _running_child()


def wait_until_ready() -> None:
    embed(*_ring(32))


def embed(
    neighbours: np.ndarray, distances: np.ndarray, start: np.ndarray, epochs: int
) -> np.ndarray:
    """UMAP of a k-nearest-neighbour graph, from the layout `start`."""
    global _child
    with _turn:
        child = _running_child()
        assert child.stdin is not None and child.stdout is not None
        try:
            pickle.dump((neighbours, distances, start, epochs), child.stdin)
            child.stdin.flush()
            xy = pickle.load(child.stdout)  # from our own child, never from a user
        except BaseException as error:
            child.kill()  # or its late answer would be taken for the next request's
            _child = None
            if isinstance(error, EOFError | OSError):
                raise GclvizError("UMAP stopped unexpectedly. Its log has the cause.") from error
            raise
    is_ready.set()
    return xy


def _running_child() -> "subprocess.Popen[bytes]":
    global _child
    if _child is None or _child.poll() is not None:
        _child = subprocess.Popen(
            [sys.executable, "-P", __file__],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            env=os.environ | {"PYTHONPATH": os.pathsep.join(filter(None, sys.path))},
        )
    return _child


def _ring(size: int) -> tuple[np.ndarray, np.ndarray, np.ndarray, int]:
    """A request that takes no time but the compiler's."""
    neighbours = (np.arange(size)[:, None] + np.arange(5)) % size
    distances = np.tile(np.arange(5, dtype=np.float32), (size, 1))
    return neighbours, distances, np.random.default_rng(0).random((size, 2), np.float32), 11


def _fit(neighbours: np.ndarray, distances: np.ndarray, start: np.ndarray, epochs: int) -> Any:
    from umap import UMAP

    model = UMAP(
        n_neighbors=neighbours.shape[1],
        precomputed_knn=(neighbours.astype(np.int32), distances),
        force_approximation_algorithm=True,  # or a small graph's neighbours are found again
        init=start,
        n_epochs=epochs,
        min_dist=0.3,
        optimizer="adam",  # several times quicker than the default, and repeatable on any threads
        random_state=0,
    )
    return np.nan_to_num(model.fit_transform(start))


def _serve() -> None:
    import signal

    import psutil

    signal.signal(signal.SIGINT, signal.SIG_IGN)  # it ends when the parent's pipe closes
    psutil.Process().nice(getattr(psutil, "BELOW_NORMAL_PRIORITY_CLASS", 19))
    warnings.simplefilter("ignore")
    gc.set_threshold(100_000)  # or the imports spend much of their time looking for cycles
    answers, sys.stdout = sys.stdout.buffer, sys.stderr
    for size in (32, 1100):  # umap-learn has other kernels above 1,024 points
        _fit(*_ring(size))
    try:
        while True:
            pickle.dump(_fit(*pickle.load(sys.stdin.buffer)), answers)
            answers.flush()
    except EOFError:
        pass  # an orderly end frees the libraries' semaphores, which Python would warn of
    except BrokenPipeError:
        os._exit(0)


if __name__ == "__main__":
    _serve()
