import networkx as nx
import numpy as np
import pandas as pd
import pytest

import gclviz
from gclviz import GclvizError
from gclviz.graphs.readers import read_embeddings
from tests.graphs.readers.helpers import read, upload, written

GRAPH = read("007,NA\nNA,b\nb,007\n").graph
Z = np.array([[0.1, 2], [-3, 4.5], [5, 6e-9]], np.float32)
SHUFFLED = pd.DataFrame(Z, index=GRAPH.names).iloc[[2, 0, 1]]
FILES = {
    "z.npy": written(lambda stream: np.save(stream, Z)),
    "pandas.csv": SHUFFLED.to_csv(),
    "labelled.csv": SHUFFLED.assign(label=[1, 0, 1]).to_csv(index_label="node"),
    "word2vec.txt": "3 2\n" + SHUFFLED.to_csv(sep=" ", header=False),
    "z.parquet": written(SHUFFLED.to_parquet),
}


@pytest.mark.parametrize("name", FILES)
def test_embeddings_arrive_in_the_graphs_order(name):
    assert np.array_equal(read_embeddings(upload(name, FILES[name]), GRAPH), Z)


def test_from_embeddings_takes_a_path_or_a_frame(tmp_path):
    (tmp_path / "z.csv").write_text(FILES["pandas.csv"])
    for z in (tmp_path / "z.csv", SHUFFLED, SHUFFLED.rename_axis("id").reset_index()):
        assert np.array_equal(gclviz.from_embeddings(GRAPH, z).embeddings, Z)


def test_a_frame_without_ids_is_not_matched_to_other_names():
    with pytest.raises(GclvizError, match="DataFrame"):
        read_embeddings(pd.DataFrame(Z), GRAPH)


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("z.csv", "id,a\n007,1\nNA,2\n", "missing 1 node: 'b'"),
        ("z.csv", "id,a\n7,1\nNA,2\nb,3\n", "row 2, column 'id': the graph has no node '7'"),
        ("z.csv", "id,a\n007,1\nNA,\nb,3\n", "row 3, column 'a': the value is missing"),
        ("z.npy", written(lambda stream: np.save(stream, Z[:2])), "2 rows, but the graph has 3"),
        ("z.npy", written(lambda stream: np.save(stream, Z * np.nan)), "row 0, column 0.*NaN"),
        ("z.npy", written(lambda stream: np.save(stream, Z.astype(object))), "pickle"),
        ("z.pt", b"x", r"gclviz.from_embeddings\(graph, torch.load"),
    ],
    ids=range(7),
)
def test_wrong_embeddings_name_the_cause(name, content, message):
    with pytest.raises(GclvizError, match=message):
        read_embeddings(upload(name, content), GRAPH)


NETWORK = nx.relabel_nodes(
    nx.planted_partition_graph(4, 15, 0.5, 0.03, seed=0), lambda n: f"v{n * 7 % 60}"
)
EDGES = "source,target\n" + "".join(f"{a},{b}\n" for a, b in NETWORK.edges)
CLASSES = dict(NETWORK.nodes(data="block"))
PLANTED = read(
    EDGES, "id,team\n" + "".join(f"{n},{c}\n" for n, c in CLASSES.items()), label="team"
).graph
GOOD = pd.DataFrame(np.eye(4)[PLANTED.labels], PLANTED.names) + np.random.default_rng(0).normal(
    0, 0.2, (60, 4)
)
GOOD = GOOD.astype(np.float32)


def npy(rows):
    return upload("z.npy", written(lambda stream: np.save(stream, rows)))


@pytest.mark.parametrize("graph", [PLANTED, read(EDGES).graph], ids=["node table", "edges alone"])
def test_rows_in_any_usual_order_land_on_their_nodes(graph):
    as_networkx = list(nx.parse_edgelist(EDGES.splitlines()[1:], delimiter=","))
    for order in (graph.names, as_networkx, sorted(CLASSES)):
        run = gclviz.from_embeddings(graph, npy(GOOD.loc[order].to_numpy()))
        assert np.array_equal(run.embeddings, GOOD.loc[graph.names])
        assert repr(order[3]) in run.notes[0]


def test_rows_in_an_unknown_order_are_asked_about():
    for seed in range(20):
        shuffled = GOOD.sample(frac=1, random_state=seed)
        with pytest.raises(GclvizError, match=r"whose row is whose.*order='edges'"):
            read_embeddings(npy(shuffled), PLANTED)
    assert np.array_equal(read_embeddings(npy(shuffled), PLANTED, shuffled.index), GOOD)
    assert np.array_equal(read_embeddings(npy(shuffled), PLANTED, "graph"), shuffled)
    with pytest.raises(GclvizError, match="each of the 60 nodes once"):
        read_embeddings(npy(shuffled), PLANTED, ["v0"] * 60)
    with pytest.warns(UserWarning, match="graph's own order"):
        gclviz.from_embeddings(PLANTED, shuffled.to_numpy())


def test_the_last_epoch_settles_the_order_for_all():
    noise, order = GOOD.sample(frac=1, random_state=0).set_axis(GOOD.index), sorted(CLASSES)
    run = gclviz.from_embeddings(PLANTED, {0: noise.loc[order].values, 5: GOOD.loc[order].values})
    assert (
        run.snapshots[0].embeddings.argmax(axis=1).tolist() == noise.values.argmax(axis=1).tolist()
    )


@pytest.mark.parametrize("titles", [["z0", "z1", "z2", "z3"], ["x", "y", "z", "w"], False])
@pytest.mark.parametrize("extra", ["team", "degree"])
def test_the_label_and_other_columns_are_no_dimensions(titles, extra):
    values = PLANTED.labels * 3 + 1 if extra == "team" else PLANTED.degrees
    text = GOOD.assign(extra=values).to_csv(header=titles and [*titles, extra])
    run = gclviz.from_embeddings(PLANTED, upload("z.csv", text))
    assert np.array_equal(run.embeddings, GOOD)
    assert "Read 4 dimensions" in run.notes[0]
    assert f"Left out '{extra if titles else 'Column 6'}'" in run.notes[0]


def test_a_gephi_file_matches_by_its_ids_or_its_labels():
    network = nx.path_graph([30, 10, 20])
    nx.set_node_attributes(network, {30: "Ann", 10: "Bob", 20: "Cy"}, "label")
    graph = read(written(lambda stream: nx.write_gexf(network, stream)), name="g.gexf").graph
    for keys in ([30, 10, 20], ["Ann", "Bob", "Cy"]):
        assert np.array_equal(read_embeddings(pd.DataFrame(Z, keys).iloc[::-1], graph), Z)
