"""One graph from named arrays, each of which has a role, as a table's columns do."""

from typing import Any

import numpy as np
import pandas as pd
import scipy.sparse as sp

from gclviz.errors import GclvizError
from gclviz.formatting import count
from gclviz.graphs.features import dense
from gclviz.graphs.graph import UNLABELLED, Graph
from gclviz.graphs.node_table import number_column
from gclviz.graphs.readers import names
from gclviz.graphs.readers.arrays import FEATURES, LABELS, WEIGHTS, Arrays
from gclviz.graphs.readers.assembly import remarks
from gclviz.graphs.readers.cells import Cells, as_text
from gclviz.graphs.readers.columns import (
    Choices,
    Column,
    ColumnError,
    Label,
    Reading,
    chosen_roles,
    holding,
    how_to,
    ignored_notes,
)
from gclviz.graphs.readers.edges import ONLY_WEIGHTS, simple_edges
from gclviz.graphs.readers.features import filled_note, without_gaps
from gclviz.graphs.readers.kept import typed
from gclviz.graphs.readers.labels import part_of, roles_of_parts
from gclviz.graphs.readers.limits import check_table
from gclviz.graphs.readers.wording import quoted


def read_arrays(
    arrays: Arrays, title: str, choices: Choices, label: Label, notes: list[str]
) -> Reading:
    name, size = arrays.name, arrays.size
    of_edges = _roles(arrays, "edges", chosen_roles("edges", arrays.of_edges, choices), label)
    of_nodes = _roles(
        arrays, "nodes", chosen_roles("nodes", arrays.of_nodes, choices, label), label
    )
    columns = [*of_edges.values(), *of_nodes.values()]

    def having(role: str, among: dict[str, Column], given: dict[str, Any]) -> dict[str, Any]:
        return {key: given[key] for key, column in among.items() if column.role == role}

    fields: dict[str, Any] = {"node_names": arrays.names.get("node_names", ())}
    try:
        if any(column.role in ("source", "target", "id") for column in columns):
            raise GclvizError(
                f"The arrays of {name} give neither ends nor ids: nodes are numbered."
            )
        if (
            fields["node_names"]
            and not len(fields["node_names"]) == len(set(fields["node_names"])) == size
        ):
            raise GclvizError(f"{name}: node_names must name each of {size:,} nodes once.")
        weights = _weights(name, having("weight", of_edges, arrays.of_edges))
        ends = arrays.source, arrays.target
        edges, weights = simple_edges(*ends, size, weights, arrays.directed, notes)
        if features := having("feature", of_nodes, arrays.of_nodes):
            fields |= _features(arrays, features, notes)
        for key, array in having("label", of_nodes, arrays.of_nodes).items():
            fields |= _labels(arrays, key, array, notes)
        if parts := having("split", of_nodes, arrays.of_nodes):
            fields["roles"] = roles_of_parts(parts, size, notes)
    except GclvizError as error:
        raise ColumnError(str(error), columns) from error
    shown = having("ignore", of_nodes, arrays.of_nodes)
    notes += ignored_notes(columns) + remarks(edges, size, bool(features))
    fields |= {"edges": edges, "weights": weights, "table": _table(arrays, shown)}
    return Reading(Graph(title=title, num_nodes=size, notes=tuple(notes), **fields), tuple(columns))


def _roles(arrays: Arrays, table: str, chosen: dict[str, str], label: Label) -> dict[str, Column]:
    given = arrays.of_edges if table == "edges" else arrays.of_nodes
    usual: dict[str, str] = {}
    if table == "edges":
        reasons = dict.fromkeys(given, ONLY_WEIGHTS)
        usual |= dict.fromkeys(names.among(given, WEIGHTS)[:1], "weight")
    else:
        reasons = {key: _why_unused(array) for key, array in given.items()}
        numbers = [key for key in given if given[key].dtype.kind in "biuf" or key == "x"]
        usual |= dict.fromkeys(names.among(numbers, FEATURES)[:1], "feature")
        for key in names.among(given, LABELS)[:1] if label is None else ():
            if _classes(given[key]) is None:
                reasons[key] = "not one class per node, so it is kept to show, and gives no score"
            else:
                usual[key] = "label"
        parts = {part_of(key): key for key in reversed(given) if part_of(key) is not None}
        usual |= dict.fromkeys(parts.values(), "split") if len(parts) == 3 else {}
        reasons |= dict.fromkeys(
            parts.values(), "a split needs training, validation and test nodes"
        )
    replaced = {role for role in ("weight", "label") if holding(chosen, role)}
    roles = {key: role for key, role in usual.items() if role not in replaced} | chosen
    reasons |= dict.fromkeys(chosen, "as chosen")
    details = {"feature": "as stored"}
    return {
        key: Column(table, key, role, reasons[key] if role == "ignore" else details.get(role, ""))
        for key, role in (dict.fromkeys(given, "ignore") | roles).items()
    }


def _why_unused(array: Any) -> str:
    is_column = array.ndim == 1 or array.shape[1:] == (1,)
    return "kept to show, not to train on" if is_column else "not called x, so not the features"


def _weights(name: str, given: dict[str, Any]) -> np.ndarray | None:
    for key, array in given.items():
        is_one_each = array.dtype.kind in "biuf" and array.size == len(array)
        if not is_one_each or (array < 0).any() or np.isinf(array).any():
            raise GclvizError(
                f"{name}: edge weights must be numbers from 0 up, one for each edge. Correct "
                f"{key}, or {how_to('edges', {key: 'ignore'})}."
            )
        return array.ravel().astype(np.float64)
    return None


def _features(arrays: Arrays, given: dict[str, Any], notes: list[str]) -> dict[str, Any]:
    blocks = []
    called: list[str] = []
    for key, array in given.items():
        if array.dtype.kind not in "biuf" or array.shape[:1] != (arrays.size,):
            raise GclvizError(
                f"{arrays.name}: {key} must hold the same number of numbers for each of "
                f"{count(arrays.size, 'node')}, not {array.dtype} of shape {array.shape}."
            )
        with np.errstate(over="ignore"):
            block = array.astype(np.float32)
        block = sp.csr_array(block) if sp.issparse(block) else block.reshape(arrays.size, -1)
        values = block.data if sp.issparse(block) else block
        if np.isinf(values).any():
            raise GclvizError(f"{arrays.name}: {key} holds infinite values.")
        if missing := int(np.isnan(values).sum()):
            notes.append(filled_note(missing, [key]))
            values[:] = np.nan_to_num(values) if sp.issparse(block) else without_gaps(block)
        blocks.append(block)
        called += _column_names(key, block.shape[1])
    if len(blocks) > 1:
        features = sp.hstack([sp.csr_array(block) for block in blocks], format="csr")
        return {"features": features, "feature_names": tuple(called)}
    own = arrays.names.get("feature_names", ())
    return {"features": blocks[0], "feature_names": own if len(own) == len(called) else ()}


def _column_names(key: str, width: int) -> list[str]:
    return [key] if width == 1 else [f"{key}[{position}]" for position in range(width)]


def _rows(name: str, array: Any) -> np.ndarray:
    if sp.issparse(array):
        check_table(name, *array.shape)
    return dense(array).reshape(array.shape[0], -1)


def _classes(array: Any) -> np.ndarray | None:
    """Each node's class, as text or as a number that is negative for none. None: no classes."""
    rows = _rows("The label", array)
    if rows.dtype.kind not in "biuf":
        texts = as_text(rows.ravel())
        are_classes = len(texts) == len(rows) > len(texts.unique())  # and not names
        return texts.to_numpy(zero_copy_only=False) if are_classes else None
    if rows.shape[1] == 1:
        numbers = np.nan_to_num(rows[:, 0].astype(np.float64), nan=UNLABELLED)
        return None if (numbers % 1).any() else numbers
    ones = (rows == 1).sum(axis=1)
    is_one_hot = rows.size and (ones <= 1).all() and ones.sum() == np.count_nonzero(rows)
    return np.where(ones, rows.argmax(axis=1), UNLABELLED) if is_one_hot else None


def _labels(arrays: Arrays, key: str, array: Any, notes: list[str]) -> dict[str, Any]:
    if (stored := _classes(array)) is None:
        raise GclvizError(f"{arrays.name}: {key} does not hold one class per node.")
    worded = stored.dtype == object
    known = stored != "" if worded else stored >= 0
    found, codes = np.unique(stored[known], return_inverse=True)
    labels = np.full(len(stored), UNLABELLED, np.int64)
    labels[known] = codes
    notes.append(f"The label is {quoted(key)}, with {len(found):,} distinct values.")
    if not known.all():
        notes.append(f"Left {count(int((~known).sum()), 'node')} without a label.")
    given = dict(enumerate(arrays.names.get("class_names", ())))
    classes = found if worded else [given.get(int(n), f"Class {int(n)}") for n in found]
    return {"labels": labels, "class_names": tuple(classes)}


def _table(arrays: Arrays, unused: dict[str, Any]) -> pd.DataFrame:
    """Every array of one value per node, and each column of a label that gives no classes."""
    columns = {}
    for key, array in unused.items():
        is_kept = array.shape[1:] in ((), (1,)) or names.key(key) in LABELS
        if is_kept and array.shape[:1] == (arrays.size,):
            rows = _rows(arrays.name, array)
            for title, values in zip(_column_names(key, rows.shape[1]), rows.T, strict=True):
                is_numbers = values.dtype.kind in "iuf" and not (np.abs(values) >= 2**53).any()
                columns[title] = (
                    number_column(values.astype(np.float64))
                    if is_numbers
                    else typed(Cells(as_text(values)))
                )
    return pd.DataFrame(columns)
