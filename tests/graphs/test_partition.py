import sys
from dataclasses import replace

import numpy as np
import pytest

import gclviz
from gclviz.graphs import partition
from tests.samples import TINY, random_graph


@pytest.fixture
def without_metis(monkeypatch):
    monkeypatch.setattr(partition, "find_spec", lambda name: None)
    monkeypatch.setitem(sys.modules, "pymetis", None)


def cut(graph, parts):
    return np.mean(np.not_equal(*parts[graph.edges.T]))


def test_the_bisection_is_balanced_and_cuts_about_as_few_edges_as_metis(real_data):
    pytest.importorskip("pymetis")
    cora = gclviz.load("cora")
    parts = partition.bisected_parts(cora.adjacency, 7)
    assert np.ptp(np.bincount(parts, minlength=7)) <= 2
    assert cut(cora, parts) < 1.2 * cut(cora, partition.metis_parts(cora, 7))


@pytest.mark.parametrize("count", [1, 3, 40, 45])
def test_any_number_of_parts_whatever_the_weights(without_metis, count):
    graph = random_graph(40, 30)
    parts = partition.metis_parts(graph, count)
    assert len(set(parts)) == min(count, 40) and parts.max() < count
    assert np.array_equal(parts, partition.metis_parts(replace(graph, weights=None), count))


@pytest.mark.parametrize("method", ["clusterscl", "gs-supcon"])
def test_methods_run_without_metis(without_metis, method):
    run = gclviz.train(random_graph(), method, **TINY)
    assert np.isfinite(run.embeddings).all()
