import threading
from dataclasses import dataclass, field

import numpy as np
import pytest

import gclviz
from gclviz.errors import GclvizError
from gclviz.graphs.generated import Recipe
from gclviz.ops.progress import listener, report
from gclviz.registry import resolve_settings
from gclviz.runs import comparing, comparisons, conflict_claim, tasks
from gclviz.runs.claims import HOST
from gclviz.runs.sweep import Sweep

QUICK = {"epochs": 2, "hidden": (8,)}


def test_schemes_differ_in_nothing_but_loss_and_scheme():
    graph = gclviz.load("karate")
    trials = comparisons.schemes(graph, 1, QUICK | {"scheme": "joint"}).sweeps[0].trials
    settings = [resolve_settings(each.method, graph, each.settings) for each in trials]
    assert [each.scheme for each in settings] == ["joint", *["decoupled"] * 3, *["multitask"] * 3]
    shared = ("task", "encoder", "hidden", "dropout", "finetune_rate", "weight_decay", "balance")
    assert len({tuple(getattr(each, name) for name in shared) for each in settings}) == 1


def test_baselines_share_the_split_and_progress_spans_all_sweeps():
    graph = gclviz.load("generated:nodes=300")
    sweep = Sweep.of_grid(graph, "grace", seeds=2, split="per-class", **QUICK)
    comparison, heard = comparisons.beside_baselines("", sweep), []
    token = listener.set(heard.append)
    try:
        comparison.run()
    finally:
        listener.reset(token)
    table = comparison.table()
    assert len(table) == 6 and set(table["scored_on"]) == {"20 per class split"}
    assert heard == sorted(heard) and heard[0] == 0 and 5 / 6 < heard[-1] <= 1


def test_inconsistency_grows_along_the_drifts():
    recipe = Recipe(nodes=200, anomalies=0.1, noise=0.2, features=32)
    comparison = comparisons.inconsistency(comparisons.drifted(recipe), 1, QUICK)
    graphs = comparisons.along_inconsistency(comparison).drop_duplicates("graph")
    assert [Recipe.from_name(name).similarity for name in graphs["graph"]] == [*comparisons.DRIFTS]
    assert np.ptp(graphs["eta"]) > 0.2


def test_the_claim_measures_what_a_run_would_even_without_labels():
    graph = gclviz.load("les-miserables")
    comparison = conflict_claim.conflict_claim(graph, 1, QUICK)
    assert conflict_claim.mean_conflict(comparison, "total").isna().all(axis=None)
    comparison.run()
    regcl = gclviz.train(graph, "regcl", **QUICK)
    grace = gclviz.train(graph, "regcl", ggsl=False, gw_nce=False, **QUICK)
    expected = [grace.conflict(), regcl.conflict(), regcl.conflict(on="learned")]
    measured = conflict_claim.mean_conflict(comparison, "share").loc[0]
    np.testing.assert_allclose(measured, [each["share"].mean() for each in expected], rtol=1e-4)


@dataclass(eq=False)
class Endless:
    """Stands in for a comparison, and reports until it is stopped."""

    token: str
    size: int = 1
    reported: threading.Event = field(default_factory=threading.Event)

    def run(self):
        while True:
            report(0)
            self.reported.set()

    def goes_on(self):
        for _ in range(2):  # the first report may have begun before now
            self.reported.clear()
            if not self.reported.wait(10):
                return False
        return True


def started(owner, work):
    comparing.start(owner, work)
    return comparing.under_way(owner)[work.token].task


def test_shared_work_stops_only_when_its_last_owner_cancels():
    work = Endless("shared")
    task = started("ann", work)
    assert started("bob", work) is task and not comparing.under_way("eve")
    comparing.cancel("eve", work.token)
    comparing.cancel("ann", work.token)
    assert work.goes_on() and not comparing.under_way("ann")
    comparing.cancel("bob", work.token)
    assert task.done.wait(10) and task.cancelled
    comparing.collect("bob")  # has nothing to complain of


@pytest.mark.parametrize("limit", [(tasks, "ABANDONED_SECONDS"), (comparing, "GUEST_SECONDS")])
def test_a_guests_work_lapses_and_the_hosts_does_not(limit, monkeypatch):
    work = Endless("lapsing")
    task = started("ann", work)
    started(HOST, work)
    monkeypatch.setattr(*limit, -1)
    for owner in ("ann", HOST):
        comparing.under_way(owner)
    assert work.goes_on()
    comparing.cancel(HOST, work.token)
    assert task.done.wait(10)
    with pytest.raises(GclvizError, match="finished trials are kept"):
        comparing.collect("ann")


def test_a_guest_has_one_bounded_comparison_at_a_time():
    with pytest.raises(GclvizError, match="at most"):
        comparing.start("ann", Endless("large", comparing.GUEST_TRIALS + 1))
    task = started("ann", Endless("first"))
    with pytest.raises(GclvizError, match="another comparison"):
        comparing.start("ann", Endless("second"))
    comparing.cancel("ann", "first")
    assert task.done.wait(10)
