"""The estimates' agreement with the clock is measured by the benchmarks, not here."""

import re
from itertools import accumulate

import pytest
import torch

import gclviz
from gclviz.contrast.candidates import find_candidates
from gclviz.errors import GclvizError
from gclviz.graphs.generated import Recipe, generate
from gclviz.registry import METHODS
from gclviz.runs import budget
from gclviz.runs.api import new_run
from gclviz.runs.loop import Trainer
from gclviz.runs.workload import Workload
from gclviz.settings import parse
from tests.samples import CPU, random_graph

GRAPH = generate(Recipe(nodes=12_000, features=64))


def needs(method="regcl", graph=GRAPH, **chosen):
    run = new_run(graph, method, chosen)
    return budget.memory_needed(graph, run.info, run.settings), budget.seconds_needed(run)


@pytest.mark.parametrize("method", METHODS)
def test_every_method_has_an_estimate(method):
    said = budget.describe_needs(new_run(random_graph(), method, {}))
    assert re.fullmatch(r"It needs about \d+ MB and (up to )?\d+ s\.", said)


@pytest.mark.parametrize(
    "more", [{"hidden": 2048}, {"head": 512}, {"k": 4}, {"delta": 5}, {"precision": "float32"}]
)
def test_more_work_is_foreseen(more):
    usual = {"hidden": 256, "head": 64, "k": 2, "delta": 1, "precision": "bfloat16"}
    (memory, seconds), (more_memory, more_seconds) = needs(**usual), needs(**usual | more)
    assert more_memory > memory and (more_seconds > seconds or "precision" in more)


def test_time_follows_epochs_and_the_exact_loss():
    assert 9 < needs(epochs=10_000)[1] / needs(epochs=1000)[1] < 10
    assert needs(negatives=0)[1] > needs()[1]


@pytest.mark.parametrize("k", [1, 2, 3])
def test_candidates_are_foreseen_within_a_factor_of_two(k):
    run = new_run(GRAPH, "regcl", {"k": k})
    found = len(find_candidates(GRAPH, k, CPU).pairs)
    assert 0.5 < Workload(GRAPH, run.info, run.settings).candidates / found < 2


@pytest.mark.parametrize("method", ["regcl", "dgi"])
def test_the_tensors_of_a_step_fit_the_estimate_and_fill_much_of_it(method):
    chosen = {"hidden": 512, "device": "cpu"}
    trainer = Trainer(new_run(GRAPH, method, chosen), record=False)
    with torch.profiler.profile(profile_memory=True) as profile:
        trainer.step()
    events = [e for e in profile.profiler.kineto_results.events() if e.name() == "[memory]"]
    peak = max(accumulate(e.nbytes() for e in sorted(events, key=lambda e: e.start_ns())))
    assert 0.2 < peak / needs(method, **chosen)[0] < 1


@pytest.mark.parametrize(("large", "named"), [({"hidden": 8192}, "hidden"), ({"k": 6}, "k")])
def test_a_refusal_names_settings_that_do_fit(large, named, monkeypatch):
    monkeypatch.setenv("GCLVIZ_MEMORY_GB", str(1.01 * needs()[0] / budget.GB))
    with pytest.raises(GclvizError, match=r"needs about .* is free\. It would fit with") as caught:
        gclviz.train(GRAPH, **large)
    advice = {k: parse(k, v) for k, v in re.findall(r"(\w+)=([\d,]+)", str(caught.value))}
    assert list(advice) == [named]
    Trainer(new_run(GRAPH, "regcl", large | advice))


@pytest.mark.parametrize(("limit", "said"), [("0.01", "use a smaller graph"), ("lots", "a number")])
def test_a_limit_that_nothing_fits_or_that_is_no_number(limit, said, monkeypatch):
    monkeypatch.setenv("GCLVIZ_MEMORY_GB", limit)
    with pytest.raises(GclvizError, match=said):
        gclviz.train(GRAPH)
