"""Plain facts about a set of edges."""

import numpy as np


def homophily(edges: np.ndarray, labels: np.ndarray | None) -> float | None:
    """The share of edges that stay inside a class, among those with both ends labelled."""
    if labels is None:
        return None
    first, second = labels.take(edges.T)
    known = np.minimum(first, second) >= 0
    return float(np.count_nonzero(known & (first == second)) / known.sum()) if known.any() else None


def stranded(edges: np.ndarray, degrees: np.ndarray) -> np.ndarray:
    """The nodes that had neighbours, by `degrees`, and have none among `edges`."""
    return np.flatnonzero((np.bincount(edges.ravel(), minlength=len(degrees)) == 0) & (degrees > 0))
