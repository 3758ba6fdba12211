"""Feature matrices: how they are stored and scaled, and what stands in when there are none."""

import numpy as np
import scipy.sparse as sp

from gclviz.errors import GclvizError

type Matrix = np.ndarray | sp.csr_array

SPARSE_DENSITY = 0.06  # above this, a dense product is the faster one
SPECTRAL_WIDTH = 64
_DENSE_EIGEN_NODES = 600


def compact(features: Matrix) -> Matrix:
    """Finite float32 features, sparse when few are non-zero, whichever way they came."""
    if features.ndim != 2 or features.shape[1] == 0:
        raise GclvizError(f"Features need a row per node, but their shape is {features.shape}.")
    with np.errstate(over="ignore"):
        features = features.astype(np.float32, copy=False)
    values = features if isinstance(features, np.ndarray) else features.tocsr().data
    if not np.isfinite(values).all():
        raise GclvizError("The features hold NaN or infinite values. Fill or remove them first.")
    if np.count_nonzero(values) > SPARSE_DENSITY * features.shape[0] * features.shape[1]:
        return np.ascontiguousarray(dense(features))
    sparse = sp.csr_array(features, copy=True)
    sparse.sum_duplicates()
    sparse.eliminate_zeros()
    return sparse


def dense(features: Matrix) -> np.ndarray:
    return features if isinstance(features, np.ndarray) else features.toarray()


def unit_rows(features: Matrix) -> Matrix:
    """Rows scaled to length 1. An empty row stays empty."""
    lengths = np.sqrt((features * features).sum(axis=1))
    return sp.diags_array(1 / np.where(lengths > 0, lengths, 1)) @ features


def normalised(adjacency: sp.csr_array) -> sp.csr_array:
    """D^-1/2 A D^-1/2."""
    degrees = adjacency.sum(axis=1)
    scale = sp.diags_array(1 / np.sqrt(np.where(degrees > 0, degrees, 1)))
    return (scale @ adjacency @ scale).tocsr()


def spectral_features(adjacency: sp.csr_array) -> np.ndarray:
    """The leading eigenvectors of the normalised adjacency, rows scaled to length 1.

    Each connected component has one with eigenvalue 1, which says nothing about its inside. A graph
    in many pieces would have no others, so random mixtures of those fill at most a quarter of the
    columns.
    """
    from scipy.sparse.linalg import LinearOperator, eigsh

    nodes = adjacency.shape[0]
    # With all N eigenvectors the rows are orthogonal, and say nothing about who is near whom.
    width = min(SPECTRAL_WIDTH, max(2, nodes // 4))
    adjacency = adjacency.astype(np.float64)
    matrix, pieces = normalised(adjacency), _component_vectors(adjacency)
    draws = np.random.default_rng(0).normal(size=(pieces.shape[1], max(1, width // 4)))
    mixtures = pieces @ np.linalg.qr(draws)[0]
    count = width - mixtures.shape[1]
    if nodes <= _DENSE_EIGEN_NODES:
        vectors = np.linalg.eigh((matrix - 2 * pieces @ pieces.T).toarray())[1][:, -count:]
    else:
        # ((M + I) / 2)^p has the same eigenvectors further apart, so Lanczos needs fewer steps.
        lazy = ((matrix + sp.eye_array(nodes)) / 2).tocsr()
        power, across = int(np.clip(64 * nodes // lazy.nnz, 1, 12)), pieces.T.tocsr()

        def deflated_power(vector: np.ndarray) -> np.ndarray:
            for _ in range(power):
                vector = lazy @ vector
            return vector - pieces @ (across @ vector)

        operator = LinearOperator(matrix.shape, deflated_power, dtype=np.float64)
        vectors = eigsh(operator, count, which="LA", tol=1e-4, rng=0)[1]
    vectors = np.hstack([mixtures, vectors[:, ::-1]])
    vectors[adjacency.sum(axis=1) == 0] = 0  # or an isolated node's noise would be scaled up
    return unit_rows(vectors).astype(np.float32)


def _component_vectors(adjacency: sp.csr_array) -> sp.csr_array:
    """A unit column for each component that has edges: the root of the degrees inside it."""
    from scipy.sparse.csgraph import connected_components

    degrees = adjacency.sum(axis=1)
    linked = np.flatnonzero(degrees > 0)
    found, piece = np.unique(connected_components(adjacency)[1][linked], return_inverse=True)
    values = np.sqrt(degrees[linked] / np.bincount(piece, degrees[linked])[piece])
    return sp.csr_array((values, (linked, piece)), shape=(len(degrees), len(found)))


def scaled(features: Matrix, scaling: str) -> Matrix:
    """The features under one of the `feature_scaling` setting's choices."""
    if scaling == "standard":
        values = dense(features)
        spread = values.std(axis=0)
        return (values - values.mean(axis=0)) / np.where(spread > 0, spread, 1)
    if scaling == "sum":
        sums = abs(features).sum(axis=1)
        return sp.diags_array(1 / np.where(sums > 0, sums, 1)) @ features
    if scaling == "tfidf":
        holders = (features != 0).sum(axis=0)
        rarity = np.log((1 + features.shape[0]) / (1 + holders)) + 1
        features = features @ sp.diags_array(rarity.astype(np.float32))
    return features if scaling == "none" else unit_rows(features)
