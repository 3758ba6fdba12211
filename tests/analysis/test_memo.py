import threading
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pytest
import scipy.sparse as sp
import torch

import gclviz
from gclviz.analysis import memo
from gclviz.analysis.memo import is_cached, memoised, size_of
from gclviz.analysis.snapshot import Snapshot
from tests.samples import TINY, random_graph


@pytest.fixture(autouse=True)
def small_budget(monkeypatch):
    memo.clear()
    monkeypatch.setattr(memo, "BUDGET_BYTES", 10_000)
    monkeypatch.setattr(memo, "MOST_BYTES", 100_000)


@memoised
def block(name, size=1000):
    return np.zeros(size, np.uint8)


def held(count):
    return [name for name in range(count) if is_cached(block, name)]


def test_the_least_recently_used_goes_first():
    first = block(0)
    for name in range(1, 12):
        block(name)
        assert block(0) is first
    assert held(12) == [0, *range(3, 12)]


def test_the_budget_grows_to_hold_several_large_results_but_no_further():
    for size, room in ((5000, 8), (30_000, 3), (500_000, 1)):
        for name in range(10):
            block(name, size)
        assert sum(is_cached(block, name, size) for name in range(10)) == room


def test_a_function_keeps_only_its_latest_large_results(monkeypatch):
    monkeypatch.setattr(memo, "LARGE_BYTES", 500)
    other = memoised(lambda: np.zeros(100))
    other(), block("small", 10)
    for name in (0, 1, 0, 2):
        block(name)
    assert held(3) == [0, 2] and is_cached(other) and is_cached(block, "small", 10)


@pytest.mark.parametrize("work", ["training", "gradients"])
@pytest.mark.parametrize("is_large", [False, True])
def test_large_work_drops_the_large_results_first(monkeypatch, work, is_large):
    monkeypatch.setattr(memo, "BUDGET_BYTES", 2**30)
    monkeypatch.setattr(memo, "_SMALL_BYTES", 5000)
    run = gclviz.train(random_graph(), **TINY)
    monkeypatch.setattr(memo, "MOST_BYTES", 100 if is_large else 2**40)
    block("small"), block("large", 9000)
    run.gradients(draws=1) if work == "gradients" else gclviz.train(random_graph(), **TINY)
    assert is_cached(block, "small")
    assert is_cached(block, "large", 9000) != is_large


def test_a_run_that_could_never_fit_drops_nothing(monkeypatch):
    monkeypatch.setattr(memo, "_SMALL_BYTES", 500)
    monkeypatch.setattr(memo, "BUDGET_BYTES", 2**30)
    monkeypatch.setenv("GCLVIZ_MEMORY_GB", "0.001")
    block(0)
    with pytest.raises(gclviz.GclvizError, match="needs about"):
        gclviz.train(random_graph(), **TINY)
    assert held(1)


def test_shared_memory_counts_once_and_until_its_last_holder_goes():
    @memoised
    def corner(name):
        return shared[name : name + 1]

    shared = torch.zeros(1000, dtype=torch.uint8)
    for name in range(30):
        corner(name)
    for name in range(9):
        block(name)
    assert is_cached(corner, 0) and held(9) == list(range(9))
    block(9)
    assert not is_cached(corner, 29) and held(10) == list(range(10))


def test_a_result_that_grew_is_measured_again():
    @dataclass
    class Lazy:
        @cached_property
        def table(self):
            return np.zeros(1200, np.uint8)

    lazy = memoised(lambda: Lazy())
    for name in range(8):
        block(name)
    assert len(lazy().table)
    block(8)
    assert held(9) == list(range(1, 9))


def test_sizes():
    @dataclass
    class Result:
        graph: object
        parts: object

    tensor, graph = torch.zeros(100), random_graph()
    assert size_of({"a": tensor, "b": [tensor.numpy()[:3], tensor[5:]]}) == 400
    assert size_of([np.zeros(1) for _ in range(200)]) == 1600
    assert size_of(sp.eye_array(10, format="csr")) == 80 + 40 + 44
    assert size_of(Result(graph, tensor)) == 400
    assert size_of([Result(graph, tensor), graph]) == 400 + size_of(graph) > 400 + graph.x.nbytes


def test_threads_share_one_computation_and_a_failure_is_not_kept():
    calls, inside, release = [], threading.Event(), threading.Event()

    @memoised
    def slow():
        calls.append(1)
        if len(calls) == 1:
            raise KeyError
        inside.set()
        release.wait()

    with pytest.raises(KeyError):
        slow()
    threads = [threading.Thread(target=slow) for _ in range(4)]
    for thread in threads:
        thread.start()
    inside.wait()
    release.set()
    for thread in threads:
        thread.join()
    assert len(calls) == 2


def test_a_key_keeps_no_snapshot_alive_and_tells_snapshots_apart():
    mean = memoised(lambda snapshot: float(snapshot.embeddings.mean()))
    one, two = (Snapshot(0, "", np.full((2, 2), value)) for value in (1.0, 2.0))
    assert (mean(one), mean(two)) == (1, 2)
    assert size_of(list(memo._entries)) == 0
