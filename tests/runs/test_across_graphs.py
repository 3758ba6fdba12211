from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import normalized_mutual_info_score

import gclviz
from gclviz.runs.sweep_words import choice_words
from tests.export.test_vector import drawn
from tests.samples import TINY, blobs, random_graph


def test_several_graphs_are_swept_alike_and_drawn_side_by_side():
    graphs, grid = [random_graph(seed=seed) for seed in (0, 1)], {"k": [2, 1], "tau": [0.5, 1]}
    done = gclviz.sweep(graphs, "regcl", grid, seeds=2, hidden=8, epochs=1)
    alone = gclviz.sweep(graphs[1], "regcl", grid, seeds=2, hidden=8, epochs=1)
    pd.testing.assert_frame_equal(done.summary().loc["random (2)"], alone.summary())
    assert done.table()["graph"].value_counts().to_dict() == {"random": 8, "random (2)": 8}
    assert done.best().index[1] == ("random (2)", alone.best().name)
    pair = alone.summary().index[:2]
    assert done.difference(*pair)["mean"].iloc[1] == alone.difference(*pair).mean

    along = gclviz.plot(done, "along", score="nmi")
    (curve,) = along.select_traces({"xaxis": "x2", "name": "regcl tau=1"})
    assert list(curve.y) == list(alone.summary().query("tau == 1").sort_values("k")["nmi"])
    for name in ("along", "scores", "heat", "differences"):
        assert len(drawn(gclviz.plot(done, name)).axes) == 2


def test_a_graph_without_labels_is_refused_before_any_other_trains(home):
    with pytest.raises(gclviz.GclvizError, match=r"Misérables.* has too few labels"):
        gclviz.sweep([random_graph(), "les-miserables"], "dgi", **TINY)
    assert not (home / "trials").exists()


def test_nmi_is_that_of_the_test_nodes_and_near_0_without_structure():
    graph = random_graph(300, 600)
    groups = graph.labels.copy()
    test = gclviz.train(graph, "raw").protocol.splits[0].test
    groups[test[:40]] = (groups[test[:40]] + 1) % 3
    clear = replace(graph, features=blobs(groups, noise=0.01))
    found = gclviz.sweep([clear, graph], "raw", seeds=1).table()["nmi"]
    assert found[0] == pytest.approx(normalized_mutual_info_score(graph.labels[test], groups[test]))
    assert found[1] < 0.05


@pytest.mark.parametrize(
    ("seeds", "validation", "words"),
    [
        ([3], [0.5], "The only configuration"),
        ([3, 0, 0], [0.5, np.nan, np.nan], "The only one trained so far"),
        ([3, 1], [0.5, 0.9], "The one with the most seeds"),
        ([3, 3, 0], [0.5, 0.6, np.nan], "Chosen on validation, of the 2 trained so far"),
        ([3, 3, 3], [0.1 + 0.2, 0.3, 0.3], "Chosen on validation, in a tie with 2 more"),
    ],
)
def test_nothing_is_called_a_choice_that_was_none(seeds, validation, words):
    assert choice_words(pd.DataFrame({"seeds": seeds, "validation": validation})) == words
