"""A networkx graph's edges and attributes, as named arrays."""

from collections.abc import Mapping, Set
from typing import Any

import numpy as np

from gclviz.errors import GclvizError
from gclviz.graphs.graph import UNLABELLED
from gclviz.graphs.readers.arrays import Arrays
from gclviz.graphs.readers.cells import as_text
from gclviz.graphs.readers.columns import Choices, Label
from gclviz.graphs.readers.tensors import as_array
from gclviz.graphs.readers.wording import some

_LABEL_KEYS = ("y", "label", "class", "club")


def of_networkx(
    network: Any, choices: Choices, label: Label, notes: list[str]
) -> tuple[Arrays, Label]:
    """Also the label, which is settled here so that classes keep their own spelling."""
    nodes = list(network)
    index = {node: position for position, node in enumerate(nodes)}
    called = {} if nodes == list(range(len(nodes))) else {"node_names": tuple(map(str, nodes))}
    if len(set(map(str, nodes))) < len(nodes):
        raise GclvizError("Two nodes have the same name as text, such as 1 and '1'.")
    listed = list(network.edges(data=True))
    pairs = [(index[a], index[b]) for a, b, _ in listed]
    source, target = np.array(pairs, np.int64).reshape(-1, 2).T
    of_edges = _stacked([own for *_, own in listed], notes)
    of_nodes = _stacked(list(network.nodes.values()), notes)
    if label and label not in of_nodes:
        raise GclvizError(f"No node has the attribute {label!r}.")
    is_free = label is None and "label" not in choices.get("nodes", {}).values()
    for key in [label] if label else [key for key in _LABEL_KEYS if key in of_nodes and is_free]:
        if of_nodes[key].ndim > 1:
            break
        texts = as_text(of_nodes[key]).to_pylist()
        found = sorted(set(texts) - {"", "nan"}, key=lambda text: (len(text), text))
        if label or len(found) < len(nodes):  # one value per node is a name, not a class
            code = {text: position for position, text in enumerate(found)}
            of_nodes[key] = np.array([code.get(text, UNLABELLED) for text in texts])
            label, called["class_names"] = key, tuple(found)
            break
        label = False
    name, directed = "The networkx graph", network.is_directed()
    return Arrays(name, len(nodes), source, target, of_edges, of_nodes, called, directed), label


def _stacked(records: list[Mapping[Any, Any]], notes: list[str]) -> dict[str, np.ndarray]:
    """An array for each attribute that is a value or a vector."""
    arrays, unread = {}, []
    for key in dict.fromkeys(key for record in records for key in record):
        if (array := _column([record.get(key) for record in records])) is not None:
            arrays[str(key)] = array
        elif key in ("x", "weight"):
            raise GclvizError(f"Every {key} must be the same number of numbers.")
        else:
            unread.append(str(key))
    if unread:
        notes.append(f"Ignored {some(unread, 8)}: neither values nor vectors of one length.")
    return arrays


def _column(values: list[Any]) -> np.ndarray | None:
    """Numbers, with NaN for a missing one, or else Python's values. None: they are neither."""
    known = [value is not None for value in values]
    plain = [v if np.isscalar(v) else as_array(v) for v in values if v is not None]
    rows = as_array(plain)
    if not plain or rows.dtype.kind not in "biuf":
        is_flat = rows.ndim == 1 and not any(isinstance(v, Mapping | Set) for v in values)
        return np.array(values, object) if is_flat else None
    rows = rows.reshape(len(plain), -1)
    if not all(known):
        rows, present = np.full((len(values), rows.shape[1]), np.nan), rows
        rows[known] = present
    return rows[:, 0] if rows.shape[1] == 1 else rows
