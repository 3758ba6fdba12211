"""Sweeps on a real Dask scheduler and two workers, all on loopback."""

import json
import os
import subprocess
import sys
import time
from pathlib import Path

import pytest

import gclviz
from gclviz.errors import GclvizError
from gclviz.ops.progress import listener
from gclviz.runs.sweep import Sweep
from tests.conftest import require
from tests.samples import random_graph

GRAPH = random_graph(90, 240)


@pytest.fixture
def cluster(tmp_path):
    """A client of the scheduler, and the workers' processes by name."""
    try:
        import distributed
    except ImportError:
        require(False, "the dask extra is not installed")
    environment = os.environ | {"PYTHONPATH": str(Path(gclviz.__file__).parents[1])}
    processes, contact = {}, tmp_path / "scheduler.json"

    def start(name, module, *options):
        command = [sys.executable, "-m", f"distributed.cli.{module}", *options]
        command += ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]
        with (tmp_path / f"{name}.log").open("w") as log:
            processes[name] = subprocess.Popen(command, env=environment, stderr=log, cwd=tmp_path)

    try:
        start("scheduler", "dask_scheduler", "--port", "0", "--scheduler-file", str(contact))
        deadline = time.monotonic() + 60
        while not (contact.exists() and contact.read_text().endswith("}")):
            assert time.monotonic() < deadline, (tmp_path / "scheduler.log").read_text()
            time.sleep(0.1)
        address = json.loads(contact.read_text())["address"]
        for name in ("first", "second"):
            start(name, "dask_worker", address, "--no-nanny", "--nthreads", "1", "--name", name)
        with distributed.Client(address, set_as_default=False) as client:
            client.wait_for_workers(2, timeout=60)
            yield client, processes
    finally:
        for process in processes.values():
            process.kill()
            process.wait()


def test_a_killed_worker_loses_no_trial(cluster):
    client, processes = cluster
    plan = Sweep.of_grid(GRAPH, "dgi", {"learning_rate": [1e-2, 1e30]}, 5, hidden=8, epochs=60)
    killed = []

    def kill_a_busy_worker(fraction):
        if fraction > 0 and not killed:
            busy = next(address for address, keys in client.processing().items() if keys)
            killed.append(client.scheduler_info()["workers"][busy]["name"])
            processes[killed[0]].kill()

    token = listener.set(kill_a_busy_worker)
    try:
        table = plan.run(client.scheduler.address).table()
    finally:
        listener.reset(token)
    assert killed and len(client.nthreads()) == 1
    assert list(table["status"]) == ["finished", "failed"] * 5
    assert table["error"].dropna().str.contains("diverged").all()
    local = gclviz.train(GRAPH, "dgi", **plan.trials[0].settings)
    assert plan.curves()["loss"][0] == pytest.approx(local.history["loss"][1], rel=1e-3)


def test_without_dask_the_message_names_the_extra(monkeypatch):
    monkeypatch.setitem(sys.modules, "distributed", None)
    with pytest.raises(GclvizError, match=r"gclviz\[dask\]"):
        gclviz.sweep(GRAPH, "dgi", scheduler="tcp://127.0.0.1:1")
