from dataclasses import replace

import numpy as np
import pytest
import torch
import torch.nn.functional as F
from torch.testing import assert_close

from gclviz.analysis.evaluation import Protocol
from gclviz.registry import METHODS, resolve_settings
from gclviz.training import recording
from gclviz.training.api import new_run
from gclviz.training.loop import Trainer
from tests.samples import random_graph

GRAPH = replace(
    random_graph(200, 500), labels=(np.arange(200) % 5 == 0).astype(int), class_names=()
)
PLAIN = {"hidden": 8, "dropout": 0, "precision": "float32", "device": "cpu"}


def begun(**settings):
    trainer = Trainer(new_run(GRAPH, "supervised", PLAIN | settings), record=False)
    return trainer._begin()


def test_a_balanced_loss_is_the_mean_of_the_classes_means():
    stage = begun(balance=True)
    logits = stage.classifier(stage.method.embed(stage.method.context.exact))[stage.train_nodes]
    each = F.cross_entropy(logits, stage.train_labels, reduction="none").detach()
    wanted = (each[stage.train_labels == 0].mean() + each[stage.train_labels == 1].mean()) / 2
    assert stage.epoch()["loss"] == pytest.approx(wanted.item(), rel=1e-5)


def test_averaging_keeps_a_moving_average_and_leaves_the_descent_alone():
    plain, averaged = begun(averaging=0), begun(averaging=0.8)
    wanted = plain.classifier.weight.detach().clone()
    for _ in range(4):
        wanted = 0.8 * wanted + 0.2 * plain.classifier.weight.detach()
        averaged.best_score = -1  # so that the last epoch is the best
        assert plain.epoch()["loss"] == averaged.epoch()["loss"]
    resumed = begun(averaging=0.8)
    resumed.restore(averaged.state())
    assert_close(resumed.average, averaged.average)
    averaged.conclude()
    assert_close(averaged.classifier.weight, wanted)
    assert not torch.allclose(plain.classifier.weight, wanted)


@pytest.mark.parametrize("name", ["dci-wiki", "dci-alpha", ""])
def test_anomaly_methods_share_one_encoder_and_one_fine_tuning(name):
    graph = replace(GRAPH, name=name, task="anomaly")
    joint = resolve_settings("supervised", graph, {})
    shared = set(METHODS["supervised"].setting_names) - {"scheme", "clusters"}
    for method in ("dci", "soft-dci", "dgi", "gae", "deepwalk", "clusterscl", "grace"):
        settings = resolve_settings(method, graph, {})
        assert all(getattr(settings, key) == getattr(joint, key) for key in shared)
    assert resolve_settings("regcl", graph, {}).encoder == "gcn" != joint.encoder


def test_the_start_and_the_end_are_embedded_once_and_a_resume_probes_nothing(monkeypatch):
    taken, take = [], recording.take_snapshot
    monkeypatch.setattr(recording, "take_snapshot", lambda *a: taken.append(a[1]) or take(*a))
    first = Trainer(new_run(random_graph(), "grace", {"epochs": 2, "hidden": 8}))
    first.step()
    before = first.untrained
    with monkeypatch.context() as patch:
        patch.delattr(Protocol, "frozen")
        second = Trainer(replace(first.run))
        second.restore(first.checkpoint())
        second.step()
    second.step()
    assert taken == [0, 1, 2] and before and before.items() <= second.run.metrics.items()
