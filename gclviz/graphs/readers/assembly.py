"""One graph from an edge table and a node table."""

from dataclasses import replace
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from gclviz.errors import GclvizError
from gclviz.formatting import count
from gclviz.graphs.graph import UNLABELLED, UNUSED, Graph
from gclviz.graphs.readers.cells import TEXT, Cells, clean, flags, natural_order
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
    role_of,
)
from gclviz.graphs.readers.edges import edge_columns, edge_ends, edge_weights, simple_edges
from gclviz.graphs.readers.features import encode_features
from gclviz.graphs.readers.kept import kept_columns
from gclviz.graphs.readers.labels import read_labels, read_split
from gclviz.graphs.readers.limits import check
from gclviz.graphs.readers.listing import Listing
from gclviz.graphs.readers.nodes import id_column, name_column, node_columns
from gclviz.graphs.readers.tables import Table
from gclviz.graphs.readers.wording import quoted, some


def assemble(
    listing: Listing, title: str, choices: Choices, label: Label, notes: list[str]
) -> Reading:
    edges, nodes = listing.edges, listing.nodes
    chosen = chosen_roles("nodes", nodes.columns if nodes is not None else (), choices, label)
    of_edges = edge_columns(edges, chosen_roles("edges", edges.columns, choices), notes)
    of_nodes = [Column("nodes", name, "ignore") for name in getattr(nodes, "columns", ())]
    try:
        ends = edge_ends(edges, of_edges, notes)
        weights = edge_weights(edges, role_of(of_edges, "weight"))
        known = ends.values if listing.keys is None else listing.keys
        check(edges.name, "nodes", len(known))
        if not len(known) and not nodes:
            raise GclvizError(f"{edges.name} has no edges.")
        keys = names = known[:0]
        if nodes is not None:
            check(nodes.name, "nodes", len(nodes))
            if not holding(chosen, "id"):
                usual = name_column(nodes) if listing.keyed else id_column(nodes, known)
                chosen |= {} if usual is None or usual in chosen else {usual: "id"}
            nodes = nodes if listing.keyed else _without_repeats(nodes, chosen, notes)
            of_nodes = node_columns(nodes, chosen, label)
            names = _names(nodes, role_of(of_nodes, "id"), known, listing.keyed, notes)
            keys = known if listing.keyed else names

        unlisted = known.filter(pc.invert(pc.is_in(known, keys)))
        unlisted = unlisted.take(natural_order(unlisted)) if listing.keys is None else unlisted
        keys, names = (pa.concat_arrays([listed, unlisted]) for listed in (keys, names))
        check(edges.name, "nodes", size := len(keys))
        source, target = pc.index_in(ends.values, keys).to_numpy()[ends.codes].reshape(2, -1)
        pairs, weights = simple_edges(source, target, size, weights, listing.directed, notes)
        fields: dict[str, Any] = {}
        if nodes is not None:
            fields, of_nodes = _attributes(nodes, of_nodes, size, notes)
            if len(unlisted):
                notes.append(
                    f"Added {count(len(unlisted), 'node')} that {nodes.name} lacks, without label "
                    f"or features: {some(unlisted.to_pylist())}."
                )
    except GclvizError as error:
        raise ColumnError(str(error), of_edges + of_nodes) from error
    notes += ignored_notes(of_edges + of_nodes)
    graph = Graph(
        title=title,
        num_nodes=size,
        edges=pairs,
        weights=weights,
        first_met=_first_met(source, target, size) if edges.unit == "row" else None,
        node_names=() if names.equals(_numbered(size)) else tuple(names.to_pylist()),
        notes=(*notes, *remarks(pairs, size, fields.get("features") is not None)),
        **fields,
    )
    return Reading(graph, (*of_edges, *of_nodes))


def remarks(edges: np.ndarray, size: int, has_features: bool) -> list[str]:
    isolated = size - int(np.count_nonzero(np.bincount(edges.ravel())))
    notes = [f"Kept {count(isolated, 'node')} without edges."] if isolated else []
    return notes if has_features else [*notes, "There are no features: spectral ones stand in."]


def _first_met(source: np.ndarray, target: np.ndarray, size: int) -> np.ndarray | None:
    """The order that networkx gives the nodes of an edge table, if it is not the graph's."""
    mentions = np.stack([source, target], axis=1).ravel()
    first = np.full(size, len(mentions))
    np.minimum.at(first, mentions, np.arange(len(mentions)))
    order = np.argsort(first, kind="stable")
    return None if (np.diff(order) > 0).all() else order


def _numbered(size: int) -> pa.Array:
    return clean(pa.array(np.arange(size)))


def _without_repeats(table: Table, chosen: dict[str, str], notes: list[str]) -> Table:
    """A row that is there twice is harmless. Two that disagree are refused later."""
    ids = [table.columns[name] for name in holding(chosen, "id")]
    if not ids or len(ids[0].values) == len(table):
        return table
    first = np.unique(ids[0].codes, return_index=True)[1][ids[0].codes]
    copies = first != np.arange(len(table))
    for cells in table.columns.values():
        copies &= cells.codes == cells.codes[first]
    if copies.any():
        notes.append(f"Dropped {count(copies.sum(), 'repeated row')} of {table.name}.")
    return table.take(np.flatnonzero(~copies))


def _names(
    table: Table, column: str | None, known: pa.Array, keyed: bool, notes: list[str]
) -> pa.Array:
    """What the table's rows are called. Unless it is `keyed`, some must be among the `known`."""
    if not len(table):
        raise GclvizError(f"{table.name} has a header but no rows.")
    advice = f"If another column holds the ids, {how_to('nodes', {'NAME': 'id'})}."
    if column is None:
        if keyed:
            return known
        if not flags(pc.is_in(known, numbered := _numbered(len(table)))).all():
            raise GclvizError(
                f"No column of {table.name} holds the edges' node ids, such as "
                f"{some(known[:3].to_pylist())}. {advice}"
            )
        notes.append(f"{table.name} has no id column: its rows were taken for nodes 0, 1, 2, …")
        return numbered
    if keyed and column != "id":
        return _told_apart(table.columns[column], known, notes)
    ids = table.distinct_ids(column, advice)
    if len(known) and not keyed and not flags(pc.is_in(known, ids)).any():
        raise GclvizError(
            f"{table.name}, column {quoted(column)}: none of its ids, such as "
            f"{some(ids[:3].to_pylist())}, is among the edges', such as "
            f"{some(known[:3].to_pylist())}. {advice}"
        )
    return ids


def _told_apart(cells: Cells, keys: pa.Array, notes: list[str]) -> pa.Array:
    """Names for nodes that have ids too. One that is empty or repeated gets its node's id."""
    unclear = (np.bincount(cells.codes)[cells.codes] > 1) | flags(pc.equal(cells.text, ""))
    listed = zip(cells.text.to_pylist(), keys.to_pylist(), unclear, strict=True)
    told = pa.array([f"{name} ({key})".strip() if odd else name for name, key, odd in listed], TEXT)
    if unclear.any():
        notes.append(f"Told nodes apart by their ids: {some(told.filter(unclear).to_pylist())}.")
    return told if len(told.unique()) == len(told) else keys


def _attributes(
    table: Table, columns: list[Column], size: int, notes: list[str]
) -> tuple[dict[str, Any], list[Column]]:
    """The Graph's fields, with room for the nodes that the table lacks; and the encodings."""
    roles = {column.name: column.role for column in columns}
    fields: dict[str, Any] = {}
    room = (0, size - len(table))
    for name in holding(roles, "label"):
        labels, fields["class_names"] = read_labels(table, name, notes)
        fields["labels"] = np.pad(labels, room, constant_values=UNLABELLED)
    if splits := holding(roles, "split"):
        fields["roles"] = np.pad(read_split(table, splits), room, constant_values=UNUSED)
        notes.append(f"The split comes from {some(splits)}.")
    encoded = encode_features(table, holding(roles, "feature"), size, notes)
    fields["features"], fields["feature_names"], details = encoded
    fields["table"] = kept_columns(table, columns, size)
    return fields, [replace(c, detail=details.get(c.name, c.detail)) for c in columns]
