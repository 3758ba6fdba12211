import networkx as nx
import numpy as np
import pandas as pd
import pytest
import scipy.sparse as sp
import torch
from torch_geometric import EdgeIndex
from torch_geometric.data import Data, HeteroData
from torch_geometric.datasets import FakeDataset, KarateClub

import gclviz
from gclviz import GclvizError
from gclviz.graphs.features import dense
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


def test_networkx_graph():
    network = nx.DiGraph([("b", "a", {"weight": 2}), ("a", "c")])
    nx.set_node_attributes(network, {"b": "x", "a": "y"}, "club")
    nx.set_node_attributes(network, {"b": 1, "a": 1, "c": 2}, "team")
    graph = gclviz.load(network)
    assert (graph.node_names, graph.weights.tolist()) == (("b", "a", "c"), [2, 2])
    assert graph.labels.tolist() == [0, 1, -1]
    assert gclviz.load(network, label="team").labels.tolist() == [0, 0, 1]
    assert gclviz.load(network, label=False).labels is None


def test_nodes_that_read_the_same_are_refused():
    with pytest.raises(GclvizError, match="same name"):
        gclviz.load(nx.Graph([(1, "1")]))


CLUB = nx.karate_club_graph()
MATRIX = nx.to_scipy_sparse_array(CLUB, weight=None)
PAIRS = np.array(CLUB.edges)
FRAME = pd.DataFrame(PAIRS, columns=["member", "friend"])
OBJECTS = {
    "frame": lambda: FRAME,
    "bare frame": lambda: pd.DataFrame(PAIRS),
    "shuffled frame with a date": lambda: FRAME.assign(day=pd.Timestamp("2020-01-02")).iloc[
        ::-1, ::-1
    ],
    "grouped frame": lambda: FRAME.groupby(["member", "friend"]).size().to_frame("count"),
    "frame as a matrix": lambda: nx.to_pandas_adjacency(CLUB),
    "scipy array": lambda: MATRIX,
    "scipy matrix": lambda: sp.lil_matrix(MATRIX),
    "dense": lambda: MATRIX.toarray(),
    "edge_index": lambda: torch.tensor(PAIRS.T),
    "EdgeIndex": lambda: EdgeIndex(torch.tensor(PAIRS.T).contiguous()),
    "pairs": lambda: list(CLUB.edges),
    "data set": KarateClub,
    "adj_t": lambda: Data(adj_t=torch.tensor(MATRIX.toarray()).to_sparse_csr(), num_nodes=34),
    "dict": lambda: {"edge_index": PAIRS.T, "edge_feat": None, "num_nodes": 34},
}


@pytest.mark.parametrize("name", OBJECTS)
def test_every_kind_of_object_gives_the_same_graph(name):
    graph = gclviz.load(OBJECTS[name]())
    assert graph.edges.tolist() == sorted(PAIRS.tolist()) and not graph.node_names


def test_frames_of_edges_and_nodes_are_read_as_files_are():
    nodes = pd.DataFrame(
        {"club": [club for _, club in CLUB.nodes(data="club")], "age": range(100, 32, -2)}
    )
    graph = gclviz.load(FRAME, nodes=nodes)
    assert (graph.class_names, graph.feature_names) == (("Mr. Hi", "Officer"), ("age",))


@pytest.mark.parametrize(
    ("source", "message"),
    [
        (lambda: np.ones((5, 3)), "an adjacency matrix is square"),
        (lambda: np.array([[0.5, 1, 2], [1, 2, 0]]), "whole numbers"),
        (lambda: [(0, 1), (2, 3)], "in each row or in each column"),
        (lambda: -MATRIX, "numbers from 0 up"),
        (lambda: FakeDataset(3, 9), r"has 3 graphs.*dataset\[0\]"),
        (lambda: Data(x=torch.eye(3)), "needs edges called edge_index"),
        (lambda: Data(torch.eye(3), EDGE_INDEX, y=torch.zeros(2)), "y has the shape"),
        (lambda: Data(torch.eye(3) / 0, EDGE_INDEX), "infinite"),
        (lambda: nx.Graph([(0, 1, {"weight": "heavy"})]), "weights must be numbers"),
    ],
)
def test_an_object_that_is_no_graph_says_why(source, message):
    with pytest.raises(GclvizError, match=message):
        gclviz.load(source())


def test_one_hot_y_gives_classes():
    y = torch.tensor([[0.0, 0, 1], [0, 0, 0], [1, 0, 0]])
    graph = gclviz.load(Data(torch.eye(3), EDGE_INDEX, y=y))
    assert (graph.labels.tolist(), graph.class_names) == ([1, -1, 0], ("Class 0", "Class 2"))


@pytest.mark.parametrize(
    ("y", "table"),
    [
        ([0.5, 1, 2], {"y": [0.5, 1, 2]}),
        ([[1, 1], [0, 1], [0, 0]], {"y[0]": [1, 0, 0], "y[1]": [1, 1, 0]}),
    ],
)
def test_a_y_that_holds_no_classes_becomes_columns(y, table):
    graph = gclviz.load(Data(torch.eye(3), EDGE_INDEX, y=torch.tensor(y)))
    assert graph.labels is None and graph.table.to_dict("list") == table
    assert any("gives no score" in note for note in graph.notes)


def test_what_is_done_to_an_object_is_told():
    x = torch.tensor([[2, 1], [torch.nan, torch.nan], [4, 1]])
    data = Data(x, EDGE_INDEX, edge_attr=torch.tensor([[1.0], [3], [2], [9]]))
    graph = gclviz.load(data)
    assert graph.x.tolist() == [[2, 1], [3, 0], [4, 1]] and x.isnan().sum() == 2
    told = " ".join(graph.notes)
    for done in ("directed edges were made", "1 self-loop", "'edge_attr'", "2 missing values"):
        assert done in told
    assert gclviz.load(data, columns={"edges": {"edge_attr": "weight"}}).weights.tolist() == [3, 2]
    assert "directed edges" not in " ".join(gclviz.load(MATRIX).notes)


def test_tensors_on_networkx_nodes():
    network = nx.path_graph(3)
    for node, own in network.nodes.items():
        own |= {
            "feat": torch.full((2,), node + 1.0, requires_grad=True),
            "y": torch.tensor(node % 2),
        }
        own["emb"] = torch.tensor([7, node])
    graph = gclviz.load(network)
    assert graph.x.tolist() == [[1, 1], [2, 2], [3, 3]] and graph.class_names == ("0", "1")
    assert any("Ignored node column 'emb'" in note for note in graph.notes)
    both = gclviz.load(network, columns={"nodes": {"emb": "feature"}})
    assert both.x[2].tolist() == [3, 3, 7, 2] and both.feature_names[2] == "emb[0]"


class Benchmark(list):
    """As OGB's own NodePropPredDataset is shaped."""

    def get_idx_split(self):
        return {"train": np.array([2]), "valid": np.array([0]), "test": np.array([1])}


def test_ogbs_split():
    dataset = Benchmark([({"edge_index": EDGE_INDEX, "node_feat": np.eye(3)}, np.ones((3, 1)))])
    given = gclviz.load(Data(torch.eye(3), EDGE_INDEX), split=dataset.get_idx_split())
    assert gclviz.load(dataset).roles.tolist() == given.roles.tolist() == [VALIDATION, TEST, TRAIN]
    parts = {"train": torch.arange(0, 34, 3), "valid": [1, 31], "test": [2, 32]}
    assert gclviz.train(CLUB, "raw", split=parts).graph.roles[:3].tolist() == [0, 1, 2]
    for wrong, message in (([0], "overlaps"), ([34], "neither a mask")):
        with pytest.raises(GclvizError, match=message):
            gclviz.load(CLUB, split=parts | {"test": wrong})


def test_hetero_data_is_one_graph_with_a_column_of_types():
    data = HeteroData()
    data["author"].x, data["venue"].num_nodes = torch.tensor([[5.0], [6]]), 1
    data["paper"].x, data["paper"].y = (
        torch.tensor([[1.0, 2], [3, 4], [1, 1]]),
        torch.tensor([1, 0, 1]),
    )
    data["author", "writes", "paper"].edge_index = torch.tensor([[0, 1], [1, 0]])
    data["paper", "in", "venue"].edge_index = torch.tensor([[0], [0]])
    split = {part: {"paper": [n]} for n, part in enumerate(("train", "valid", "test"))}
    graph = gclviz.load(data, split=split)
    assert graph.names[graph.edges].tolist() == [
        ["author 0", "paper 1"],
        ["author 1", "paper 0"],
        ["venue 0", "paper 0"],
    ]
    assert graph.table["type"].tolist() == ["author"] * 2 + ["venue"] + ["paper"] * 3
    assert dense(graph.x)[[0, 2, 3]].tolist() == [[5, 0, 0], [0, 0, 0], [0, 1, 2]]
    assert graph.feature_names == ("author[0]", "paper[0]", "paper[1]")
    assert graph.labels.tolist() == [-1, -1, -1, 1, 0, 1]
    assert graph.roles.tolist() == [-1, -1, -1, TRAIN, VALIDATION, TEST]
