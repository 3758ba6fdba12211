"""An undirected graph with whatever features, labels and split came with it."""

import hashlib
import json
from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Literal

import numpy as np
import pandas as pd
import scipy.sparse as sp

from gclviz.errors import GclvizError
from gclviz.graphs import node_table
from gclviz.graphs.features import Matrix, compact, dense, spectral_features

UNLABELLED = -1
TRAIN, VALIDATION, TEST, UNUSED = 0, 1, 2, -1

# Marks, for InfoNCE: a node's neighbours are not its negatives, or it is no anchor.
SPARED, NO_ANCHOR = 1, 2
_ARRAYS = ("edges", "weights", "labels", "roles", "marks", "first_met")
_TEXTS = ("name", "title", "num_nodes", "node_names", "class_names", "task", "notes", "credit")


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Graph:
    """Nodes are 0 to N − 1. Build `edges` and `weights` with `undirected_pairs`."""

    title: str
    num_nodes: int
    edges: np.ndarray  # (E, 2) int64, source < target, sorted, no repeats
    weights: np.ndarray | None = None  # (E,) float32, positive, in the user's unit
    # False only where release 0.1 stored the graph: its runs read the weights as they were.
    relative_weights: bool = True
    features: Matrix | None = None  # (N, F) float32
    labels: np.ndarray | None = None  # (N,) int64: an index into class_names, or UNLABELLED
    roles: np.ndarray | None = None  # (N,) int8, the graph's own split: TRAIN, VALIDATION, ...
    marks: np.ndarray | None = None  # (N,) int8, from an intervention: 0, SPARED or NO_ANCHOR
    node_names: tuple[str, ...] = ()  # empty: a node's name is its number
    class_names: tuple[str, ...] = ()
    feature_names: tuple[str, ...] = ()  # empty: the features have none
    table: pd.DataFrame | None = None  # the user's own columns, with a row per node in order
    # (N,) int64: the nodes as an edge table first mentions them, if that is another order.
    first_met: np.ndarray | None = None
    name: str = ""  # what `gclviz.load` takes to get this graph again; empty for a user's own
    task: Literal["classification", "anomaly"] = "classification"
    anomalous: int | None = None  # the class that the user chose to look for
    notes: tuple[str, ...] = ()  # what was done to the input to arrive here
    credit: str = ""
    # For a graph from a file: the arguments of `gclviz.load` that read it, with bare file names.
    origin: Mapping[str, Any] | None = None

    def __post_init__(self) -> None:
        if self.num_nodes == 0:
            raise GclvizError("The graph has no nodes.")
        if self.features is not None:
            object.__setattr__(self, "features", compact(self.features))
        if self.labels is not None and not (self.labels >= 0).any():
            object.__setattr__(self, "labels", None)
        if self.labels is not None and not self.class_names:
            names = tuple(f"Class {label}" for label in range(self.labels.max() + 1))
            object.__setattr__(self, "class_names", names)
        if self.table is not None and self.table.columns.empty:
            object.__setattr__(self, "table", None)
        width = 0 if self.features is None else self.features.shape[1]
        if self.feature_names and len(self.feature_names) != width:
            raise GclvizError(
                f"There are {width:,} features but {len(self.feature_names):,} names."
            )
        for field in ("features", "labels", "roles", "marks", "table", "first_met"):
            rows = getattr(self, field)
            if rows is not None and rows.shape[0] != self.num_nodes:
                raise GclvizError(
                    f"The graph has {self.num_nodes:,} nodes but {rows.shape[0]:,} rows of {field}."
                )

    def __repr__(self) -> str:
        return f"Graph({self.title!r}, {self.num_nodes:,} nodes, {self.num_edges:,} edges)"

    @property
    def num_edges(self) -> int:
        """Undirected pairs, without repeats or self-loops."""
        return len(self.edges)

    @property
    def num_classes(self) -> int:
        return 0 if self.labels is None else len(self.class_names)

    @cached_property
    def x(self) -> Matrix:
        """What a model reads: the graph's features, or spectral ones where it has none."""
        return spectral_features(self.adjacency) if self.features is None else self.features

    @cached_property
    def edge_weights(self) -> np.ndarray:
        """What models and views read: in units of the median, which is a self-loop's weight."""
        if self.weights is None:
            return np.ones(self.num_edges, np.float32)
        if not self.relative_weights or not self.num_edges:
            return self.weights
        weights = self.weights.astype(np.float64)
        return (weights / np.median(weights)).clip(1e-30, 1e30).astype(np.float32)

    @cached_property
    def adjacency(self) -> sp.csr_array:
        upper = sp.coo_array((self.edge_weights, self.edges.T), shape=(self.num_nodes,) * 2)
        return (upper + upper.T).tocsr()

    @cached_property
    def degrees(self) -> np.ndarray:
        return np.bincount(self.edges.ravel(), minlength=self.num_nodes)

    @cached_property
    def row_length(self) -> float:
        """The root mean square length of about 1,000 feature rows. 0 without features."""
        if self.features is None:
            return 0
        rows = self.features[:: max(1, self.num_nodes // 1000)]
        return float((rows * rows).sum() / rows.shape[0]) ** 0.5

    @cached_property
    def signature(self) -> tuple[int, int, int, int]:
        """Numbers that all but identify a graph, whatever its source and its order of nodes."""
        width = 0 if self.features is None else self.features.shape[1]
        return self.num_nodes, self.num_edges, width, int(self.degrees @ self.degrees)

    @cached_property
    def names(self) -> np.ndarray:
        """Every node's name, as text."""
        return np.array(self.node_names or [str(i) for i in range(self.num_nodes)], dtype=object)

    @cached_property
    def ids(self) -> np.ndarray:
        """What tables call the nodes: their own names, or their numbers where they have none."""
        return self.names if self.node_names else np.arange(self.num_nodes)

    @cached_property
    def captions(self) -> np.ndarray:
        """What pictures call the nodes: by the table's name or title, else by `names`."""
        column = None if self.table is None else node_table.captions(self.table)
        if column is None:
            return self.names
        return np.where(column.isna(), self.names, column.to_numpy(object))

    @property
    def is_named(self) -> bool:
        return bool(self.node_names) or self.captions is not self.names

    @cached_property
    def positions(self) -> np.ndarray | None:
        """Longitude and latitude, where the table has them."""
        return None if self.table is None else node_table.positions(self.table)

    @cached_property
    def index_of(self) -> dict[str, int]:
        return {name: index for index, name in enumerate(self.names)}

    @cached_property
    def unlabelled(self) -> "Graph":
        """All that a method may see, with spectral features in place where there are none."""
        return replace(self, features=self.x, labels=None, roles=None, class_names=(), table=None)

    def neighbours(self, node: int) -> np.ndarray:
        return self.adjacency.indices[self.adjacency.indptr[node] : self.adjacency.indptr[node + 1]]

    @cached_property
    def fingerprint(self) -> str:
        """A hash of the whole content."""
        description, arrays = self.to_arrays()
        digest = hashlib.sha256(json.dumps(description).encode())
        for key, array in arrays.items():
            digest.update(f"{key}{array.shape}".encode())
            digest.update(np.ascontiguousarray(array).data)
        return digest.hexdigest()[:24]

    @cached_property
    def content_key(self) -> str:
        """A hash of the edges and labels alone. Runs on graphs that share it can be compared."""
        digest = hashlib.sha256(str(self.num_nodes).encode())
        for array in (self.edges, self.labels):
            digest.update(b"" if array is None else np.ascontiguousarray(array).data)
        return digest.hexdigest()[:24]

    def to_pyg(self) -> Any:
        """A `Data` with what a model reads as `x`, and each edge in both directions."""
        import torch
        from torch_geometric.data import Data

        arrays = {"x": dense(self.x), "y": self.labels}
        arrays["edge_index"] = np.concatenate([self.edges, self.edges[:, ::-1]]).T
        arrays["edge_weight"] = None if self.weights is None else np.tile(self.weights, 2)
        if self.roles is not None:
            masks = {"train_mask": TRAIN, "val_mask": VALIDATION, "test_mask": TEST}
            arrays |= {name: self.roles == role for name, role in masks.items()}
        present = {name: array for name, array in arrays.items() if array is not None}
        return Data(**{name: torch.tensor(array).contiguous() for name, array in present.items()})

    def to_networkx(self) -> Any:
        """With the nodes under their ids, their class as `label` and their features as `x`."""
        import networkx as nx

        network, ids = nx.Graph(name=self.title), self.ids.tolist()
        network.add_nodes_from(ids)
        if self.features is not None:
            nx.set_node_attributes(
                network, dict(zip(ids, dense(self.features).copy(), strict=True)), "x"
            )
        if self.labels is not None:
            classes = {
                ids[n]: self.class_names[self.labels[n]] for n in np.flatnonzero(self.labels >= 0)
            }
            nx.set_node_attributes(network, classes, "label")
        for name, column in () if self.table is None else self.table.items():
            if name not in ("x", "label"):
                nx.set_node_attributes(network, column.set_axis(ids).dropna().to_dict(), name)
        weights = self.edge_weights if self.weights is None else self.weights
        pairs = zip(self.edges.tolist(), weights.tolist(), strict=True)
        network.add_weighted_edges_from((ids[a], ids[b], weight) for (a, b), weight in pairs)
        return network

    def to_arrays(self) -> tuple[dict[str, Any], dict[str, np.ndarray]]:
        """The graph as JSON values and plain arrays, for storing without pickle."""
        arrays = {key: getattr(self, key) for key in _ARRAYS if getattr(self, key) is not None}
        if isinstance(self.features, np.ndarray):
            arrays["features"] = self.features
        elif self.features is not None:
            arrays["feature_values"] = self.features.data
            arrays["feature_columns"] = self.features.indices.astype(np.int32, copy=False)
            arrays["feature_offsets"] = self.features.indptr.astype(np.int64, copy=False)
            arrays["feature_shape"] = np.array(self.features.shape, np.int64)
        description = {key: getattr(self, key) for key in _TEXTS}
        # What is absent is left out, so that a graph of format 1 keeps its fingerprint.
        if self.weights is not None and self.relative_weights:
            description["relative_weights"] = True
        if self.anomalous is not None:
            description["anomalous"] = self.anomalous
        if self.feature_names:
            description["feature_names"] = self.feature_names
        if self.table is not None:
            description["columns"] = list(self.table)
            arrays |= node_table.to_arrays(self.table)
        return description | ({"origin": self.origin} if self.origin else {}), arrays

    @classmethod
    def from_arrays(
        cls, description: Mapping[str, Any], arrays: Mapping[str, np.ndarray]
    ) -> "Graph":
        fields: dict[str, Any] = {key: arrays.get(key) for key in (*_ARRAYS, "features")}
        if "feature_values" in arrays:
            parts = tuple(arrays[f"feature_{part}"] for part in ("values", "columns", "offsets"))
            fields["features"] = sp.csr_array(parts, shape=tuple(arrays["feature_shape"]))
            fields["features"].check_format()
        for key in _TEXTS:
            value = description[key]
            fields[key] = tuple(value) if isinstance(value, list) else value
        fields["relative_weights"] = description.get("relative_weights", "weights" not in arrays)
        fields["anomalous"] = description.get("anomalous")
        fields["feature_names"] = tuple(description.get("feature_names", ()))
        if "columns" in description:
            fields["table"] = node_table.from_arrays(description["columns"], arrays)
        return cls(**fields, origin=description.get("origin"))


def undirected_pairs(
    source: np.ndarray,
    target: np.ndarray,
    num_nodes: int,
    weights: np.ndarray | None = None,
    merge: np.ufunc = np.maximum,
    dtype: type = np.float32,
) -> tuple[np.ndarray, np.ndarray | None]:
    """`Graph.edges` and `Graph.weights` from any listing of edges.

    Self-loops go, and `merge` combines the weights of a pair that is listed more than once.
    """
    low = np.minimum(source, target).astype(np.int64)
    high = np.maximum(source, target).astype(np.int64)
    if len(low) and (low.min() < 0 or high.max() >= num_nodes):
        stray = low.min() if low.min() < 0 else high.max()
        raise GclvizError(f"An edge names node {stray}, but the nodes are 0 to {num_nodes - 1}.")
    kept = np.flatnonzero(low != high)
    keys = low[kept] * num_nodes + high[kept]
    order = np.argsort(keys)
    starts = np.flatnonzero(np.diff(keys[order], prepend=-1))
    edges = np.stack(np.divmod(keys[order[starts]], num_nodes), axis=1)
    if weights is None or not len(edges):
        return edges, None
    with np.errstate(over="ignore"):
        listed: np.ndarray = np.asarray(weights, dtype)[kept[order]]
    if not (np.isfinite(listed) & (listed > 0)).all():
        raise GclvizError("Edge weights must be positive, finite numbers.")
    merged = merge.reduceat(listed, starts)
    return edges, None if (merged == 1).all() else merged
