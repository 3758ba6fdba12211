"""Embeddings that were trained elsewhere."""

import re
from collections import Counter
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from gclviz.errors import GclvizError
from gclviz.formatting import count
from gclviz.graphs.graph import Graph
from gclviz.graphs.readers import names
from gclviz.graphs.readers.array_files import read_npy
from gclviz.graphs.readers.cells import TEXT, Cells, as_text, clean, flags
from gclviz.graphs.readers.formats import Tabular, only_grid
from gclviz.graphs.readers.limits import check
from gclviz.graphs.readers.nodes import id_column
from gclviz.graphs.readers.row_order import in_node_order, settled_order
from gclviz.graphs.readers.sources import Upload, open_files
from gclviz.graphs.readers.tables import Table, to_table
from gclviz.graphs.readers.wording import quoted, some

_FEW_ROWS = 20


def read_embeddings(
    source: Tabular, graph: Graph, order: Any = None, notes: list[str] | None = None
) -> np.ndarray:
    """(N, D) float32 in the graph's order, from a table keyed by id or an .npy in `order`."""
    notes = [] if notes is None else notes
    rows, is_keyed = read_rows(source, graph, notes)
    return (
        rows if is_keyed else in_node_order(rows, graph, settled_order(rows, graph, order, notes))
    )


def read_rows(source: Tabular, graph: Graph, notes: list[str]) -> tuple[np.ndarray, bool]:
    """The embeddings, and whether they came with ids, and so are in the graph's order."""
    if not isinstance(source, pd.DataFrame):
        source, *others = open_files(source, "from_embeddings(graph, {})")
        if others:
            raise GclvizError(
                f"One file is needed, but there are {source.name} and {others[0].name}."
            )
        if source.suffix == ".npy":
            return _from_array(source, graph), False
    return _from_table(to_table(only_grid(source, []), names.ID, []), graph, notes), True


def _from_array(file: Upload, graph: Graph) -> np.ndarray:
    array = read_npy(file)
    if array.ndim != 2 or not array.shape[1] or array.dtype.kind not in "biuf":
        raise GclvizError(
            f"{file.name} holds {array.dtype} of shape {array.shape}, but embeddings are numbers, "
            "with a row per node."
        )
    if len(array) != graph.num_nodes:
        raise GclvizError(
            f"{file.name} has {count(len(array), 'row')}, but the graph has "
            f"{count(graph.num_nodes, 'node')}."
        )
    check(file.name, "features", array.shape[1])
    with np.errstate(over="ignore"):
        array = np.ascontiguousarray(array, np.float32)
    if not (finite := np.isfinite(array)).all():
        row, column = np.unravel_index(finite.argmin(), finite.shape)
        raise GclvizError(f"{file.name}, row {row}, column {column}: the value is NaN or infinite.")
    return array


def _from_table(table: Table, graph: Graph, notes: list[str]) -> np.ndarray:
    if len(table) > 1 and len(table.columns) > 2:
        first = [cells[0] for cells in table.columns.values()]
        if first == [str(len(table) - 1), str(len(first) - 1)] + [""] * (len(first) - 2):
            table = table.take(np.arange(1, len(table)))  # word2vec's line of rows and width
    key, nodes = _matched(table, graph)
    if key is None:
        raise GclvizError(
            f"No column of {table.name} holds the graph's node ids, such as "
            f"{some(graph.names[:3].tolist())}. Add one called id, or save an .npy in node order."
        )
    ids = table.distinct_ids(key)
    table.refuse(~flags(pc.is_in(ids, nodes)), key, "the graph has no node {}.")
    if absent := graph.names[~flags(pc.is_in(nodes, ids))].tolist():
        raise GclvizError(f"{table.name} is missing {count(len(absent), 'node')}: {some(absent)}.")
    table = table.take(pc.index_in(nodes, ids).to_numpy())
    dimensions = _dimensions(table, key, graph)
    if not dimensions:
        raise GclvizError(f"{table.name} has ids but no columns of numbers.")
    told = f"Read {count(len(dimensions), 'dimension')} from {table.name}: {some(dimensions, 8)}."
    used = {key, *dimensions}
    left_out = [name for name in table.columns if name not in used]
    notes.append(told + (f" Left out {some(left_out, 8)}." if left_out else ""))
    notes.append(f"Matched its rows to the nodes by the column {quoted(key)}.")
    columns = []
    for name in dimensions:
        columns.append(table.numbers(name, ", or delete the column").astype(np.float32))
        table.refuse(np.isnan(columns[-1]), name, "the value is missing or NaN.")
    return np.stack(columns, axis=1)


def _matched(table: Table, graph: Graph) -> tuple[str | None, pa.Array]:
    """The table's column of ids, and the nodes as it calls them: by name, or by another id."""
    keys = [clean(pa.array(graph.names, TEXT))]
    if graph.table is not None:
        for name in names.among(graph.table, (*names.ID, "label", "title")):
            if graph.table[name].nunique() == graph.num_nodes:
                keys.append(as_text(graph.table[name]))

    def matches(pair: tuple[str | None, pa.Array]) -> int:
        column, nodes = pair
        return (
            0 if column is None else pc.sum(pc.is_in(nodes, table.columns[column].values)).as_py()
        )

    return max(((id_column(table, nodes), nodes) for nodes in keys), key=matches)


def _dimensions(table: Table, key: str, graph: Graph) -> list[str]:
    """Whatever else was saved beside the embeddings, above all the label, must stay out of them."""
    aside = {key, *names.among(table.columns, names.ID + names.LABEL + names.SPLIT + names.MASKS)}
    aside |= table.unnamed if table.has_header else set()
    free = {name: cells for name, cells in table.columns.items() if name not in aside}
    stems = {name: re.sub(r"\d+", "0", name) for name in free}
    sizes = Counter(stems.values())
    # Columns that are numbered, as z0 and z1 are, are the dimensions, whatever they hold.
    series = [name for name in free if table.has_header and sizes[stems[name]] > 1]
    chosen = series or [name for name, cells in free.items() if cells.is_numeric]
    whole = {n for n in chosen if not free[n].is_fractional and free[n].distinct > 1}
    if not series and len(table) >= _FEW_ROWS and 2 * len(whole) <= len(chosen):
        return [name for name in chosen if name not in whole]
    return [name for name in chosen if name not in whole or not _is_label(free[name], graph)]


def _is_label(cells: Cells, graph: Graph) -> bool:
    """Each class has one value, and no two have the same."""
    if graph.labels is None:
        return False
    known = graph.labels >= 0
    values, classes = cells.codes[known], graph.labels[known]
    pairs = np.unique([values, classes], axis=1).shape[1]
    return 1 < pairs == len(np.unique(values)) == len(np.unique(classes)) < int(known.sum())
