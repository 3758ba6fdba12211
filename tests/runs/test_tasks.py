import threading
from concurrent.futures import CancelledError

import pytest

from gclviz.ops.progress import report
from gclviz.runs import tasks
from tests.samples import eventually


def until(gate):
    while not gate.wait(0.01):
        report(0.5)
    return "done"


def test_shared_work_stops_only_when_its_last_waiter_leaves():
    gate = threading.Event()
    task = tasks.start("ann", "view", until, gate)
    assert tasks.start("bob", "view", until, gate) is task
    eventually(lambda: task.progress == 0.5)
    task.leave("ann")
    assert not task.done.wait(0.1)
    task.leave("bob")
    with pytest.raises(CancelledError):
        task.result()
    gate.set()
    assert tasks.start("ann", "view", until, gate).result() == "done"


def test_slow_work_never_holds_up_a_view():
    gates = [threading.Event() for _ in range(5)]
    slow = [tasks.start("ann", "slow", until, gate) for gate in gates]
    assert tasks.start("bob", "view", abs, -3).result() == 3
    assert not all(task.started for task in slow)
    for gate in gates:
        gate.set()
    assert [task.result() for task in slow] == ["done"] * 5


def test_an_error_reaches_the_waiter():
    with pytest.raises(ValueError, match="invalid literal"):
        tasks.start("ann", "view", int, "x").result()
