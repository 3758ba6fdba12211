import io
import xml.etree.ElementTree as ElementTree
from dataclasses import replace

import igraph
import networkx as nx
import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import gclviz
from gclviz.analysis.snapshot import Snapshot
from gclviz.export import graph_files
from gclviz.export.graph_files import graph_bytes
from gclviz.export.report import report_html
from gclviz.export.tables import table, table_bytes
from gclviz.graphs.graph import Graph, undirected_pairs
from gclviz.graphs.readers import Upload, read_embeddings, read_graph
from gclviz.results.run import GIVEN, Run
from gclviz.settings import Settings
from tests.graphs.readers.helpers import classes_of, edges_of
from tests.samples import random_graph

TRICKY = ["=1+1", "<b>x</b>", "$a$", "007", "7", "NA", "1e3", "1.0", "'007", "#a", "% b", "a\n# b"]
TRICKY += ["source", "id", "total", "n1", "-", "0", "a,b", 'say "hi"', "{'a'}"]
NAMES = st.sampled_from(TRICKY) | st.text("ab01 ,;|'\"=#&é田\t", min_size=1).map(str.strip)


@st.composite
def runs(draw):
    names = draw(st.lists(NAMES.filter(bool), min_size=2, max_size=9, unique=True))
    size, rng = len(names), np.random.default_rng(draw(st.integers(0, 999)))
    ends = np.hstack([[[0], [1]], rng.integers(size, size=(2, draw(st.integers(0, 12))))])
    edges, weights = undirected_pairs(*ends, size, rng.uniform(0.1, 9, ends.shape[1]))
    graph = Graph(
        title="any",
        num_nodes=size,
        edges=edges,
        weights=weights,
        labels=rng.integers(-1, 2, size),
        class_names=("=red", "blue"),
        node_names=tuple(names),
    )
    z = rng.normal(size=(size, 3)).astype(np.float32)
    return Run(graph, GIVEN.name, Settings(clusters=2), "any", snapshots=[Snapshot(0, "Given", z)])


@pytest.mark.parametrize("format", ["csv", "parquet", "graphml", "gexf"])
@settings(max_examples=25, derandomize=True, database=None, deadline=None)
@given(run=runs())
def test_any_graph_survives_export_and_import(format, run):
    def exported(name):
        return Upload(f"{name}.{format}", table_bytes(table(run, name), format))

    if format in ("csv", "parquet"):
        graph = read_graph(exported("edges"), exported("clusters")).graph
        assert np.array_equal(read_embeddings(exported("embeddings"), graph), run.embeddings)
    else:
        graph = read_graph(Upload(f"g.{format}", graph_bytes(run, format))).graph
    learned = replace(run.graph, edges=run.learned().edges, weights=run.learned().weights)
    assert graph.names.tolist() == run.graph.names.tolist()
    assert edges_of(graph) == pytest.approx(edges_of(learned))
    assert classes_of(graph) == classes_of(run.graph)


@pytest.mark.parametrize("format", ["graphml", "gexf"])
def test_every_node_result_is_an_attribute(format):
    graph = replace(random_graph(classes=2), task="anomaly")
    run = gclviz.from_embeddings(graph, graph.features)
    content = graph_bytes(run, format, tau=0.2, delta=2, clusters=4)
    network = getattr(nx, f"read_{format}")(io.BytesIO(content))
    assert network.number_of_edges() == 2 * graph.num_edges
    assert {status for *_, status in network.edges(data="status")} == {"kept", "added"}
    for name, values in {
        "conflict_total": run.conflict(0.2)["total"],
        "cluster": run.clusters(4).assignment,
        "anomaly_score": run.anomaly_scores,
    }.items():
        assert [network.nodes[str(n)][name] for n in range(40)] == pytest.approx(list(values))


def test_control_characters_leave_the_xml_readable():
    graph = gclviz.load(nx.path_graph(["a\x1b", "b", "c"]))
    content = graph_bytes(gclviz.from_embeddings(graph, np.eye(3)))
    assert list(nx.read_graphml(io.BytesIO(content))) == ["a␛", "b", "c"]


@pytest.fixture
def described(monkeypatch):
    """A run whose nodes have the user's own columns, some under names that gclviz uses too."""
    monkeypatch.setattr(graph_files, "_BLOCK_ROWS", 16)
    names = (*TRICKY, *(f"Zoë {n}" for n in range(40 - len(TRICKY))))
    own = {
        'a "b" <c> & d': pd.Series([*TRICKY, *[None] * (40 - len(TRICKY))], dtype="str"),
        "weight": np.linspace(-1e-9, 1e20, 40),
        "Label": pd.Series([None, *range(39)], dtype="Int64"),
        "id": ["</node>"] * 40,
        "=cmd()": ["=1+1"] * 40,
    }
    graph = replace(random_graph(), node_names=names, table=pd.DataFrame(own))
    return gclviz.from_embeddings(graph, graph.features)


@pytest.mark.filterwarnings("ignore:Could not add vertex ids")
def test_igraph_reads_the_graphml_as_the_tables_have_it(described, tmp_path):
    run, own = described, described.graph.table
    (tmp_path / "g.graphml").write_bytes(graph_bytes(run, delta=1.5))
    read = igraph.Graph.Read_GraphML(str(tmp_path / "g.graphml"))
    assert not read.is_directed() and read.vs["label"] == run.graph.names.tolist()
    edges = table(run, "edges", delta=1.5).query("status != 'dropped'")
    found = {frozenset(read.vs[e.tuple]["label"]): (e["weight"], e["status"]) for e in read.es}
    assert len(found) == read.ecount() == len(edges)
    for edge in edges.itertuples():
        assert found[frozenset(edge[1:3])] == (pytest.approx(edge.weight), edge.status)
    assert read.vs["conflict_excess"] == pytest.approx(run.conflict()["excess"].tolist())
    assert read.vs["class"] == table(run, "conflict")["class"].tolist()
    # igraph leaves an ampersand in a column's name escaped, whoever wrote the file.
    assert read.vs['a "b" <c> &#38; d'] == own.iloc[:, 0].fillna("").tolist()
    assert read.vs["weight"] == own["weight"].tolist()
    assert read.vs["Label (yours)"][1:] == list(range(39)) and np.isnan(read.vs["Label (yours)"][0])
    assert set(read.vs["id (yours)"]) == {"</node>"}


def test_gexf_declares_all_that_it_uses_and_holds_what_the_graphml_does(described):
    content = graph_bytes(described, "gexf")
    root = ElementTree.fromstring(content)
    for kind in ("node", "edge"):
        ids = [each.get("id") for each in root.findall(f".//{{*}}{kind}")]
        declared = [each.get("id") for each in root.find(f".//{{*}}attributes[@class='{kind}']")]
        used = {each.get("for") for each in root.findall(f".//{{*}}{kind}//{{*}}attvalue")}
        assert len(set(ids)) == len(ids) and sorted(used) == sorted(declared)
    gexf, graphml = (
        nx.read_gexf(io.BytesIO(content)),
        nx.read_graphml(io.BytesIO(graph_bytes(described))),
    )
    assert dict(gexf.nodes(data=True)) == dict(graphml.nodes(data=True))
    assert nx.get_edge_attributes(gexf, "weight") == nx.get_edge_attributes(graphml, "weight")


def test_the_node_table_carries_the_users_columns_as_text(described, monkeypatch):
    monkeypatch.setattr("gclviz.analysis.umap_process.embed", lambda *given, **_: given[2])
    nodes, own = table(described, "nodes"), described.graph.table
    stored = pd.read_parquet(io.BytesIO(table_bytes(nodes, "parquet")))
    pd.testing.assert_frame_equal(stored[own.columns], own, check_dtype=False)
    sheet = pd.read_csv(io.BytesIO(table_bytes(nodes)), dtype=str)
    assert set(sheet["'=cmd()"]) == {"'=1+1"} and sheet["Label"][1] == "0"
    assert "</node>" not in report_html(described)
