"""Fetch a catalogue graph's files, and read them."""

import hashlib
import inspect
import json
import shutil
import tempfile
import urllib.request
import zipfile
from contextlib import suppress
from pathlib import Path

import numpy as np

from gclviz.errors import GclvizError
from gclviz.files import atomic_write, home
from gclviz.graphs.catalogue import CATALOGUE, Entry
from gclviz.graphs.convert import from_pyg
from gclviz.graphs.graph import UNLABELLED, Graph, undirected_pairs


def raw_folder(entry: Entry) -> Path:
    return home() / "datasets" / entry.folder / "raw"


def is_present(entry: Entry) -> bool:
    return all((raw_folder(entry) / file).is_file() for file in entry.files)


def load_dataset(key: str) -> Graph:
    entry = CATALOGUE[key]
    if is_present(entry):
        # Importing PyG takes longer than training on Cora does, so what it read is cached.
        damage = OSError, ValueError, KeyError, EOFError, zipfile.BadZipFile
        with suppress(*damage), np.load(_cache_path(key)) as cached:
            return Graph.from_arrays(json.loads(cached["description"].item()), cached)
    graph = _fetch(key)
    description, arrays = graph.to_arrays()
    with suppress(OSError), atomic_write(_cache_path(key)) as file:
        np.savez(file, allow_pickle=False, description=json.dumps(description), **arrays)
    return graph


def _cache_path(key: str) -> Path:
    entry = CATALOGUE[key]
    files = [(raw_folder(entry) / file).stat() for file in entry.files]
    stamp = repr((entry, [(file.st_size, file.st_mtime_ns) for file in files]))
    return home() / "cache" / f"{key}-{hashlib.sha256(stamp.encode()).hexdigest()[:12]}.npz"


def _fetch(key: str) -> Graph:
    """The work is done in a scratch folder. Only files that could be read move into `datasets`."""
    entry, folder = CATALOGUE[key], raw_folder(CATALOGUE[key])
    present = is_present(entry)
    with tempfile.TemporaryDirectory() as scratch:
        staged = Path(scratch) / entry.folder / "raw"
        try:
            if present:
                shutil.copytree(folder, staged)
            graph = (_read_with_pyg if entry.loader else _read_anomaly_graph)(key, staged)
            for name in () if present else entry.files:
                with atomic_write(folder / name) as file:
                    file.write((staged / name).read_bytes())
        except Exception as error:  # PyG lets through whatever its many libraries raise
            problem = "read" if present else "downloaded"
            raise GclvizError(
                f"{entry.title} could not be {problem} ({type(error).__name__}: {error}). "
                f"Get {', '.join(entry.files)} from {entry.url} and put them in {folder}."
            ) from error
    return graph


def _read_with_pyg(key: str, raw: Path) -> Graph:
    from torch_geometric import datasets

    entry = CATALOGUE[key]
    loader = getattr(datasets, entry.loader)
    if "name" in inspect.signature(loader).parameters:
        dataset = loader(str(raw.parents[1]), entry.folder)
    else:
        dataset = loader(str(raw.parent))
    names = entry.class_names
    if entry.files[0].endswith(".npz"):
        with np.load(raw / entry.files[0]) as archive, suppress(KeyError, ValueError):
            names = tuple(str(name).replace("_", " ") for name in archive["class_names"])
    known = {"class_names": names} if names else {}
    return from_pyg(dataset[0], name=key, title=entry.title, credit=entry.credit, **known)


def _read_anomaly_graph(key: str, raw: Path) -> Graph:
    """`NAME.txt` lists `user object`, users numbered first. `NAME_label.txt` is `user label`."""
    entry = CATALOGUE[key]
    raw.mkdir(parents=True, exist_ok=True)
    for name, checksum in zip(entry.files, entry.checksums, strict=True):
        if not (raw / name).exists():
            with urllib.request.urlopen(f"{entry.url}/{name}", timeout=30) as response:
                (raw / name).write_bytes(response.read())
        # A checkout on Windows may have changed the line ends.
        content = (raw / name).read_bytes()
        forms = content, content.replace(b"\r\n", b"\n")
        if checksum not in (hashlib.sha256(form).hexdigest() for form in forms):
            raise ValueError(f"{name} does not match its checksum")
    rows, labelled = (np.loadtxt(raw / name).astype(np.int64) for name in entry.files)
    users, size = int(rows[:, 0].max()) + 1, int(rows.max()) + 1
    labels = np.full(size, UNLABELLED, np.int64)
    labels[labelled[:, 0]] = labelled[:, 1]
    edges = undirected_pairs(rows[:, 0], rows[:, 1], size)[0]
    return Graph(
        name=key,
        title=entry.title,
        credit=entry.credit,
        num_nodes=size,
        edges=edges,
        labels=labels,
        class_names=entry.class_names,
        node_names=tuple(f"{'user' if i < users else 'object'} {i}" for i in range(size)),
        task="anomaly",
    )
