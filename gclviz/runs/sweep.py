"""Sweeps: some configurations, each trained with several seeds. docs/sweeps.md is the guide."""

import hashlib
import itertools
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import partial
from typing import Any, Unpack

import pandas as pd

from gclviz.errors import GclvizError
from gclviz.graphs.graph import Graph
from gclviz.graphs.loading import load
from gclviz.ops.progress import listener
from gclviz.options import TrainingOptions
from gclviz.registry import (
    FUNCTIONS,
    MethodInfo,
    method_info,
    resolve_settings,
    takes,
    with_functions,
)
from gclviz.results.identity import code_digest, run_id
from gclviz.runs.across_graphs import Sweeps
from gclviz.runs.summaries import SCORES, Difference, best_of, paired_difference, summarise
from gclviz.runs.trials import Record, Trial, run_trial
from gclviz.settings import as_text, checked, listed
from gclviz.training.api import new_run

Seeds = int | Iterable[int]  # a count, for seeds 0 to count − 1, or the seeds themselves

DEFAULT_SEEDS = 3
MAX_TRIALS = 100_000
_MEASURES = ("train_seconds", "epoch_seconds", "estimated_mb", "process_mb")


@dataclass(frozen=True)
class Configuration:
    method: str | MethodInfo
    varied: Mapping[str, Any] = field(default_factory=dict)  # columns of the sweep's tables
    fixed: Mapping[str, Any] = field(default_factory=dict)
    label: str = ""  # by default, the method and its varied settings


class Sweep:
    """A plan of trials. Making one checks every setting, and trains nothing.

    Results live on disk, so any thread or process can read them while another calls `run`.
    """

    needs_labels = True

    def __init__(
        self, graph: Graph, configurations: Sequence[Configuration], seeds: Seeds = DEFAULT_SEEDS
    ) -> None:
        self.graph, self.seeds = graph, _seeds(seeds)
        if not 1 <= len(configurations) * len(self.seeds) <= MAX_TRIALS:
            raise GclvizError(f"A sweep takes from 1 to {MAX_TRIALS:,} trials.")
        trials: dict[tuple[str, int], Trial] = {}
        tasks, code = set(), code_digest()
        prepared = [
            with_functions(each.method, {**each.fixed, **each.varied}) for each in configurations
        ]
        # Seed by seed, so that a sweep cut short still compares every configuration.
        for seed, (each, (info, chosen)) in itertools.product(
            self.seeds, zip(configurations, prepared, strict=True)
        ):
            if "seed" in chosen:
                raise GclvizError("Give a sweep its seeds with seeds=, not as a setting.")
            chosen = {name: checked(name, v) for name, v in (chosen | {"seed": seed}).items()}
            varied = {name: chosen.get(name, as_text(v)) for name, v in each.varied.items()}
            label = each.label or f"{info.name} {listed(varied, ' ')}".strip()
            settings = resolve_settings(info, graph, chosen)
            trial = Trial(
                label, info, varied, chosen, run_id(graph, info.name, settings, info.salt, code)
            )
            if trials.setdefault((label, seed), trial).id != trial.id:
                raise GclvizError(f"Two different configurations are called {label!r}.")
            tasks.add(settings.task)
        if len(tasks) > 1:
            raise GclvizError("Accuracy and AUC cannot be compared. Sweep one task at a time.")
        self.trials = tuple(trials.values())
        self.metric = "auc" if "anomaly" in tasks else "accuracy"
        self.varied = list(dict.fromkeys(name for trial in self.trials for name in trial.varied))
        content = " ".join(f"{trial.label} {trial.id}" for trial in self.trials)
        self.id = hashlib.sha256(content.encode()).hexdigest()[:16]  # equal plans have equal ids

    @classmethod
    def of_grid(
        cls,
        graph: Graph,
        methods: str | Sequence[str] = "regcl",
        grid: Mapping[str, Any] | None = None,
        seeds: Seeds = DEFAULT_SEEDS,
        **fixed: Unpack[TrainingOptions],
    ) -> "Sweep":
        """Each method at each point of the grid. A method skips the settings that it lacks."""
        infos = [method_info(name) for name in ([methods] if isinstance(methods, str) else methods)]
        given = dict(fixed)
        axes = {name: _values(name, values) for name, values in (grid or {}).items()}
        for name in (*axes, *fixed):
            if name in axes and name in fixed:
                raise GclvizError(f"{name} is both in the grid and fixed.")
            if name not in FUNCTIONS:
                checked(name, given[name] if name in given else axes[name][0])
            if infos and not any(takes(info, name) for info in infos):
                raise GclvizError(f"None of these methods has the setting {name!r}.")
        configurations = []
        for info in infos:
            own = {name: values for name, values in axes.items() if takes(info, name)}
            shared = {name: value for name, value in fixed.items() if takes(info, name)}
            for point in itertools.islice(itertools.product(*own.values()), MAX_TRIALS + 1):
                varied = dict(zip(own, point, strict=True))
                configurations.append(Configuration(info.name, varied, shared))
        return cls(graph, configurations, seeds)

    def __repr__(self) -> str:
        return f"Sweep({self.graph.title!r}, {len(self.trials)} trials, {len(self.pending())} left)"

    def pending(self) -> list[Trial]:
        """The trials that `run` would train: those without a result, failed ones included."""
        unique = {trial.id: trial for trial in self.trials}
        return [trial for trial in unique.values() if "metrics" not in (trial.stored() or {})]

    def check(self) -> None:
        first = self.trials[0]
        splits = new_run(self.graph, first.info, first.settings).protocol.splits
        if self.needs_labels and not splits:
            raise GclvizError(
                f"A sweep compares scores, and {self.graph.title} has too few labels or none."
            )

    def run(
        self,
        scheduler: str | None = None,
        on_trial: Callable[[Trial, Record], None] | None = None,
        *,
        fresh: bool = False,
        for_guests: bool = False,
    ) -> "Sweep":
        """Train what is pending, here or on the Dask cluster at the address `scheduler`.

        `fresh` first forgets what is stored of these trials. `for_guests` stores them with the
        guests' data.

        The listener of `gclviz.ops.progress` hears the finished share of all the trials at least
        once an epoch. If it raises, the sweep stops and keeps what had finished.
        """
        self.check()
        for trial in self.trials:
            if fresh:
                trial.forget()
            elif not for_guests:
                trial.adopt()
        pending, outer = self.pending(), listener.get()
        done = len(self.trials) - len(pending)

        def tell(fraction: float) -> None:
            if outer is not None:
                outer((done + min(fraction, 0.99)) / len(self.trials))  # done only once stored

        results: Iterator[tuple[Trial, Record]]
        if scheduler is None or not pending:
            results = ((trial, run_trial(self.graph, trial, tell)) for trial in pending)
        else:
            from gclviz.runs.remote import run_remotely

            results = run_remotely(self.graph, pending, scheduler, partial(tell, 0))
        for trial, record in results:
            trial.store(record, for_guests)
            done += 1
            if on_trial is not None:
                on_trial(trial, record)
        return self

    def table(self) -> pd.DataFrame:
        """A row per trial, whose `status` is finished, failed or waiting."""
        rows = []
        for trial in self.trials:
            record = trial.stored() or {}
            metrics = record.get("metrics", {})
            rows.append(
                {"configuration": trial.label, "method": trial.method}
                | {name: trial.varied.get(name) for name in self.varied}
                | {
                    "seed": trial.seed,
                    "status": "finished" if metrics else "failed" if record else "waiting",
                    "validation": metrics.get(f"val_{self.metric}"),
                    "test": metrics.get(f"test_{self.metric}"),
                    "nmi": metrics.get("test_nmi"),
                    "untrained": metrics.get(f"untrained_test_{self.metric}"),
                    **{name: metrics.get(name) for name in _MEASURES},
                    "scored_on": record.get("split"),
                    "error": record.get("error"),
                    "id": trial.id,
                }
            )
        return pd.DataFrame(rows).astype(dict.fromkeys((*SCORES, "untrained", *_MEASURES), float))

    def summary(self) -> pd.DataFrame:
        """A row per configuration: mean and deviation over the seeds that have finished."""
        return summarise(self.table(), self.varied)

    def best(self) -> pd.Series:
        """The summary's row with the highest mean validation score. Test scores play no part."""
        return best_of(self.summary())

    def difference(self, first: str, second: str, score: str = "test") -> Difference:
        """`first` less `second`, paired by seed. Both are labels from the summary's index."""
        return paired_difference(self.table(), first, second, score)

    def curves(self) -> pd.DataFrame:
        """Loss and validation score along the epochs of each finished trial, thinned."""
        rows = [
            [trial.label, trial.seed, *point]
            for trial in self.trials
            for point in (trial.stored() or {}).get("curve", ())
        ]
        columns = ["configuration", "seed", "epoch", "stage", "loss", "validation"]
        return pd.DataFrame(rows, columns=columns).astype({"loss": float, "validation": float})


def _seeds(seeds: Seeds) -> tuple[int, ...]:
    if not isinstance(seeds, Iterable):
        seeds = range(min(checked("seed", seeds), MAX_TRIALS + 1))
    return tuple(dict.fromkeys(checked("seed", seed) for seed in seeds))


def _values(name: str, values: Any) -> list[Any]:
    listed = (
        list(values) if isinstance(values, Iterable) and not isinstance(values, str) else [values]
    )
    if not listed:
        raise GclvizError(f"The grid gives {name} no values.")
    return listed


def sweep(
    graph: Any,
    methods: str | Sequence[str] = "regcl",
    grid: Mapping[str, Any] | None = None,
    seeds: Seeds = DEFAULT_SEEDS,
    scheduler: str | None = None,
    *,
    fresh: bool = False,
    **fixed: Unpack[TrainingOptions],
) -> Any:
    """Train each method at each point of `grid`, such as `{"tau": [0.2, 0.5]}`, with each seed.

    Returns a `Sweep`, or for a list of graphs `Sweeps`. Trials that the same code finished earlier
    are read from disk, unless `fresh`. `scheduler` is a Dask scheduler's address.
    """

    def plan(source: Any) -> Sweep:
        return Sweep.of_grid(load(source), methods, grid, seeds, **fixed)

    plans = Sweeps(map(plan, graph)) if isinstance(graph, list | tuple) else plan(graph)
    return plans.run(scheduler, fresh=fresh)
