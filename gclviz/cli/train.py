"""`gclviz train`."""

import argparse
import json
import sys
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
    if arguments.out and arguments.out.is_dir():
        raise GclvizError(f"--out takes a file's name, and {arguments.out} is a folder.")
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
        _train(job)
    except GclvizError:
        job.discard(claims.HOST)
        raise
    except KeyboardInterrupt:
        _say("\nInterrupted. The same command with --resume goes on from the last checkpoint.")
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


def _train(job: "Job") -> None:
    told = time.monotonic()
    while job.step():
        if time.monotonic() - told > 1:
            row, told = job.run.rows[-1], time.monotonic()
            _say(
                f"{job.progress:4.0%}  {row['stage']}, epoch {row['epoch']}, loss {row['loss']:.4f}"
            )


def _say(text: str) -> None:
    print(text, file=sys.stderr)
