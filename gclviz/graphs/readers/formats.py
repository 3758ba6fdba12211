"""`read_graph`: which reader takes which file, and which table holds the edges."""

import re
from dataclasses import replace

import pandas as pd

from gclviz.errors import GclvizError
from gclviz.graphs.graph import Graph
from gclviz.graphs.readers import names
from gclviz.graphs.readers.array_assembly import read_arrays
from gclviz.graphs.readers.array_files import ARRAY_SUFFIXES, arrays_in
from gclviz.graphs.readers.arrays import Arrays
from gclviz.graphs.readers.assembly import assemble
from gclviz.graphs.readers.cells import as_text
from gclviz.graphs.readers.columns import Choices, Label, Reading, checked_choices
from gclviz.graphs.readers.delimited import split_text, table_text
from gclviz.graphs.readers.grid import Grid
from gclviz.graphs.readers.kept import attach
from gclviz.graphs.readers.layouts import as_neighbours, as_other_layout, without_counts
from gclviz.graphs.readers.listing import Listing, of_entries
from gclviz.graphs.readers.networks import FORMATS, read_matrix_market, read_network
from gclviz.graphs.readers.node_link import read_json
from gclviz.graphs.readers.pajek import read_pajek
from gclviz.graphs.readers.sheets import read_excel, read_frame, read_parquet
from gclviz.graphs.readers.sources import Source, Upload, name_of, open_files, title_of
from gclviz.graphs.readers.tables import Table, to_table
from gclviz.graphs.readers.wording import some

_READERS = dict.fromkeys(FORMATS, read_network) | {".mtx": read_matrix_market}
_READERS |= {".json": read_json, ".cyjs": read_json, ".net": read_pajek, ".paj": read_pajek}
_WHOLE = _READERS.keys() | ARRAY_SUFFIXES
_EXCEL, _PARQUET = (".xlsx", ".xlsm"), (".parquet", ".pq")
_FOREIGN = {".xls", ".ods", ".jsonl", ".dot", ".gv", ".gdf", ".gephi", ".h5", ".tar", ".tgz"}
_FOREIGN |= {".bz2", ".xz", ".7z", ".rar", ".pdf", ".html", ".xml"}
_EDGE_FILE = re.compile(r"edge|link|cites|relation", re.IGNORECASE)
_NODE_FILE = re.compile(r"node|vert|content|label|target|feat|attr", re.IGNORECASE)

type Tabular = Source | pd.DataFrame


def read_graph(
    source: Tabular,
    nodes: Tabular | None = None,
    label: Label = None,
    columns: Choices | None = None,
) -> Reading:
    """The graph in a file, a zip, a folder or a DataFrame, with any node table `nodes`.

    `label` names the label's column, and False means none. `columns` overrides any role, as in
    `{"edges": {"calls": "weight"}, "nodes": {"age": "ignore"}}`.
    """
    label = False if label == "" else label
    reading = _read(source, nodes, label, checked_choices(columns))
    if isinstance(source, pd.DataFrame) or isinstance(nodes, pd.DataFrame):
        return reading
    given = {
        "source": name_of(source),
        "nodes": None if nodes is None else name_of(nodes),
        "label": label,
        "columns": {kind: dict(roles) for kind, roles in (columns or {}).items() if roles} or None,
    }
    origin = {key: value for key, value in given.items() if value is not None}
    return replace(reading, graph=replace(reading.graph, origin=origin))


def with_table(graph: Graph, nodes: Tabular, label: Label) -> Graph:
    """A graph that is already there, with a node table."""
    notes: list[str] = []
    grid = only_grid(nodes, notes)
    known = names.NODE_HEADER | ({names.key(label)} if label else set())
    return attach(graph, to_table(grid, known, notes), label, notes)


def _read(source: Tabular, nodes: Tabular | None, label: Label, choices: Choices) -> Reading:
    notes: list[str] = []

    def table(grid: Grid, kind: str) -> Table:
        # A column that the user names is known to be one, which settles where the header is.
        asked = [*choices.get(kind, ()), *([label] if label and kind == "nodes" else [])]
        known = names.EDGE_HEADER if kind == "edges" else names.NODE_HEADER
        return to_table(grid, known | {names.key(str(name)) for name in asked}, notes)

    def listed(grid: Grid) -> Listing:
        # A matrix's own ends are called source and target. Any other choice says it is none.
        ends = {"source", "target"}
        has_ends = any(r in ends and n not in ends for n, r in choices.get("edges", {}).items())
        other = None if has_ends else as_other_layout(grid, notes)
        return other or Listing(without_counts(table(grid, "edges"), notes))

    found: Arrays | Listing | list[Grid]
    if isinstance(source, pd.DataFrame):
        title, found = "DataFrame", _frame_of_edges(source)
    else:
        title = title_of(source)
        found = _contents(title, open_files(source), notes)
    if isinstance(found, Arrays):
        if nodes is None:
            return read_arrays(found, title, choices, label, notes)
        found = _edges_alone(found)
    if isinstance(found, Listing):
        listing = found
    else:
        edge_grid, node_grid = _edges_and_nodes(title, found, notes)
        listing = listed(edge_grid)
        listing = replace(listing, nodes=table(node_grid, "nodes")) if node_grid else listing
    if nodes is not None:
        if listing.nodes is not None:
            notes.append(f"The node table takes the place of the one in {listing.nodes.name}.")
        listing = replace(listing, nodes=table(only_grid(nodes, notes), "nodes"), keyed=False)
    return assemble(listing, title, choices, label, notes)


def _contents(title: str, files: list[Upload], notes: list[str]) -> Arrays | Listing | list[Grid]:
    whole = [file for file in files if file.suffix in _WHOLE]
    tables = [file for file in files if file.suffix not in _WHOLE]
    if len(whole) == 1 and len(tables) < 2:
        file = whole[0]
        notes += [f"Read {file.name}, and not {other.name}." for other in tables]
        if file.suffix in ARRAY_SUFFIXES:
            return arrays_in(file, notes)
        return _READERS[file.suffix](file, notes)
    if not tables:
        raise GclvizError(
            f"{title} holds several graphs: {some([f.name for f in whole])}. Pick one."
        )
    notes += [f"Read the tables, and not {other.name}." for other in whole]
    if len(tables) == 1 and _is_text(file := tables[0]):
        text, comment = table_text(file, notes)
        return as_neighbours(file, text, notes) or [split_text(file, text, comment, notes)]
    return [grid for file in tables for grid in _read_grids(file, notes)]


def _frame_of_edges(frame: pd.DataFrame) -> list[Grid]:
    """Its index counts only where it names nodes: in a matrix, or after a `groupby`."""
    if frame.index.nlevels == 1 and set(frame.index) != set(frame.columns):
        frame = frame.reset_index() if frame.index.name else frame
        grid = read_frame(frame)
        assert grid.header is not None
        is_bare = frame.columns.equals(pd.RangeIndex(frame.shape[1]))
        header = [""] * frame.shape[1] if is_bare else grid.header[1:]
        return [replace(grid, columns=grid.columns[1:], header=header)]
    return [read_frame(frame)]


def _edges_alone(arrays: Arrays) -> Listing:
    """To go with a node table."""
    if arrays.of_nodes:
        raise GclvizError(f"{arrays.name} describes its own nodes: leave out the node table.")
    graph = read_arrays(arrays, arrays.name, {}, None, []).graph
    rows, columns = graph.edges.T
    listing = of_entries(arrays.name, as_text(graph.names), rows, columns, graph.weights)
    return replace(listing, directed=False)


def _is_text(file: Upload) -> bool:
    is_other = file.suffix in {*_FOREIGN, *_WHOLE, *_EXCEL, *_PARQUET}
    return not is_other and not file.data.startswith((b"PK\3\4", b"<?xml"))


def _read_grids(file: Upload, notes: list[str]) -> list[Grid]:
    if file.suffix in _EXCEL:
        return read_excel(file, notes)
    if file.suffix in _PARQUET:
        return [read_parquet(file, notes)]
    if not _is_text(file):
        raise GclvizError(
            f"{file.name} is not a table that gclviz reads: CSV, TSV, .xlsx or Parquet. A whole "
            f"graph can also end with {', '.join(sorted(_WHOLE))}, .adjlist, .sif or .zip."
        )
    return [split_text(file, *table_text(file, notes), notes)]


def only_grid(source: Tabular, notes: list[str]) -> Grid:
    if isinstance(source, pd.DataFrame):
        return read_frame(source)
    grids = [grid for file in open_files(source) for grid in _read_grids(file, notes)]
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
