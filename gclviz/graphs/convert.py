"""Graphs from PyG and networkx objects."""

import numbers
from typing import Any, Literal

import numpy as np
import pandas as pd
import scipy.sparse as sp

from gclviz.errors import GclvizError
from gclviz.graphs.graph import TEST, TRAIN, UNLABELLED, UNUSED, VALIDATION, Graph, undirected_pairs

_LABEL_KEYS = ("y", "label", "class", "club")


def _array(tensor: Any) -> Any:
    if tensor is None or not hasattr(tensor, "detach"):
        return tensor
    tensor = tensor.detach().cpu()
    tensor = tensor.float() if tensor.is_floating_point() else tensor
    if tensor.is_sparse or tensor.is_sparse_csr:
        entries = tensor.to_sparse_coo().coalesce()
        return sp.csr_array((entries.values().numpy(), entries.indices().numpy()), entries.shape)
    return tensor.numpy().copy()


def from_pyg(data: Any, **fields: Any) -> Graph:
    """Reads `edge_index`, `edge_weight`, `x`, `y` and the three masks (the first, of several)."""
    if getattr(data, "edge_index", None) is None:
        raise GclvizError("This Data object has no edge_index.")
    size = data.num_nodes
    source, target = _array(data.edge_index)
    weights = _array(getattr(data, "edge_weight", None))
    if weights is not None and weights.size != len(source):
        raise GclvizError(f"There are {len(source):,} edges but {weights.size:,} edge weights.")
    edges, weights = undirected_pairs(
        source, target, size, None if weights is None else weights.ravel()
    )

    roles = None
    masks = {TRAIN: "train_mask", VALIDATION: "val_mask", TEST: "test_mask"}
    if all(key in data for key in masks.values()):
        roles = np.full(size, UNUSED, np.int8)
        for role, key in masks.items():
            mask = _array(data[key]).reshape(size, -1)[:, 0].astype(bool)
            if (roles[mask] != UNUSED).any():
                raise GclvizError(f"{key} overlaps another mask, which would leak labels.")
            roles[mask] = role

    features, labels = _array(getattr(data, "x", None)), _array(getattr(data, "y", None))
    if labels is not None:
        if labels.size != size or (np.nan_to_num(labels) % 1).any():
            raise GclvizError("y must hold one whole number per node. Delete it to go without.")
        known = labels.ravel() >= 0
        classes, indices = np.unique(labels.ravel()[known], return_inverse=True)
        labels = np.full(size, UNLABELLED, np.int64)
        labels[known] = indices
        fields = {"class_names": tuple(f"Class {int(label)}" for label in classes)} | fields
    return Graph(
        num_nodes=size,
        edges=edges,
        weights=weights,
        features=features[:, None] if features is not None and features.ndim == 1 else features,
        labels=labels,
        roles=roles,
        title=fields.pop("title", "PyG graph"),
        **fields,
    )


def from_networkx(network: Any, label: str | Literal[False] | None = None, **fields: Any) -> Graph:
    """Reads the edges' `weight` and the nodes' `x` and `label`. Other attributes are kept."""
    nodes = list(network)
    index = {node: position for position, node in enumerate(nodes)}
    names = tuple(map(str, nodes))
    if len(set(names)) < len(names):
        raise GclvizError("Two nodes have the same name as text, such as 1 and '1'.")
    listed = list(network.edges(data="weight", default=1))
    if not all(isinstance(weight, numbers.Real) for *_, weight in listed):
        raise GclvizError("Edge weights must be numbers.")
    ends = np.array([(index[a], index[b]) for a, b, _ in listed], np.int64).reshape(-1, 2)
    strengths = np.array([weight for *_, weight in listed])
    edges, weights = undirected_pairs(ends[:, 0], ends[:, 1], len(nodes), strengths)

    def attribute(key: str) -> list[Any]:
        return [value for _, value in network.nodes(data=key)]

    present = {key for _, attributes in network.nodes(data=True) for key in attributes}
    if label and label not in present:
        raise GclvizError(f"No node has the attribute {label!r}.")
    labels, classes, used = None, [], {"x"}
    usual = [key for key in _LABEL_KEYS if key in present and label is None]
    for key in [label] if label else usual:
        values = [None if value is None or value != value else value for value in attribute(key)]
        found = sorted({str(v) for v in values if v is not None}, key=lambda t: (len(t), t))
        if label or len(found) < len(nodes):  # one value per node is a name, not a class
            code, classes = {text: position for position, text in enumerate(found)}, found
            labels = np.array([UNLABELLED if v is None else code[str(v)] for v in values], np.int64)
            used.add(key)
            break

    features = None
    if "x" in present and label != "x":
        try:
            features = np.array([np.ravel(row) for row in attribute("x")], np.float32)
        except (TypeError, ValueError):
            raise GclvizError("Every node's x must be the same number of numbers.") from None
    return Graph(
        num_nodes=len(nodes),
        edges=edges,
        weights=weights,
        features=features,
        labels=labels,
        class_names=tuple(classes),
        table=_plain_columns({key: attribute(key) for key in sorted(present - used, key=str)}),
        node_names=() if nodes == list(range(len(nodes))) else names,
        title=fields.pop("title", network.name or "networkx graph"),
        **fields,
    )


def _plain_columns(attributes: dict[Any, list[Any]]) -> pd.DataFrame | None:
    if not attributes:
        return None
    from gclviz.graphs.readers.cells import Cells, as_text
    from gclviz.graphs.readers.kept import typed

    plain = {key: values for key, values in attributes.items() if all(map(_is_plain, values))}
    return pd.DataFrame({str(key): typed(Cells(as_text(values))) for key, values in plain.items()})


def _is_plain(value: Any) -> bool:
    return value is None or np.isscalar(value)
