import pytest

import gclviz
from gclviz.graphs.summary import summarise

SAMPLES = [
    ("quakers/quaker-edges.csv", "quakers/quaker-nodes.csv", 96, 162, {"classes": 0}),
    ("quakers/quakers-network.graphml", None, 96, 162, {"features": 0}),
    ("quakers", None, 96, 162, {}),
    (
        "lastfm_asia/lastfm_asia_edges.csv",
        "lastfm_asia/lastfm_asia_target.csv",
        7624,
        27806,
        {"classes": 18, "features": 0},
    ),
    ("football.gml", None, 115, 613, {"classes": 12, "features": 0}),
    ("polblogs.gml", None, 1490, 16715, {"classes": 2}),
    ("Les Miserables.gexf", None, 77, 254, {"weighted": True}),
    ("divided-they-blog.gexf", None, 1224, 16715, {"classes": 2}),
    ("as20graph.txt", None, 6474, 12572, {"weighted": False}),
    ("karate.mtx", None, 34, 78, {}),
    ("cora.zip", None, 2708, 5278, {"features": 1433, "classes": 7}),
    ("texas.npz", None, 183, 279, {"classes": 5}),
    ("squirrel_filtered.npz", None, 2223, 46998, {}),
    ("minesweeper.npz", None, 10000, 39402, {}),
    ("../datasets/Photo/raw/amazon_electronics_photo.npz", None, 7650, 119081, {"classes": 8}),
]


@pytest.mark.parametrize(("file", "table", "nodes", "edges", "more"), SAMPLES)
def test_real_files_have_their_published_counts(shared, file, table, nodes, edges, more):
    folder = shared / "samples"
    summary = summarise(gclviz.load(folder / file, table and folder / table))
    expected = {"nodes": nodes, "edges": edges} | more
    assert {key: summary[key] for key in expected} == expected
