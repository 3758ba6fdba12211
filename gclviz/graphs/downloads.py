"""Fetch a catalogue graph's files, check them, and cache what was read."""

import hashlib
import json
import tempfile
import urllib.request
import zipfile
from contextlib import suppress
from pathlib import Path

import numpy as np

from gclviz.errors import GclvizError
from gclviz.files import atomic_write, home
from gclviz.graphs.catalogue import CATALOGUE, Entry
from gclviz.graphs.datasets import read_dataset
from gclviz.graphs.graph import Graph

PATIENCE = 30  # seconds of silence from a server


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
    absent = [name for name in entry.files if not (folder / name).is_file()]
    with tempfile.TemporaryDirectory() as scratch:
        staged = Path(scratch) / entry.folder / "raw"
        staged.mkdir(parents=True)
        try:
            for name, path in zip(entry.files, entry.paths, strict=True):
                content = _download(entry, path) if name in absent else (folder / name).read_bytes()
                _check(entry, name, content)
                (staged / name).write_bytes(content)
            graph = read_dataset(key, staged)
            for name in absent:
                with atomic_write(folder / name) as file:
                    file.write((staged / name).read_bytes())
        except Exception as error:  # PyG lets through whatever its many libraries raise
            problem = "downloaded" if absent else "read"
            raise GclvizError(
                f"{entry.title} could not be {problem} ({type(error).__name__}: {error}). "
                f"Get {', '.join(entry.paths)} from {entry.url} and put them in {folder}."
            ) from error
    return graph


def _download(entry: Entry, path: str) -> bytes:
    with urllib.request.urlopen(f"{entry.url}/{path}", timeout=PATIENCE) as response:
        return response.read()


def _check(entry: Entry, name: str, content: bytes) -> None:
    if not entry.checksums:
        return
    forms = content, content.replace(b"\r\n", b"\n")  # a checkout on Windows changes line ends
    found = (hashlib.sha256(form).hexdigest() for form in forms)
    if entry.checksums[entry.files.index(name)] not in found:
        raise ValueError(f"{name} does not match its checksum")
