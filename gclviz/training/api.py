"""Making runs from Python: `train` and `from_embeddings`."""

import hashlib
import platform
import warnings
from collections.abc import Callable, Mapping
from dataclasses import replace
from functools import cache
from importlib.metadata import version
from numbers import Integral
from os import PathLike
from typing import Any, Unpack

import numpy as np
import pandas as pd
import torch

from gclviz import __version__
from gclviz.analysis.evaluation import baselines
from gclviz.analysis.rewiring import whole_graph
from gclviz.analysis.snapshot import Snapshot
from gclviz.errors import GclvizError
from gclviz.graphs.graph import Graph
from gclviz.graphs.loading import load
from gclviz.graphs.readers import Upload
from gclviz.graphs.readers.embeddings import read_rows
from gclviz.graphs.readers.row_order import OrderError, in_node_order, settled_order
from gclviz.ops.device import to_numpy
from gclviz.options import TrainingOptions
from gclviz.registry import (
    MethodInfo,
    default_clusters,
    resolve_settings,
    with_functions,
)
from gclviz.results.identity import run_id
from gclviz.results.run import GIVEN, Run
from gclviz.settings import Settings, checked
from gclviz.training.loop import Trainer
from gclviz.training.recording import live_measures, with_snapshot

_LIBRARIES = ("torch", "numpy", "scipy", "scikit-learn")


@cache
def library_versions() -> dict[str, str]:
    own = {"gclviz": __version__, "python": platform.python_version()}
    return own | {name: version(name) for name in _LIBRARIES}


def new_run(graph: Graph, method: str | MethodInfo, chosen: Mapping[str, Any]) -> Run:
    """An untrained run, with its settings checked and its id known."""
    info, plain = with_functions(method, chosen)
    settings = resolve_settings(info, graph, plain)
    identity, own = run_id(graph, info.name, settings, info.salt), info if info.salt else None
    return Run(graph, info.name, settings, identity, versions=library_versions(), own_info=own)


def train(
    graph: Any,
    method: str = "regcl",
    *,
    on_epoch: Callable[[Run], None] | None = None,
    **settings: Unpack[TrainingOptions],
) -> Run:
    """Train `method` on anything that `load` takes. docs/settings.md lists the settings.

    `encoder`, `loss` and `augment` may be your own functions, as docs/own-models.md describes.
    `on_epoch` is called with the run after every epoch.
    """
    chosen: dict[str, Any] = dict(settings)
    parts = chosen.pop("split") if isinstance(chosen.get("split"), Mapping) else None
    run = new_run(load(graph, split=parts), method, chosen)
    trainer = Trainer(run)
    while trainer.step():
        if on_epoch is not None:
            on_epoch(run)
    return run


def outside_settings(graph: Graph, **chosen: Any) -> Settings:
    """Of a run that was trained elsewhere: how it is scored and shown."""
    values = {name: checked(name, value) for name, value in chosen.items() if value is not None}
    settings = Settings(clusters=default_clusters(graph), scheme="frozen", **values)
    settings = replace(settings, task=graph.task) if settings.task == "auto" else settings
    if settings.task == "anomaly" and graph.num_classes != 2:
        raise GclvizError("Anomaly detection needs labels of two classes, normal and anomalous.")
    return settings


def checked_rows(rows: Any, graph: Graph, what: str = "The embeddings") -> np.ndarray:
    """A float32 copy of an array or tensor with a finite row for each node."""
    try:
        with np.errstate(over="ignore"):
            rows = np.array(to_numpy(rows) if torch.is_tensor(rows) else rows, dtype=np.float32)
    except (TypeError, ValueError):
        raise GclvizError(f"{what} must be an array of numbers.") from None
    if rows.ndim != 2 or len(rows) != graph.num_nodes or not rows.size:
        raise GclvizError(
            f"{what} need a row for each of the {graph.num_nodes:,} nodes, not shape {rows.shape}."
        )
    if not np.isfinite(rows).all():
        raise GclvizError(f"{what} hold NaN or infinite values.")
    return rows


def checked_epoch(epoch: Any) -> int:
    if not isinstance(epoch, Integral) or int(epoch) < 0:
        raise GclvizError(f"An epoch must be a whole number from 0 on, not {epoch!r}.")
    return int(epoch)


def from_embeddings(
    graph: Any,
    z: Any,
    name: str = "",
    *,
    tau: float | None = None,
    split: str | None = None,
    task: str | None = None,
    seed: int | None = None,
    order: Any = None,
) -> Run:
    """A run around embeddings that were trained elsewhere.

    `z` is an array or an .npy file with a row per node, or a table's path or a DataFrame keyed by
    node id, or a dict of those by epoch. `order` gives the node ids of an array's rows, or is
    "graph" for `graph.names`. Without it, an order in doubt is checked against the edges. `tau` is
    where the views start, and `split`, `task` and `seed` say how it is scored, as for `train`.
    """
    graph, by_epoch = load(graph), z if isinstance(z, Mapping) else {0: z}
    if not by_epoch:
        raise GclvizError("The dict of embeddings holds no epoch.")
    settings = outside_settings(graph, tau=tau, split=split, task=task, seed=seed)
    run = Run(graph, GIVEN.name, settings, "", name, versions=library_versions())
    digest = hashlib.sha256()
    epochs = sorted(map(checked_epoch, by_epoch))
    what = "The embeddings of epoch {}" if by_epoch is z else "The embeddings"
    # Early epochs may be noise, so the last one settles the order for all.
    last, order = _given_rows(
        by_epoch[epochs[-1]], graph, what.format(epochs[-1]), order, run.notes
    )
    for epoch in epochs:
        rows = last
        if epoch != epochs[-1]:
            rows = _given_rows(by_epoch[epoch], graph, what.format(epoch), order, [])[0]
        snapshot = Snapshot(epoch, "Given", rows)
        digest.update(str(epoch).encode() + snapshot.embeddings.tobytes())
        if by_epoch is z:
            measures = live_measures(run, snapshot, whole_graph(graph), probe=True)
            run.rows.append({"epoch": epoch, "stage": snapshot.stage} | measures)
        run.snapshots = with_snapshot(run.snapshots, snapshot)
    run.id = run_id(graph, GIVEN.name, settings, digest.hexdigest())
    return probed(run, "finished")


def _given_rows(
    given: Any, graph: Graph, what: str, order: Any, notes: list[str]
) -> tuple[np.ndarray, Any]:
    """The rows in the graph's order, and the order that they were in."""
    is_stored = isinstance(given, str | PathLike | Upload | pd.DataFrame)
    rows, is_keyed = read_rows(given, graph, notes) if is_stored else (given, False)
    rows = checked_rows(rows, graph, what)
    if is_keyed:
        return rows, order
    try:
        order = settled_order(rows, graph, order, notes)
    except OrderError as error:
        if is_stored:
            raise
        # An array in memory was most likely made from this very graph.
        notes.append(f"The rows were taken to be in the graph's own order. {error}")
        warnings.warn(notes[-1], stacklevel=3)
        order = graph.names
    return in_node_order(rows, graph, order), order


def stopped_at(run: Run, epoch: int, weights: dict[str, np.ndarray] | None = None) -> Run:
    """A new run that ends at the last snapshot up to `epoch`, scored by a linear probe.

    `weights` are the model's at that snapshot, if they are known.
    """
    snapshots = [each for each in run.snapshots if each.epoch <= epoch] or run.snapshots[:1]
    last = snapshots[-1]
    copy = replace(
        run.until(last.epoch),
        id=run_id(run.graph, run.method, run.settings, f"stopped {last.epoch}"),
        notes=[*run.notes, f"Stopped at epoch {last.epoch}, and scored there by a linear probe."],
        snapshots=[*snapshots[:-1], replace(last, embeddings=last.embeddings.astype(np.float32))],
        weights=weights or {},
        augmented=None,
    )
    if run.protocol.anomaly and run.saw_labels_by(last.epoch):
        # These embeddings have seen labels that other folds test on, so a probe would flatter them.
        copy.notes[-1] = f"Stopped at epoch {epoch}. The scores cover the folds that had finished."
        copy.status, copy.metrics = "stopped", run.protocol.results([])[0] | run.metrics
        return copy
    return probed(copy, "stopped")


def probed(run: Run, status: str) -> Run:
    """End the run at its last snapshot, scored by the linear probe."""
    metrics, run.results = run.protocol.frozen(run.embeddings)
    untrained = {name: value for name, value in run.metrics.items() if name.startswith("untrained")}
    run.metrics = metrics | baselines(run.protocol) | untrained
    run.status = status
    return run
