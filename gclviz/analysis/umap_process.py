"""Runs umap-learn in one child process, one fit at a time.

numba holds the interpreter's lock for seconds while it compiles, and concurrent fits abort a
process. In a child, neither can stall or kill the dashboard.
"""

import warnings

import numpy as np

from gclviz.child import Child, give_way


def embed(
    neighbours: np.ndarray, distances: np.ndarray, start: np.ndarray, epochs: int
) -> np.ndarray:
    """UMAP of a k-nearest-neighbour graph, from the layout `start`."""
    return UMAP_PROCESS.call(_fit, neighbours, distances, start, epochs)


def _fit(
    neighbours: np.ndarray, distances: np.ndarray, start: np.ndarray, epochs: int
) -> np.ndarray:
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


def _compile() -> None:
    """By fitting rings, which take no time but the compiler's."""
    give_way(19)
    warnings.simplefilter("ignore")
    for size in (32, 1100):  # umap-learn has other kernels above 1,024 points
        neighbours = (np.arange(size)[:, None] + np.arange(5)) % size
        distances = np.tile(np.arange(5, dtype=np.float32), (size, 1))
        _fit(neighbours, distances, np.random.default_rng(0).random((size, 2), np.float32), 11)


UMAP_PROCESS = Child("UMAP", _compile)
