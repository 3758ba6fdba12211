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
from gclviz.files import writing_home
from gclviz.formatting import duration_text, size_text
from gclviz.process import importing
from gclviz.registry import METHODS

if TYPE_CHECKING:
    from gclviz.results.run import Run
    from gclviz.training.checkpoints import CheckpointedTrainer


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_graph(parser)
    parser.add_argument("--method", default="regcl", help=f"{', '.join(METHODS)} (default regcl)")
    parser.add_argument("--json", action="store_true", help="print the metrics as JSON")
    parser.add_argument("--out", metavar="PATH", type=Path, help="also write the run to one file")
    parser.add_argument(
        "--resume", action="store_true", help="go on from this same command's last checkpoint"
    )
    parser.add_argument(
        "--anomalous", metavar="CLASS", help="find anomalies, which are the nodes of this class"
    )
    parser.add_argument(
        "--presume-normal", action="store_true", help="with it, unlabelled nodes count as normal"
    )
    add_settings(parser)


def run(arguments: argparse.Namespace) -> None:
    chosen = chosen_settings(arguments)
    if arguments.out:
        _check_target(arguments.out)

    with importing():
        from gclviz.graphs.anomaly_class import anomaly_class, for_anomalies
        from gclviz.results.view import RunView
        from gclviz.storage import owners
        from gclviz.training import checkpoints
        from gclviz.training.api import new_run
        from gclviz.training.memory import memory_needed

    graph = chosen_graph(arguments).graph
    if arguments.anomalous is not None:
        graph = for_anomalies(graph, arguments.anomalous, arguments.presume_normal)
    elif arguments.presume_normal:
        raise GclvizError("--presume-normal needs --anomalous, to name the other class.")
    planned = new_run(graph, arguments.method, chosen)
    job = checkpoints.CheckpointedTrainer(planned, resume=arguments.resume)
    for note in graph.notes:
        _say(note)
    if planned.protocol.anomaly and arguments.anomalous is None:
        bad = graph.class_names[anomaly_class(graph)]
        _say(f"The anomalous class is “{bad}”. --anomalous chooses another.")
    if arguments.resume:
        _say(f"Going on from epoch {job.run.epoch}." if job.run.epoch else "Nothing to resume.")
    job.prepare()
    _enter_in_store(job.run, arguments.out)
    memory = size_text(memory_needed(graph, job.run.info, job.run.settings))
    _say(f"{job.run.title}, on {job.run.device}. It needs about {memory}.")
    try:
        with checkpoints.marked_live(job.run.id):
            _train(job)
    except GclvizError:
        job.discard(owners.HOST)
        raise

    for note in (*job.run.notes, *map(str, RunView.of(job.run).caveats("method"))):
        _say(note)
    metrics = job.run.metrics
    if arguments.json:
        print(json.dumps(metrics))
    else:
        for name, value in metrics.items():
            print(f"{name:<28}{'no labels' if value is None else format(value, '.4g')}")
    _hand_over(job.run, arguments.out)


def _enter_in_store(run: "Run", out: Path | None) -> None:
    """A run that has `--out` to go to can do without the store."""
    from gclviz.storage import disk, owners, store

    try:
        with writing_home():
            disk.make_room()
        store.add_run(run, owners.HOST)
    except GclvizError as error:
        if out is None:
            raise
        _say(f"{error} This run has no checkpoints, and goes only to {out}.")


def _hand_over(run: "Run", out: Path | None) -> None:
    """Whichever write fails, the finished run ends up in a file."""
    from gclviz.storage import recovery, store

    unsaved = store.unsaved.pop(store.run_path(run.id), None)
    if out is None:
        if unsaved:
            raise GclvizError(f"{unsaved.reason} The run is in {recovery.rescue(run)}.")
        return
    try:
        run.save(out)
    except OSError as error:
        where = recovery.rescue(run)
        raise GclvizError(f"Cannot write {out}: {error.strerror}. The run is in {where}.") from None
    if unsaved:
        _say(f"{unsaved.reason} The run is only in {out}.")


def _check_target(path: Path) -> None:
    """Before the training, not after it."""
    from gclviz import container

    if path.exists():
        try:
            with container.opened(path, str(path)):
                pass
        except GclvizError:
            raise GclvizError(f"--out would replace {path}, which is not a run file.") from None
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        tempfile.TemporaryFile(dir=path.parent).close()
    except OSError as error:
        raise GclvizError(f"--out cannot write into {path.parent}: {error.strerror}.") from None


def _train(job: "CheckpointedTrainer") -> None:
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
        if job.checkpoint():
            _say(f"Saved epoch {job.run.epoch}. The same command with --resume goes on from there.")
        raise KeyboardInterrupt


def _step_until(job: "CheckpointedTrainer", interrupted: threading.Event) -> None:
    told = time.monotonic()
    while not interrupted.is_set() and job.step():
        if job.trainer and time.monotonic() - told > 1:
            row, told, left = job.run.rows[-1], time.monotonic(), job.trainer.seconds_left
            where = f"{job.trainer.progress:4.0%}  {row['stage']}, epoch {row['epoch']}"
            rest = "" if left is None else f", about {duration_text(left)} left"
            _say(f"{where}, loss {row['loss']:.4f}{rest}")


def _say(text: str) -> None:
    print(text, file=sys.stderr)
