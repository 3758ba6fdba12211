"""`read_graph`: which reader takes which file, and which table holds the edges."""

import re
from dataclasses import replace

import pandas as pd

from gclviz.errors import GclvizError
from gclviz.graphs.graph import Graph
from gclviz.graphs.readers import names
from gclviz.graphs.readers.arrays import read_npz
from gclviz.graphs.readers.assembly import assemble
from gclviz.graphs.readers.columns import Choices, Label, Reading, chosen_roles
from gclviz.graphs.readers.delimited import read_delimited
from gclviz.graphs.readers.grid import Grid
from gclviz.graphs.readers.kept import attach
from gclviz.graphs.readers.networks import FORMATS, Listing, read_matrix_market, read_network
from gclviz.graphs.readers.sheets import read_excel, read_frame, read_parquet
from gclviz.graphs.readers.sources import (
    GRAPH_SUFFIXES,
    Source,
    Upload,
    name_of,
    open_files,
    title_of,
)
from gclviz.graphs.readers.tables import Table, to_table
from gclviz.graphs.readers.wording import some

_FOREIGN = {".xls", ".ods", ".json", ".jsonl", ".net", ".dot", ".gv", ".gdf", ".gephi", ".mat"}
_FOREIGN |= {".h5", ".npy", ".tar", ".tgz", ".bz2", ".xz", ".7z", ".rar", ".pdf", ".html", ".xml"}
_EDGE_FILE = re.compile(r"edge|link|cites|relation", re.IGNORECASE)
_NODE_FILE = re.compile(r"node|vert|content|label|target|feat|attr", re.IGNORECASE)


def read_graph(
    source: Source, nodes: Source | None = None, label: Label = None, columns: Choices | None = None
) -> Reading:
    """The graph in a file, a zip or a folder, with the node table `nodes` if there is one.

    `label` names the label's column, and False means none. `columns` overrides any role, as in
    `{"edges": {"calls": "weight"}, "nodes": {"age": "ignore"}}`.
    """
    label = False if label == "" else label
    reading = _read(source, nodes, label, columns or {})
    given = {
        "source": name_of(source),
        "nodes": None if nodes is None else name_of(nodes),
        "label": label,
        "columns": {kind: dict(roles) for kind, roles in (columns or {}).items() if roles} or None,
    }
    origin = {key: value for key, value in given.items() if value is not None}
    return replace(reading, graph=replace(reading.graph, origin=origin))


def with_table(graph: Graph, nodes: Source | pd.DataFrame, label: Label) -> Graph:
    """A graph that is already there, with a node table."""
    notes: list[str] = []
    grid = read_frame(nodes) if isinstance(nodes, pd.DataFrame) else only_grid(nodes, notes)
    known = names.NODE_HEADER | ({names.key(label)} if label else set())
    return attach(graph, to_table(grid, known, notes), label, notes)


def _read(source: Source, nodes: Source | None, label: Label, choices: Choices) -> Reading:
    notes: list[str] = []
    title = title_of(source)
    files = open_files(source)
    whole = [file for file in files if file.suffix in GRAPH_SUFFIXES]
    tables = [file for file in files if file.suffix not in GRAPH_SUFFIXES]

    def table(grid: Grid, kind: str) -> Table:
        # A column that the user names is known to be one, which settles where the header is.
        asked = [*choices.get(kind, ()), *([label] if label and kind == "nodes" else [])]
        known = names.EDGE_HEADER if kind == "edges" else names.NODE_HEADER
        return to_table(grid, known | {names.key(str(name)) for name in asked}, notes)

    if len(whole) == 1 and len(tables) < 2:
        file, unread = whole[0], tables
        notes += [f"Read {file.name}, and not {other.name}." for other in unread]
        if file.suffix == ".npz":
            if nodes is not None:
                raise GclvizError(f"{file.name} describes its own nodes: leave out the node table.")
            chosen_roles("edges", (), choices)
            return read_npz(file, title, choices, label, notes)
        listing = (read_network if file.suffix in FORMATS else read_matrix_market)(file, notes)
    elif not tables:
        raise GclvizError(
            f"{title} holds several graphs: {some([f.name for f in whole])}. Pick one."
        )
    else:
        notes += [f"Read the tables, and not {other.name}." for other in whole]
        grids = [grid for file in tables for grid in read_grids(file, notes)]
        edge_grid, node_grid = _edges_and_nodes(title, grids, notes)
        edge_table = table(edge_grid, "edges")
        listing = Listing(edge_table, table(node_grid, "nodes") if node_grid else None)
    if nodes is not None:
        if listing.nodes is not None:
            notes.append(f"The node table takes the place of the one in {listing.nodes.name}.")
        listing = replace(listing, nodes=table(only_grid(nodes, notes), "nodes"), keyed=False)
    return assemble(listing, title, choices, label, notes)


def read_grids(file: Upload, notes: list[str]) -> list[Grid]:
    if file.suffix in (".xlsx", ".xlsm"):
        return read_excel(file, notes)
    if file.suffix in (".parquet", ".pq"):
        return [read_parquet(file, notes)]
    if file.suffix in _FOREIGN | GRAPH_SUFFIXES or file.data.startswith((b"PK\3\4", b"<?xml")):
        raise GclvizError(
            f"{file.name} is not a table that gclviz reads: CSV, TSV, .xlsx or Parquet. A whole "
            "graph can also be a .graphml, .gexf, .gml, .mtx, .npz or .zip file."
        )
    return [read_delimited(file, notes)]


def only_grid(source: Source, notes: list[str]) -> Grid:
    grids = [grid for file in open_files(source) for grid in read_grids(file, notes)]
    if len(grids) > 1:
        raise GclvizError(f"One table is needed, but there are {some([g.name for g in grids])}.")
    return grids[0]


def _edges_and_nodes(title: str, grids: list[Grid], notes: list[str]) -> tuple[Grid, Grid | None]:
    """Tell the tables apart by their names, else by their headers, else by their lengths."""
    if len(grids) == 1:
        return grids[0], None

    def named(pattern: re.Pattern[str], among: list[Grid]) -> list[Grid]:
        return [grid for grid in among if pattern.search(grid.name.rpartition("[")[2])]

    edges = named(_EDGE_FILE, grids)
    if len(grids) == 2:
        if len(edges) != 1:
            edges = [max(grids, key=_likeness_to_edges)]
            notes.append(f"Took {edges[0].name} for the edge table.")
        others = [grid for grid in grids if grid is not edges[0]]
        if not named(_EDGE_FILE, others) or named(_NODE_FILE, others):
            return edges[0], others[0]
    nodes = named(_NODE_FILE, [grid for grid in grids if grid not in edges])
    if len(grids) == 2 or len(edges) != 1 or len(nodes) > 1:
        raise GclvizError(
            f"{title} holds the tables {some([grid.name for grid in grids], 6)}. Keep one edge "
            "table and one node table, with 'edges' and 'nodes' in their names."
        )
    notes += [f"Did not read {grid.name}." for grid in grids if grid not in edges + nodes]
    return edges[0], nodes[0] if nodes else None


def _likeness_to_edges(grid: Grid) -> tuple[bool, bool, bool, int]:
    table = to_table(grid, names.EDGE_HEADER | names.NODE_HEADER, [])
    has_ends = all(names.among(table.columns, end) for end in (names.SOURCE, names.TARGET))
    ids_repeat = all(len(cells.values) < len(table) for cells in list(table.columns.values())[:2])
    return has_ends, not _NODE_FILE.search(grid.name), ids_repeat, len(table)
