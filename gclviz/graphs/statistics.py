"""Plain facts about a set of edges."""

import numpy as np


def homophily(edges: np.ndarray, labels: np.ndarray | None) -> float | None:
    """The share of edges that stay inside a class, among those with both ends labelled."""
    if labels is None:
        return None
    ends = labels[edges]
    ends = ends[(ends >= 0).all(axis=1)]
    return float((ends[:, 0] == ends[:, 1]).mean()) if len(ends) else None


def stranded(edges: np.ndarray, degrees: np.ndarray) -> np.ndarray:
    """The nodes that had neighbours, by `degrees`, and have none among `edges`."""
    return np.flatnonzero((np.bincount(edges.ravel(), minlength=len(degrees)) == 0) & (degrees > 0))
