"""Change something at chosen nodes, train again, and hold the result against a control group."""

import hashlib
from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Literal

import numpy as np
import pandas as pd

from gclviz.errors import GclvizError
from gclviz.graphs.graph import Graph
from gclviz.graphs.lookup import positions_of
from gclviz.ops.progress import part, report, translated
from gclviz.results.edits import ACTIONS, Edit, like_degree
from gclviz.results.identity import run_id
from gclviz.results.run import Run
from gclviz.results.view import RunView
from gclviz.runs.outcomes import MEASURES, Outcome
from gclviz.runs.summaries import Difference, difference_of
from gclviz.runs.verdicts import beyond_control, verdict
from gclviz.settings import checked
from gclviz.storage import disk, store
from gclviz.storage.owners import HOST
from gclviz.training.api import library_versions
from gclviz.training.loop import Trainer

ARMS = ("original", "changed", "control")
MOST_SEEDS = 100
Scope = Literal["graph", "nearby"]


@dataclass(frozen=True, eq=False)
class _Training:
    arm: str
    run: Run  # untrained: only its graph, settings and id are read
    nearby: np.ndarray  # the nodes that were changed, and their neighbours
    size: int = 0  # of its edit


def _with_neighbours(graph: Graph, nodes: np.ndarray) -> np.ndarray:
    return np.union1d(nodes, graph.adjacency[nodes].indices)


class Intervention:
    """The run's settings on three graphs, for each seed. Every seed draws a new control group."""

    def __init__(
        self, view: RunView, nodes: np.ndarray, action: str, seeds: int, owner: str = HOST
    ) -> None:
        if not view.run.info.is_runnable:
            raise GclvizError(
                "gclviz did not train this run, so it cannot train it again. Train your model on "
                "gclviz.edit(run, nodes, action), and set the two side by side with gclviz.compare."
            )
        if not len(nodes):
            raise GclvizError("Choose at least one node to change.")
        if isinstance(seeds, bool) or not isinstance(seeds, int) or not 1 <= seeds <= MOST_SEEDS:
            raise GclvizError(f"seeds must be a count from 1 to {MOST_SEEDS}, not {seeds!r}.")
        self.view, self.graph, self.action, self.owner = view, view.graph, action, owner
        self.edit = Edit.of(view, nodes, action)
        if not self.edit.size:
            raise GclvizError(f"At these nodes, {action} changes no {ACTIONS[action].unit}.")
        self.seeds = [checked("seed", view.run.settings.seed + each) for each in range(seeds)]
        self.controls = {seed: like_degree(self.graph.degrees, nodes, seed) for seed in self.seeds}
        self._trainings: list[_Training] = []
        for seed, control in self.controls.items():
            edits = Edit(nodes, self.graph, 0), self.edit, Edit.of(view, control, action)
            self._trainings += map(self._planned, ARMS, edits, [seed] * len(ARMS))
        self._outcomes: dict[str, Outcome] = {}

    def __repr__(self) -> str:
        return f"Intervention({self.edit.graph.title!r}, {self.done} of {self.size} trained)"

    def _planned(self, arm: str, edit: Edit, seed: int) -> _Training:
        base = self.view.run
        # Only the training thread may use an Apple GPU: see `pick_device`.
        device = "auto" if base.settings.device == "mps" else base.settings.device
        settings = replace(base.settings, seed=seed, device=device)
        identity = run_id(edit.graph, base.method, settings, base.info.salt)
        run = Run(edit.graph, base.method, settings, identity, own_info=base.own_info)
        return _Training(arm, run, _with_neighbours(self.graph, edit.nodes), edit.size)

    @property
    def title(self) -> str:
        return ACTIONS[self.action].title

    @property
    def size(self) -> int:
        return len(self._trainings)

    @cached_property
    def token(self) -> str:
        ids = " ".join(each.run.id for each in self._trainings)
        return hashlib.sha256(f"{self.owner} {ids}".encode()).hexdigest()[:16]

    @property
    def changed_id(self) -> str:
        return self._trainings[1].run.id

    @property
    def changed(self) -> Run:
        """The whole run on the changed graph, at the original's seed."""
        return store.load(self.changed_id)

    def _outcome(self, training: _Training) -> Outcome | None:
        identity, given = training.run.id, self.view.run
        if identity not in self._outcomes and identity == given.id and given.status == "finished":
            self._outcomes[identity] = Outcome.of(given)
        if identity not in self._outcomes and (found := Outcome.stored(identity)):
            self._outcomes[identity] = found
        return self._outcomes.get(identity)

    def _is_done(self, training: _Training) -> bool:
        if training.run.id == self.changed_id and not store.describe(self.changed_id):
            return False
        return self._outcome(training) is not None

    @property
    def has_begun(self) -> bool:
        return any(self._is_done(each) for each in self._trainings if each.arm != "original")

    @property
    def done(self) -> int:
        return sum(map(self._is_done, self._trainings))

    def run(self, for_guests: bool = False) -> "Intervention":
        """Train what is not on disk yet. Whatever has finished survives an interruption."""
        for number, training in enumerate(self._trainings):
            if not self._is_done(training):
                with part(number, self.size):
                    Outcome.of(self._trained(training.run)).store(training.run.id, for_guests)
            report((number + 1) / self.size)
        return self

    def _trained(self, planned: Run) -> Run:
        is_kept = planned.id == self.changed_id
        parts = planned.graph, planned.method, planned.settings, planned.id
        run = Run(*parts, versions=library_versions(), own_info=planned.own_info)
        trainer = Trainer(run, record=is_kept, score_start=is_kept)
        while True:
            # An epoch's inner loops report fractions of their own.
            with translated(lambda _: trainer.progress):
                if not trainer.step():
                    break
            report(trainer.progress)
        if is_kept:
            disk.make_room()
            store.add_run(run, self.owner, keep=False)
        return run

    def table(self, scope: Scope = "graph") -> pd.DataFrame:
        """A row per finished arm and seed, with what the original scores on the same nodes.

        `nearby` is the changed nodes and their neighbours: for a control group, its own.
        """
        if scope not in ("graph", "nearby"):
            raise GclvizError(f"scope must be graph or nearby, not {scope!r}.")
        rows = []
        for number, training in enumerate(self._trainings):
            own = self._outcome(training)
            original = self._outcome(self._trainings[number - number % len(ARMS)])
            if own and original:
                nodes = training.nearby if scope == "nearby" else None
                before = {f"{name}_before": value for name, value in original.over(nodes).items()}
                seed = training.run.settings.seed
                rows.append({"arm": training.arm, "seed": seed} | own.over(nodes) | before)
        names = ["arm", "seed", *MEASURES, *(f"{name}_before" for name in MEASURES)]
        return pd.DataFrame(rows, columns=names)

    def differences(self, measure: str, scope: Scope = "graph") -> dict[str, Difference]:
        """Seed by seed: `changed` and `control` less the original, and `beyond`, the first of those
        less the second."""
        table = self.table(scope).set_index("seed")
        arms = {arm: table[table["arm"] == arm] for arm in ARMS[1:]}
        gaps = {arm: rows[measure] - rows[f"{measure}_before"] for arm, rows in arms.items()}
        found = {arm: difference_of(each, 0 * each) for arm, each in gaps.items()}
        return found | {"beyond": beyond_control(gaps["changed"], gaps["control"])}

    def summary(self, scope: Scope = "graph") -> pd.DataFrame:
        """A row per arm. For validation, test and conflict: the mean; `_difference` from the
        original with its 95% interval, `_low` to `_high`; and the same `_beyond` the control's."""
        means = self.table(scope).groupby("arm")[list(MEASURES)].mean().reindex(ARMS)
        columns: dict[str, dict[str, float]] = {}
        for measure in MEASURES:
            for name, gap in self.differences(measure, scope).items():
                ends = ("difference", "low", "high")
                ends = ("beyond", "beyond_low", "beyond_high") if name == "beyond" else ends
                for end, value in zip(ends, (gap.mean, gap.low, gap.high), strict=True):
                    row = "changed" if name == "beyond" else name
                    columns.setdefault(f"{measure}_{end}", {})[row] = value
        return means.astype(float).join(pd.DataFrame(columns)).rename_axis(None)

    def metric(self, scope: Scope) -> str:
        """A few nodes have no AUC worth the name, so there a detector is right or wrong."""
        return self.view.run.protocol.metric if scope == "graph" else "accuracy"

    def conflict_before(self, scope: Scope) -> float:
        """The original's, on the whole graph or around the chosen nodes."""
        table = self.table(scope)
        return table.loc[table["arm"] == "original", "conflict"].mean()

    def verdicts(self, scope: Scope = "graph") -> list[str]:
        """A sentence of Markdown on the test score, if there are labels, and one on conflict."""
        said = [verdict(self.differences("test", scope), self.metric(scope))]
        conflict = verdict(
            self.differences("conflict", scope), "conflict", self.conflict_before(scope)
        )
        return [*(said if self.view.run.protocol.splits else []), conflict]

    def likeness(self) -> pd.DataFrame:
        """How alike the chosen nodes and the control groups are, as means over the seeds."""
        tested = self.view.run.protocol.splits
        is_test = np.zeros(self.graph.num_nodes, bool)
        for split in tested:
            is_test[split.test] = True
        groups = {"changed": [self.edit.nodes], "control": list(self.controls.values())}
        rows = {}
        for arm, drawn in groups.items():
            own = [each for each in self._trainings if each.arm == arm]
            rows[arm] = {
                "degree": np.mean([self.graph.degrees[nodes].mean() for nodes in drawn]),
                "changes": np.mean([each.size for each in own]),
                "nearby": np.mean([len(each.nearby) for each in own]),
                "tested": np.mean([is_test[each.nearby].sum() for each in own]),
            }
        return pd.DataFrame(rows).T


def intervene(
    run: Run | RunView, nodes: Iterable[Any], action: str, seeds: int = 5
) -> Intervention:
    """Do `action` at the nodes with these ids, and at control groups, and train on each.

    Finished trainings are kept on disk, so the same call goes on where it was stopped.
    """
    return Intervention(RunView.of(run), positions_of(run.graph, nodes), action, seeds).run()
