"""The `gclviz` command from start to exit, imports included."""

import subprocess
import sys
import time
from collections.abc import Iterator, Sequence
from contextlib import suppress

import psutil

from benchmarks.graphs import source
from benchmarks.measure import Case, Row, Target, peak_gb
from gclviz.files import home

GRID = True
GRAPHS = ("2k", "20k", "cora")


def cases(graphs: Sequence[str], device: str) -> list[Case]:
    return [Case(usage, ""), *(Case(commands, name) for name in graphs or GRAPHS)]


def _command(what: str, *words: str, target: Target | None = None) -> Row:
    started, peak = time.perf_counter(), 0.0
    command = [sys.executable, "-m", "gclviz", *words]
    with subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as process:
        while process.poll() is None:
            with suppress(psutil.Error, OSError):  # it has just ended
                peak = max(peak, peak_gb(process.pid))
            time.sleep(0.01)
    seconds = time.perf_counter() - started
    return Row(f"`gclviz {what}`", seconds, peak, target=target, failed=bool(process.returncode))


def usage(_: str) -> Iterator[Row]:
    yield _command("--help", "--help", target=Target(seconds=0.5))
    yield _command("train --help", "train", "--help", target=Target(seconds=0.5))


def commands(name: str) -> Iterator[Row]:
    graph, run = source(name), str(home() / f"cli-{name}.gclviz")
    yield _command("inspect", "inspect", graph)
    yield _command("train --epochs 1", "train", graph, "--epochs", "1", "--out", run)
    out = "--out", str(home())
    yield _command("diagnose", "diagnose", run)
    yield _command("export conflict edges", "export", run, "conflict", "edges", *out)
    yield _command("export gradients", "export", run, "gradients", *out)
    yield _command("export graph", "export", run, "graph", *out)
    yield _command("export --figure conflict", "export", run, "--figure", "conflict", *out)
    target = Target(seconds=3.5) if name == "cora" else None
    yield _command("export report", "export", run, "report", *out, target=target)
