"""Runs and graphs under `$GCLVIZ_HOME`. A graph is stored once, however many runs it has."""

import functools
import hashlib
import os
import threading
import time
from collections import OrderedDict
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import IO, Any

import numpy as np
import psutil

from gclviz.analysis.memo import memoised, size_of
from gclviz.errors import GclvizError
from gclviz.files import atomic_write, home
from gclviz.graphs.graph import Graph
from gclviz.runs import archive, claims
from gclviz.runs import arrays as container
from gclviz.runs.run import Run

DEFAULT_DISK_GB = 20
OPEN_RUN_BYTES = 512 * 2**20
_lock = threading.RLock()
_open: OrderedDict[Path, Run] = OrderedDict()  # finished runs, which never change


@dataclass(frozen=True)
class Listed:
    """What a list of runs shows, read without the arrays."""

    id: str
    title: str
    method: str
    status: str
    epoch: int
    settings: dict[str, Any]
    metrics: dict[str, Any]
    fingerprint: str
    graph_name: str
    graph_title: str
    bytes: int


def _run_path(run_id: str) -> Path:
    return home() / "runs" / f"{run_id}.npz"


def _graph_path(fingerprint: str) -> Path:
    return home() / "graphs" / f"{fingerprint}.npz"


def add_graph(graph: Graph, owner: str | None = None) -> None:
    with _lock:
        if not _graph_path(graph.fingerprint).exists():
            description, arrays = graph.to_arrays()
            with atomic_write(_graph_path(graph.fingerprint)) as file:
                container.write(file, {"graph": description}, arrays)
        if owner:
            claims.claim(owner, "graph", graph.fingerprint, graph.title)


@memoised
def load_graph(fingerprint: str) -> Graph:
    with container.opened(_graph_path(fingerprint), "The stored graph") as (header, arrays):
        return Graph.from_arrays(header["graph"], arrays)


def save(run: Run, checkpoint: Mapping[str, np.ndarray] | None = None) -> None:
    """Nothing replaces a run that has come further, whoever else trains the same one."""
    stored = describe(run.id)
    if stored and (stored.status != "training" or (checkpoint and stored.epoch >= run.epoch)):
        return
    graph, (header, arrays) = run.graph, archive.pack(run)
    header |= {"title": run.title, "fingerprint": graph.fingerprint}
    header |= {"graph_name": graph.name, "graph_title": graph.title}
    add_graph(graph)
    with atomic_write(_run_path(run.id)) as file:
        container.write(file, header, arrays | archive.prefixed("checkpoint", checkpoint or {}))
    if run.status != "training":
        _keep_open(run)


def add_run(run: Run, owner: str, keep: bool = True) -> None:
    """Give `owner` the run."""
    with _lock:
        claims.claim(owner, "run", run.id, keep=keep)
        if run.status != "training" or describe(run.id) is None:
            save(run)


def add_file(file: IO[bytes], name: str, owner: str) -> Run:
    """A run from elsewhere. Its id comes from its bytes, so that it can pass for no other run."""
    run = archive.read_run(file, name)
    file.seek(0)
    run.id = hashlib.file_digest(file, "sha256").hexdigest()[:16]  # type: ignore[call-overload]
    add_run(run, owner)
    return run


def publish(run_id: str, title: str) -> None:
    claims.claim(claims.CLASS, "run", run_id, title)


def describe(run_id: str) -> Listed | None:
    """None for a run that is not there or cannot be read."""
    if claims.is_key(run_id):
        with suppress(FileNotFoundError, GclvizError):
            found = _run_path(run_id).stat()
            return _described(_run_path(run_id), found.st_size, found.st_mtime_ns)
    return None


@functools.lru_cache(4096)
def _described(path: Path, size: int, _changed: int) -> Listed:
    with container.opened(path, "The stored run") as (header, _):
        header |= {"epoch": header["rows"][-1]["epoch"] if header["rows"] else 0, "bytes": size}
        return Listed(**{name: header[name] for name in Listed.__annotations__})


def runs_of(owner: str) -> list[Listed]:
    """Newest first, under the owner's names for them."""
    found = ((describe(key), claim) for key, claim in claims.held_by(owner, "run").items())
    return [replace(each, title=claim.name or each.title) for each, claim in found if each]


def load_if_open(run_id: str) -> Run | None:
    run = _open.get(_run_path(run_id))
    return run and _keep_open(run)


def load(run_id: str) -> Run:
    if run := load_if_open(run_id):
        return run
    listed = describe(run_id)
    if listed and listed.status == "training":
        return _as_checkpointed(_run_path(run_id), listed.epoch)
    return _keep_open(load_unfinished(run_id)[0])


@functools.lru_cache(2)
def _as_checkpointed(path: Path, _epoch: int) -> Run:
    """The same object each time, so that what was computed from its snapshots is found again."""
    return load_unfinished(path.stem)[0]


@contextmanager
def marked_live(run_id: str) -> Iterator[None]:
    """Tells a dashboard that this process is training the run, so it is not an interrupted one."""
    with atomic_write(mark := home() / "live" / run_id) as file:
        file.write(str(os.getpid()).encode())
    try:
        yield
    finally:
        mark.unlink(missing_ok=True)


def trains_elsewhere(run_id: str) -> bool:
    mark = home() / "live" / run_id
    with suppress(OSError, psutil.Error):
        # A process that began after the mark has only inherited a killed one's number.
        return psutil.Process(int(mark.read_bytes())).create_time() <= mark.stat().st_mtime + 1
    return False


def load_unfinished(run_id: str) -> tuple[Run, dict[str, np.ndarray]]:
    """A run with its checkpoint, both from one version of the file."""
    with container.opened(_run_path(run_id), "The stored run") as (header, arrays):
        run = archive.unpack(header, arrays, load_graph(header["fingerprint"]))
        return run, archive.section("checkpoint", arrays)


def _open_bytes() -> int:
    """With their graphs, but without the largest run, which alone could push out all the rest."""
    held = [[run, run.graph] for run in _open.values()]
    return size_of(held) - max(map(size_of, held))


def _keep_open(run: Run) -> Run:
    with _lock:
        path = _run_path(run.id)
        is_new, _open[path] = path not in _open, run
        _open.move_to_end(path)
        while is_new and len(_open) > 2 and _open_bytes() > OPEN_RUN_BYTES:
            _open.popitem(last=False)
    return run


def remove_run(run_id: str, owner: str) -> None:
    """The file goes with its last owner."""
    with _lock:
        if not claims.find(owner, "run", run_id):
            return
        claims.release(owner, "run", run_id)
        if not claims.holders("run", run_id):
            listed = describe(run_id)
            _run_path(run_id).unlink(missing_ok=True)
            _open.pop(_run_path(run_id), None)
            if listed:
                _drop_if_unused(listed.fingerprint)


def remove_graph(fingerprint: str, owner: str) -> None:
    with _lock:
        if claims.find(owner, "graph", fingerprint):
            claims.release(owner, "graph", fingerprint)
            _drop_if_unused(fingerprint)


def _drop_if_unused(fingerprint: str) -> None:
    runs = [describe(path.stem) for path in (home() / "runs").glob("*.npz")]
    # A run that cannot be read, as one from a newer gclviz, may need any graph.
    if not claims.holders("graph", fingerprint) and all(
        each and each.fingerprint != fingerprint for each in runs
    ):
        _graph_path(fingerprint).unlink(missing_ok=True)


def disk_limit() -> float:
    text = os.environ.get("GCLVIZ_DISK_GB") or DEFAULT_DISK_GB
    try:
        return float(text) * 2**30
    except ValueError:
        raise GclvizError(f"GCLVIZ_DISK_GB must be a number, not {text!r}.") from None


def _stats(paths: Iterable[Path]) -> dict[Path, os.stat_result]:
    found = {}
    for path in paths:
        with suppress(FileNotFoundError):  # a write that has just finished
            found[path] = path.stat()
    return found


def _files() -> dict[Path, os.stat_result]:
    return _stats(p for folder in ("runs", "graphs", "cache") for p in (home() / folder).glob("*"))


def disk_use() -> int:
    """Of runs, graphs and caches. Data sets and sweeps' small records do not count."""
    return sum(found.st_size for found in _files().values())


def make_room() -> None:
    """Evict what can be recomputed, oldest first. If that is not enough, refuse new work."""
    with _lock:
        files = _files()
        for path in files:
            if path.suffix == ".partial" and time.time() - files[path].st_mtime > 3600:
                path.unlink(missing_ok=True)  # left by a killed write
        evictable = [path for path in files if path.parent.name in ("cache", "runs")]
        for path in sorted(evictable, key=lambda path: files[path].st_mtime):
            if disk_use() < disk_limit():
                return
            if path.parent.name == "cache":
                path.unlink(missing_ok=True)
            else:
                held = claims.holders("run", path.stem)
                for owner in () if any(each.keep for each in held.values()) else held:
                    remove_run(path.stem, owner)
        if disk_use() >= disk_limit():
            raise GclvizError(
                f"Stored runs and graphs fill their {disk_limit() / 2**30:g} GB. Delete some on "
                "the Runs page, or raise GCLVIZ_DISK_GB."
            )
