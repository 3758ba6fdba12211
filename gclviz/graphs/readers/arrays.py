"""Named arrays from a file or an object: which are the edges, and which describe what."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import scipy.sparse as sp

from gclviz.errors import GclvizError
from gclviz.formatting import count
from gclviz.graphs.readers import names
from gclviz.graphs.readers.labels import part_of
from gclviz.graphs.readers.limits import check
from gclviz.graphs.readers.wording import some

# What PyG, DGL, OGB and the published benchmarks call their arrays. Earlier names are preferred.
_PAIRS = ("edgeindex", "edges", "edgelist")
_MATRIX = ("adj", "adjt", "adjacency", "adjmatrix", "network", "homo", "net", "a")
FEATURES = ("x", "nodefeatures", "nodefeat", "features", "feature", "feat", "feats",
             "attributes", "attr", "attrmatrix", "attrb")  # fmt: skip
LABELS = ("y", "nodelabels", "nodelabel", "labels", "label", "gnd", "class", "group")
WEIGHTS = ("edgeweight", "edgeweights", *names.WEIGHT)
_NAMES = {"node_names": "node_names", "class_names": "class_names"}
_NAMES |= dict.fromkeys(("feature_names", "attr_names"), "feature_names")


@dataclass(frozen=True)
class Arrays:
    """Nodes are 0 to `size` − 1. A sparse matrix may stand for an array."""

    name: str
    size: int
    source: np.ndarray
    target: np.ndarray
    of_edges: dict[str, Any] = field(default_factory=dict)
    of_nodes: dict[str, Any] = field(default_factory=dict)
    names: dict[str, tuple[str, ...]] = field(default_factory=dict)  # of nodes, classes, features
    directed: bool | None = None


def within_limits(arrays: Arrays) -> Arrays:
    """For a file, in which a few numbers can claim any size."""
    check(arrays.name, "nodes", arrays.size)
    check(arrays.name, "edges", len(arrays.source))
    for key in names.among(arrays.of_nodes, FEATURES + LABELS):
        check(arrays.name, "features", math.prod(arrays.of_nodes[key].shape[1:]))
    return arrays


def is_needed(key: str) -> bool:
    return names.key(key) in (*_PAIRS, *_MATRIX, *FEATURES, *LABELS)


def sorted_out(name: str, given: Mapping[str, Any], notes: list[str]) -> Arrays:
    """Tell by name and shape which arrays are the edges, and which are about edges or nodes."""
    arrays = dict(given)
    key = _edges_key(name, arrays)
    links, size = arrays.pop(key), arrays.pop("num_nodes", None)
    texts = {
        to: tuple(map(str, np.ravel(arrays.pop(at)))) for at, to in _NAMES.items() if at in arrays
    }
    if links.dtype.kind not in "biuf" or links.ndim != 2:
        raise GclvizError(f"{name}: the edges must be numbers, not {links.dtype} {links.shape}.")
    if sp.issparse(links) or 2 not in links.shape or names.key(key) in _MATRIX:
        source, target, of_edges = _entries(name, links)
        size = links.shape[0]
    else:
        (source, target), of_edges = _pairs(name, key, links), {}
    if size is None:
        listed = [arrays[each].shape for each in names.among(arrays, FEATURES + LABELS)]
        listed = [shape[0] for shape in listed if shape] + [len(texts.get("node_names", ()))]
        size = listed[0] or int(max(source.max(initial=-1), target.max(initial=-1))) + 1
    if np.size(size) != 1 or not str(np.ravel(size)[0]).removesuffix(".0").isdecimal():
        raise GclvizError(f"{name}: num_nodes must be one whole number.")
    size = int(float(np.ravel(size)[0]))
    of_nodes, others = {}, []
    for key, array in arrays.items():
        rows = array.shape[0] if array.ndim else None
        is_of_edges = "edge" in key.lower() or names.key(key) in WEIGHTS or rows != size
        if (
            part_of(key) is not None
            or key == "x"
            or (names.key(key) in FEATURES and array.ndim > 1)
        ):
            of_nodes[key] = array
        elif rows == len(source) and is_of_edges and not is_needed(key):
            of_edges[key] = array
        elif rows == size:
            of_nodes[key] = array
        elif names.key(key) in WEIGHTS or (is_needed(key) and (rows or 0) > 1):
            raise GclvizError(
                f"{name} has {count(size, 'node')} and {count(len(source), 'edge')}, but "
                f"{key} has the shape {array.shape}."
            )
        else:
            others.append(key)
    if others:
        notes.append(f"Ignored {some(others, 8)}: there is no row for each node or edge.")
    return Arrays(name, size, source, target, of_edges, of_nodes, texts)


def _entries(name: str, matrix: Any) -> tuple[np.ndarray, np.ndarray, dict[str, Any]]:
    if matrix.shape[0] != matrix.shape[1]:
        raise GclvizError(
            f"{name} has the shape {matrix.shape}, but an adjacency matrix is square, and a list "
            "of edges has two rows or two columns."
        )
    entries = sp.coo_array(matrix, dtype=np.float64, copy=True)
    entries.sum_duplicates()
    return entries.row, entries.col, {} if (entries.data == 1).all() else {"weight": entries.data}


def _pairs(name: str, key: str, pairs: np.ndarray) -> np.ndarray:
    """(2, E)."""
    if not (np.abs(pairs) < 2**53).all() or (pairs % 1).any():
        raise GclvizError(f"{name}: the edges must be pairs of whole numbers.")
    if pairs.shape == (2, 2) and names.key(key) not in _PAIRS and pairs[0, 1] != pairs[1, 0]:
        raise GclvizError(f"{name} may have an edge in each row or in each column. Use a table.")
    by_rows = pairs.shape[1] == 2 and (len(pairs) != 2 or names.key(key) != "edgeindex")
    return (pairs.T if by_rows else pairs).astype(np.int64)


def _edges_key(name: str, arrays: dict[str, Any]) -> str:
    squares = [k for k, a in arrays.items() if a.ndim == 2 and a.shape[0] == a.shape[1]]
    squares = [key for key in squares if not is_needed(key)]
    found = names.among(arrays, _PAIRS + _MATRIX) or (squares if len(arrays) > 1 else list(arrays))
    if not found or (len(found) > 1 and found is squares):
        raise GclvizError(
            f"{name} needs edges called edge_index, or an adjacency matrix called adj. It has "
            f"{some(list(arrays), 8) or 'no arrays'}."
        )
    return found[0]
