"""Runs and graphs under `$GCLVIZ_HOME`. A graph is stored once, however many runs it has.

A damaged file counts as absent, so the next save replaces it. A finished run that cannot be saved
stays in memory, where it is listed and opened like any other.
"""

import functools
import hashlib
import threading
import time
from collections import OrderedDict
from collections.abc import Iterable, Mapping
from contextlib import suppress
from dataclasses import dataclass, fields, replace
from pathlib import Path
from typing import IO, Any

import numpy as np

from gclviz import container
from gclviz.analysis.memo import memoised, size_of
from gclviz.errors import GclvizError
from gclviz.files import atomic_write, home, home_trouble, inbox, writing_home
from gclviz.graphs.graph import Graph
from gclviz.graphs.lookup import node_key
from gclviz.results.run import Run
from gclviz.settings import FIRST_PRESET
from gclviz.storage import owners, run_file, stored_files

OPEN_RUN_BYTES = 512 * 2**20


@dataclass(frozen=True)
class RunInfo:
    """What a list of runs shows, read without the arrays."""

    id: str
    title: str
    name: str  # empty unless someone named it
    method: str
    status: str
    epoch: int
    settings: dict[str, Any]
    metrics: dict[str, Any]
    own_title: str  # of a method that is not one of gclviz's as it stands
    fingerprint: str
    content: str  # its graph's `content_key`
    nodes: str  # its graph's `node_key`, which format 1 lacks
    graph_name: str
    graph_title: str
    bytes: int

    @property
    def preset(self) -> str:
        return self.settings.get("preset", FIRST_PRESET)


@dataclass(frozen=True)
class Unsaved:
    run: Run
    holders: set[str]
    reason: str


lock = threading.RLock()
unsaved: dict[Path, Unsaved] = {}  # by where each should be
_open: OrderedDict[Path, Run] = OrderedDict()  # finished runs, which never change


@functools.lru_cache(8192)  # making and hashing paths would be most of a long list's time
def _path(root: Path, folder: str, key: str) -> Path:
    return root / folder / f"{key}.npz"


def run_path(run_id: str) -> Path:
    return _path(home(), "runs", run_id)


def graph_path(fingerprint: str) -> Path:
    return _path(home(), "graphs", fingerprint)


def _save_graph(graph: Graph) -> None:
    if not stored_files.is_whole(graph_path(graph.fingerprint)):
        description, arrays = graph.to_arrays()
        with atomic_write(graph_path(graph.fingerprint)) as file:
            container.write(file, {"graph": description}, arrays)


def add_graph(graph: Graph, owner: str) -> None:
    with lock, writing_home():
        _save_graph(graph)
        owners.give(owner, "graph", graph.fingerprint, graph.title)


@memoised
def load_graph(fingerprint: str) -> Graph:
    with stored_files.opened(graph_path(fingerprint)) as (header, arrays):
        return Graph.from_arrays(header["graph"], arrays)


def _packed(run: Run) -> tuple[dict[str, Any], dict[str, np.ndarray]]:
    graph, (header, arrays) = run.graph, run.to_arrays()
    header |= {"title": run.title, "fingerprint": graph.fingerprint, "content": graph.content_key}
    return header | {
        "nodes": node_key(graph),
        "graph_name": graph.name,
        "graph_title": graph.title,
    }, arrays


def _info(header: dict[str, Any], size: int) -> RunInfo:
    epoch = header["rows"][-1]["epoch"] if header["rows"] else 0
    known: dict[str, Any] = {"content": header["fingerprint"], "nodes": ""} | header
    known |= {"epoch": epoch, "bytes": size, "own_title": header.get("info", {}).get("title", "")}
    return RunInfo(**{each.name: known[each.name] for each in fields(RunInfo)})


def save(run: Run, checkpoint: Mapping[str, np.ndarray] | None = None) -> None:
    """Nothing replaces a whole run that has come as far, whoever else trains the same one."""
    with lock:
        _save_graph(run.graph)
    path = run_path(run.id)
    if stored_files.is_whole(path) and (stored := describe_file(run.id)):
        is_later = run.epoch > stored.epoch and (checkpoint is not None or run.status != "training")
        if not (is_later or stored.status == "training" != run.status):
            return
    header, arrays = _packed(run)
    with atomic_write(path) as file:
        container.write(file, header, arrays | container.prefixed("checkpoint", checkpoint or {}))
    stored_files.mark_whole(path)
    if run.status != "training":
        _keep_open(run)


def save_finished(run: Run, give_to: Iterable[str] = (), keep: bool = True) -> None:
    """Never fails: a run that cannot be written goes into `unsaved`."""
    path = run_path(run.id)
    holders = {*give_to, *(unsaved[path].holders if path in unsaved else ())}
    try:
        for owner in holders:
            owners.give(owner, "run", run.id, keep=keep)
        save(run)
        unsaved.pop(path, None)
    except OSError as error:
        unsaved[path] = Unsaved(
            run, {*holders, *owners.holders("run", run.id)}, home_trouble(error)
        )


def add_run(run: Run, owner: str, keep: bool = True) -> None:
    """Give `owner` the run."""
    with lock, writing_home():
        if run.status != "training":
            save_finished(run, [owner], keep)
        else:
            save(run)
            owners.give(owner, "run", run.id, keep=keep)


def add_file(file: IO[bytes], name: str, owner: str) -> Run:
    """A run from elsewhere. Its id comes from its bytes, so that it can pass for no other run."""
    run = run_file.read_run(file, name)
    file.seek(0)
    run.id = hashlib.file_digest(file, "sha256").hexdigest()[:16]  # type: ignore[call-overload]
    add_run(run, owner)
    return run


def empty_inbox() -> None:
    """Give the host the runs that `run.show()` has left."""
    for path in inbox().glob(f"*{run_file.SUFFIX}"):
        with lock, suppress(GclvizError):  # another dashboard may have taken it
            run = replace(run_file.open_run(path), id=path.stem)
            add_run(run, owners.HOST)
            if run_path(run.id) not in unsaved:
                path.unlink(missing_ok=True)


def publish(run_id: str, title: str) -> None:
    owners.give(owners.CLASS, "run", run_id, title)


def saved_at(run_id: str) -> float:
    """When its file was written, or now for a run that is in memory only."""
    with suppress(OSError):
        return run_path(run_id).stat().st_mtime
    return time.time()


def describe_file(run_id: str) -> RunInfo | None:
    """Of the run's own file, whatever has become of its graph."""
    return stored_files.summary(run_path(run_id), _info) if owners.is_key(run_id) else None


def describe(run_id: str) -> RunInfo | None:
    """None for a run that is not there, or that cannot be opened."""
    if held := unsaved.get(run_path(run_id)):
        return _info(_packed(held.run)[0], 0)
    info = describe_file(run_id)
    return info if info and graph_title(info.fingerprint) is not None else None


def graph_title(fingerprint: str) -> str | None:
    """None for a graph that is not there, or that cannot be opened."""
    return stored_files.summary(graph_path(fingerprint), _graph_title)


def _graph_title(header: dict[str, Any], _size: int) -> str:
    return header["graph"]["title"]


def unsaved_of(owner: str) -> list[Unsaved]:
    held = list(unsaved.items())
    return [each for path, each in held if owner in each.holders and path == run_path(each.run.id)]


def runs_of(owner: str) -> list[RunInfo]:
    """Newest first, under the owner's names for them."""
    names = {each.run.id: "" for each in unsaved_of(owner)}
    names |= {key: held.name for key, held in owners.held_by(owner, "run").items()}
    found = ((describe(key), name) for key, name in names.items())
    return [replace(run, title=name, name=name) if name else run for run, name in found if run]


def load_if_unsaved(run_id: str) -> Run | None:
    held = unsaved.get(run_path(run_id))
    return held.run if held else None


def load_if_open(run_id: str) -> Run | None:
    run = load_if_unsaved(run_id) or _open.get(run_path(run_id))
    return run and _keep_open(run)


def load(run_id: str) -> Run:
    if run := load_if_open(run_id):
        return run
    info = describe(run_id)
    if info and info.status == "training":
        return _as_checkpointed(run_path(run_id), info.epoch)
    return _keep_open(load_unfinished(run_id)[0])


@functools.lru_cache(2)
def _as_checkpointed(path: Path, _epoch: int) -> Run:
    """The same object each time, so that what was computed from its snapshots is found again."""
    return load_unfinished(path.stem)[0]


def load_unfinished(run_id: str) -> tuple[Run, dict[str, np.ndarray]]:
    """A run with its checkpoint, both from one version of the file."""
    if (info := describe_file(run_id)) is None:
        raise GclvizError("That run was deleted, or its file is damaged. See the Runs page.")
    graph = load_graph(info.fingerprint)
    with stored_files.opened(run_path(run_id)) as (header, arrays):
        return Run.from_arrays(header, arrays, graph), container.section("checkpoint", arrays)


def _open_bytes() -> int:
    """With their graphs, but without the largest run, which alone could push out all the rest."""
    held = [[run, run.graph] for run in _open.values()]
    return size_of(held) - max(map(size_of, held))


def _keep_open(run: Run) -> Run:
    with lock:
        path = run_path(run.id)
        is_new, _open[path] = path not in _open, run
        _open.move_to_end(path)
        while is_new and len(_open) > 2 and _open_bytes() > OPEN_RUN_BYTES:
            _open.popitem(last=False)
    return run


def remove_run(run_id: str, owner: str) -> None:
    """The file goes with its last owner."""
    with lock:
        if held := unsaved.get(run_path(run_id)):
            held.holders.discard(owner)
            if not held.holders:
                del unsaved[run_path(run_id)]
        if not owners.find(owner, "run", run_id):
            return
        owners.release(owner, "run", run_id)
        if not owners.holders("run", run_id):
            info = describe_file(run_id)
            run_path(run_id).unlink(missing_ok=True)
            _open.pop(run_path(run_id), None)
            if info:
                _drop_if_unused(info.fingerprint)


def remove_graph(fingerprint: str, owner: str) -> None:
    with lock:
        if owners.find(owner, "graph", fingerprint):
            owners.release(owner, "graph", fingerprint)
            _drop_if_unused(fingerprint)


def _drop_if_unused(fingerprint: str) -> None:
    runs = [describe_file(path.stem) for path in (home() / "runs").glob("*.npz")]
    # A run that cannot be read, as one from a newer gclviz, may need any graph.
    if not owners.holders("graph", fingerprint) and all(
        each and each.fingerprint != fingerprint for each in runs
    ):
        graph_path(fingerprint).unlink(missing_ok=True)
