import threading
import time

import numpy as np
import pytest

import gclviz
from gclviz import GclvizError
from gclviz.runs import job, queue, store
from gclviz.runs.api import new_run
from gclviz.runs.claims import HOST
from gclviz.runs.loop import Trainer
from tests.samples import eventually, random_graph

ENDLESS = 100_000


def planned(epochs=6, **settings):
    return new_run(random_graph(), "regcl", {"hidden": 8, "head": 8, "epochs": epochs} | settings)


@pytest.fixture
def jobs():
    made = queue.Queue()
    yield made
    made.close()


def finished(run):
    eventually(lambda: store.describe(run.id).status == "finished")
    return store.load(run.id)


def paused_at(jobs, run, owner):
    jobs.pause(run.id, owner)
    time.sleep(0.3)
    eventually(lambda: store.describe(run.id).epoch >= jobs.standing(run.id, owner).epoch > 0)
    return jobs.standing(run.id, owner).epoch


def test_identical_work_is_done_once(jobs, monkeypatch):
    built = []
    monkeypatch.setattr(job, "Trainer", lambda run: built.append(run) or Trainer(run))
    for owner in ("ann", "bob"):
        jobs.submit(planned(), owner)
    run = finished(planned())
    jobs.submit(planned(), "cat")
    assert len(built) == 1 and [each.id for each in store.runs_of("cat")] == [run.id]


def test_pause_step_and_stop(jobs):
    run = planned(ENDLESS)
    jobs.submit(run, "ann")
    epoch = paused_at(jobs, run, "ann")
    assert paused_at(jobs, run, "ann") == epoch + 1
    assert jobs.standing(run.id, "ann").run.snapshot().epoch == epoch + 1
    stopped = jobs.stop(run.id, "ann")
    assert (stopped.status, stopped.epoch) == ("stopped", epoch + 1)
    assert [each.id for each in store.runs_of("ann")] == [stopped.id]


def test_one_visitors_pause_and_stop_touch_no_other(jobs):
    run = planned(ENDLESS)
    for owner in ("ann", "bob"):
        jobs.submit(planned(ENDLESS), owner)
    jobs.pause(run.id, "ann")
    eventually(lambda: jobs.standing(run.id, "bob").epoch > jobs.standing(run.id, "ann").epoch + 5)
    assert jobs.standing(run.id, "ann").paused and not jobs.standing(run.id, "bob").paused
    jobs.stop(run.id, "ann")
    epoch = jobs.standing(run.id, "bob").epoch
    eventually(lambda: jobs.standing(run.id, "bob").epoch > epoch)
    assert jobs.standing(run.id, "ann") is None and store.describe(run.id)


def test_a_failure_is_told_to_its_owner_and_spares_the_rest(jobs):
    bad, good = planned(learning_rate=1e30), planned()
    jobs.submit(bad, "ann")
    jobs.submit(good, "bob")
    eventually(lambda: "diverged" in jobs.standing(bad.id, "ann").error)
    assert finished(good).metrics["test_accuracy"] > 0
    eventually(lambda: store.runs_of("ann") == [])


def test_everyones_first_job_goes_before_anyones_second(jobs):
    runs = [planned(ENDLESS, seed=seed) for seed in range(6)]
    owners = ["ann"] * 3 + ["bob", "cat", "dan"]
    for run, owner in zip(runs, owners, strict=True):
        jobs.submit(run, owner)
    places = [jobs.standing(run.id, owner).place for run, owner in zip(runs, owners, strict=True)]
    assert places[:1] + places[3:] == [0, 0, 0, 1] and sorted(places[1:3]) == [2, 3]


def test_a_guest_cannot_fill_the_queue(jobs):
    for seed in range(queue.MAX_PER_GUEST):
        jobs.submit(planned(ENDLESS, seed=seed), "ann")
    with pytest.raises(GclvizError, match="under way"):
        jobs.submit(planned(seed=99), "ann")


def test_a_guests_abandoned_job_stops_and_the_hosts_goes_on(jobs, monkeypatch):
    guests, hosts = planned(ENDLESS), planned(ENDLESS, seed=1)
    jobs.submit(guests, "ann")
    jobs.submit(hosts, HOST)
    eventually(lambda: jobs.standing(guests.id, "ann").epoch > 1)
    monkeypatch.setattr(queue, "ABANDONED_SECONDS", 0)
    eventually(lambda: jobs.standing(guests.id, "ann") is None and store.describe(guests.id).epoch)
    epoch = jobs.standing(hosts.id, HOST).epoch
    eventually(lambda: jobs.standing(hosts.id, HOST).epoch > epoch)


def test_after_a_restart_a_run_ends_as_if_nothing_had_happened(jobs, monkeypatch):
    run, gate, step = planned(30, device="cpu"), threading.Event(), Trainer.step
    with monkeypatch.context() as held:
        held.setattr(Trainer, "step", lambda self: gate.wait() and step(self))
        jobs.submit(run, HOST)
        for _ in range(7):
            jobs.pause(run.id, HOST)
        gate.set()
        eventually(lambda: store.describe(run.id).epoch)
    jobs.close()
    assert 0 < store.describe(run.id).epoch < 30
    jobs.submit(planned(30, device="cpu"), HOST)
    straight = gclviz.train(run.graph, hidden=8, head=8, epochs=30, device="cpu")
    assert np.array_equal(finished(run).embeddings, straight.embeddings)


def test_the_host_can_clear_what_guests_left(jobs, home):
    for owner in ("ann", HOST):
        jobs.submit(planned(), owner)
    jobs.submit(planned(ENDLESS), "bob")
    store.add_graph(random_graph(seed=1), "bob")
    kept = finished(planned())
    jobs.remove_guests()
    jobs.close()
    assert [path.stem for path in (home / "runs").iterdir()] == [kept.id]
    assert len(list((home / "graphs").iterdir())) == 1 and store.runs_of("ann") == []
