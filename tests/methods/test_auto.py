"""`auto`: its losses, and how it adapts."""

from dataclasses import replace

import numpy as np
import pytest
import torch
import torch.nn.functional as F
from sklearn.feature_extraction.text import TfidfTransformer
from torch.testing import assert_close

import gclviz
from benchmarks.auto_search import without_test_labels
from gclviz.graphs.splits import make_split
from gclviz.nn.mixture import USUAL_MIX
from gclviz.training import mixing
from gclviz.training.api import new_run
from gclviz.training.loop import Trainer
from tests.samples import random_graph

SMALL = {"width": 8, "epochs": 2, "precision": "float32"}
GRAPH = gclviz.load("generated:nodes=200")


def mix_of(run):
    return run.model().method.encoder.mix


@torch.no_grad()
def test_the_losses_are_discounted_infonce_and_dgis_on_tfidf_features():
    plain = {"edge_drop": 0, "feature_mask": 0, "negatives": 0, "cluster_weight": 0.2}
    method = Trainer(new_run(GRAPH, "auto", SMALL | plain)).method
    method.before_epoch(0)
    encoder, view = method.encoder, method.context.exact
    idf = torch.tensor(TfidfTransformer().fit(GRAPH.x).idf_).float()
    assert_close(F.normalize(encoder.rarity, dim=0), F.normalize(idf, dim=0))
    x, s = view.features.dense() * encoder.rarity, view.graph.propagate(torch.eye(200))
    u = method.head(s @ s @ x @ encoder.contrast)
    f, alike = (u @ u.T / 1.5).exp(), method.assignment[:, None] == method.assignment
    negatives = 2 * (f * torch.where(alike, 0.2, 1)).fill_diagonal_(0).sum(1)
    assert_close(method.contrast_loss(), (1 + negatives / f.diag()).log().mean())

    order = torch.randperm(200, generator=method.generator.clone_state())
    real, fake = ((s @ s @ s @ each @ (4 * encoder.infomax)).relu() for each in (x, x[order]))
    key = 4 * method.bilinear @ real.mean(0).sigmoid()
    expected = -(F.logsigmoid(real @ key) + F.logsigmoid(-fake @ key)).mean() / 2
    assert_close(method.infomax_loss(), expected)


def test_it_smooths_where_edges_help_and_keeps_the_features_where_they_do_not():
    helped = gclviz.train(GRAPH, "auto", **SMALL)
    assert max(mix_of(helped).values()) > 0 and mixing.in_words(mix_of(helped)) in helped.notes[-1]
    assert helped.metrics["test_accuracy"] > helped.metrics["raw_test_accuracy"] + 0.1
    assert_close(helped.model()(GRAPH).cpu(), torch.tensor(helped.embeddings))
    noisy = random_graph(300, 900)
    features = noisy.x + 3 * np.eye(noisy.x.shape[1], dtype=np.float32)[noisy.labels]
    alone = gclviz.train(replace(noisy, features=features), "auto", **SMALL)
    assert mix_of(alone) == mixing.FEATURES_ALONE
    assert alone.metrics["test_accuracy"] == alone.metrics["raw_test_accuracy"]


@pytest.mark.parametrize(
    "change",
    [{"labels": None}, {"labels": (np.arange(200) < 3).astype(int), "task": "anomaly"}],
    ids=["no labels", "folds"],
)
def test_nothing_is_chosen_without_validation_nodes_of_its_own(change):
    run = gclviz.train(replace(GRAPH, class_names=(), **change), "auto", **SMALL)
    assert mix_of(run) == USUAL_MIX and not any("chose" in note for note in run.notes)


def test_no_label_reaches_the_weights():
    shuffled = replace(GRAPH, labels=np.roll(GRAPH.labels, 7))
    one, other = (gclviz.train(each, "auto", **SMALL).weights for each in (GRAPH, shuffled))
    assert all(np.array_equal(one[name], other[name]) for name in one if name != "encoder.hops")


def test_a_part_goes_unsmoothed_only_for_a_gain_beyond_noise():
    best, noise = {"principal": 8, "contrast": 8}, np.tile([0.5, -0.5], 50)

    def chosen(gain):
        table = [(best, np.ones(100)), (best | {"plain": 0}, 1 - gain + noise)]
        return mixing.best_mix(lambda mix: next((e for m, e in table if m == mix), np.full(100, 2)))

    assert chosen(0.04) == best and chosen(0.06) == best | {"plain": 0}


def test_the_search_never_sees_a_test_label():
    hidden = without_test_labels(GRAPH)
    assert (hidden.labels[make_split(GRAPH).test] < 0).all() and len(make_split(hidden).test)
