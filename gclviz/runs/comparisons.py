"""The comparisons that the dashboard offers: sweeps, with the no-training baselines beside them."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import pandas as pd

from gclviz.analysis.memo import memoised
from gclviz.analysis.spread import feature_spread
from gclviz.graphs import generated
from gclviz.graphs.graph import Graph
from gclviz.ops.progress import part, report
from gclviz.registry import method_info, resolve_settings
from gclviz.runs.summaries import summarise
from gclviz.runs.sweep import Configuration, Sweep

BASELINES = {method_info(name).title: name for name in ("propagation", "raw")}
PROPAGATION, RAW = BASELINES

STRUCTURE_LEARNER, DETECTOR, JOINT = "regcl", "dci", "Joint"
_INFOMAX = {"DGI": "dgi", "DCI": "dci", "Soft DCI (ours)": "soft-dci"}
# Few, clean words: with the citation graph's long, noisy ones, η is near 0 at every dial.
EXAMPLE = generated.Recipe(anomalies=0.1, noise=0.2, features=32)
DRIFTS = (0.0, 0.2, 0.4, 0.6, 0.8)


@dataclass(frozen=True, eq=False)
class Comparison:
    """Sweeps that are trained, and read, as one."""

    title: str
    sweeps: tuple[Sweep, ...]

    @property
    def token(self) -> str:
        return " ".join(each.id for each in self.sweeps)

    @property
    def graph(self) -> Graph:
        return self.sweeps[0].graph

    @property
    def metric(self) -> str:
        return self.sweeps[0].metric

    @property
    def size(self) -> int:
        return sum(len(each.trials) for each in self.sweeps)

    def table(self) -> pd.DataFrame:
        return pd.concat([each.table() for each in self.sweeps], ignore_index=True)

    def run(self, for_guests: bool = False) -> None:
        done = 0
        # The last first: that is where the baselines are, and they take only a moment.
        for sweep in reversed(self.sweeps):
            with part(done, self.size, len(sweep.trials)):
                sweep.run(for_guests=for_guests)
            done += len(sweep.trials)


def own_settings(method: str, settings: Mapping[str, Any]) -> dict[str, Any]:
    """Those that `method` has, less the seed, which a sweep sets."""
    names = method_info(method).setting_names
    return {name: value for name, value in settings.items() if name in names and name != "seed"}


def entry(label: str, method: str, settings: Mapping[str, Any]) -> Configuration:
    return Configuration(method, fixed=own_settings(method, settings), label=label)


def _baselines(settings: Mapping[str, Any]) -> list[Configuration]:
    protocol = {name: settings[name] for name in ("task", "split") if name in settings}
    return [entry(label, method, protocol) for label, method in BASELINES.items()]


def baselines_for(sweep: Sweep) -> Sweep:
    return Sweep(sweep.graph, _baselines(sweep.trials[0].settings), sweep.seeds)


def beside_baselines(title: str, sweep: Sweep) -> Comparison:
    return Comparison(title, (sweep, baselines_for(sweep)))


def usual_pair(task: str) -> tuple[str, str]:
    """A paper's method, and the one that it sets out to improve."""
    return (DETECTOR, "dgi") if task == "anomaly" else (STRUCTURE_LEARNER, "grace")


def _on_one_encoder(graph: Graph, chosen: Mapping[str, Any]) -> dict[str, Any]:
    """DCI's settings, spelled out, so that no other method's presets can make the difference."""
    chosen = own_settings(DETECTOR, chosen) | {"task": "anomaly", "scheme": "auto"}
    return own_settings(DETECTOR, vars(resolve_settings(DETECTOR, graph, chosen)))


def _joint(shared: Mapping[str, Any]) -> Configuration:
    return entry(JOINT, "supervised", {**shared, "scheme": "joint"})


def schemes(graph: Graph, seeds: int, chosen: Mapping[str, Any]) -> Comparison:
    """Labels alone, against DGI, DCI and soft DCI before the labels or beside them."""
    shared = _on_one_encoder(graph, chosen)
    configurations = [
        entry(f"{words} {title}", method, shared | {"scheme": scheme})
        for scheme, words in (("decoupled", "Decoupled"), ("multitask", "Multi-task"))
        for title, method in _INFOMAX.items()
    ]
    return beside_baselines("Schemes", Sweep(graph, [_joint(shared), *configurations], seeds))


def recipe_of(graph: Graph) -> generated.Recipe:
    """That of a generated anomaly graph, and for any other graph the example's."""
    is_generated = graph.name.partition(":")[0] == generated.NAME and graph.task == "anomaly"
    return generated.Recipe.from_name(graph.name) if is_generated else EXAMPLE


@memoised
def drifted(recipe: generated.Recipe) -> list[Graph]:
    """The graph with intra-class variance and inter-class similarity at each of DRIFTS."""
    graphs: list[Graph] = []
    for drift in DRIFTS:
        report(len(graphs) / len(DRIFTS))
        graphs.append(generated.generate(replace(recipe, variance=drift, similarity=drift)))
        feature_spread(graphs[-1])  # measured here, where there is a progress bar
    return graphs


def inconsistency(graphs: Sequence[Graph], seeds: int, chosen: Mapping[str, Any]) -> Comparison:
    """Joint training against decoupled DGI and DCI: a sweep for each graph."""
    shared = _on_one_encoder(graphs[0], chosen) | {"scheme": "decoupled"}
    pretrained = [entry(title, _INFOMAX[title], shared) for title in ("DGI", "DCI")]
    configurations = [_joint(shared), *pretrained, *_baselines(shared)]
    return Comparison("Inconsistency", tuple(Sweep(g, configurations, seeds) for g in graphs))


def along_inconsistency(comparison: Comparison) -> pd.DataFrame:
    """Each graph's summary, with its name and the η that was measured on its features."""
    parts = (
        summarise(each.table(), []).assign(graph=each.graph.name, eta=feature_spread(each.graph)[2])
        for each in comparison.sweeps
    )
    return pd.concat(parts).reset_index().sort_values("eta", kind="stable")
