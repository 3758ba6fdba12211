"""One graph as different programs save it, and tables whose ends have no known name."""

import json
from pathlib import Path

import networkx as nx
import numpy as np
import pandas as pd
import pytest
import scipy.io
import scipy.sparse as sp
from hypothesis import given, settings
from hypothesis import strategies as st

import gclviz
from gclviz import GclvizError
from gclviz.graphs.readers import ColumnError, advising, limits
from tests.graphs.readers.helpers import edges_of, npz, read, workbook, written, zipped

AWKWARD = Path(__file__).parent / "awkward"
REFUSED = {
    "lfs-pointer.csv": "Git LFS",
    "cytoscape-edge-table.csv": "no two columns have enough values in common",
}
TWELVE = nx.read_adjlist(AWKWARD / "neighbours.adjlist", nodetype=int)


@pytest.mark.parametrize("name", sorted(path.name for path in AWKWARD.iterdir()))
def test_the_awkward_files(name):
    if name in REFUSED:
        with pytest.raises(GclvizError, match=REFUSED[name]):
            gclviz.load(AWKWARD / name)
        return
    graph = gclviz.load(AWKWARD / name)
    assert (graph.num_nodes, graph.num_edges) == (12, 20)
    assert nx.is_isomorphic(graph.to_networkx(), TWELVE)
    if name in ("pyg-arrays.npz", "anomalies.mat"):
        assert (graph.features.shape[1], graph.num_classes) == (4, 2)


@pytest.mark.parametrize(
    ("name", "last"),
    [
        ("repeated-label.gexf", ("Site J", "Site K (10)", "Site K (11)")),
        ("cytoscape.gml", ("g9", "g10", "g11")),
        ("pajek.net", ("site J", "site K", "site L")),
        ("matrix-named.csv", ("site J", "site K", "site L")),
    ],
)
def test_nodes_keep_their_names(name, last):
    assert gclviz.load(AWKWARD / name).node_names[-3:] == last


NAMES = ["d", "a", "c", "b", "e"]
WEIGHTED = {("a", "d"): 1.5, ("a", "c"): 2, ("b", "c"): 3, ("b", "d"): 4}
NETWORK = nx.empty_graph(NAMES)
NETWORK.add_weighted_edges_from((*pair, weight) for pair, weight in WEIGHTED.items())
MATRIX = nx.to_pandas_adjacency(NETWORK)
LINKS = [{"source": a, "target": b, "weight": w} for (a, b), w in WEIGHTED.items()]
BY_POSITION = [own | {end: NAMES.index(own[end]) for end in ("source", "target")} for own in LINKS]
VERTICES = "*Vertices 5\n" + "".join(f'{n} "{name}" 0.1 0.2\n' for n, name in enumerate(NAMES, 1))
NAMED = {
    "pandas.csv": MATRIX.to_csv(),
    "columns in another order.csv": MATRIX[sorted(NAMES)].to_csv(index_label="source"),
    "totals.csv": MATRIX.assign(Total=9).T.assign(Total=9).to_csv(),
    "header only.csv": MATRIX.to_csv(index=False),
    "row names only.csv": MATRIX.to_csv(header=False),
    "r.txt": MATRIX.to_csv(sep=" ", index_label=False),
    "lower half.csv": MATRIX.where(np.tri(5, dtype=bool)).to_csv(sep=";", decimal=","),
    "title.xlsx": workbook(S=[["Ties"], [], [None, *NAMES], *MATRIX.reset_index().values.tolist()]),
    "matrix.parquet": written(MATRIX.to_parquet),
    "networkx.json": json.dumps(nx.node_link_data(NETWORK)),
    "d3.json": json.dumps({"nodes": [{"name": n} for n in NAMES], "links": BY_POSITION}),
    "cytoscape.cyjs": json.dumps(nx.cytoscape_data(NETWORK)),
    "in a.zip": zipped({"g.json": json.dumps(nx.node_link_data(NETWORK))}),
    "networkx.net": written(lambda stream: nx.write_pajek(NETWORK, stream)),
    "two kinds.net": VERTICES
    + '*Arcs :1 "likes"\n1 2 1.5\n2 3 2\n% and\n*Edges\n3 4 3 c Red\n4 1 4',
    "matrix.net": VERTICES + "*Matrix\n" + MATRIX.to_csv(sep=" ", header=False, index=False),
}


@pytest.mark.parametrize("name", NAMED)
def test_names_weights_and_an_isolated_node_survive(name):
    graph = read(NAMED[name], name=name).graph
    assert (edges_of(graph), graph.names.tolist()) == (WEIGHTED, NAMES)


DENSE = MATRIX.to_numpy()
NUMBERED = {
    "savetxt.txt": written(lambda stream: np.savetxt(stream, DENSE)),
    "pandas.csv": pd.DataFrame(DENSE).to_csv(),
    "no index.csv": pd.DataFrame(DENSE).to_csv(index=False),
    "dense.npy": written(lambda stream: np.save(stream, DENSE)),
    "any name.npz": npz(W=DENSE, year=np.arange(5)),
    "coo.npz": written(lambda stream: sp.save_npz(stream, sp.coo_matrix(DENSE))),
    "csc.npz": written(lambda stream: sp.save_npz(stream, sp.csc_array(DENSE))),
}


@pytest.mark.parametrize("name", NUMBERED)
def test_a_bare_matrix_numbers_its_nodes_and_takes_a_node_table(name):
    assert np.array_equal(
        nx.to_numpy_array(read(NUMBERED[name], name=name).graph.to_networkx()), DENSE
    )
    if name != "any name.npz":
        graph = read(NUMBERED[name], "id,class\n4,x\n3,x\n2,y\n1,y\n0,y\n", name).graph
        assert graph.degrees.tolist() == [0, 2, 2, 2, 2] and graph.num_classes == 2


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("g.adjlist", "# by networkx\na b c d\nb c\ne\n"),
        ("g.txt", "a: b, c, d\nb: a, c\nc: a, b\nd: a\ne:\n"),
        ("g.csv", "a,b,c,d\nb,c,,\nc,,,\nd,,,\ne,,,\n"),
        ("g.sif", "a pp b c d\nb pd c\ne\n"),
        ("g.json", '{"a": ["b", "c", "d"], "b": ["c"], "e": []}'),
        ("g.net", "*Vertices 5\n1 a\n2 b\n3 c\n4 d\n5 e\n*Edgeslist\n1 2 3 4\n2 3\n"),
    ],
)
def test_lists_of_neighbours(name, text):
    graph = read(text, name=name).graph
    assert ["".join(pair) for pair in edges_of(graph)] == ["ab", "ac", "ad", "bc"]
    assert graph.num_nodes == 5 and graph.weights is None


def test_a_mat_file_keeps_its_other_arrays_as_columns():
    arrays = {"homo": sp.csc_array(DENSE), "net_rur": sp.eye_array(5).tocsc(), "about": {"a": 1}}
    arrays |= {"label": [[0, 1, 0, 0, 1]], "Class": np.arange(5)[:, None] % 3}
    graph = read(
        written(lambda stream: scipy.io.savemat(stream, arrays, do_compression=True)), name="g.mat"
    ).graph
    assert (graph.num_edges, graph.labels.tolist()) == (4, [0, 1, 0, 0, 1])
    assert graph.table.to_dict("list") == {"Class": [0, 1, 2, 0, 1]}


def test_a_mat_file_that_crashes_scipy_is_refused():
    content = bytearray(written(lambda stream: scipy.io.savemat(stream, {"A": DENSE})))
    content[176] = 0  # the type of the matrix's numbers
    with pytest.raises(GclvizError, match=r"could not be read as a \.mat file"):
        read(bytes(content), name="g.mat")


@settings(max_examples=60, derandomize=True, database=None, deadline=None)
@given(
    seed=st.integers(0, 999),
    size=st.sampled_from([12, 60]),
    ids=st.sampled_from(["{}", "p{}"]),
    bipartite=st.booleans(),
    others=st.lists(
        st.sampled_from(["day", "year", "month", "kind", "score", "n", "row"]),
        max_size=3,
        unique=True,
    ),
    data=st.data(),
)
def test_the_ends_are_found_or_asked_for_and_never_mistaken(
    seed, size, ids, bipartite, others, data
):
    rng, rows = np.random.default_rng(seed), 3 * size
    first, second = rng.integers(size, size=(2, rows)) + np.array([[0], [1000 * bipartite]])
    columns = {
        "one": [ids.format(node) for node in first],
        "other": [ids.format(node) for node in second],
        "day": [f"2024-03-{day:02}" for day in rng.integers(1, 29, rows)],
        "year": rng.integers(2001, 2024, rows),
        "month": rng.choice(["Jan", "Feb", "Mar"], rows),
        "kind": rng.choice(["cites", "uses"], rows),
        "score": rng.random(rows),
        "n": rng.integers(1, 6, rows),
        "row": np.arange(rows),
    }
    frame = pd.DataFrame(columns)[data.draw(st.permutations(["one", "other", *others]))]
    text = frame.to_csv(index=False)
    try:
        graph = read(text).graph
    except ColumnError as question:
        assert bipartite or ids == "{}" or "may be a header" in str(question)
        graph = read(text, columns={"edges": {"one": "source", "other": "target"}}).graph
    pairs = zip(frame["one"], frame["other"], strict=True)
    assert edges_of(graph).keys() == {tuple(sorted(pair)) for pair in pairs if len(set(pair)) > 1}


BOOKS = "year,reader,book\n2020,Ann,Emma\n2021,Ann,Dune\n2021,Bob,Emma\n"


@pytest.mark.parametrize(
    ("interface", "advice"),
    [
        ("python", r"pass columns=\{'edges': \{'reader': 'source', 'book': 'target'\}\}"),
        ("shell", "add --edge-column reader=source --edge-column book=target"),
        ("page", "set 'reader' to source and 'book' to target under Edge columns"),
    ],
)
def test_a_question_names_the_candidates_and_how_to_answer(interface, advice):
    with (
        advising(interface),
        pytest.raises(ColumnError, match=f"'year', 'reader', 'book'.*{advice}"),
    ):
        read(BOOKS)


@pytest.mark.parametrize("header", [True, False])
def test_a_rectangular_matrix_is_not_taken_for_a_list_of_edges(header):
    visits = pd.DataFrame(np.random.default_rng(0).integers(3, size=(9, 6)), columns=[*"ABCDEF"])
    with pytest.raises(ColumnError, match="Which columns"):
        read(visits.to_csv(index=False, header=header))


def test_long_rows_and_long_cells():
    wide = pd.DataFrame(np.random.default_rng(0).normal(size=(3, 300)), ["a", "b", "c"])
    nodes = wide.to_csv(float_format="%.500f", index_label="id")
    assert read("a,b\nb,c\n", nodes).graph.features.shape == (3, 300)
    nodes = f'id,bio\na,"{"so, long " * 30_000}"\nb,two words\nc,more words\n'
    assert read("a,b\nb,c\n", nodes).graph.feature_names == ("long", "more", "so", "two", "words")


def test_a_stray_cell_costs_one_column(monkeypatch):
    monkeypatch.setitem(limits.LIMITS, "cells of a sheet", 40_000)
    rows = [["source", "target"], ["a", "b"], *[[]] * 11_997, {"XFD": "oops"}]
    with pytest.raises(GclvizError, match=r"row 12000: .*such as 'oops'"):
        read(workbook(Sheet1=rows), name="g.xlsx")
    with pytest.raises(GclvizError, match="cells of a sheet"):
        read(workbook(Sheet1=[{"XFD": 1}] * 3), name="g.xlsx")
