import networkx as nx
import pytest
import torch
from torch_geometric.data import Data

import gclviz
from gclviz import GclvizError
from gclviz.graphs.graph import TEST, TRAIN, VALIDATION

EDGE_INDEX = torch.tensor([[0, 1, 2, 2], [1, 0, 1, 2]])


def test_pyg_data():
    train, val, test = torch.eye(3, dtype=torch.bool)
    data = Data(torch.eye(3), EDGE_INDEX, y=torch.tensor([5, -1, 2]), train_mask=train)
    data.update({"val_mask": val, "test_mask": test, "edge_weight": torch.tensor([1.0, 3, 2, 9])})
    graph = gclviz.load(data)
    assert (graph.edges.tolist(), graph.weights.tolist()) == ([[0, 1], [1, 2]], [3, 2])
    assert (graph.labels.tolist(), graph.class_names) == ([1, -1, 0], ("Class 2", "Class 5"))
    assert graph.roles.tolist() == [TRAIN, VALIDATION, TEST]
    data.test_mask = train
    with pytest.raises(GclvizError, match="test_mask overlaps"):
        gclviz.load(data)


def test_a_measurement_is_no_label():
    with pytest.raises(GclvizError, match="whole number"):
        gclviz.load(Data(torch.eye(3), EDGE_INDEX, y=torch.tensor([0.5, 1, 2])))


def test_networkx_graph():
    network = nx.DiGraph([("b", "a", {"weight": 2}), ("a", "c")])
    nx.set_node_attributes(network, {"b": "x", "a": "y"}, "club")
    nx.set_node_attributes(network, {"b": 1, "a": 1, "c": 2}, "team")
    graph = gclviz.load(network)
    assert (graph.node_names, graph.weights.tolist()) == (("b", "a", "c"), [2, 1])
    assert graph.labels.tolist() == [0, 1, -1]
    assert gclviz.load(network, label="team").labels.tolist() == [0, 0, 1]
    assert gclviz.load(network, label=False).labels is None


def test_nodes_that_read_the_same_are_refused():
    with pytest.raises(GclvizError, match="same name"):
        gclviz.load(nx.Graph([(1, "1")]))
