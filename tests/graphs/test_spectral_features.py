import networkx as nx
import numpy as np
import pytest
import scipy.sparse as sp

from gclviz.graphs.features import normalised, spectral_features, unit_rows
from tests.samples import random_graph


@pytest.mark.parametrize("size", [300, 700], ids=["dense solver", "Lanczos"])
def test_they_span_the_leading_eigenvectors(size):
    adjacency = random_graph(size, 4 * size).adjacency[:-1, :-1]
    wanted = unit_rows(np.linalg.eigh(normalised(adjacency.astype(float)).toarray())[1][:, -64:])
    found = spectral_features(adjacency)
    assert found @ found.T == pytest.approx(wanted @ wanted.T, abs=1e-2)


def test_many_small_components_do_not_crowd_out_the_large_one():
    halves = nx.planted_partition_graph(2, 300, 0.05, 0.001, seed=0)
    pair = np.array([[0, 1], [1, 0]])
    blocks = [nx.to_scipy_sparse_array(halves), *[pair] * 200, np.zeros((1, 1))]
    x = spectral_features(sp.csr_array(sp.block_diag(blocks)))
    similarity = x[:600] @ x[:600].T
    assert similarity[:300, :300].mean() > similarity[:300, 300:].mean() + 0.02
    assert x[600] @ x[601] == pytest.approx(1, abs=1e-3) and abs(x[600] @ x[602]) < 0.9
    assert not x[-1].any()


@pytest.mark.parametrize("size", [1, 3, 700])
def test_a_graph_without_edges_has_finite_features(size):
    x = spectral_features(sp.csr_array((size, size), dtype=np.float32))
    assert len(x) == size and x.shape[1] and np.isfinite(x).all()
