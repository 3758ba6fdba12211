"""`gclviz train`."""

import argparse
import json
import signal
import sys
import tempfile
import threading
import time
from pathlib import Path
from typing import TYPE_CHECKING

from gclviz.cli.options import add_graph, add_settings, chosen_graph, chosen_settings
from gclviz.errors import GclvizError
from gclviz.registry import METHODS

if TYPE_CHECKING:
    from gclviz.runs.job import Job


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_graph(parser)
    parser.add_argument("--method", default="regcl", help=f"{', '.join(METHODS)} (default regcl)")
    parser.add_argument("--json", action="store_true", help="print the metrics as JSON")
    parser.add_argument("--out", metavar="PATH", type=Path, help="also write the run to one file")
    parser.add_argument(
        "--resume", action="store_true", help="go on from this same command's last checkpoint"
    )
    add_settings(parser)


def run(arguments: argparse.Namespace) -> None:
    chosen = chosen_settings(arguments)
    if arguments.out:
        _check_target(arguments.out)
    from gclviz.runs import claims, store
    from gclviz.runs.api import new_run
    from gclviz.runs.budget import describe_needs
    from gclviz.runs.job import Job

    graph = chosen_graph(arguments).graph
    job = Job(new_run(graph, arguments.method, chosen), resume=arguments.resume)
    for note in graph.notes:
        _say(note)
    if arguments.resume:
        _say(f"Going on from epoch {job.run.epoch}." if job.run.epoch else "Nothing to resume.")
    job.prepare()
    store.make_room()
    store.add_run(job.run, claims.HOST)
    _say(f"{job.run.title}, on {job.run.device}. {describe_needs(job.run)}")
    try:
        with store.marked_live(job.run.id):
            _train(job)
    except GclvizError:
        job.discard(claims.HOST)
        raise
    for note in job.run.notes:
        _say(note)
    metrics = job.run.metrics
    if arguments.json:
        print(json.dumps(metrics))
    else:
        for name, value in metrics.items():
            print(f"{name:<28}{'no labels' if value is None else format(value, '.4g')}")
    if arguments.out:
        job.run.save(arguments.out)


def _check_target(path: Path) -> None:
    """Before the training, not after it."""
    from gclviz.runs import arrays

    if path.exists():
        try:
            with arrays.opened(path, str(path)):
                pass
        except GclvizError:
            raise GclvizError(f"--out would replace {path}, which is not a run file.") from None
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        tempfile.TemporaryFile(dir=path.parent).close()
    except OSError as error:
        raise GclvizError(f"--out cannot write into {path.parent}: {error.strerror}.") from None


def _train(job: "Job") -> None:
    """The first Ctrl-C lets the epoch end and saves it. A second ends the command at once."""
    interrupted = threading.Event()

    def interrupt(*_: object) -> None:
        interrupted.set()
        signal.signal(signal.SIGINT, usual)

    usual = signal.signal(signal.SIGINT, interrupt)
    try:
        _step_until(job, interrupted)
    finally:
        signal.signal(signal.SIGINT, usual)
    if job.run.status == "training":
        job.checkpoint()
        _say(f"Saved epoch {job.run.epoch}. The same command with --resume goes on from there.")
        raise KeyboardInterrupt


def _step_until(job: "Job", interrupted: threading.Event) -> None:
    told = time.monotonic()
    while not interrupted.is_set() and job.step():
        if time.monotonic() - told > 1:
            row, told = job.run.rows[-1], time.monotonic()
            _say(
                f"{job.progress:4.0%}  {row['stage']}, epoch {row['epoch']}, loss {row['loss']:.4f}"
            )


def _say(text: str) -> None:
    print(text, file=sys.stderr)
