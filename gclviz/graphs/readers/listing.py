"""What a file lists, as an edge table and a node table, before any column has a role."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pyarrow as pa

from gclviz.graphs.readers.cells import Cells, as_text, clean, natural_order
from gclviz.graphs.readers.limits import check, check_table
from gclviz.graphs.readers.tables import Table, named_table
from gclviz.graphs.readers.wording import some


@dataclass(frozen=True)
class Listing:
    edges: Table
    nodes: Table | None = None
    keys: pa.Array | None = None  # the nodes that the file declares, as its edges call them
    keyed: bool = False  # `nodes` has a row for each of `keys`, whichever column names them
    directed: bool | None = False  # the file says so. None: where an edge has no reverse


def of_entries(
    name: str, keys: pa.Array, rows: np.ndarray, columns: np.ndarray, values: np.ndarray | None
) -> Listing:
    """An adjacency matrix, from the positions and values of its entries."""
    check(name, "edges", len(rows))
    parts = {"source": keys.take(rows), "target": keys.take(columns)}
    if values is not None:
        parts["value"] = clean(pa.array(values))
    edges = named_table(name, parts, [*map(Cells, parts.values())], np.arange(len(rows)) + 1)
    return Listing(replace(edges, unit="entry"), keys=keys, directed=None)


def of_neighbours(name: str, rows: list[list[Any]]) -> Listing:
    """Adjacency lists: each row is a node, and then its neighbours."""
    degrees = np.array([len(row) - 1 for row in rows], np.int64)
    check(name, "edges", int(degrees.sum()))
    heads, row = as_text(row[0] for row in rows), np.repeat(np.arange(len(rows)), degrees)
    others = as_text(other for row in rows for other in row[1:])
    ends = [Cells(heads.take(row)), Cells(others)]
    edges = named_table(name, ("source", "target"), ends, row + 1)
    keys = pa.concat_arrays([heads, others]).unique()
    return Listing(edges, keys=keys.take(natural_order(keys)))


def of_records(
    name: str,
    nodes: list[tuple[Any, Any]],
    edges: list[tuple[Any, Any, Any]],
    directed: bool,
    notes: list[str],
) -> Listing:
    """A graph file's nodes and edges, each with a dict of its attributes."""
    check(name, "nodes", len(nodes))
    ends = {"source": [edge[0] for edge in edges], "target": [edge[1] for edge in edges]}
    of_edges = _table(name, "edge", ends, [edge[2] for edge in edges], notes)
    ids = {"id": [node[0] for node in nodes]}
    of_nodes = _table(name, "node", ids, [node[1] for node in nodes], notes)
    return Listing(of_edges, of_nodes, of_nodes.distinct_ids("id"), True, directed)


def _table(
    name: str, unit: str, keys: dict[str, list[Any]], records: list[Any], notes: list[str]
) -> Table:
    records = [dict(_flattened(record)) for record in records]
    attributes = list(dict.fromkeys(key for record in records for key in record))
    check_table(name, len(records), len(attributes))
    columns = {key: [record.get(key) for record in records] for key in attributes}
    nested = [key for key in attributes if any(isinstance(v, dict | list) for v in columns[key])]
    if nested:
        notes.append(f"Ignored the nested {unit} attributes {some(nested)}.")
    plain = [key for key in attributes if key not in nested]
    plain = [key for key in plain if any(value is not None for value in columns[key])]
    cells = [Cells(as_text(column)) for column in (*keys.values(), *(columns[k] for k in plain))]
    rows = np.array([" – ".join(map(str, key)) for key in zip(*keys.values(), strict=True)], object)
    return replace(named_table(name, [*keys, *map(str, plain)], cells, rows), unit=unit)


def _flattened(record: Mapping[str, Any]) -> Iterable[tuple[str, Any]]:
    """GML stores a vector as one key repeated."""
    for key, value in record.items():
        if isinstance(value, list) and all(isinstance(item, int | float) for item in value):
            yield from ((f"{key}[{index}]", item) for index, item in enumerate(value))
        else:
            yield key, value
