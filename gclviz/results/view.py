"""A run at given slider values. Pages, figures, exports, the report and Retrain all read this."""

from dataclasses import dataclass, fields
from typing import Any, Literal, Unpack

import numpy as np
import pandas as pd

from gclviz.analysis.clusters import Clusters
from gclviz.analysis.conflict import COLUMNS, Conflict
from gclviz.analysis.rewiring import LearnedGraph
from gclviz.analysis.snapshot import Snapshot
from gclviz.errors import GclvizError
from gclviz.graphs.graph import Graph
from gclviz.graphs.lookup import columns_of
from gclviz.options import ViewOptions
from gclviz.results.run import Run
from gclviz.settings import checked, listed, suggest

# The settings that can be tried on frozen embeddings, with their symbols.
SLIDERS = {"tau": "τ", "delta": "δ", "k": "k", "clusters": "clusters", "kappa": "κ"}
# What a map can be coloured by. The first three depend on the model, and the rest are the paper's.
MEASURES = ("excess", "gradient", "fragility", *COLUMNS)
GRAPHS = ("original", "learned", "augmented")
Topic = Literal["method", "embeddings", "conflict", "edges", "clusters"]


def in_symbols(values: dict[str, float]) -> str:
    return ", ".join(f"{SLIDERS[name]} = {value:g}" for name, value in values.items())


@dataclass(frozen=True)
class Caveat:
    lead: str
    text: str
    is_what_if: bool = False

    def __str__(self) -> str:
        return f"{self.lead}: {self.text}"


@dataclass(frozen=True)
class RunView:
    run: Run
    tau: float
    delta: float
    k: int
    clusters: int
    kappa: float
    on: str = "original"  # the graph that conflict is measured on
    column: str = "excess"  # the measure that colours maps and ranks hotspots
    epoch: int | None = None  # None: the last, or for clusters the last with the model's own
    node: str | int | None = None  # for the figures of one node; by default the top hotspot
    colour: str | None = None  # one of the graph's own columns, for maps of the embeddings

    @classmethod
    def of(cls, source: "Run | RunView", **options: Unpack[ViewOptions]) -> "RunView":
        """What is not given is as in `source`: for a run, as in training."""
        if isinstance(source, Run):
            source = cls(source, **{name: source.default(name) for name in SLIDERS})
        values, known = dict(vars(source)), tuple(each.name for each in fields(cls)[1:])
        for name, value in options.items():
            if name not in known:
                raise GclvizError(f"A view has no option {name!r}. {suggest(name, known)}")
            if value is not None:
                values[name] = checked(name, value) if name in SLIDERS else value
        return cls(**values)

    def __post_init__(self) -> None:
        if self.on not in GRAPHS:
            raise GclvizError(f"on must be original, learned or augmented, not {self.on!r}.")
        if self.column not in MEASURES:
            raise GclvizError(
                f"There is no column {self.column!r}. {suggest(self.column, MEASURES)}"
            )

        if self.colour is not None and self.colour not in (columns := columns_of(self.graph)):
            raise GclvizError(
                f"The graph has no column {self.colour!r}. {suggest(self.colour, columns)}"
            )

    @property
    def token(self) -> tuple[Any, ...]:
        """Stands for the view in a job's key."""
        return self.run.token, *self.sliders.values(), self.on, self.column, self.epoch

    @property
    def graph(self) -> Graph:
        return self.run.graph

    @property
    def snapshot(self) -> Snapshot:
        return self.run.snapshot(self.epoch)

    @property
    def sliders(self) -> dict[str, Any]:
        return {name: getattr(self, name) for name in SLIDERS}

    @property
    def changed(self) -> dict[str, Any]:
        """The sliders that shaped training, and now stand elsewhere."""
        trained = self.run.trained_with
        return {n: value for n, value in self.sliders.items() if trained.get(n, value) != value}

    @property
    def retraining(self) -> dict[str, Any]:
        """What to change in the run's settings, so that this view is a trained result."""
        return self.changed | ({"higher_order": True} if "k" in self.changed else {})

    @property
    def departures(self) -> dict[str, Any]:
        """All that sets it apart from the run's plain view."""
        plain = vars(RunView.of(self.run))
        found = {name: value for name, value in vars(self).items() if value != plain[name]}
        if self.epoch == self.run.snapshot().epoch == self.run.cluster_epoch:
            del found["epoch"]
        return found

    @property
    def met_infonce(self) -> bool:
        return self.run.met_infonce(self.epoch)

    def conflict(self, on: str | None = None) -> Conflict:
        return self.run.measure(self.tau, on or self.on, self.delta, self.k, self.epoch)

    @property
    def measures(self) -> list[str]:
        """Those that `column` can be. Only the last epoch's model is kept, for its gradients."""
        has_gradients = self.run.has_gradients_at(self.tau) and self.snapshot is self.run.snapshot()
        return [name for name in MEASURES if name != "gradient" or has_gradients]

    def gradients(self) -> pd.DataFrame:
        if self.snapshot is not self.run.snapshot():
            raise GclvizError(
                "Gradient conflict needs the model, which is kept for the last epoch."
            )
        return self.run.gradients(self.tau)

    def hotness(self) -> np.ndarray:
        """Each node's value of `column`. That of `gradient` is minus the cosine."""
        if self.column == "gradient":
            return -self.gradients()["cosine"].to_numpy()
        if self.column == "fragility":
            return self.run.fragility(self.epoch)
        return self.conflict().nodes[self.column].to_numpy()

    def nodes(self) -> pd.DataFrame:
        return self.run.nodes(self.tau, on=self.on, delta=self.delta, k=self.k, epoch=self.epoch)

    def focus(self) -> int:
        if self.node is None:
            return int(self.hotness().argmax())
        if str(self.node) not in self.graph.index_of:
            raise GclvizError(f"The graph has no node {self.node!r}.")
        return self.graph.index_of[str(self.node)]

    def learned(self) -> LearnedGraph:
        return self.run.learned(self.delta, self.k, self.tau, self.epoch)

    def clustering(self) -> Clusters:
        return self.run.clusters(self.clusters, epoch=self.epoch)

    def describe(self) -> str:
        epoch = f"At epoch {self.snapshot.epoch}, with" if self.run.rows else "With"
        return f"{epoch} {in_symbols(self.sliders)}, and conflict on the {self.on} graph."

    def caveats(self, *topics: Topic) -> list[Caveat]:
        """What a reader must know about these parts of the view."""
        run, found, read = self.run, [], set()
        if "method" in topics and run.additions:
            text = f"it is more than the paper's method, with {listed(run.additions)}."
            found.append(Caveat("Uses additions", text))
        if "conflict" in topics:
            found += self._conflict_caveats()
            read |= {"tau"}
        if "edges" in topics or ("conflict" in topics and self.on == "learned"):
            found += self._edge_caveats()
            read |= {"tau", "delta", "k"}
        if "clusters" in topics:
            found.append(self._whose_clusters())
            read |= {"clusters", "kappa"}
        if trained := {name: run.trained_with[name] for name in self.changed if name in read}:
            found.append(
                Caveat("What-if", f"the run was trained with {in_symbols(trained)}.", True)
            )
        if (
            "embeddings" in topics
            and run.protocol.anomaly
            and run.saw_labels_by(self.snapshot.epoch)
        ):
            found.append(Caveat("Saw labels", "these embeddings were trained on one fold's."))
        return found

    def _conflict_caveats(self) -> list[Caveat]:
        found = []
        if not self.met_infonce and self.run.info.has("infonce") and not self.run.info.source:
            if self.on != "augmented":
                text = "this is what InfoNCE would meet at the embeddings, not after your head."
                found.append(Caveat("A lens", text))
        elif not self.met_infonce:
            text = "this model did not train with InfoNCE here. This is what InfoNCE would meet."
            found.append(Caveat("A lens", text))
        if self.conflict().estimated:
            found.append(Caveat("Estimated", "conflict is summed over a sample of the negatives."))
        if self.column == "gradient":
            found.append(self._how_averaged())
        return found

    def _how_averaged(self) -> Caveat:
        sampling = self.gradients().attrs
        if "epoch" in sampling:
            return Caveat(
                "One draw", f"these are the gradients of epoch {sampling['epoch']}'s views."
            )
        negatives = ", with sampled negatives" if sampling["estimated"] else ""
        text = f"over {sampling['draws']} draws of the views of the original graph{negatives}."
        return Caveat("Gradients are averaged", text)

    def _edge_caveats(self) -> list[Caveat]:
        found = []
        if "delta" not in self.run.trained_with:
            text = "this run learned no edges. These are the ones that ReGCL's GGSL would choose."
            found.append(Caveat("What-if", text, True))
        if note := self.learned().ranking.note:
            found.append(Caveat("Capped", note))
        return found

    def _whose_clusters(self) -> Caveat:
        run, found = self.run, self.clustering()
        if found.own:
            return Caveat("The model's own prototypes", f"as they stood at epoch {found.epoch}.")
        if run.snapshot(run.cluster_epoch).prototypes is None:
            return Caveat("K-means", "this model has no prototypes of its own.")
        where = f"at {run.settings.clusters} clusters, up to epoch {run.cluster_epoch}"
        return Caveat("K-means, not the model's prototypes", f"it has its own {where}.", True)
