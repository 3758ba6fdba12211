import gzip
import pickle

import networkx as nx
import numpy as np
import pytest
from scipy.io import savemat

from gclviz import GclvizError
from gclviz.graphs.graph import TEST, TRAIN, VALIDATION
from gclviz.graphs.readers import limits, read_graph
from tests.graphs.readers.helpers import classes_of, edges_of, npz, read, written, zipped


@pytest.mark.parametrize("format", ["graphml", "gexf", "gml"])
def test_directed_multigraphs_with_attributes(format):
    network = nx.MultiDiGraph()
    network.add_weighted_edges_from([("Zoë", "007", 1.0), ("Zoë", "007", 4.0), ("NA", "007", 2.5)])
    network.add_node("alone")
    nx.set_node_attributes(network, {"Zoë": "red", "007": "red", "NA": "blue"}, "club")
    content = written(lambda stream: getattr(nx, f"write_{format}")(network, stream))
    graph = read(content, name=f"g.{format}").graph
    assert edges_of(graph) == {("007", "Zoë"): 4, ("007", "NA"): 2.5}
    assert classes_of(graph) == {"Zoë": "red", "007": "red", "NA": "blue"}
    assert graph.num_nodes == 4 and graph.features is None
    assert any("directed edges were made undirected" in note for note in graph.notes)


def test_matrix_market_keeps_its_numbering_and_isolated_nodes():
    text = "%%MatrixMarket matrix coordinate real symmetric\n4 4 2\n2 1 1.5\n3 2 2\n"
    graph = read(text, name="g.mtx").graph
    assert (edges_of(graph), graph.num_nodes) == ({("1", "2"): 1.5, ("2", "3"): 2}, 4)


def test_npz_takes_the_first_split():
    masks = np.stack([np.eye(3, dtype=bool), np.eye(3, dtype=bool)[::-1]], axis=1)
    content = npz(
        edges=[[0, 1], [2, 1]],
        node_labels=[4, 7, -1],
        **dict(zip(("train_masks", "val_masks", "test_masks"), masks, strict=True)),
    )
    graph = read(content, name="g.npz").graph
    assert graph.edges.tolist() == [[0, 1], [1, 2]]
    assert graph.roles.tolist() == [TRAIN, VALIDATION, TEST]
    assert classes_of(graph) == {"0": "Class 4", "1": "Class 7"}


class Trap:
    def __reduce__(self):
        return pytest.fail, ("a user's file was unpickled",)


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("g.pt", pickle.dumps(Trap()), r"gclviz.load\(torch.load\('g.pt'"),
        ("g.pkl.gz", gzip.compress(pickle.dumps(Trap())), r"gclviz.load\(pickle.load"),
        ("g.npz", npz(edges=np.array([Trap()])), "'edges' as a pickle"),
        ("g.csv", pickle.dumps(Trap()), "g.csv"),
    ],
    ids=["torch", "gzipped", "in an npz", "renamed"],
)
def test_nothing_is_unpickled(name, content, message):
    with pytest.raises(GclvizError, match=message):
        read(content, name=name)


ROWS = "".join(f"{n},{n + 1}\n" for n in range(200))


@pytest.mark.parametrize(
    ("limit", "name", "content"),
    [
        ("bytes", "g.csv", ROWS),
        ("bytes after decompression", "g.csv.gz", gzip.compress(ROWS.encode())),
        ("bytes after decompression", "g.zip", zipped({"edges.csv": ROWS})),
        ("bytes of markup", "g.gml", "graph [ " + "node [ id 1 ] " * 20 + "]"),
        (
            "bytes after decompression",
            "g.mat",
            written(lambda s: savemat(s, {"A": np.eye(9)}, do_compression=True)),
        ),
        ("nodes", "g.net", "*Vertices 200"),
        ("rows", "g.csv", ROWS),
        ("nodes", "g.csv", ROWS),
        ("columns", "g.csv", "1," * 200),
        ("edges", "g.npz", npz(edges=np.zeros((200, 2), int))),
        ("features", "g.npz", npz(edges=[[0, 1]], node_features=np.ones((2, 200)))),
    ],
    ids=lambda value: value if isinstance(value, str) and len(value) < 30 else "",
)
def test_each_limit_is_enforced(monkeypatch, limit, name, content):
    monkeypatch.setitem(limits.LIMITS, limit, 100)
    with pytest.raises(GclvizError, match=f"or more {limit}, and the limit is 100"):
        read(content, name=name)


def test_a_size_that_a_header_claims_is_refused_before_it_is_allocated():
    about = {"descr": "<i8", "fortran_order": False, "shape": (10**12, 2)}
    header = written(lambda stream: np.lib.format.write_array_header_1_0(stream, about))
    with pytest.raises(GclvizError, match="too large"):
        read(zipped({"edges.npy": header}), name="g.npz")
    with pytest.raises(GclvizError, match="too large"):
        read(f"%%MatrixMarket matrix coordinate real general\n9 9 {10**12}\n", name="g.mtx")


def test_a_large_file_is_refused_unread(tmp_path, monkeypatch):
    monkeypatch.setitem(limits.LIMITS, "bytes", 100)
    (tmp_path / "g.csv").write_text(ROWS)
    monkeypatch.setattr("pathlib.Path.read_bytes", lambda path: pytest.fail("it was read"))
    with pytest.raises(GclvizError, match="too large"):
        read_graph(tmp_path / "g.csv")
