"""The columns that a graph keeps for showing, and a table of them for a graph that is there."""

from collections.abc import Iterable
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from gclviz.errors import GclvizError
from gclviz.formatting import count
from gclviz.graphs.graph import UNLABELLED, Graph
from gclviz.graphs.node_table import number_column
from gclviz.graphs.readers import names
from gclviz.graphs.readers.cells import TEXT, Cells, clean
from gclviz.graphs.readers.columns import Column, Label, chosen_roles, holding
from gclviz.graphs.readers.labels import read_labels
from gclviz.graphs.readers.nodes import id_column
from gclviz.graphs.readers.tables import Table
from gclviz.graphs.readers.wording import quoted, some

MAX_NUMBER_FEATURES = 50  # more are a matrix, which the features already hold under their names
_CODE = r"^(0\d|\+\d|\d{16})"  # as 007, +4420 and long ids are: a number would respell them


def typed(cells: Cells) -> pd.Series:
    """Numbers if that loses nothing, and otherwise the text."""
    if cells.is_numeric:
        numbers = cells.numbers
        is_exact = (np.isfinite(numbers) | cells.missing).all() and not cells.ambiguous.any()
        is_flag = cells.is_binary and pc.any(pc.ascii_is_alpha(cells.values)).as_py()
        is_code = pc.any(pc.match_substring_regex(cells.values, _CODE)).as_py()
        if is_exact and not is_code and not (is_flag and not cells.missing.any()):
            return number_column(np.where(cells.missing, np.nan, numbers))
    return pd.Series(cells.text, dtype="str").mask(cells.missing)


def kept_columns(table: Table, columns: Iterable[Column], size: int) -> pd.DataFrame:
    """All but the id, label and split, with empty rows for the nodes that the table lacks."""
    roles = {each.name: each.role for each in columns if each.detail != "repeats the id"}
    numbers = {name for name in holding(roles, "feature") if table.columns[name].is_numeric}
    left_out = numbers if len(numbers) > MAX_NUMBER_FEATURES else set()
    kept = {
        name: typed(table.columns[name])
        for name, role in roles.items()
        if role in ("feature", "ignore") and name not in left_out and table.columns[name].filled
    }
    return pd.DataFrame(kept).reindex(range(size))


def attach(graph: Graph, table: Table, label: Label, notes: list[str]) -> Graph:
    """The graph with the table's columns. Only `label`, if one is named, reaches a model."""
    chosen = chosen_roles("nodes", table.columns, {}, label)
    key, rows = _rows_of(graph, table, notes)
    fields: dict[str, Any] = {}
    for name in holding(chosen, "label"):
        labels, fields["class_names"] = read_labels(table, name, notes)
        fields["labels"] = np.where(rows >= 0, labels[rows], UNLABELLED)
    shown = [name for name in table.columns if name not in (key, "index", *chosen)]
    added = pd.DataFrame({name: typed(table.columns[name]) for name in shown})
    added = added.reindex(rows).reset_index(drop=True)
    if graph.table is not None:
        added = graph.table.drop(columns=shown, errors="ignore").join(added)
    notes.append(f"Kept {count(len(shown), 'column')} of {table.name} to show, not to train on.")
    return replace(graph, table=added, name="", notes=(*graph.notes, *notes), **fields)


def _rows_of(graph: Graph, table: Table, notes: list[str]) -> tuple[str | None, np.ndarray]:
    """The id column, and each node's row in the table, or −1."""
    nodes = clean(pa.array(graph.names, TEXT))
    key = id_column(table, nodes)
    if key is not None:
        rows = pc.index_in(nodes, table.distinct_ids(key)).fill_null(-1).to_numpy()
        found = int((rows >= 0).sum())
        # Among numbered nodes, any column of small numbers matches a few.
        is_id = names.key(key) in names.ID or names.last_word(key) == "id"
        if found and (is_id or found == len(table)):
            if found < graph.num_nodes:
                notes.append(f"{table.name} has no row for {count(len(rows) - found, 'node')}.")
            if found < len(table):
                notes.append(f"Left out {count(len(table) - found, 'row')} for no node.")
            notes.append(f"Matched {table.name} to the nodes by its column {quoted(key)}.")
            return key, rows
    if graph.node_names or len(table) != graph.num_nodes:
        raise GclvizError(
            f"No column of {table.name} holds the graph's node ids, such as "
            f"{some(graph.names[:3].tolist())}. Add one called id."
        )
    notes.append(f"{table.name} has no id column: its rows were taken for nodes 0, 1, 2, …")
    return None, np.arange(graph.num_nodes)
