"""The files of each catalogue graph, as a Graph."""

import inspect
import json
import zipfile
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import IO, Any

import numpy as np
import pandas as pd
import scipy.sparse as sp

from gclviz.graphs.catalogue import CATALOGUE, Entry
from gclviz.graphs.convert import from_pyg
from gclviz.graphs.graph import UNLABELLED, Graph, undirected_pairs
from gclviz.graphs.node_table import number_column

_AIRPORT = ("id", "airport", "city", "country", "IATA", "ICAO", "latitude", "longitude", "altitude")
_AIRPORT_ZONE = 11
_ROUTE = {0: "airline", 3: "source", 5: "target"}


def read_dataset(key: str, raw: Path) -> Graph:
    entry = CATALOGUE[key]
    graph = READERS.get(entry.loader, _with_pyg)(entry, raw)
    return replace(graph, name=key, title=entry.title, credit=entry.credit)


def _with_pyg(entry: Entry, raw: Path) -> Graph:
    from torch_geometric import datasets

    loader = getattr(datasets, entry.loader)
    if "name" in inspect.signature(loader).parameters:
        data = loader(str(raw.parents[1]), entry.folder)[0]
    else:
        data = loader(str(raw.parent))[0]
    if entry.loader == "Planetoid":  # it pads CiteSeer with empty nodes, and calls them class 0
        data.y[~data.x.any(dim=1)] = UNLABELLED
    names = entry.class_names
    if entry.files[0].endswith(".npz"):
        with np.load(raw / entry.files[0]) as archive, suppress(KeyError, ValueError):
            names = tuple(str(name).replace("_", " ") for name in archive["class_names"])
    return from_pyg(data, **({"class_names": names} if names else {}))


def _dci(entry: Entry, raw: Path) -> Graph:
    """`NAME.txt` lists `user object`, users numbered first. `NAME_label.txt` is `user label`."""
    rows, labelled = (np.loadtxt(raw / name).astype(np.int64) for name in entry.files)
    users, size = int(rows[:, 0].max()) + 1, int(rows.max()) + 1
    labels = np.full(size, UNLABELLED, np.int64)
    labels[labelled[:, 0]] = labelled[:, 1]
    return Graph(
        title=entry.title,
        num_nodes=size,
        edges=undirected_pairs(rows[:, 0], rows[:, 1], size)[0],
        labels=labels,
        class_names=entry.class_names,
        node_names=tuple(f"{'user' if i < users else 'object'} {i}" for i in range(size)),
        task="anomaly",
    )


def _airports(entry: Entry, raw: Path) -> Graph:
    """The class is the continent or ocean of the time zone. The features are the airlines."""
    options: dict[str, Any] = {"header": None, "na_values": ["\\N", ""], "keep_default_na": False}
    columns = dict(enumerate(_AIRPORT)) | {_AIRPORT_ZONE: "time zone"}
    known = pd.read_csv(raw / "airports.dat", usecols=columns, **options).rename(columns=columns)
    routes = pd.read_csv(raw / "routes.dat", usecols=_ROUTE, **options).rename(columns=_ROUTE)
    routes = routes[routes["source"].isin(known["id"]) & routes["target"].isin(known["id"])]
    ends = np.concatenate([routes["source"], routes["target"]])
    table = known[known["id"].isin(ends)].reset_index(drop=True)
    ends = pd.Index(table.pop("id")).get_indexer(ends)
    airline, airlines = pd.concat([routes["airline"]] * 2).factorize(sort=True)
    labels, classes = table["time zone"].str.partition("/")[0].factorize(sort=True)
    code = table["IATA"].fillna(table["ICAO"])
    table["altitude"] = number_column(table["altitude"].to_numpy(float))
    return Graph(
        title=entry.title,
        num_nodes=len(table),
        edges=undirected_pairs(ends[: len(routes)], ends[len(routes) :], len(table))[0],
        features=_bag(ends, airline, len(table)),
        feature_names=tuple(f"airline {each}" for each in airlines),
        labels=labels.astype(np.int64),
        class_names=tuple(classes),
        node_names=tuple(table["city"].fillna(table["airport"]) + " (" + code + ")"),
        table=table.drop(columns=["IATA", "ICAO"]),
    )


def _bag(nodes: np.ndarray, words: np.ndarray, size: int) -> sp.csr_array:
    return sp.csr_array((np.ones(len(nodes), bool), (nodes, words)), (size, words.max() + 1))


def _musae(edges: Path | IO[bytes], words: bytes, classes: pd.Series) -> dict[str, Any]:
    """Rozemberczki's layout: a table of edges, and the numbers of each node's words in JSON."""
    size, listed = len(classes), json.loads(words)
    owners = np.repeat([int(node) for node in listed], [len(each) for each in listed.values()])
    source, target = pd.read_csv(edges).to_numpy().T
    labels, found = classes.factorize(sort=True)
    return {
        "num_nodes": size,
        "edges": undirected_pairs(source, target, size)[0],
        "features": _bag(owners, np.concatenate(list(listed.values())).astype(np.int64), size),
        "labels": labels.astype(np.int64),
        "class_names": tuple(each if isinstance(each, str) else f"Class {each}" for each in found),
    }


def _facebook(entry: Entry, raw: Path) -> Graph:
    edges, words, pages = (raw / name for name in entry.files)
    table = pd.read_csv(pages, index_col="id", dtype={"facebook_id": "str"}, keep_default_na=False)
    table = table.sort_index().reset_index(drop=True)
    names = table["page_name"].str.strip()
    names = names.mask(names.duplicated(keep=False), names + " (" + table.index.astype("str") + ")")
    return Graph(
        title=entry.title,
        node_names=tuple(names),
        table=table[["facebook_id"]],
        **_musae(edges, words.read_bytes(), table["page_type"]),
    )


def _lastfm(entry: Entry, raw: Path) -> Graph:
    with zipfile.ZipFile(raw / entry.files[0]) as archive:
        members = {name.rpartition("_")[2]: name for name in archive.namelist()}
        target = pd.read_csv(archive.open(members["target.csv"]), index_col="id").sort_index()
        words = archive.read(members["features.json"])
        fields = _musae(archive.open(members["edges.csv"]), words, target["target"])
    return Graph(title=entry.title, **fields)


READERS: dict[str, Callable[[Entry, Path], Graph]] = {
    "dci": _dci,
    "airports": _airports,
    "facebook": _facebook,
    "lastfm": _lastfm,
}
