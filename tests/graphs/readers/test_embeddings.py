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
        ("z.npy", written(lambda stream: np.save(stream, Z * np.nan)), "node '007'.*NaN"),
        ("z.npy", written(lambda stream: np.save(stream, Z.astype(object))), "pickle"),
        ("z.pt", b"x", r"gclviz.from_embeddings\(graph, torch.load"),
    ],
    ids=range(7),
)
def test_wrong_embeddings_name_the_cause(name, content, message):
    with pytest.raises(GclvizError, match=message):
        read_embeddings(upload(name, content), GRAPH)
