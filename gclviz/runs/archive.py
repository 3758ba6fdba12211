"""A run as a header and arrays, and the self-contained file that holds them with the graph."""

from collections.abc import Mapping
from dataclasses import asdict
from os import PathLike
from pathlib import Path
from typing import IO, Any

import numpy as np

from gclviz.analysis.rewiring import AugmentedPair
from gclviz.analysis.snapshot import Snapshot
from gclviz.errors import GclvizError
from gclviz.files import atomic_write
from gclviz.graphs.graph import Graph
from gclviz.runs import arrays as container
from gclviz.runs.claims import is_key
from gclviz.runs.run import Run, run_id
from gclviz.settings import CUSTOM_ENCODER, Settings, checked

SUFFIX = ".gclviz"
_PLAIN = ("id", "name", "method", "status", "device", "versions", "notes", "metrics", "rows")
Arrays = Mapping[str, np.ndarray]


def prefixed(prefix: str, arrays: Mapping[Any, np.ndarray]) -> dict[str, np.ndarray]:
    return {f"{prefix}/{name}": array for name, array in arrays.items()}


def section(prefix: str, arrays: Arrays) -> dict[str, np.ndarray]:
    """The inverse of `prefixed`. It reads no other array."""
    start = f"{prefix}/"
    return {name.removeprefix(start): arrays[name] for name in arrays if name.startswith(start)}


def pack(run: Run) -> tuple[dict[str, Any], dict[str, np.ndarray]]:
    """All but the graph."""
    snapshots = run.snapshots
    header = {name: getattr(run, name) for name in _PLAIN} | {
        "settings": asdict(run.settings),
        "snapshots": [{"epoch": each.epoch, "stage": each.stage} for each in snapshots],
    }
    arrays = prefixed("frames", run.frames) | prefixed("results", run.results)
    arrays |= prefixed("weights", run.weights)
    for each in snapshots:
        present = {n: getattr(each, n) for n in Snapshot.ARRAYS if getattr(each, n) is not None}
        arrays |= prefixed(f"snapshots/{each.epoch}", present)
    if pair := run.augmented:
        views = {"first": pair.first.embeddings, "second": pair.second.embeddings}
        views |= {"first_edges": pair.first_edges, "second_edges": pair.second_edges}
        arrays |= prefixed("augmented", views)
    return header, arrays


def unpack(header: dict[str, Any], arrays: Arrays, graph: Graph) -> Run:
    settings = {
        name: value if value == CUSTOM_ENCODER else checked(name, value)
        for name, value in header["settings"].items()
    }
    run = Run(graph, settings=Settings(**settings), **{name: header[name] for name in _PLAIN})
    run.frames = {int(epoch): xy for epoch, xy in section("frames", arrays).items()}
    run.results, run.weights = section("results", arrays), section("weights", arrays)
    run.snapshots = [
        Snapshot(**each, **section(f"snapshots/{each['epoch']}", arrays))  # type: ignore[arg-type]
        for each in header["snapshots"]
    ]
    if views := section("augmented", arrays):
        first, second = (Snapshot(0, "", views[name]) for name in ("first", "second"))
        run.augmented = AugmentedPair(first, second, views["first_edges"], views["second_edges"])
    return run


def write_run(run: Run, file: IO[bytes]) -> None:
    header, arrays = pack(run)
    description, graph_arrays = run.graph.to_arrays()
    container.write(file, header | {"graph": description}, arrays | prefixed("graph", graph_arrays))


def read_run(source: Path | IO[bytes], name: str) -> Run:
    with container.opened(source, name) as (header, arrays):
        if "graph" not in header or "method" not in header:
            raise GclvizError(
                f"{name} is a part of gclviz's own store. Download the run in the dashboard, or "
                "write it with run.save or --out."
            )
        run = unpack(header, arrays, Graph.from_arrays(header["graph"], section("graph", arrays)))
        _check(run)
        if run.status == "training":  # its checkpoint stayed where it was trained
            run.status = "stopped"
            run.id = run_id(run.graph, run.method, run.settings, f"{run.id} saved at {run.epoch}")
        return run


def _check(run: Run) -> None:
    """A file from elsewhere must not get as far as indexing out of bounds."""
    graph, per_node = run.graph, [each.embeddings for each in run.snapshots]
    inside = ((graph.edges >= 0) & (graph.edges < graph.num_nodes)).all()
    rows = {len(each) for each in (*per_node, *run.frames.values(), graph.names)}
    if not (is_key(run.id) and run.info and per_node and inside and rows == {graph.num_nodes}):
        raise ValueError("the parts do not fit together")


def save_run(run: Run, path: str | PathLike[str]) -> None:
    run.snapshot()  # says so, if there is nothing to save yet
    with atomic_write(Path(path).expanduser()) as file:
        write_run(run, file)


def open_run(path: str | PathLike[str]) -> Run:
    """A run from a file that `run.save`, `gclviz train --out` or the dashboard wrote."""
    return read_run(Path(path).expanduser(), str(path))
