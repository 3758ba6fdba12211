"""The linear probe: how much of the labels can be read off frozen embeddings."""

from collections.abc import Callable

import numpy as np
import torch
from torch import Tensor

from gclviz.graphs.features import Matrix
from gclviz.graphs.splits import Split
from gclviz.ops.dense import unit
from gclviz.ops.device import to_numpy, to_tensor
from gclviz.ops.logistic import logistic_regression

Score = Callable[[np.ndarray, np.ndarray], float]  # of logits and labels; higher is better

# Of the mean cross-entropy, on inputs of unit variance in all. So they suit any number of labels.
PENALTIES = (1e-1, 2e-2, 4e-3, 8e-4, 1.6e-4, 3e-5)
QUICK_PENALTIES = (2e-2, 8e-4)  # the first alone would never predict a small class
MAX_TRAINING_NODES = 20_000


def accuracy(logits: np.ndarray, labels: np.ndarray) -> float:
    return float((logits.argmax(axis=1) == labels).mean())


def auc(logits: np.ndarray, labels: np.ndarray) -> float:
    """The area under the ROC curve for two classes. It is the same whichever is called positive."""
    margins = logits[:, 1].astype(float) - logits[:, 0]
    positives, negatives = margins[labels == 1], np.sort(margins[labels == 0])
    # Ties count half. SciPy and scikit-learn have this, but a page would wait for their import.
    beaten = np.searchsorted(negatives, positives) + np.searchsorted(negatives, positives, "right")
    return float(beaten.mean() / (2 * len(negatives)))


def fit_probe(
    z: Matrix, labels: np.ndarray, split: Split, score: Score = accuracy, quick: bool = False
) -> np.ndarray:
    """Every node's logits, from logistic regression on unit rows.

    The validation nodes choose its penalty, and no test label is read. `quick` tries two penalties
    for a few steps, which is enough for a live curve.
    """
    cpu = torch.device("cpu")

    def rows(nodes: np.ndarray | slice) -> Tensor:
        part = z[nodes]
        return unit(to_tensor(part if isinstance(part, np.ndarray) else part.toarray(), cpu))

    train = thinned(split.train, labels, MAX_TRAINING_NODES // (10 if quick else 1))
    x = rows(train)
    # Centred and scaled, or embeddings that share one large direction would all look alike.
    centre, spread = x.mean(0), x.var(0, correction=0).sum().sqrt().clamp(min=1e-6)
    weights, offsets = logistic_regression(
        (x - centre) / spread,
        to_tensor(labels[train], cpu),
        int(labels.max()) + 1,
        QUICK_PENALTIES if quick else PENALTIES,
        steps=15 if quick else 150,
    )

    def logits(nodes: np.ndarray | slice, fit: int | slice) -> np.ndarray:
        return to_numpy(rows(nodes).sub_(centre) @ (weights[fit] / spread) + offsets[fit])

    held_out = logits(split.validation, slice(None))
    best = int(np.argmax([score(each, labels[split.validation]) for each in held_out]))
    step = max(1, 2**22 // z.shape[1])
    return np.concatenate([logits(slice(at, at + step), best) for at in range(0, z.shape[0], step)])


def thinned(nodes: np.ndarray, labels: np.ndarray, limit: int) -> np.ndarray:
    """About `limit` of the nodes, with at least one of each class."""
    firsts = nodes[np.unique(labels[nodes], return_index=True)[1]]
    return np.union1d(nodes[:: -(-len(nodes) // limit)], firsts)
