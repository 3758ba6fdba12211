"""NMI. scikit-learn has it too, but importing that takes a third of the time of a whole report."""

import numpy as np


def _entropy(codes: np.ndarray) -> float:
    shares = np.unique(codes, return_counts=True)[1] / len(codes)
    return float(-(shares * np.log(shares)).sum())


def nmi(first: np.ndarray, second: np.ndarray) -> float:
    """The mutual information of two groupings, over the mean of their entropies. The groups are
    numbered from 0."""
    apart = _entropy(first) + _entropy(second)
    joint = _entropy(first.astype(np.int64) * (int(second.max(initial=0)) + 1) + second)
    return max(0.0, 2 * (apart - joint) / apart) if apart > 0 else 1.0
