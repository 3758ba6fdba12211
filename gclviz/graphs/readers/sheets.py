"""Excel workbooks, Parquet files and DataFrames."""

import io
from collections import defaultdict
from collections.abc import Iterable
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from gclviz.errors import GclvizError
from gclviz.graphs.readers import names
from gclviz.graphs.readers.cells import TEXT, as_text, clean
from gclviz.graphs.readers.grid import Grid
from gclviz.graphs.readers.limits import check, check_table
from gclviz.graphs.readers.sources import Upload, open_zip, parsing


def read_excel(file: Upload, notes: list[str]) -> list[Grid]:
    """A grid for each sheet that holds a table."""
    import openpyxl

    grids = []
    with parsing(file.name, "an Excel workbook"), open_zip(file, "bytes of markup"):
        book = openpyxl.load_workbook(io.BytesIO(file.data), read_only=True, data_only=True)
        for sheet in book.worksheets:
            sheet.reset_dimensions()  # some programs record the wrong ones
            name = f"{file.name} [{sheet.title}]" if len(book.worksheets) > 1 else file.name
            if columns := _used_columns(name, sheet.values):
                grids.append(Grid(name, columns))
    if not grids:
        raise GclvizError(f"{file.name} is empty.")
    tables = [grid for grid in grids if not _is_remarks(grid)] or grids
    notes += [f"Did not read {grid.name}." for grid in grids if grid not in tables]
    return tables


def _used_columns(name: str, rows: Iterable[tuple[Any, ...]]) -> list[pa.Array]:
    """Without the empty ones, of which a stray cell far to the right makes thousands."""
    columns: dict[int, dict[int, Any]] = defaultdict(dict)
    height = seen = 0
    for height, row in enumerate(rows, 1):
        for position, value in enumerate(row):
            if value is not None:
                columns[position][height] = value
        check(name, "cells of a sheet", max(seen := seen + (len(row) or 1), height * len(columns)))
    return [as_text(map(columns[each].get, range(1, height + 1))) for each in sorted(columns)]


def _is_remarks(grid: Grid) -> bool:
    """A cover sheet: called so, or lines of text in one column that no id heads."""
    if names.key(grid.name.rpartition("[")[2]) in ("readme", "about", "notes", "info", "legend"):
        return True
    used = [cells.filter(pc.not_equal(cells, "")) for cells in grid.columns]
    used = [cells for cells in used if len(cells)]
    return len(used) < 2 and not any(names.key(cells[0].as_py()) in names.ID for cells in used)


def read_parquet(file: Upload, notes: list[str]) -> Grid:
    import pyarrow.parquet as pq

    with parsing(file.name, "Parquet"):
        about = pq.read_metadata(pa.BufferReader(file.data))
        check_table(file.name, about.num_rows, about.num_columns)
        groups = [about.row_group(index) for index in range(about.num_row_groups)]
        chunks = [group.column(index) for group in groups for index in range(about.num_columns)]
        check(file.name, "cells", sum(chunk.num_values for chunk in chunks))
        # A text that is stored once and used by every row stays so until its size is known.
        table = pq.ParquetFile(
            pa.BufferReader(file.data), read_dictionary=[chunk.path_in_schema for chunk in chunks]
        )
        size = sum(group.total_byte_size for group in groups)
        check(file.name, "bytes after decompression", size)
        header: list[str] = []
        columns: list[pa.Array] = []
        for name, column in zip(table.schema_arrow.names, table.read().columns, strict=True):
            parts = _parts("" if name.startswith("__index_level_") else name, column)
            if not parts:
                notes.append(f"Ignored column {name!r} of {file.name}: it holds {column.type}.")
            for part_name, part in parts:
                check(file.name, "bytes after decompression", size := size + _text_size(part))
                check(file.name, "columns", len(columns))
                header.append(part_name)
                columns.append(clean(part))
    if not columns:
        raise GclvizError(f"{file.name} has no columns.")
    return Grid(file.name, columns, header=clean(pa.array(header, TEXT)).to_pylist())


def read_frame(frame: pd.DataFrame) -> Grid:
    """The index comes first, as the column `index`, or as its levels under their names."""
    with parsing("The DataFrame", "a table"):
        parts = [("index", pa.array(frame.index.astype(str)))] if frame.index.nlevels == 1 else []
        for name, column in (frame if parts else frame.reset_index()).items():
            # Arrow refuses a column that mixes numbers and words, as node ids may.
            is_mixed = column.dtype == object and not column.map(np.ndim).any()
            values = as_text(column.where(column.notna(), None)) if is_mixed else pa.array(column)
            parts += _parts(str(name), pa.chunked_array([values]))
        return Grid("The DataFrame", [clean(p) for _, p in parts], header=[n for n, _ in parts])


def _parts(name: str, column: pa.ChunkedArray) -> list[tuple[str, pa.Array]]:
    """The column itself, or one for each position where every row holds a list of one length."""
    array = column.combine_chunks()
    array.validate(full=True)
    if not pa.types.is_nested(array.type):
        return [(name, array)]
    if not hasattr(array, "value_lengths") or pa.types.is_nested(array.type.value_type):
        return []
    lengths = array.value_lengths().unique().to_pylist()
    if len(lengths) > 1 or not any(lengths):
        return []
    check(name, "features", lengths[0])
    values, starts = array.flatten(), np.arange(len(array)) * lengths[0]
    return [(f"{name}[{index}]", values.take(starts + index)) for index in range(lengths[0])]


def _text_size(array: pa.Array) -> int:
    if not pa.types.is_dictionary(array.type):
        return 0
    return pc.sum(pc.binary_length(array.dictionary.cast(TEXT)).take(array.indices)).as_py() or 0
