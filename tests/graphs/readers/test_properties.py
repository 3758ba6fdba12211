import contextlib
import gzip
import json

import networkx as nx
import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from gclviz import GclvizError
from gclviz.graphs.features import dense
from gclviz.graphs.readers import read_embeddings
from gclviz.graphs.summary import summarise
from tests.graphs.readers.helpers import npz, read, upload, workbook, written, zipped

EDGES = 'source,target,weight\na,b,1.5\nb,"c d",2\n"c d",a,3\n# end\n'
NODES = 'id,label,age,bio,split\na,x,1,some words,train\nb,y,2,more words,val\n"c d",x,3,,test\n'
NETWORK = nx.path_graph(["a", "b", "c"])
nx.set_node_attributes(NETWORK, 1.5, "age")
nx.set_edge_attributes(NETWORK, 2.0, "weight")
ARRAYS = {"edges": [[0, 1], [1, 2]], "node_features": np.eye(3), "node_labels": [0, 1, 0]}
WHOLE = {
    "g.csv": EDGES.encode(),
    "g.csv.gz": gzip.compress(EDGES.encode(), mtime=0),
    "g.zip": zipped({"edges.csv": EDGES, "nodes.csv": NODES}),
    "g.xlsx": workbook(Sheet1=[["source", "target"], ["a", 1]]),
    "g.parquet": written(pd.DataFrame({"source": ["a", "b"], "target": [1, 2]}).to_parquet),
    "g.graphml": written(lambda stream: nx.write_graphml(NETWORK, stream)),
    "g.gexf": written(lambda stream: nx.write_gexf(NETWORK, stream)),
    "g.gml": written(lambda stream: nx.write_gml(NETWORK, stream)),
    "g.mtx": b"%%MatrixMarket matrix coordinate real general\n3 3 2\n1 2 1.5\n2 3 2\n",
    "g.npz": npz(**ARRAYS),
    "g.json": json.dumps(nx.node_link_data(NETWORK)).encode(),
    "g.net": written(lambda stream: nx.write_pajek(nx.path_graph("abc"), stream)),
    "g.adjlist": b"# made\na b c\n#b c\nc\n",
    "matrix.csv": nx.to_pandas_adjacency(NETWORK).to_csv().encode(),
    "g.npy": written(lambda stream: np.save(stream, np.ones((3, 3)))),
    "nodes.csv": NODES.encode(),
    "z.csv": b"id,z0,z1\na,1,2\nb,3,4\nc d,5,6\n",
    "z.npy": written(lambda stream: np.save(stream, np.eye(3))),
}
PATCHES = st.binary(max_size=4) | st.text("\n,;\"'#-.0e9 <>[]é", max_size=4).map(str.encode)
DAMAGE = st.lists(
    st.tuples(st.integers(0, 9999), st.sampled_from([0, 1, 1, 2, 9, 9999]), PATCHES),
    min_size=1,
    max_size=3,
)


@pytest.mark.parametrize("name", WHOLE)
@settings(max_examples=40, derandomize=True, database=None, deadline=None)
@given(damage=DAMAGE)
def test_a_damaged_file_gives_a_graph_or_a_message(name, damage):
    content = WHOLE[name]
    for position, length, patch in damage:
        start = position % (len(content) + 1)
        content = content[:start] + patch + content[start + length :]
    with contextlib.suppress(GclvizError):
        if name.startswith("z."):
            assert np.isfinite(read_embeddings(upload(name, content), read(EDGES).graph)).all()
        else:
            reading = read(EDGES, content) if name == "nodes.csv" else read(content, name=name)
            assert summarise(reading.graph, reading.columns)["nodes"] > 0


@settings(max_examples=40, derandomize=True, database=None, deadline=None)
@given(
    seed=st.integers(0, 999),
    title=st.sampled_from(["label", "class", "team", "y", "age"]),
    classes=st.sampled_from([["red", "green", "blue"], [0, 1], [10, 20, 35]]),
    ids=st.sampled_from(["{}", "user {}", "{:04}"]),
    data=st.data(),
)
def test_neither_the_label_nor_the_ids_reach_the_features(seed, title, classes, ids, data):
    rng, size = np.random.default_rng(seed), 30
    names = [ids.format(number) for number in rng.permutation(size)]
    codes, honest = rng.permutation(size) % len(classes), rng.normal(size=size)
    labels = np.array(classes)[codes]
    columns = {
        "id": names,
        "account": names,
        "other_id": rng.permutation(size) + 500,
        title: labels,
        "copy": labels,
        "recoded": codes * 7 + 3,
        f"{title}_{classes[0]}": codes == 0,
        "height": honest,
    }
    nodes = pd.DataFrame(columns)[data.draw(st.permutations(list(columns)))].to_csv()
    edges = pd.DataFrame({"source": names[1:], "target": names[:-1]}).to_csv(index=False)
    graph = read(edges, nodes, label=title).graph
    assert [graph.class_names[label] for label in graph.labels] == list(map(str, labels))
    expected = ((honest - honest.mean()) / honest.std())[:, None]
    np.testing.assert_allclose(dense(graph.features), expected, atol=1e-5)
