import networkx as nx
import numpy as np
import pandas as pd
import pytest

import gclviz
from gclviz import GclvizError, Graph
from tests.samples import random_graph

PEOPLE = """id,team,age,zip,bio,shift,member
a,red,31,007,likes cats and maps,day,true
b,blue,,010,likes dogs,night,false
c,red,45,123,=1+1 maps,day,true
d,blue,28,456,,night,true
"""


@pytest.fixture
def people(tmp_path):
    (tmp_path / "edges.csv").write_text("source,target\na,b\nb,c\nc,d\nd,e\n")
    (tmp_path / "nodes.csv").write_text(PEOPLE)
    return gclviz.load(tmp_path / "edges.csv", tmp_path / "nodes.csv", "team")


def test_a_file_keeps_its_columns_as_they_were_written(people):
    assert people.table.astype(object).where(people.table.notna(), None).to_dict("list") == {
        "age": [31, None, 45, 28, None],
        "zip": ["007", "010", "123", "456", None],
        "bio": ["likes cats and maps", "likes dogs", "=1+1 maps", None, None],
        "shift": ["day", "night", "day", "night", None],
        "member": ["true", "false", "true", "true", None],
    }


def test_each_feature_has_the_name_of_what_it_holds(people):
    held = pd.DataFrame(people.x, people.names, people.feature_names) != 0
    assert list(held.index[held["maps"]]) == ["a", "c"]
    assert list(held.index[held["shift = night"]]) == ["b", "d"]


def test_the_table_survives_storing_with_its_fingerprint(people):
    again = Graph.from_arrays(*people.to_arrays())
    pd.testing.assert_frame_equal(again.table, people.table)
    assert (again.fingerprint, again.feature_names) == (people.fingerprint, people.feature_names)


def test_a_method_never_sees_the_table(people):
    assert people.unlabelled.table is None


def test_a_frame_joins_a_pyg_graph_by_its_index_and_leaves_the_features():
    graph = random_graph()
    titles = pd.DataFrame({"title": [f"On {n}" for n in range(graph.num_nodes)], "year": 1999})
    joined = gclviz.load(graph.to_pyg(), nodes=titles.iloc[::-1].iloc[:-1])
    assert list(joined.captions[:3]) == ["0", "On 1", "On 2"] and joined.ids[1] == 1
    assert joined.x.shape == graph.x.shape and list(joined.table) == ["title", "year"]


def test_a_file_without_ids_joins_in_order_whatever_its_numbers(tmp_path):
    ranks = np.arange(34)[::-1] + 20
    pd.DataFrame({"rank": ranks, "side": ["x", "y"] * 17}).to_csv(tmp_path / "t.csv", index=False)
    graph = gclviz.load("karate", nodes=tmp_path / "t.csv", label="side")
    assert graph.table["rank"].tolist() == ranks.tolist()
    assert graph.class_names == ("x", "y") and graph.labels[:3].tolist() == [0, 1, 0]


def test_a_table_for_other_nodes_is_refused():
    with pytest.raises(GclvizError, match="holds the graph's node ids"):
        gclviz.load(nx.Graph([("a", "b")]), nodes=pd.DataFrame({"id": ["x", "y"], "v": [1, 2]}))


def test_networkx_attributes_go_in_and_come_out():
    network = nx.path_graph("abc")
    nx.set_node_attributes(network, {"a": 51.5, "b": 48.9, "c": 52.5}, "lat")
    nx.set_node_attributes(network, {"a": -0.1, "b": 2.4, "c": 13.4}, "lon")
    graph = gclviz.load(network)
    assert graph.positions[1].tolist() == [2.4, 48.9]
    assert graph.to_networkx().nodes["c"] == {"lat": 52.5, "lon": 13.4}
