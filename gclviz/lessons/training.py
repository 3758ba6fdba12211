"""The lessons' small runs: trained by the real loop, watched as they go, and never stored."""

import threading
from dataclasses import dataclass, field
from typing import Any

from gclviz.analysis.memo import is_cached, memoised
from gclviz.analysis.rewiring import AugmentedPair
from gclviz.analysis.snapshot import Snapshot
from gclviz.graphs.generated import Recipe, generate
from gclviz.graphs.graph import Graph
from gclviz.ops.progress import listener
from gclviz.registry import method_info
from gclviz.runs.api import new_run
from gclviz.runs.loop import Trainer
from gclviz.runs.recording import augmented_pair, take_snapshot
from gclviz.runs.run import Run
from gclviz.settings import DEFAULTS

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


Heat = tuple[Plan, ...]  # these train side by side, an epoch each in turn
Heats = tuple[Heat, ...]  # these train one after the other


@dataclass(frozen=True, eq=False)
class Trail:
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
    trails: tuple[Trail, ...]  # of the heats that have begun, in their order
    complete: bool

    @property
    def token(self) -> tuple[Any, ...]:
        return self.complete, *((each.last.token, each.finished) for each in self.trails)

    @property
    def finished(self) -> list[Trail]:
        return [each for each in self.trails if each.finished]


_under_way: dict[Heat, tuple[Trail, ...]] = {}
_news = threading.Condition()


def _look(trainer: Trainer, before: Trail | None) -> Trail:
    run, method = trainer.run, trainer.method
    snapshots = before.snapshots if before else ()
    views = augmented_pair(method, projected=True) if "views" in run.info.groups else None
    return Trail(run, (*snapshots, take_snapshot(method, run.epoch, "", True)), views, False)


@memoised
def _train_heat(heat: Heat) -> tuple[Trail, ...]:
    runs = [new_run(each.graph, each.method, dict(each.settings)) for each in heat]
    trainers = [Trainer(run, record=False) for run in runs]
    epochs = runs[0].settings.epochs if trainers[0].plan else 0
    trails = [_look(trainer, None) for trainer in trainers]
    for epoch in range(1, epochs + 1):
        with _news:
            _under_way[heat] = tuple(trails)
            _news.notify_all()
        for number, (trainer, each) in enumerate(zip(trainers, heat, strict=True)):
            trainer.step()
            if epoch == epochs or epoch % max(1, epochs // each.looks) == 0:
                trails[number] = _look(trainer, trails[number])
    for trainer in trainers:
        trainer.finish()
    return tuple(Trail(each.run, each.snapshots, each.views, True) for each in trails)


@memoised
def train(heats: Heats) -> Progress:
    trails: list[Trail] = []
    outer, done = listener.get(), 0
    # The engine reports on its own inner loops. Whoever waits here wants to hear of the heats.
    restore = listener.set(outer and (lambda _: outer(done / len(heats))))
    try:
        for heat in heats:
            if outer:
                outer(done / len(heats))
            try:
                trails += _train_heat(heat)
            finally:
                _under_way.pop(heat, None)
            done += 1
    finally:
        listener.reset(restore)
    return Progress(tuple(trails), True)


def so_far(heats: Heats, patience: float = 0) -> Progress:
    """What `train(heats)` has to show by now. It waits `patience` seconds for a first snapshot."""

    def trails_of(heat: Heat) -> tuple[Trail, ...]:
        # In this order, because a heat is cached before it leaves `_under_way`.
        partial = _under_way.get(heat, ())
        return _train_heat(heat) if is_cached(_train_heat, heat) else partial

    with _news:
        _news.wait_for(lambda: heats[0] in _under_way or is_cached(_train_heat, heats[0]), patience)
    trails: list[Trail] = []
    for found in map(trails_of, heats):
        if not found:
            break
        trails += found
    return Progress(tuple(trails), False)
