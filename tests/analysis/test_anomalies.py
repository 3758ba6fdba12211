from dataclasses import replace

import numpy as np
import pytest
from sklearn import metrics

import gclviz
from gclviz.analysis.anomalies import Detection, Ranking


@pytest.mark.parametrize("decimals", [0, 1, 8])
def test_curves_equal_scikit_learns_with_or_without_ties(decimals):
    rng = np.random.default_rng(0)
    anomalous = rng.random(400) < 0.15
    scores = (anomalous + rng.normal(size=400)).round(decimals)
    ranking = Ranking.of(scores, anomalous)

    roc = metrics.roc_curve(anomalous, scores, drop_intermediate=False)
    precision, recall, _ = metrics.precision_recall_curve(anomalous, scores)
    np.testing.assert_allclose(ranking.roc, roc[:2])
    np.testing.assert_allclose(ranking.precision, precision[-2::-1])
    np.testing.assert_allclose(ranking.recall, recall[-2::-1])
    assert ranking.auc == pytest.approx(metrics.roc_auc_score(anomalous, scores))
    expected = metrics.average_precision_score(anomalous, scores)
    assert ranking.average_precision == pytest.approx(expected)


@pytest.mark.parametrize("rare", [0, 1])
def test_unfinished_folds_and_unlabelled_nodes_are_left_out(rare):

    graph = gclviz.load("generated:nodes=200,anomalies=0.25,noise=0.6,features=32")
    labels = graph.labels if rare else 1 - graph.labels
    graph = replace(graph, labels=np.where(np.arange(200) < 30, -1, labels), class_names=("a", "b"))
    protocol = gclviz.train(graph, "raw").protocol
    logits = [protocol.probe(graph.x, split) for split in protocol.splits[:3]]
    found = Detection(graph, protocol.results(logits)[1])

    tested = np.sort(np.concatenate([split.test for split in protocol.splits[:3]]))
    np.testing.assert_array_equal(found.tested, tested)
    assert found.folds == 3 and np.isfinite(found.scores[:30]).all()
    assert found.rate == pytest.approx((graph.labels[tested] == rare).mean())
    # The curves are drawn from the scores, and the run's AUC from the logits.
    drawn = [found.of_fold(fold).auc for fold in range(3)]
    np.testing.assert_allclose(drawn, found.results["fold_test_auc"])
    assert found.pooled.auc > 0.8

    clusters = np.where(graph.labels == -1, 2, np.arange(200) % 2)
    table = found.by_cluster(clusters, 3)
    odd = tested[tested % 2 == 1]
    expected = metrics.roc_auc_score(graph.labels[odd] == rare, found.scores[odd])
    assert table.loc[1, "auc"] == pytest.approx(expected)
    assert table.loc[1, "anomalous"] == (graph.labels[odd] == rare).sum()
    assert table.loc[2, "nodes"] == 30 and table.loc[2, ["rate", "auc"]].isna().all()


def mostly_class_one(names):
    graph = gclviz.load("generated:nodes=300,classes=2,noise=0.2")
    labels = graph.labels.copy()
    labels[np.flatnonzero(labels == 0)[40:]] = -1
    return replace(graph, labels=labels, class_names=names)


@pytest.mark.parametrize(
    ("names", "bad"),
    [
        (("ok", "fraud"), 1),
        (("Fraudster", "customer"), 0),
        (("not_spam", "spam"), 1),
        (("normal", "other"), 1),
        (("abnormal", "normal"), 0),
        (("red", "blue"), 0),
    ],
)
def test_the_names_say_which_class_heads_the_suspects_and_else_the_rarer_does(names, bad):
    graph = mostly_class_one(names)
    run = gclviz.train(graph, "propagation", task="anomaly")
    known = graph.labels >= 0
    assert metrics.roc_auc_score(graph.labels[known] == bad, run.anomaly_scores[known]) > 0.7
    assert Detection(graph, run.results).pooled.auc > 0.7


def test_a_run_that_stored_no_class_looked_for_the_rarer():
    assert Detection(mostly_class_one(("ok", "fraud")), {}).bad_class == 0


def test_the_chosen_class_heads_the_suspects_whatever_it_is_called():
    graph = gclviz.load("generated:nodes=200,classes=2,noise=0.2")
    graph = replace(graph, class_names=("fraud", "ok"))
    for name in graph.class_names:
        run = gclviz.train(gclviz.for_anomalies(graph, name), "raw")
        assert run.nodes()["class"][np.argsort(-run.anomaly_scores)[:20]].eq(name).all()


def test_with_only_bad_nodes_labelled_the_rest_are_presumed_normal():
    graph = gclviz.load("generated:nodes=200,anomalies=0.15,noise=0.2")
    known = replace(graph, labels=graph.labels - 1, class_names=("spam",), task="classification")
    with pytest.raises(gclviz.GclvizError, match="Presume"):
        gclviz.for_anomalies(known, "spam")
    presumed = gclviz.for_anomalies(known, "spam", presume_normal=True)
    assert np.array_equal(presumed.labels, graph.labels)
    assert gclviz.train(presumed, "raw").metrics["test_auc"] > 0.9
