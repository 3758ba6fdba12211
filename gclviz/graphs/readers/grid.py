"""A file's cells as text, and which of its rows are a title, the header and the data."""

from collections import Counter
from collections.abc import Collection, Iterable
from dataclasses import dataclass, field

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from gclviz.graphs.readers import names
from gclviz.graphs.readers.cells import MISSING, TEXT, is_figure, is_number
from gclviz.graphs.readers.columns import Column, ColumnError, how_to
from gclviz.graphs.readers.wording import some

_TOP_ROWS, _TOP_COLUMNS = 30, 12  # where a header is looked for
_ENOUGH_ROWS = 4  # to say that the first is unlike the rest


@dataclass(frozen=True, eq=False)
class Grid:
    name: str
    columns: list[pa.Array]
    decimal_comma: bool = False
    comment: list[str] = field(default_factory=list)  # the comment just above, cut into cells
    header: list[str] | None = None  # where the format itself keeps one

    def top(self, rows: np.ndarray) -> list[list[str]]:
        return [list(row) for row in zip(*(c.take(rows).to_pylist() for c in self.columns))]  # noqa: B905


def count_known(row: list[str], known: Collection[str]) -> int:
    return len({names.key(cell) for cell in row if cell}.intersection(known))


def find_header(grid: Grid, rows: np.ndarray, known: Collection[str]) -> tuple[int, list[str]]:
    """Which of `rows` is the first with data, and the header above it, if there is one."""
    top = grid.top(rows[:_TOP_ROWS])
    widths = [sum(map(bool, row)) for row in top]
    usual = Counter(reversed(widths)).most_common(1)[0][0]
    lower = [row[:_TOP_COLUMNS] for row in top[max(1, len(top) // 2) :]]
    numeric = [_are_numbers(cells) for cells in zip(*lower, strict=True)]

    def is_wordy(row: list[str]) -> bool:
        """Words stand where the rows below have numbers or dates."""
        words = [cell.lower() not in MISSING and not is_figure(cell) for cell in row[:_TOP_COLUMNS]]
        return any(word and number for word, number in zip(words, numeric, strict=False))

    def recurs(index: int) -> bool:
        """A cell that comes again further down is a node or a value, not a column's name."""
        cells = pa.array([cell for cell in top[index][:_TOP_COLUMNS] if cell], TEXT)
        below = [column[rows[index] + 1 :] for column in grid.columns[:_TOP_COLUMNS]]
        return any(pc.any(pc.is_in(column, cells)).as_py() for column in below)

    needed = 1  # known names in a row
    for index, row in enumerate(top):
        ends = [names.among(row, end) for end in (names.SOURCE, names.TARGET)]
        if "source" in known and all(end and len(end[0]) > 1 for end in ends):
            return index + 1, row
        if widths[index] >= min(2, usual) and count_known(row, known) >= needed:
            certain = _is_numbered(row) or "id" in map(names.key, row)
            if certain or not (any(map(is_number, row)) or recurs(index)):
                return index + 1, row
        if widths[index] >= usual and not is_wordy(row):
            if recurs(index):
                break  # the data has begun
            needed = 2 if any(map(is_number, row)) else needed  # data, or a title with a year

    start = 0
    while (
        start + 1 < len(top)
        and (widths[start] == 1 < usual or (widths[start] != usual and is_wordy(top[start])))
        and (top[start][0] and not recurs(start) and not is_number(top[start][0]))
    ):
        start += 1
    row = top[start]
    if _is_numbered(row) and len(row) > 2 and (not row[0] or is_wordy(row[:1])):
        return start + 1, row
    below = top[start + 1 :]
    if any(map(is_number, row)) or recurs(start):
        return start, []
    if is_wordy(row) or _is_pair(row, below):
        return start + 1, row
    if len(below) < _ENOUGH_ROWS:
        return start, []
    # Words above words, none of which comes again.
    unlike = [_shape(cell) not in {_shape(r[at]) for r in below} for at, cell in enumerate(row)]
    if len(unlike) > 1 and all(unlike[:2]) and all(row[:2]):
        return start + 1, row
    if not _all_share_a_cell(grid, below):
        return start, []
    if unlike[0] and "source" not in known:
        return start + 1, row
    kind, roles = ("edges", ("source", "target")) if "source" in known else ("nodes", ("id",))
    titles = [cell for cell in row if cell]
    raise ColumnError(
        f"{grid.name}, row {rows[start] + 1}: {some(titles)} may be a header or data. If it is a "
        f"header, {how_to(kind, dict(zip(titles, roles, strict=False)))}. If it is data, add a "
        f"header that says {' and '.join(roles)}.",
        [Column(kind, title, "ignore") for title in dict.fromkeys(titles)],
    )


def _all_share_a_cell(grid: Grid, rows: list[list[str]]) -> bool:
    cells = pa.concat_arrays(grid.columns[:_TOP_COLUMNS])
    sought = pa.array([cell for row in rows for cell in row[:_TOP_COLUMNS] if cell], TEXT)
    found, times = pc.value_counts(cells.filter(pc.is_in(cells, sought))).flatten()
    shared = set(found.filter(pc.greater(times, 1)).to_pylist())
    return all(shared.intersection(row) for row in rows)


def _shape(cell: str) -> tuple[bool, ...]:
    return cell[:1].isupper(), cell.isupper(), cell.isalpha(), len(cell) > 1


def _are_numbers(cells: Iterable[str]) -> bool:
    present = [cell for cell in cells if cell.lower() not in MISSING]
    return bool(present) and all(map(is_figure, present))


def _is_numbered(row: list[str]) -> bool:
    """The header that pandas gives to a matrix: some names, then 0, 1, 2, ..."""
    numbers = [cell for cell in row if is_number(cell)]
    return len(numbers) > 1 and numbers == [str(index) for index in range(len(numbers))]


def _is_pair(row: list[str], below: list[list[str]]) -> bool:
    """Such as person1 and person2, above rows that are not named that way."""
    if len(row) < 2 or not below or not names.are_a_pair(row[0], row[1]):
        return False
    return not any(names.key(r[0]).startswith(names.key(row[0])[:-1]) for r in below)
