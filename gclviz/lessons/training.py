"""The lessons' small runs: trained by the real loop, watched as they go, and never stored."""

from dataclasses import dataclass, field
from typing import Any

from gclviz.analysis.memo import is_cached, memoised
from gclviz.analysis.rewiring import AugmentedPair
from gclviz.analysis.snapshot import Snapshot
from gclviz.child import Tell
from gclviz.graphs.generated import Recipe, generate
from gclviz.graphs.graph import Graph
from gclviz.jobs.scheduler import Call, publish
from gclviz.lessons import processes
from gclviz.ops.progress import part
from gclviz.registry import method_info
from gclviz.results.run import Run
from gclviz.settings import DEFAULTS
from gclviz.training.api import new_run
from gclviz.training.loop import Trainer
from gclviz.training.recording import augmented_pair, take_snapshot

# fmt: off
_SMALL = {
    "device": "cpu", "precision": "float32", "feature_scaling": "none", "smoothing": 0,
    "self_weight": 0.0, "scheme": "frozen", "split": "per-class",
    "epochs": 40, "learning_rate": 0.01, "weight_decay": 1e-5,
    "encoder": "gcn", "hidden": (32,), "hops": 1, "last_activation": False, "dropout": 0.0,
    "head": 16, "tau": 0.5, "negatives": 0, "edge_drop": (0.3, 0.3), "feature_mask": (0.3, 0.3),
    "delta": 1.0, "k": 2,
}
# fmt: on

generated = memoised(generate)


@dataclass(frozen=True)
class Plan:
    graph: Graph = field(compare=False)
    graph_fingerprint: str
    method: str
    settings: tuple[tuple[str, Any], ...]
    looks: int  # how many snapshots follow the one before training


def plan(graph: Graph | Recipe, method: str, looks: int = 10, **chosen: Any) -> Plan:
    """Every setting of the method is named, so that no preset reaches a lesson."""
    graph = generated(graph) if isinstance(graph, Recipe) else graph
    values, names = _SMALL | chosen, method_info(method).setting_names
    settings = tuple((name, values.get(name, getattr(DEFAULTS, name))) for name in names)
    return Plan(graph, graph.fingerprint, method, settings, looks)


Group = tuple[Plan, ...]  # these train side by side, an epoch each in turn
Groups = tuple[Group, ...]  # these train one after the other


@dataclass(frozen=True, eq=False)
class Recording:
    """What a run has left so far."""

    run: Run  # its scores are there once `finished`
    snapshots: tuple[Snapshot, ...]
    views: AugmentedPair | None  # at the last snapshot, for a method that has views
    finished: bool

    @property
    def graph(self) -> Graph:
        return self.run.graph

    @property
    def last(self) -> Snapshot:
        return self.snapshots[-1]

    @property
    def title(self) -> str:
        return self.run.info.title


@dataclass(frozen=True, eq=False)
class Progress:
    recordings: tuple[Recording, ...]  # of the groups that have begun, in their order
    complete: bool

    @property
    def token(self) -> tuple[Any, ...]:
        return self.complete, *((each.last.token, each.finished) for each in self.recordings)

    @property
    def finished(self) -> list[Recording]:
        return [each for each in self.recordings if each.finished]


def _look(trainer: Trainer, before: Recording | None) -> Recording:
    run, method = trainer.run, trainer.method
    snapshots = before.snapshots if before else ()
    views = augmented_pair(method, projected=True) if "views" in run.info.groups else None
    return Recording(run, (*snapshots, take_snapshot(method, run.epoch, "", True)), views, False)


@memoised
def _train_group(group: Group) -> tuple[Recording, ...]:
    return processes.call(_train_here, group, tell=lambda so_far: publish((group, so_far)))


def _train_here(group: Group, tell: Tell) -> tuple[Recording, ...]:
    runs = [new_run(each.graph, each.method, dict(each.settings)) for each in group]
    trainers = [Trainer(run, record=False, score_start=False) for run in runs]
    epochs = runs[0].settings.epochs if trainers[0].plan else 0
    recordings = [_look(trainer, None) for trainer in trainers]
    for epoch in range(1, epochs + 1):
        tell(tuple(recordings))
        for number, (trainer, each) in enumerate(zip(trainers, group, strict=True)):
            trainer.step()
            if epoch == epochs or epoch % max(1, epochs // each.looks) == 0:
                recordings[number] = _look(trainer, recordings[number])
    for trainer in trainers:
        trainer.finish()
    return tuple(Recording(each.run, each.snapshots, each.views, True) for each in recordings)


@memoised
def train(groups: Groups) -> Progress:
    return Progress(tuple(each for group in groups for each in _train_group(group)), True)


class Training(Call[Progress]):
    """`train(groups)` as a job that gives way after each group, for a class that queues."""

    def __init__(self, groups: Groups) -> None:
        super().__init__("lesson", train, groups)
        self._groups, self._done = groups, 0

    @property
    def turn(self) -> float:
        """Everyone gets something to look at, and then whoever has the fewest runs left."""
        return sum(map(len, self._groups[self._done :])) if self._done else 0

    def advance(self) -> bool:
        with part(self._done, len(self._groups)):
            _train_group(self._groups[self._done])
        self._done += 1
        return self._done < len(self._groups) or super().advance()


def so_far(groups: Groups, published: tuple[Group, tuple[Recording, ...]] | None) -> Progress:
    """What `train(groups)` has to show by now, given what its job last published."""
    recordings: list[Recording] = []
    for group in groups:
        if not is_cached(_train_group, group):
            recordings += published[1] if published and published[0] == group else ()
            break
        recordings += _train_group(group)
    return Progress(tuple(recordings), False)
