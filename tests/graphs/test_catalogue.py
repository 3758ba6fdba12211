import shutil

import numpy as np
import pytest

import gclviz
from gclviz import GclvizError
from gclviz.graphs.statistics import homophily


@pytest.mark.parametrize(
    ("name", "nodes", "edges"),
    [
        ("cora", 2708, 5278),
        ("CiteSeer", 3327, 4552),
        ("pubmed", 19717, 44324),
        ("photo", 7650, 119081),
        ("computers", 13752, 245861),
        ("cs", 18333, 81894),
        ("dci-wiki", 9227, 18257),
        ("airports", 3214, 18858),
        ("facebook-pages", 22470, 170823),
    ],
)
def test_a_real_graph_has_its_published_size(real_data, name, nodes, edges):
    graph = gclviz.load(name)
    assert (graph.num_nodes, graph.num_edges) == (nodes, edges)
    assert gclviz.load(name).fingerprint == graph.fingerprint  # now from the cache


@pytest.mark.parametrize(("name", "labelled"), [("reddit", 10000), ("alpha", 214), ("amazon", 278)])
def test_an_anomaly_graph_is_partly_labelled(real_data, name, labelled):
    graph = gclviz.load(f"dci-{name}")
    assert (graph.task, graph.features, (graph.labels >= 0).sum()) == ("anomaly", None, labelled)


def test_coras_class_names_match_the_original_files(real_data, shared):
    def sizes(graph):
        names = [name.lower().replace("_", " ") for name in graph.class_names]
        return dict(zip(names, np.bincount(graph.labels), strict=True))

    assert sizes(gclviz.load("cora")) == sizes(gclviz.load(shared / "samples" / "cora.zip"))


@pytest.mark.parametrize(("name", "file"), [("cora", "ind.cora.allx"), ("dci-wiki", "wiki.txt")])
def test_a_failed_download_says_what_to_put_where_and_leaves_nothing(home, name, file):
    with pytest.raises(GclvizError, match="could not be downloaded") as refusal:
        gclviz.load(name)
    assert file in str(refusal.value) and str(home / "datasets") in str(refusal.value)
    assert not [path for path in home.rglob("*") if path.is_file()]


def test_a_changed_anomaly_file_fails_its_checksum(home, data_home):
    folder = shutil.copytree(data_home / "datasets" / "dci-alpha", home / "datasets" / "dci-alpha")
    with (folder / "raw" / "alpha.txt").open("a") as file:
        file.write("1 2\n")
    with pytest.raises(GclvizError, match="checksum"):
        gclviz.load("dci-alpha")


def test_the_built_in_graphs_need_no_network():
    sizes = [(g.num_nodes, g.num_edges) for g in map(gclviz.load, ("karate", "Les Misérables"))]
    assert sizes == [(34, 78), (77, 254)]


@pytest.mark.parametrize("wanted", [0.1, 0.5, 0.9])
def test_the_generator_meets_its_homophily(wanted):
    graph = gclviz.load(f"generated:nodes=3000,classes=4,homophily={wanted}")
    assert homophily(graph.edges, graph.labels) == pytest.approx(wanted, abs=0.03)
    assert (graph.num_nodes, graph.num_classes) == (3000, 4) and "Generated" in graph.title


def test_citeseers_padding_has_no_label(real_data):
    graph = gclviz.load("citeseer")
    empty = graph.x.sum(axis=1) == 0
    assert empty.sum() == 15 and np.array_equal(graph.labels < 0, empty)


def test_an_airport_reads_as_itself(real_data):
    graph = gclviz.load("airports")
    node = graph.index_of["Frankfurt (FRA)"]
    assert graph.class_names[graph.labels[node]] == "Europe"
    assert graph.positions[node] == pytest.approx([8.57, 50.03], abs=0.01)
    assert graph.x[node, graph.feature_names.index("airline LH")] == 1
    assert graph.index_of["New York (JFK)"] in graph.neighbours(node)


def test_pages_of_one_name_are_told_apart(real_data):
    graph = gclviz.load("facebook-pages")
    assert len(graph.index_of) == graph.num_nodes and graph.num_classes == 4
    assert (
        graph.class_names[graph.labels[graph.index_of["U.S. Consulate General Mumbai"]]]
        == "government"
    )


def test_the_live_probe_stays_near_the_full_one_where_classes_are_small(real_data):
    run = gclviz.train("airports", "propagation")
    protocol, (split,) = run.protocol, run.protocol.splits
    live = protocol.validate(protocol.probe(run.embeddings, split, quick=True), split)
    assert live > run.metrics["val_accuracy"] - 0.04
