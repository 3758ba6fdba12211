from dataclasses import replace

import pytest
import torch

import gclviz
from gclviz import presets
from gclviz.methods.cca_ssg import cca_loss
from gclviz.registry import METHODS, additions, resolve_settings
from tests.samples import TINY, random_graph

GRAPHS = ["karate", "generated:nodes=60,anomalies=0.2"]


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize("name", [*GRAPHS, "cora", "citeseer"])
def test_quick_is_the_papers_method_and_no_larger(method, name, real_data):
    graph, info = gclviz.load(name), METHODS[method]
    quick, paper = (resolve_settings(method, graph, {"preset": p}) for p in ("quick", "paper"))
    assert not additions(info, graph, quick) and not additions(info, graph, paper)
    same = ("encoder", "activation", "batch_norm", "last_activation", "tau", "delta", "k", "kappa")
    assert all(getattr(quick, each) == getattr(paper, each) for each in same)
    assert len(quick.hidden) == len(paper.hidden) and quick.epochs <= paper.epochs
    assert all(a <= b for a, b in zip(quick.hidden, paper.hidden, strict=True))


def test_paper_is_the_authors_command_and_says_where_they_gave_none(real_data):
    cora = gclviz.load("cora")
    s = resolve_settings("regcl", cora, {"preset": "paper"})
    assert (s.hidden, s.head, s.tau, s.epochs, s.learning_rate) == (
        (1024, 512),
        512,
        0.2,
        500,
        5e-4,
    )
    assert (s.edge_drop, s.feature_mask) == ((0, 0.4), (0.4, 0.4))
    assert "gave none" not in presets.provenance("regcl", cora)
    run = gclviz.train("karate", preset="paper", **TINY)
    assert any("RingBDStack" in note and "gave none" in note for note in run.notes)


def test_cca_ssg_weighs_its_terms_as_its_authors_program_does():
    views = torch.randn(2, 50, 4, generator=torch.Generator().manual_seed(0), dtype=torch.float64)
    a, b = ((z - z.mean(0)) / z.std(0, correction=0) for z in views)
    apart = sum((z.T @ z / 50 - torch.eye(4)).square().sum() for z in (a, b))
    theirs = -(a.T @ b / 50).trace() + 1e-3 * apart
    weight = resolve_settings("cca-ssg", random_graph(), {"preset": "paper"}).decorrelation
    assert float(cca_loss(*views, weight)) == pytest.approx(2 * float(theirs) + 8)


@pytest.mark.parametrize("preset", ["quick", "paper", "tuned"])
def test_settings_follow_the_content_of_a_graph(preset, real_data, shared):
    cora = gclviz.load("cora")
    alike = replace(cora, name="", title="Mine"), gclviz.load(shared / "samples" / "cora.zip")
    settings = {resolve_settings("regcl", each, {"preset": preset}) for each in (cora, *alike)}
    assert len(settings) == 1


def test_every_known_graph_is_recognised(real_data):
    for name in presets._KNOWN_GRAPHS.values():
        assert presets.known_as(gclviz.load(name)) == name


def test_additions_are_named_however_they_came():
    graph = random_graph()
    assert gclviz.train(graph, preset="tuned", **TINY).additions
    assert gclviz.train(graph, smoothing=2, **TINY).additions == {"smoothing": 2}


@pytest.mark.parametrize("preset", ["quick", "tuned"])
def test_there_is_one_of_each_baseline_and_the_start_is_the_untrained_model(preset, real_data):
    metrics = gclviz.train("cora", preset=preset, epochs=1).metrics
    for method in ("propagation", "raw"):
        assert (
            metrics[f"{method}_test_accuracy"]
            == gclviz.train("cora", method).metrics["test_accuracy"]
        )
    untrained = gclviz.train("cora", "untrained", preset=preset)
    assert metrics["untrained_test_accuracy"] == untrained.metrics["test_accuracy"]


def test_a_detector_has_an_untrained_auc():
    metrics = gclviz.train(GRAPHS[1], "dci", finetune_epochs=2, **TINY).metrics
    assert 0 <= metrics["untrained_test_auc"] <= 1


def test_only_the_default_preset_narrows_regcl_for_a_huge_graph(monkeypatch):
    graph = gclviz.load("karate")
    monkeypatch.setattr("gclviz.presets.HUGE_NODES", graph.num_nodes - 1)
    assert resolve_settings("regcl", graph, {}).hidden == (256, 128)
    assert resolve_settings("regcl", graph, {"preset": "paper"}).hidden == (1024, 512)


def test_long_feature_rows_are_scaled_where_they_would_kill_the_encoder(real_data):
    photo, cora = gclviz.load("photo"), gclviz.load("cora")
    assert gclviz.train(photo, "gae", epochs=120).metrics["val_accuracy"] > 0.8
    assert resolve_settings("clusterscl", photo, {}).feature_scaling == "unit"
    assert resolve_settings("clusterscl", cora, {}).feature_scaling == "none"
