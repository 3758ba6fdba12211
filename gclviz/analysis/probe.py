"""The linear probe: how much of the labels can be read off frozen embeddings."""

import warnings
from collections.abc import Callable

import numpy as np

from gclviz.graphs.features import Matrix, dense, unit_rows
from gclviz.graphs.splits import Split

Score = Callable[[np.ndarray, np.ndarray], float]  # of logits and labels; higher is better

# Inverse penalties per training node, so that the grid suits any number of labels.
STRENGTHS = (30.0, 300.0, 3_000.0, 30_000.0)
MAX_TRAINING_NODES = 20_000
warnings.filterwarnings("ignore", "(?s)lbfgs failed to converge")  # the step limit is deliberate
warnings.filterwarnings("ignore", "The number of unique classes is greater than")


def accuracy(logits: np.ndarray, labels: np.ndarray) -> float:
    return float((logits.argmax(axis=1) == labels).mean())


def auc(logits: np.ndarray, labels: np.ndarray) -> float:
    """The area under the ROC curve for two classes. It is the same whichever is called positive."""
    margins = logits[:, 1] - logits[:, 0]
    negatives, positives = np.sort(margins[labels == 0]), margins[labels == 1]
    below = sum(np.searchsorted(negatives, positives, side).sum() for side in ("left", "right"))
    return float(below / (2 * len(negatives) * len(positives)))


def fit_probe(
    z: Matrix, labels: np.ndarray, split: Split, score: Score = accuracy, quick: bool = False
) -> np.ndarray:
    """Every node's logits, from logistic regression on unit rows.

    The validation nodes choose its penalty, and no test label is read. `quick` tries one penalty
    for a few steps, which is enough for a live curve.
    """
    from sklearn.linear_model import LogisticRegression

    z = unit_rows(z).astype(np.float32, copy=False)
    train = _thinned(split.train, labels, MAX_TRAINING_NODES // (10 if quick else 1))
    x, held_out = z[train], z[split.validation]
    centre, spread = np.zeros(z.shape[1], np.float32), 1.0
    if isinstance(z, np.ndarray):
        # Unit variance in all, or embeddings that share one large direction would look alike.
        centre, spread = x.mean(axis=0), max(float(np.sqrt(x.var(axis=0).sum())), 1e-6)
        x = (x - centre) / spread
    model = LogisticRegression(max_iter=20 if quick else 100, warm_start=True)

    def fitted(strength: float) -> Callable[[Matrix], np.ndarray]:
        model.set_params(C=strength / len(train)).fit(x, labels[train])
        weights = (model.coef_.T / spread).astype(np.float32)
        offset = model.intercept_ - centre @ weights
        # With two classes there is one column, for the second, and the first stays at 0.
        columns = model.classes_[-weights.shape[1] :]

        def logits_of(rows: Matrix) -> np.ndarray:
            logits = np.full((rows.shape[0], labels.max() + 1), -1e30, np.float32)
            logits[:, model.classes_] = 0
            logits[:, columns] = dense(rows @ weights) + offset
            return logits

        return logits_of

    probes = map(fitted, STRENGTHS[1:2] if quick else STRENGTHS)
    return max(probes, key=lambda probe: score(probe(held_out), labels[split.validation]))(z)


def _thinned(nodes: np.ndarray, labels: np.ndarray, limit: int) -> np.ndarray:
    """About `limit` of the nodes, with at least one of each class."""
    firsts = nodes[np.unique(labels[nodes], return_index=True)[1]]
    return np.union1d(nodes[:: -(-len(nodes) // limit)], firsts)
