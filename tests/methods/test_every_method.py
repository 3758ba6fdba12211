"""What the loop promises of any method in the registry."""

from dataclasses import replace

import numpy as np
import pytest
import torch

import gclviz
from gclviz import presets
from gclviz.errors import GclvizError
from gclviz.registry import METHODS, resolve_settings
from gclviz.training.api import new_run
from gclviz.training.loop import Trainer
from tests.samples import random_graph, star

GRAPH = random_graph(90, 240)
SMALL = {"hidden": (8, 8), "head": 8, "epochs": 4, "finetune_epochs": 3, "device": "cpu"}
SMALL |= {"width": 8, "walk_steps": 4}


def small(name, **more):
    return {key: v for key, v in (SMALL | more).items() if key in METHODS[name].setting_names}


def finish(trainer):
    while trainer.step():
        pass
    return trainer.run


@pytest.mark.parametrize("name", METHODS)
def test_a_checkpoint_resumes_exactly_and_the_global_generator_is_untouched(name):
    before = torch.get_rng_state()
    first = Trainer(new_run(GRAPH, name, small(name)), record=False)
    if first.plan:
        first.step(), first.step(), first.step()
    second = Trainer(replace(first.run, rows=list(first.run.rows)), record=False)
    second.restore(first.checkpoint())
    assert np.array_equal(finish(first).embeddings, finish(second).embeddings)
    assert torch.equal(before, torch.get_rng_state())


@pytest.mark.parametrize("name", METHODS)
def test_test_labels_change_nothing_but_the_test_score(name):
    roles = (np.arange(90) // 30).astype(np.int8)
    graph = replace(GRAPH, roles=roles)
    scrambled = replace(graph, labels=np.where(roles == 2, 0, graph.labels))
    one, other = (
        finish(Trainer(new_run(each, name, small(name)), record=False))
        for each in (graph, scrambled)
    )
    assert np.array_equal(one.results["predictions"], other.results["predictions"])


@pytest.mark.parametrize("name", METHODS)
def test_it_detects_anomalies_and_feeds_the_views(name):
    graph = replace(GRAPH, labels=(np.arange(90) < 3).astype(int), class_names=(), task="anomaly")
    run = gclviz.train(graph, name, **small(name, epochs=2))
    assert np.isfinite(run.anomaly_scores).all()
    assert np.isfinite(run.conflict(on="augmented").to_numpy()).all()


@pytest.mark.parametrize("name", ["gca", "grade", "mvgrl", "gae", "deepwalk", "cca-ssg", "bgrl"])
def test_memory_is_linear_even_around_a_hub(name):
    graph = star(20_000)
    trainer = Trainer(new_run(graph, name, small(name, warmup=0, negatives=64)), record=False)
    with torch.profiler.profile(profile_memory=True) as profile:
        trainer.step()
    assert 0 < max(event.self_cpu_memory_usage for event in profile.events()) < 2000 * 20_000


@pytest.mark.parametrize(
    ("name", "settings", "reason"),
    [
        ("grace", {"encoder": "lookup"}, "passes no messages"),
        ("mvgrl", {"encoder": "gat"}, "diffusion"),
        ("dgi", {"encoder": "geniepath", "hidden": (8, 4)}, "equal widths"),
        ("untrained", {"epochs": 3}, "no setting"),
    ],
)
def test_a_mismatch_is_refused_with_its_reason(name, settings, reason):
    with pytest.raises(GclvizError, match=reason):
        gclviz.train(GRAPH, name, **settings)


@pytest.mark.parametrize("name", METHODS)
@pytest.mark.parametrize("preset", ["quick", "paper", "tuned"])
def test_every_preset_resolves_with_every_encoder(name, preset, monkeypatch):
    info, graph = METHODS[name], replace(GRAPH, labels=np.arange(90) % 2, class_names=())
    encoders = [{"encoder": each} for each in info.encoders if "encoder" in info.setting_names]
    for key in ("", "anomaly", *presets._KNOWN_GRAPHS.values()):
        monkeypatch.setattr(presets, "known_as", lambda graph, key=key: key)
        for chosen in [{}, *encoders]:
            task = "anomaly" if key.startswith(("anomaly", "dci-")) else "classification"
            settings = resolve_settings(
                name, replace(graph, task=task), chosen | {"preset": preset}
            )
            assert settings.encoder == chosen.get("encoder", settings.encoder)


@pytest.mark.parametrize(("name", "encoder"), [("regcl", "gcn"), ("grace", "gat")])
def test_a_seed_repeats_exactly_on_two_threads(name, encoder):
    """On a graph that is large enough for torch to share its sums out."""
    graph, threads = gclviz.load("generated:nodes=3000"), torch.get_num_threads()
    torch.set_num_threads(2)
    try:
        runs = [new_run(graph, name, small(name, encoder=encoder)) for _ in range(2)]
        first, second = (finish(Trainer(run, record=False, score_start=False)) for run in runs)
    finally:
        torch.set_num_threads(threads)
    assert np.array_equal(first.embeddings, second.embeddings)
