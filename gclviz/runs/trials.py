"""One trial of a sweep: training for the metrics alone, and keeping them on disk."""

import json
import logging
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import psutil

from gclviz import plugins
from gclviz.analysis.clusters import k_means
from gclviz.analysis.mutual_information import nmi
from gclviz.errors import GclvizError
from gclviz.files import atomic_write, home, home_trouble
from gclviz.graphs.graph import Graph
from gclviz.ops.progress import listener
from gclviz.registry import METHODS, MethodInfo
from gclviz.results.run import Run
from gclviz.training.api import new_run
from gclviz.training.loop import Trainer
from gclviz.training.memory import memory_needed
from gclviz.training.recording import take_snapshot

Record = dict[str, Any]  # what `run_trial` returns: plain JSON values

CURVE_POINTS = 60
PROBES = 4  # validation scores taken along a pre-training stage
_MB = 2**20
_log = logging.getLogger(__name__)
_unsaved: dict[Path, Record] = {}  # results that could not be written


def guests_folder() -> Path:
    return home() / "trials" / "guests"


@dataclass(frozen=True, eq=False)
class Trial:
    label: str  # of its configuration, which it shares with the other seeds
    info: MethodInfo
    varied: dict[str, Any]  # the settings that set its configuration apart
    settings: dict[str, Any]  # all that `gclviz.train` needs to repeat it, the seed included
    id: str  # that of the run which `gclviz.train` would make
    measure: Callable[[Run], dict[str, float]] | None = None  # more metrics, of the finished run

    @property
    def method(self) -> str:
        return self.info.name

    @property
    def seed(self) -> int:
        return self.settings["seed"]

    @property
    def path(self) -> Path:
        return home() / "trials" / f"{self.id}.json"

    @property
    def _guests_path(self) -> Path:
        return guests_folder() / self.path.name

    def stored(self) -> Record | None:
        """None for a trial that has not run, or whose file is damaged."""
        for path in (self.path, self._guests_path):
            with suppress(OSError, ValueError):
                record = _unsaved.get(path) or json.loads(path.read_bytes())
                if isinstance(record, dict) and ("error" in record or "metrics" in record):
                    return record
        return None

    def store(self, record: Record, for_guests: bool = False) -> None:
        path = self._guests_path if for_guests and not self.path.exists() else self.path
        try:
            with atomic_write(path) as file:
                file.write(json.dumps(record).encode())
            _unsaved.pop(path, None)
        except OSError as error:
            _unsaved[path] = record
            _log.warning("A trial's result is in memory only. %s", home_trouble(error))

    def adopt(self) -> None:
        """Make a guest's result the host's, so that it outlasts the guests' data."""
        if self._guests_path.exists() and (record := self.stored()):
            self.store(record)

    def forget(self) -> None:
        for path in (self.path, self._guests_path):
            _unsaved.pop(path, None)
            path.unlink(missing_ok=True)


class _Interrupted(BaseException):
    """Carries a listener's exception past the handler that turns errors into failed trials."""


def run_trial(graph: Graph, trial: Trial, tell: Callable[[float], None] | None = None) -> Record:
    """The trial's results, or its `error`. What `tell(fraction done)` raises passes through."""
    trainer: Trainer | None = None
    process, peak = psutil.Process(), 0

    def check_in(_: float = 0) -> None:
        nonlocal peak
        peak = max(peak, process.memory_info().rss)
        try:
            if tell is not None:
                tell(trainer.progress if trainer else 0)
        except Exception as error:
            raise _Interrupted(error) from None

    # Inner loops report their own fractions, which say nothing about the trial's.
    token = listener.set(check_in)
    try:
        if trial.info.name not in METHODS:  # on a worker, which has seen no `register`
            plugins.add(trial.info)
        run = new_run(graph, trial.info, trial.settings)
        if not trial.id.startswith(run.id):
            raise GclvizError(
                "gclviz's code is not that which planned this trial. After an edit, plan the sweep "
                "again. On a cluster, install the same code everywhere."
            )
        trainer = Trainer(run, record=False)
        check_in()
        while trainer.step():
            _probe_now_and_then(trainer)
            check_in()
        return _record(trainer, trial, peak)
    except _Interrupted as interruption:
        raise interruption.args[0] from None
    except GclvizError as error:
        return {"error": str(error)}
    except Exception as error:
        return {"error": f"{type(error).__name__}: {error}"}
    finally:
        listener.reset(token)


def _probe_now_and_then(trainer: Trainer) -> None:
    """Pre-training has no validation score of its own, so a quick probe gives the curve some."""
    run, stage, row = trainer.run, trainer.stage, trainer.run.rows[-1]
    if "validation" in row or not run.protocol.splits or row["stage"] != run.rows[0]["stage"]:
        return
    if stage is None or stage.done % -(-stage.epochs // PROBES) == 0:
        split = run.protocol.splits[0]
        z = take_snapshot(trainer.method, run.epoch, row["stage"], extras=False).embeddings
        row["validation"] = run.protocol.validate(run.protocol.probe(z, split, quick=True), split)


def _nmi(run: Run) -> dict[str, float]:
    """Of k-means, with a cluster for each class. Only test nodes count, since a method that saw
    labels has pulled its training nodes into their classes."""
    if run.protocol.anomaly or not run.protocol.splits:
        return {}
    graph, test = run.graph, run.protocol.splits[0].test
    found = k_means(graph, run.snapshot(), min(graph.num_classes, graph.num_nodes)).assignment
    return {"test_nmi": nmi(run.protocol.labels[test], found[test])}


def _record(trainer: Trainer, trial: Trial, peak: int) -> Record:
    run = trainer.run
    # Folds repeat one experiment, so the curve ends with the first.
    later = {each.name for each in trainer.plan if each.split in run.protocol.splits[1:]}
    rows = [row for row in run.rows[1:] if row["stage"] not in later]
    probed = [row for row in rows if "validation" in row]
    even = rows[:: len(rows) // CURVE_POINTS + 1]
    shown = {row["epoch"] for row in (*even, *probed[:PROBES], *rows[-1:])}
    memory = {
        "estimated_mb": memory_needed(run.graph, run.info, run.settings) / _MB,
        "process_mb": peak / _MB,
    }
    return {
        "metrics": run.metrics | memory | _nmi(run) | (trial.measure(run) if trial.measure else {}),
        "split": run.protocol.name,
        "device": run.device,
        "curve": [
            [row["epoch"], row["stage"], row["loss"], row.get("validation")]
            for row in rows
            if row["epoch"] in shown
        ],
    }
