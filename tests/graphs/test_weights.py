"""Results do not depend on the unit of the weights."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

import gclviz
from gclviz import Graph
from tests.samples import TINY, random_graph

GRAPH = random_graph()


def from_a_file(graph, folder):
    frame = pd.DataFrame(graph.edges, columns=["source", "target"]).assign(weight=graph.weights)
    frame.iloc[3, 2] = None
    frame.to_csv(folder / "edges.csv", index=False)
    return folder / "edges.csv"


WAYS = {
    "Graph": lambda graph, folder: graph,
    "stored": lambda graph, folder: Graph.from_arrays(*graph.to_arrays()),
    "file": from_a_file,
    "PyG": lambda graph, folder: graph.to_pyg(),
    "networkx": lambda graph, folder: graph.to_networkx(),
    "matrix": lambda graph, folder: replace(graph, relative_weights=False).adjacency,
}


@pytest.mark.parametrize("way", WAYS)
def test_the_unit_changes_nothing(way, tmp_path):
    # A power of two, so that rounding is the same.
    graphs = (replace(GRAPH, weights=GRAPH.weights * unit) for unit in (1, 2**-10))
    first, second = (
        gclviz.train(WAYS[way](each, tmp_path), device="cpu", **TINY) for each in graphs
    )
    assert second.graph.weights.max() < 0.002
    np.testing.assert_allclose(second.embeddings, first.embeddings, atol=1e-4)
    pd.testing.assert_frame_equal(second.conflict(), first.conflict(), atol=1e-3)


def test_equal_weights_are_no_weights():
    faint = replace(GRAPH, weights=np.full(GRAPH.num_edges, 0.001, np.float32))
    assert (faint.adjacency != replace(GRAPH, weights=None).adjacency).nnz == 0


def test_a_graph_of_the_first_format_keeps_its_weights_until_it_is_loaded_anew():
    description, arrays = GRAPH.to_arrays()
    del description["relative_weights"]
    old = Graph.from_arrays(description, arrays)
    assert np.array_equal(old.edge_weights, GRAPH.weights) and old.to_arrays()[0] == description
    assert np.median(gclviz.load(old).edge_weights) == pytest.approx(1)
