"""A run: a graph, settings, and what training made of them. Pages and scripts both read this."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from os import PathLike
from pathlib import Path
from typing import IO, Any

import numpy as np
import pandas as pd

from gclviz import container
from gclviz.analysis import gradients, rewiring
from gclviz.analysis.clusters import Clusters, find_clusters
from gclviz.analysis.conflict import EXACT_NODES, Conflict
from gclviz.analysis.evaluation import Protocol, protocol_for
from gclviz.analysis.fragility import fragility
from gclviz.analysis.health.checks import diagnose
from gclviz.analysis.health.evidence import Evidence
from gclviz.analysis.mistakes import predictions_of
from gclviz.analysis.projection import umap_of
from gclviz.analysis.rewiring import AugmentedPair, LearnedGraph
from gclviz.analysis.snapshot import Snapshot
from gclviz.container import prefixed
from gclviz.errors import GclvizError
from gclviz.files import atomic_write, inbox, writing_home
from gclviz.graphs.graph import Graph
from gclviz.registry import METHODS, MethodInfo, additions, method_info
from gclviz.results import packing, showing
from gclviz.results.identity import run_id
from gclviz.results.models import Embedder, TrainedModel, gradients_of
from gclviz.results.notebook import summary_html
from gclviz.settings import CUSTOM_ENCODER, Settings, checked, listed

GIVEN = MethodInfo(
    "embeddings", "Your embeddings", "", "", "Embeddings that were trained elsewhere."
)


HISTORY = ("epoch", "stage", "loss", "validation", "conflict", "lift", "seconds", "cosine")


@dataclass(eq=False, repr=False)
class Run:
    graph: Graph
    method: str
    settings: Settings
    id: str
    name: str = ""
    status: str = "training"  # then "finished" or "stopped"
    device: str = ""
    versions: dict[str, str] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)
    metrics: dict[str, Any] = field(default_factory=dict)
    rows: list[dict[str, Any]] = field(default_factory=list)  # of `history`
    frames: dict[int, np.ndarray] = field(default_factory=dict)  # PCA maps, by epoch
    snapshots: list[Snapshot] = field(default_factory=list)
    results: dict[str, np.ndarray] = field(default_factory=dict)  # of the evaluation
    weights: dict[str, np.ndarray] = field(default_factory=dict)
    augmented: AugmentedPair | None = None
    own_info: MethodInfo | None = None  # of a method that is not one of gclviz's as it stands

    def __repr__(self) -> str:
        return f"Run({self.title!r}, {self.status}, epoch {self.epoch})"

    def _repr_html_(self) -> str:
        graph = self.graph
        size = f"{graph.num_nodes:,} nodes, {graph.num_edges:,} edges."
        lines = [self.title, f"{self.status.title()}, at epoch {self.epoch}. {size}", *self.notes]
        if self.additions:
            lines.append(f"It uses additions that are in no paper: {listed(self.additions)}.")
        is_quick = self.snapshots and graph.num_nodes <= EXACT_NODES
        health = self.diagnose() if is_quick else None
        return summary_html(lines, self.protocol.metric, self.metrics, health)

    @property
    def info(self) -> MethodInfo:
        return self.own_info or (GIVEN if self.method == GIVEN.name else method_info(self.method))

    @property
    def can_retrain(self) -> bool:
        """Whether its method's name and its settings are all that it takes."""
        known = METHODS.get(self.method)
        if known is None or known.described() != self.info.described():
            return False
        return self.settings.encoder != CUSTOM_ENCODER or "encoder" in known.code

    @property
    def title(self) -> str:
        return self.name or f"{self.info.title} on {self.graph.title}"

    @property
    def token(self) -> str:
        """Stands for the run in a cache key. It changes as the run trains."""
        return self.id + "".join(each.token for each in self.snapshots[-1:])

    @property
    def epoch(self) -> int:
        return self.rows[-1]["epoch"] if self.rows else 0

    @cached_property
    def protocol(self) -> Protocol:
        return protocol_for(self.graph, self.settings)

    @property
    def additions(self) -> dict[str, Any]:
        """The settings in use that make this more than its paper's method."""
        return additions(self.info, self.graph, self.settings)

    @property
    def saw_labels(self) -> bool:
        return self.info.has("labels") or self.settings.scheme != "frozen"

    def saw_labels_by(self, epoch: int) -> bool:
        """Whether any training up to `epoch` read labels."""
        pretrains = self.settings.scheme == "decoupled" and not self.info.has("labels")
        return self.saw_labels and epoch > (self.settings.epochs if pretrains else 0)

    @property
    def trained_with(self) -> dict[str, float]:
        """Those of tau, delta, k, clusters and kappa that shaped training, with their values."""
        settings, info = self.settings, self.info
        if settings.scheme == "joint":
            return {}
        names = [name for name in ("tau", "kappa") if name in info.setting_names]
        used: dict[str, float] = {name: getattr(settings, name) for name in names}
        if info.has("structure") and settings.ggsl and settings.rewire:
            used |= {"delta": settings.delta, "k": settings.k if settings.higher_order else 1}
        return used | ({"clusters": settings.clusters} if info.has("clusters") else {})

    def met_infonce(self, epoch: int | None = None) -> bool:
        """Whether conflict there is what training met. Otherwise it is a lens."""
        return self.info.has("infonce") and self.snapshot(epoch).projection is not None

    def default(self, name: str) -> Any:
        """Where a view's setting starts: as in training."""
        if name in ("delta", "k") and not self.settings.rewire:
            return type(getattr(self.settings, name))(1)  # the graph's own edges, re-weighted
        return self.trained_with.get(name, getattr(self.settings, name))

    def _chosen(self, **values: Any) -> list[Any]:
        return [self.default(n) if v is None else checked(n, v) for n, v in values.items()]

    @property
    def history(self) -> pd.DataFrame:
        """A row per epoch. `validation`, `conflict`, `lift` and `cosine` are measured at some."""
        rows = list(self.rows)
        logged = dict.fromkeys(
            name for row in rows for name in row if name not in (*HISTORY, "views")
        )
        return pd.DataFrame(rows, columns=[*HISTORY, *logged])

    def snapshot(self, epoch: int | None = None) -> Snapshot:
        """The newest snapshot, or the one kept at `epoch`."""
        kept = self.snapshots
        found = [each for each in kept if epoch in (None, each.epoch)]
        if not found:
            epochs = ", ".join(str(each.epoch) for each in kept) or "none yet"
            raise GclvizError(f"No snapshot was kept at that epoch. There are: {epochs}.")
        return found[-1]

    def until(self, epoch: int) -> "Run":
        """A copy that ends at `epoch`, and holds still while this one trains on."""
        return replace(
            self,
            rows=[row for row in self.rows if row["epoch"] <= epoch],
            frames={at: frame for at, frame in self.frames.items() if at <= epoch},
            snapshots=[each for each in self.snapshots if each.epoch <= epoch],
        )

    @property
    def embeddings(self) -> np.ndarray:
        """A row per node."""
        return self.snapshot().embeddings

    @property
    def anomaly_scores(self) -> np.ndarray:
        """Each node's chance of being anomalous: out of fold if labelled, else the folds' mean."""
        if "anomaly_scores" not in self.results:
            raise GclvizError("This run has no anomaly scores. Train with task='anomaly'.")
        return self.results["anomaly_scores"]

    def measure(
        self,
        tau: float | None = None,
        on: str = "original",
        delta: float | None = None,
        k: int | None = None,
        epoch: int | None = None,
    ) -> Conflict:
        """The whole of what `conflict` tabulates, with push and pull for each pair."""
        tau, delta, k = self._chosen(tau=tau, delta=delta, k=k)
        if on == "original":
            return rewiring.conflict_on_original(self.graph, self.snapshot(epoch), tau)
        if on == "learned":
            return rewiring.conflict_on_learned(self.graph, self.snapshot(epoch), tau, delta, k)
        if on != "augmented":
            raise GclvizError(f"on must be original, learned or augmented, not {on!r}.")
        if self.augmented is None or self.snapshot(epoch) is not self.snapshot():
            raise GclvizError("Augmented views are kept only for a finished model's last epoch.")
        return rewiring.conflict_on_augmented(self.graph, self.augmented, tau)

    def conflict(
        self,
        tau: float | None = None,
        *,
        on: str = "original",
        delta: float | None = None,
        k: int | None = None,
        epoch: int | None = None,
    ) -> pd.DataFrame:
        """inter, intra, positive, total, share, lift and excess by node, at frozen embeddings.

        `on` is the `original` graph, the `learned` one at `delta` and `k`, or a seeded pair of
        `augmented` views. `.attrs["estimated"]` says whether a sum was sampled.
        """
        measured = self.measure(tau, on, delta, k, epoch)
        table = measured.nodes.set_axis(pd.Index(self.graph.ids, name="node"))
        table.attrs["estimated"] = measured.estimated
        return table

    @property
    def trained_model(self) -> TrainedModel | None:
        lacks_encoder = self.settings.encoder == CUSTOM_ENCODER and "encoder" not in self.info.code
        if not self.weights or not self.info.is_runnable or lacks_encoder:
            return None
        parts = self.graph, self.info, self.settings, self.weights
        return TrainedModel(self.token, *parts, self.snapshot().projection is not None)

    def model(self) -> Embedder:
        """The trained encoder. `model(graph)` or `model(x, edge_index)` embeds a changed graph."""
        if self.trained_model is None:
            raise GclvizError("This run has no weights, or was trained by code that is not here.")
        return Embedder(self.trained_model)

    @property
    def evidence(self) -> Evidence:
        """What the health checks may read."""
        validation = {name: value for name, value in self.metrics.items() if "val_" in name}
        meets_infonce = self.info.has("infonce") or self.method == GIVEN.name
        return Evidence(
            f"{self.token} {self.status} {self.epoch}",
            self.protocol,
            self.snapshots or [self.snapshot()],
            list(self.rows),
            validation,
            self.results.get("predictions"),
            self.augmented if "views" in self.info.groups else None,
            self.settings.tau if meets_infonce else None,
            self.settings.clusters,
            self.saw_labels_by(self.snapshot().epoch) and self.settings.scheme != "frozen",
        )

    def diagnose(self) -> pd.DataFrame:
        """A row per health check: status (ok, warn or unknown), value, reference and message."""
        return diagnose(self.evidence).copy()

    @property
    def has_gradients(self) -> bool:
        return self.trained_model is not None or "gradients" in self.results

    def has_gradients_at(self, tau: float) -> bool:
        return self.trained_model is not None or (self.has_gradients and tau == self.default("tau"))

    def gradients(
        self, tau: float | None = None, *, draws: int | None = None, seed: int = 0
    ) -> pd.DataFrame:
        """The lengths of InfoNCE's pull and push at each node, and their cosine, through the
        trained encoder. A negative cosine is conflict.

        Both gradients are averaged over `draws` pairs of views, which `seed` fixes. `.attrs` has
        the `draws`, and whether the negatives were sampled, as `estimated`.
        """
        (tau,), model = self._chosen(tau=tau), self.trained_model
        if draws is not None and not (isinstance(draws, int) and draws > 0):
            raise GclvizError(f"draws must be a whole number ≥ 1, not {draws!r}.")
        if model is not None:
            table = gradients_of(model, tau, draws or model.default_draws, checked("seed", seed))
        elif "gradients" not in self.results:
            raise GclvizError(
                "Gradient conflict needs a trained encoder, and this run has none. For your own "
                "model, use gclviz.gradient_conflict."
            )
        elif (tau, draws, seed) != (self.default("tau"), None, 0):
            raise GclvizError(
                "Without its encoder's code, this run has only the gradients it kept."
            )
        else:
            table = pd.DataFrame(self.results["gradients"], columns=list(gradients.COLUMNS))
            draws, estimated, *epoch = self.results["gradient_sampling"].tolist()
            table.attrs |= {"draws": draws, "estimated": bool(estimated)}
            table.attrs |= {"epoch": epoch[0]} if epoch else {}
        return table.set_axis(pd.Index(self.graph.ids, name="node"))

    def fragility(self, epoch: int | None = None) -> np.ndarray:
        """Each node's rank, from 0 to 1, by how likely an error is there. No label is read."""
        return fragility(self.graph, self.snapshot(epoch)).copy()

    def nodes(
        self,
        tau: float | None = None,
        *,
        on: str = "original",
        delta: float | None = None,
        k: int | None = None,
        epoch: int | None = None,
    ) -> pd.DataFrame:
        """class, split, degree, prediction, correct, the columns of `conflict`, fragility, and
        the graph's own columns.

        What a run cannot know is missing. The prediction is always the last epoch's.
        """
        table = self.conflict(tau, on=on, delta=delta, k=k, epoch=epoch)
        known = predictions_of(self.protocol, self.results)
        known.insert(2, "degree", self.graph.degrees)
        joined = pd.concat([known.set_axis(table.index), table], axis=1)
        joined["fragility"] = self.fragility(epoch)
        if self.graph.table is not None:
            taken = {name: f"{name} (yours)" for name in ("node", "estimated", *joined)}
            joined = joined.join(self.graph.table.rename(columns=taken).set_axis(table.index))
        joined.attrs = table.attrs
        return joined

    def learned(
        self,
        delta: float | None = None,
        k: int | None = None,
        tau: float | None = None,
        epoch: int | None = None,
    ) -> LearnedGraph:
        tau, delta, k = self._chosen(tau=tau, delta=delta, k=k)
        return rewiring.learned_graph(self.graph, self.snapshot(epoch), tau, delta, k)

    def edges(
        self,
        delta: float | None = None,
        k: int | None = None,
        *,
        tau: float | None = None,
        epoch: int | None = None,
    ) -> pd.DataFrame:
        """source, target, weight and status (kept, added or dropped), with GGSL's score and α."""
        measured = self.measure(tau, "learned", delta, k, epoch)
        learned = self.learned(delta, k, tau, epoch)
        table = learned.table(measured)
        table.attrs |= {"estimated": measured.estimated, "note": learned.ranking.note}
        return table

    @property
    def cluster_epoch(self) -> int:
        """The last epoch with the model's own prototypes, or else the last of all."""
        own = [each for each in self.snapshots if each.prototypes is not None]
        return (own[-1] if own else self.snapshot()).epoch

    def clusters(self, count: int | None = None, *, epoch: int | None = None) -> Clusters:
        """The model's own clusters at the count that it trained with, and otherwise k-means."""
        count = self._chosen(clusters=count)[0]
        snapshot = self.snapshot(self.cluster_epoch if epoch is None else epoch)
        return find_clusters(self.graph, snapshot, count, self.method == "clusterscl")

    def umap(self, epoch: int | None = None) -> np.ndarray:
        snapshot, last = self.snapshot(epoch), self.snapshot()
        return (umap_of(last) if snapshot is last else umap_of(snapshot, last)).copy()

    def to_arrays(self) -> tuple[dict[str, Any], dict[str, np.ndarray]]:
        return packing.to_arrays(self)

    @classmethod
    def from_arrays(
        cls, header: dict[str, Any], arrays: Mapping[str, np.ndarray], graph: Graph
    ) -> "Run":
        return cls(graph, **packing.fields_from(header, arrays))

    def detached(self) -> "Run":
        """As it is away from its checkpoint: a run in training counts as stopped there."""
        if self.status != "training":
            return self
        salt = f"{self.id} saved at {self.epoch}"
        return replace(
            self, status="stopped", id=run_id(self.graph, self.method, self.settings, salt)
        )

    def write(self, file: IO[bytes]) -> None:
        self.snapshot()  # says so, if there is nothing to write yet
        header, arrays = self.to_arrays()
        description, of_graph = self.graph.to_arrays()
        container.write(file, header | {"graph": description}, arrays | prefixed("graph", of_graph))

    def save(self, path: str | PathLike[str]) -> None:
        """Write one self-contained file, which `gclviz.open_run` and `gclviz PATH` open."""
        with atomic_write(Path(path).expanduser()) as file:
            self.write(file)

    def show(
        self,
        port: int | None = None,
        browser: bool = True,
        block: bool | None = None,
        *,
        jupyter_base: str | None = None,
    ) -> str:
        """Open the dashboard on this run, in another process, and return its address.

        A script waits here until Ctrl-C, a prompt goes on, and a notebook embeds it.
        `jupyter_base` is the base URL of a Jupyter server with jupyter-server-proxy, where that
        is not found by itself.
        """
        run = self.detached()
        with writing_home():
            run.save(inbox() / f"{run.id}.gclviz")
        return showing.show(run.id, port, browser, block, jupyter_base)

    def selection(self) -> list[Any]:
        """The ids of the nodes that you last selected on this graph in the dashboard."""
        return self.graph.ids[showing.shared_selection(self.graph)].tolist()
