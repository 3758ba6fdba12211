import numpy as np
import pytest

import gclviz
from gclviz import GclvizError
from gclviz.graphs.features import dense
from gclviz.graphs.graph import TEST, TRAIN, UNUSED, VALIDATION
from tests.graphs.readers.helpers import classes_of, read, roles_of, workbook, zipped
from tests.samples import TINY

EDGES = "source,target\na,b\nb,c\nc,d\nd,a\n"


def features(nodes, **options):
    return dense(read(EDGES, nodes, **options).graph.features)


def test_numbers_are_standardised_and_gaps_take_the_mean():
    graph = read(EDGES, "id;age\na;1,5\nb;n/a\nc;3,5\nd;\n").graph
    assert dense(graph.features).ravel().tolist() == [-1, 0, 1, 0]
    assert any("2 missing values" in note for note in graph.notes)


def test_categories_are_one_hot():
    found = features("id,town\na,Oslo\nb,Bern\nc,Oslo\nd,\n")
    assert found.tolist() == [[0, 1], [1, 0], [0, 1], [0, 0]]


def test_free_text_is_tfidf():
    found = features("id,bio\na,likes tea\nb,likes green tea\nc,plays chess\nd,writes code\n")
    alike = found @ found.T
    assert np.diag(alike) == pytest.approx(1)
    assert alike[0, 1] > 0.5 and alike[0, 2] == 0


def test_a_vector_in_a_cell_is_spread():
    found = features('id,x\na,"[0.5, 2]"\nb,[-1 3e0]\nc,\nd,"[0.5, 2]"\n')
    assert found.tolist() == [[0.5, 2], [-1, 3], [0, 0], [0.5, 2]]


@pytest.mark.parametrize("date", ["2020-01-1{}", "1{} Jan 2020", "January 1{}, 2020", "1{}/1/20"])
def test_dates_are_left_out_in_any_spelling(date):
    rows = "".join(f'{node},"{date.format(n % 2)}"\n' for n, node in enumerate("abcd"))
    assert read(EDGES, "id,joined\n" + rows).graph.features is None


@pytest.mark.parametrize(
    ("cells", "expected"),
    [
        ("red,Red,red.,blue", ["red", "red", "red", "blue"]),
        ("Aa,AA,Aa,aa", ["Aa", "AA", "Aa", "aa"]),
        ("1.0,1,2.0,", ["1", "1", "2", None]),
        ("0,1,-1,1", ["0", "1", None, "1"]),
        ("1,-1,1,-1", ["1", "-1", "1", "-1"]),
        ("EU,NA,EU,", ["EU", "NA", "EU", None]),
        ("cat,NA,cat,dog", ["cat", None, "cat", "dog"]),
    ],
)
def test_classes(cells, expected):
    rows = "".join(f"{node},{cell}\n" for node, cell in zip("abcd", cells.split(","), strict=True))
    found = classes_of(read(EDGES, "id,class\n" + rows).graph)
    assert [found.get(node) for node in "abcd"] == expected


def test_another_label_leaves_the_usual_one_out_of_the_features():
    nodes = "id,team,label,age\na,1,x,3\nb,1,y,5\nc,2,x,4\nd,2,y,9\n"
    reading = read(EDGES, nodes, label="TEAM")
    assert roles_of(reading) == {"id": "id", "team": "label", "label": "ignore", "age": "feature"}
    assert classes_of(reading.graph) == {"a": "1", "b": "1", "c": "2", "d": "2"}
    assert read(EDGES, nodes, label=False).graph.labels is None


def test_nodes_that_only_one_table_has_are_kept_and_told():
    graph = read(EDGES, "id,class,age\nz,x,1\na,x,2\nb,y,3\nc,y,4\nc,y,4\n").graph
    assert graph.node_names == ("z", "a", "b", "c", "d")
    assert graph.labels.tolist() == [0, 0, 1, 1, -1]
    assert graph.degrees.tolist() == [0, 2, 2, 2, 2]
    assert any("lacks" in note and "'d'" in note for note in graph.notes)


@pytest.mark.parametrize(
    "nodes",
    [
        "id,split\na,Train\nb,valid\nc,test\nd,\n",
        "id,train_mask,val_mask,test_mask\na,True,False,False\nb,0,1,0\nc,0,0,1\nd,0,0,0\n",
    ],
)
def test_the_files_own_split(nodes):
    graph = read(EDGES, nodes).graph
    assert graph.roles.tolist() == [TRAIN, VALIDATION, TEST, UNUSED]
    assert graph.features is None


@pytest.mark.parametrize(
    ("nodes", "options", "message"),
    [
        ("id,age\na,1\nb,2\na,3\n", {}, "row 4, column 'id'.*repeated from row 2"),
        ("id,age\nw,1\nx,2\n", {}, "none of its ids"),
        ("id,age\na,1\nb,2\nc,3\nd,old\n", {}, "row 5, column 'age': 'old'"),
        ("id,split\na,train\nb,tset\n", {}, "row 3, column 'split': 'tset'"),
        ("id,train_mask,test_mask\na,1,1\nb,0,1\n", {}, "two parts of the split"),
        ("id,age\na,1\n", {"label": "club"}, "no column 'club'. Choose from 'id', 'age'"),
        (None, {"label": "club"}, "no node table"),
    ],
)
def test_a_wrong_node_table_names_the_cause(nodes, options, message):
    with pytest.raises(GclvizError, match=message):
        read(EDGES, nodes, **options)


NODES = "id,class\na,x\nb,x\nc,y\nd,y\n"


def cells(text):
    return [line.split(",") for line in text.splitlines()]


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("named.zip", zipped({"nodes.csv": NODES, "edges.csv": EDGES})),
        ("unnamed.zip", zipped({"a.csv": NODES, "b.csv": EDGES})),
        ("book.xlsx", workbook(People=cells(NODES), Ties=cells(EDGES))),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_both_tables_in_one_file(name, content):
    graph = read(content, name=name).graph
    assert (graph.num_edges, classes_of(graph)) == (4, dict(zip("abcd", "xxyy", strict=True)))


@pytest.mark.parametrize(
    ("edges", "nodes"),
    [
        ("a,b\nb,c\n", None),
        (EDGES, "id,class\na,x\nb,x\nc,y\nd,\nalone,\n"),
        ("source,target,weight\na,b,1e-60\nb,c,1e9\nc,d,1\n", None),
    ],
    ids=["three bare nodes", "partial labels, a class of one and an isolated node", "weights"],
)
def test_incomplete_graphs_train(edges, nodes):
    run = gclviz.train(read(edges, nodes).graph, **TINY)
    assert np.isfinite(run.embeddings).all()
    assert run.conflict().index.tolist() == run.graph.names.tolist()


def test_weights_reach_the_encoder():
    nodes = "id,age\na,1\nb,5\nc,2\n"
    light, heavy = (
        gclviz.train(read(f"a,b,1\nb,c,{weight}\n", nodes).graph, "dgi", **TINY).embeddings
        for weight in (1, 9)
    )
    assert not np.allclose(light, heavy, atol=1e-3)
