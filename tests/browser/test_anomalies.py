import re
from urllib.parse import unquote_plus

import pytest

GRAPH = "generated:nodes=60,anomalies=0.05,noise=0.2,features=32"  # three anomalies: three folds


def test_from_a_graph_to_its_suspects(visit):
    visitor = visit()
    visitor.open("/anomalies?graph=les-miserables")
    visitor.wait_for("has no labels")
    visitor.wait_for("Try a generated anomaly graph")

    visitor.open(f"/anomalies?graph={GRAPH}")
    visitor.press("Train DCI to find anomalies")
    visitor.wait_for("Export")  # which only a finished run has
    visitor.settle("folds")
    assert "only 3 folds" in visitor.text()
    folds = visitor.plot("folds", "Array.from(plot.data[0].y)")
    shown = float(visitor.metric("Test AUC").split()[0])
    assert len(folds) == 3 and shown == pytest.approx(sum(folds) / 3, abs=1e-3)
    assert 0 <= float(visitor.metric("Propagation baseline")) <= 1

    visitor.press("Suspects")
    visitor.settle("suspect-graph")
    visitor.click_node("suspect-graph", 7)
    visitor.wait_for("Clear selection")
    node = re.search(r"node=(\d+)", unquote_plus(visitor.page.url))[1]
    ringed = "Array.from(plot.data.findLast((trace) => trace.customdata).customdata)"
    assert visitor.plot("suspect-embedding", ringed) == [int(node)]

    visitor.press("By cluster")
    visitor.wait_for("own prototypes")
    visitor.slide("Clusters", ["cluster-rates"])
    visitor.wait_for("Retrain with")


def test_schemes_fill_in_beside_the_baselines(visit):
    visitor = visit()
    visitor.open(f"/anomalies?graph={GRAPH}&anomalies_tab=Schemes&seeds=1&sweep_epochs=2")
    visitor.press("Train 9 trials")
    visitor.wait_for("All 9 trials finished")
    visitor.settle("scores")
    assert "Decoupled DCI against Joint" in visitor.text()
    rows = visitor.plot("scores", "plot.layout.yaxis.ticktext")
    assert {"Joint", "Multi-task DCI", "Propagation"} <= set(rows)

    visitor.press("Inconsistency")
    visitor.settle("inconsistency")  # its first graph is the open one, whose trials are kept
    etas = visitor.plot("inconsistency", "Array.from(plot.data[0].x)")
    assert len(set(etas)) == 5 and "Train 20 more trials" in visitor.text()
