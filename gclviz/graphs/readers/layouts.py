"""Tables that do not have a row for each edge: matrices, `edge_index`, and lists of neighbours."""

from dataclasses import replace

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from gclviz.errors import GclvizError
from gclviz.graphs.readers import names
from gclviz.graphs.readers.cells import TEXT, Cells, clean, flags, is_number
from gclviz.graphs.readers.grid import Grid, count_known
from gclviz.graphs.readers.lines import SAMPLE_LINES, ragged_rows
from gclviz.graphs.readers.listing import Listing, of_entries, of_neighbours
from gclviz.graphs.readers.sources import Upload
from gclviz.graphs.readers.tables import Table
from gclviz.graphs.readers.wording import quoted, some

_EDGE_COLUMNS = 4  # a table of up to this many columns is more likely a list of edges
_TITLE_ROWS = 30


def as_neighbours(file: Upload, text: str, notes: list[str]) -> Listing | None:
    """Where the file's ending says so, or the rows differ in length and each node has one."""
    if file.suffix == ".sif":  # a node, the kind of its edges, and their other ends
        return of_neighbours(file.name, [row[:1] + row[2:] for row in ragged_rows(text)])
    if file.suffix == ".adjlist":
        return of_neighbours(file.name, ragged_rows(text))
    for most in (SAMPLE_LINES, None):
        rows = ragged_rows(text, most)
        heads = {row[0] for row in rows}
        if len(heads) < len(rows) or len({len(row) for row in rows}) < 3:
            return None
    if not all(heads.issuperset(row) for row in rows):
        return None
    notes.append(f"Read each row of {file.name} as a node and its neighbours.")
    return of_neighbours(file.name, rows)


def _block(grid: Grid) -> list[pa.Array]:
    """The columns, header included, of a table not much longer than wide. No title or totals."""
    columns = grid.columns
    if grid.header is not None:
        titles = pa.array(grid.header, TEXT)
        columns = [pa.concat_arrays([titles[n : n + 1], each]) for n, each in enumerate(columns)]
        if not grid.header[-1]:  # Parquet keeps a DataFrame's index last
            columns = [columns[-1], *columns[:-1]]
    filled = np.stack([pc.binary_length(each).to_numpy() > 0 for each in columns], axis=1)
    rows = np.flatnonzero(filled.any(axis=1))
    if not 0 < len(rows) <= len(columns) + _TITLE_ROWS:
        return []
    rows = rows[(filled[rows].sum(axis=1) > 1).argmax() :]
    used = np.flatnonzero(filled[rows].any(axis=0))
    rows = rows[:-1] if names.key(columns[used[0]][rows[-1]].as_py()) in names.TOTAL else rows
    used = (
        used[:-1]
        if len(rows) and names.key(columns[used[-1]][rows[0]].as_py()) in names.TOTAL
        else used
    )
    return [columns[each].take(rows) for each in used] if len(rows) else []


def as_other_layout(grid: Grid, notes: list[str]) -> Listing | None:
    block = _block(grid)
    if len(block) < 3:
        return None
    top = [column[0].as_py() for column in block]
    ends = [names.among(top, end) for end in (names.SOURCE, names.TARGET)]
    listing = _as_named_matrix(grid, block, top)
    if listing is None and not (all(ends) and count_known(top, names.EDGE_HEADER) > 1):
        if len(block[0]) <= 3 and len(block) > _EDGE_COLUMNS:
            return _as_edge_index(grid, block, top, notes)
        listing = _as_matrix(grid, block, top)
    if listing is not None:
        notes.append(f"Read {grid.name} as an adjacency matrix.")
    return listing


def _as_edge_index(
    grid: Grid, block: list[pa.Array], top: list[str], notes: list[str]
) -> Listing | None:
    # The rows may be called source and target, or 0 and 1 under pandas' header.
    named = not any(map(is_number, block[0][-2:].to_pylist())) or (
        len(block[0]) == 3 and not top[0]
    )
    if len(block[0]) < 2 or (len(block[0]) == 3 and top[named:] != _counting(len(top) - named)):
        return None
    cells = Cells(pa.concat_arrays([column[-2:] for column in block[named:]]))
    if not cells.is_numeric or cells.is_fractional:
        return None
    if len(wrong := np.flatnonzero(~np.isfinite(cells.numbers))):
        raise GclvizError(
            f"{grid.name} has a row of sources and a row of targets, but edge {wrong[0] // 2 + 1} "
            f"has {quoted(cells[wrong[0]])} for a node's number."
        )
    pairs = cells.numbers.reshape(-1, 2).tolist()
    notes.append(f"Read the two rows of {grid.name} as sources and targets.")
    return replace(of_neighbours(grid.name, pairs), keys=None)


def _counting(size: int) -> list[str]:
    return [str(number) for number in range(size)]


def _as_named_matrix(grid: Grid, block: list[pa.Array], top: list[str]) -> Listing | None:
    """The same names stand above the columns and before the rows."""
    keys = block[0][1:]
    titles = top[1:] if top[-1] else top[:-1]  # R writes no cell above the row names
    if len(set(titles)) < len(titles) or sorted(titles) != sorted(keys.to_pylist()):
        return None
    values = _numbers(grid, [column[1:] for column in block[1:]], keys.to_pylist(), titles)
    return _of_matrix(grid, keys, values[:, pc.index_in(keys, pa.array(titles, TEXT)).to_numpy()])


def _as_matrix(grid: Grid, block: list[pa.Array], top: list[str]) -> Listing | None:
    """A square of numbers, with names above it, before it, both or neither."""
    height, width = len(block[0]), len(block)
    has_header = height > width or not all(is_number(cell) for cell in top if cell) or not top[0]
    size = height - (has_header and height >= width)
    if size < 3 or width - size not in (0, 1):
        return None
    square = [column[-size:] for column in block[-size:]]
    cells = Cells(pa.concat_arrays(square), grid.decimal_comma)
    if not cells.is_numeric:
        return None
    keys = block[0][-size:] if width > size else pa.array(top if height > size else _counting(size))
    values = np.nan_to_num(cells.numbers).reshape(size, size).T
    is_typical = cells.is_binary or (np.array_equal(values, values.T) and not values.trace())
    if len(set(keys.to_pylist()) - {""}) < size or (width <= _EDGE_COLUMNS and not is_typical):
        return None
    if width > size < height and not np.array_equal(values, values.T):
        return None  # rows and columns have different names, and may be two kinds of node
    titles = keys.to_pylist()
    return _of_matrix(grid, clean(keys), _numbers(grid, square, titles, titles))


def _numbers(grid: Grid, columns: list[pa.Array], rows: list[str], titles: list[str]) -> np.ndarray:
    """An empty cell is no edge."""
    cells = Cells(pa.concat_arrays(columns), grid.decimal_comma)
    wrong = (~np.isfinite(cells.numbers) & ~cells.missing) | cells.ambiguous | (cells.numbers < 0)
    if wrong.any():
        column, row = divmod(int(wrong.argmax()), len(rows))
        raise GclvizError(
            f"{grid.name} is an adjacency matrix, but its entry for "
            f"{some([rows[row], titles[column]])} is {quoted(cells[wrong.argmax()])}. A weight is "
            "a number from 0 up, with a decimal point and no sign for thousands."
        )
    return np.nan_to_num(cells.numbers).reshape(len(columns), -1).T


def _of_matrix(grid: Grid, keys: pa.Array, values: np.ndarray) -> Listing:
    rows, columns = values.nonzero()
    weights = values[rows, columns]
    return of_entries(grid.name, keys, rows, columns, None if (weights == 1).all() else weights)


def without_counts(table: Table, notes: list[str]) -> Table:
    """Without a first row that says how many nodes and edges follow."""
    first = [cells[0] for cells in table.columns.values() if len(table) > 2 and cells[0]]
    if table.has_header or len(first) not in (2, 3) or not all(map(str.isdecimal, first)):
        return table
    if int(first[-1]) != len(table) - 1 or (len(first) == 3 and first[0] != first[1]):
        return table
    ids = Cells(pa.concat_arrays([cells.text[1:] for cells in list(table.columns.values())[:2]]))
    highest = np.nanmax(ids.numbers) if ids.is_numeric else 0
    if int(first[0]) != len(ids.values) and int(first[0]) < max(highest, len(ids.values)):
        return table
    if len(first) == 2 and flags(pc.is_in(pa.array(first, TEXT), ids.values)).all():
        raise GclvizError(
            f"{table.name}, row {table.rows[0]}: {some(first)} may be an edge, or the numbers of "
            "nodes and edges. Delete the row, or add a header that says source and target."
        )
    notes.append(f"Skipped the first row of {table.name}: it counts the nodes and the edges.")
    table = table.take(np.arange(1, len(table)))
    used = {
        name: cells for name, cells in table.columns.items() if cells.values.to_pylist() != [""]
    }
    return replace(table, columns=used, unnamed=frozenset(used))
