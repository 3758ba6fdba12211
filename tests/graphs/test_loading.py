from pathlib import Path

import networkx as nx
import pytest

import gclviz
from gclviz import GclvizError, Graph
from gclviz.graphs.loading import load_named


@pytest.fixture
def files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name in ("edges.csv", "karate", "bare"):
        Path(name).write_text("a,b\nb,c\n")
    Path("nodes.csv").write_text("id,team\na,x\nb,x\nc,y\n")
    return tmp_path


@pytest.mark.parametrize("source", ["edges.csv", Path("edges.csv"), "./karate", "bare"])
def test_a_path_is_read(files, source):
    assert gclviz.load(source).node_names == ("a", "b", "c")


def test_a_catalogue_name_wins_over_a_file(files):
    assert gclviz.load("karate").num_nodes == 34
    assert gclviz.load("generated:nodes=60,homophily=0.3").num_nodes == 60


def test_a_name_from_a_link_never_reads_a_file(files):
    for name in ("edges.csv", "bare", str(files / "edges.csv")):
        with pytest.raises(GclvizError, match="There is no graph"):
            load_named(name)


def test_a_graph_remembers_its_files_but_not_their_folder(files):
    graph = gclviz.load(files / "edges.csv", files / "nodes.csv", "team")
    stored = Graph.from_arrays(*graph.to_arrays())
    assert stored.origin == {"source": "edges.csv", "nodes": "nodes.csv", "label": "team"}
    assert stored.fingerprint == graph.fingerprint


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["karat"], "Did you mean 'karate'"),
        (["absent.csv"], "There is no file absent.csv"),
        (["karate", "absent.csv"], "There is no file absent.csv"),
        (["karate", None, "club"], "go with a file, an object or a node table"),
        ([nx.path_graph(3), None, None, {"nodes": {"a": "id"}}], "have no column 'a'"),
        ([42], "Cannot make a graph"),
    ],
)
def test_what_cannot_be_loaded_says_why(files, arguments, message):
    with pytest.raises(GclvizError, match=message):
        gclviz.load(*arguments)
