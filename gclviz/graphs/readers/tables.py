"""From a grid of text to a table: which rows are a title, the header and the data."""

import re
from collections import Counter
from collections.abc import Collection, Iterable
from dataclasses import dataclass, field, replace

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from gclviz.errors import GclvizError
from gclviz.graphs.readers import names
from gclviz.graphs.readers.cells import MISSING, TEXT, Cells, flags, is_number
from gclviz.graphs.readers.wording import count, quoted

_TOP_ROWS, _TOP_COLUMNS = 30, 12  # where a header is looked for


@dataclass(frozen=True, eq=False)
class Grid:
    name: str
    columns: list[pa.Array]
    decimal_comma: bool = False
    comment: list[str] = field(default_factory=list)  # the comment just above, cut into cells
    header: list[str] | None = None  # where the format itself keeps one

    def top(self, rows: np.ndarray) -> list[list[str]]:
        return [list(row) for row in zip(*(c.take(rows).to_pylist() for c in self.columns))]  # noqa: B905


@dataclass(frozen=True)
class Table:
    name: str
    columns: dict[str, Cells]
    rows: np.ndarray  # what messages call each row: its number in the file
    unit: str = "row"
    unnamed: frozenset[str] = frozenset()

    def __len__(self) -> int:
        return len(self.rows)

    @property
    def has_header(self) -> bool:
        return len(self.unnamed) < len(self.columns)

    def take(self, rows: np.ndarray) -> "Table":
        columns = {n: Cells(c.text.take(rows), c.decimal_comma) for n, c in self.columns.items()}
        return replace(self, columns=columns, rows=self.rows[rows])

    def refuse(self, wrong: np.ndarray, column: str, problem: str) -> None:
        """Stop at the first `wrong` row, if any. `{}` in `problem` stands for its cell."""
        if wrong.any():
            row = wrong.argmax()
            problem = problem.replace("{}", quoted(self.columns[column][row]), 1)
            place = f"{self.name}, {self.unit} {self.rows[row]}, column {quoted(column)}"
            raise GclvizError(f"{place}: {problem}")

    def numbers(self, column: str, advice: str = "") -> np.ndarray:
        """The column as finite numbers, with NaN where one is missing."""
        cells = self.columns[column]
        numbers = cells.numbers
        wrong = ~(np.abs(numbers) <= np.finfo(np.float32).max) & ~cells.missing
        self.refuse(wrong, column, f"{{}} is not a finite number. Correct it{advice}.")
        comma = "the comma in {} may mark decimals or thousands. Use a decimal point, or no sign."
        self.refuse(cells.ambiguous, column, comma)
        return numbers

    def ids(self, column: str) -> pa.Array:
        text = self.columns[column].text
        self.refuse(_blank(text), column, "the node id is missing. Fill it in, or delete the row.")
        return text

    def distinct_ids(self, column: str, advice: str = "") -> pa.Array:
        text, codes = self.ids(column), self.columns[column].codes
        again = codes != np.arange(len(self))  # codes count up until a value repeats
        if again.any():
            earlier = f"{self.unit} {self.rows[codes[again.argmax()]]}"
            self.refuse(again, column, f"the id {{}} is repeated from {earlier}. {advice}".strip())
        return text


def named_table(name: str, header: Iterable[str], cells: list[Cells], rows: np.ndarray) -> Table:
    columns: dict[str, Cells] = {}
    unnamed = set()
    for position, (title, column) in enumerate(zip(header, cells, strict=True), start=1):
        blank = not title or re.fullmatch(r"Unnamed: \d+", title)
        title = f"Column {position}" if blank else title
        while title in columns:
            title = f"{title} ({position})"
        columns[title] = column
        if blank:
            unnamed.add(title)
    return Table(name, columns, rows, unnamed=frozenset(unnamed))


def to_table(grid: Grid, known: Collection[str], notes: list[str]) -> Table:
    """The table in a grid. `known` holds the keys of names that mark a row as the header."""
    filled = ~np.stack([_blank(column) for column in grid.columns], axis=1)
    rows = np.flatnonzero(filled.any(axis=1))
    header = grid.header
    if header is None:
        if not len(rows):
            raise GclvizError(f"{grid.name} has no rows.")
        start, header = _find_header(grid, rows, known)
        if titles := start - bool(header):
            notes.append(f"Skipped {count(titles, 'row')} above the table in {grid.name}.")
        rows = rows[start:]
        width = np.flatnonzero(filled[rows].any(axis=0)).max(initial=0) + 1
        if not header and len(grid.comment) == width and _known(grid.comment, known) > 1:
            header = [cell.strip() for cell in grid.comment]
        rows = _without_summaries(grid, rows, header, filled, notes)
    header = header + [""] * (len(grid.columns) - len(header))
    held = filled[rows].sum(axis=0)
    used = [index for index, title in enumerate(header) if title or held[index]]
    if not any(header):
        notes.append(f"{grid.name} has no header: its first row is data.")
    elif not header[used[-1]] and held[used[-1]] == len(rows) and all(header[: used[-1]]):
        header = ["", *header]  # R writes no header cell above its row names
    elif not header[used[-1]]:
        raise GclvizError(
            f"{grid.name}, row {rows[filled[rows, used[-1]]][0] + 1}: there are more cells than "
            f"the header has names. Name column {used[-1] + 1}, or put quotes around text that "
            "holds the separator."
        )
    cells = [Cells(grid.columns[index].take(rows), grid.decimal_comma) for index in used]
    return named_table(grid.name, [header[index] for index in used], cells, rows + 1)


def _blank(text: pa.Array) -> np.ndarray:
    return pc.binary_length(text).to_numpy() == 0


def _known(row: list[str], known: Collection[str]) -> int:
    return len({names.key(cell) for cell in row if cell}.intersection(known))


def _find_header(grid: Grid, rows: np.ndarray, known: Collection[str]) -> tuple[int, list[str]]:
    """Which of `rows` is the first with data, and the header above it, if there is one."""
    top = grid.top(rows[:_TOP_ROWS])
    widths = [sum(map(bool, row)) for row in top]
    usual = Counter(reversed(widths)).most_common(1)[0][0]
    lower = [row[:_TOP_COLUMNS] for row in top[max(1, len(top) // 2) :]]
    numeric = [_are_numbers(cells) for cells in zip(*lower, strict=True)]

    def is_wordy(row: list[str]) -> bool:
        """Words stand where the rows below have numbers."""
        words = [cell.lower() not in MISSING and not is_number(cell) for cell in row[:_TOP_COLUMNS]]
        return any(word and number for word, number in zip(words, numeric, strict=False))

    def recurs(index: int) -> bool:
        """A cell that comes again further down is a node or a value, not a column's name."""
        cells = pa.array([cell for cell in top[index][:_TOP_COLUMNS] if cell], TEXT)
        below = [column[rows[index] + 1 :] for column in grid.columns[:_TOP_COLUMNS]]
        return any(pc.any(pc.is_in(column, cells)).as_py() for column in below)

    for index, row in enumerate(top):
        keys = set(map(names.key, row))
        if keys >= {"source", "target"} and "source" in known:
            return index + 1, row
        if widths[index] >= min(2, usual) and keys.intersection(known):
            numbered = _is_numbered(row)
            if numbered or "id" in keys or not (any(map(is_number, row)) or recurs(index)):
                return index + 1, row
        if widths[index] >= usual and any(map(is_number, row)) and not is_wordy(row):
            break  # the data has begun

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
    worded = not any(map(is_number, row)) and (is_wordy(row) or _is_pair(row, top[start + 1 :]))
    return (start + 1, row) if worded and not recurs(start) else (start, [])


def _are_numbers(cells: Iterable[str]) -> bool:
    present = [cell for cell in cells if cell.lower() not in MISSING]
    return bool(present) and all(map(is_number, present))


def _is_numbered(row: list[str]) -> bool:
    """The header that pandas gives to a matrix: some names, then 0, 1, 2, ..."""
    numbers = [cell for cell in row if is_number(cell)]
    return len(numbers) > 1 and numbers == [str(index) for index in range(len(numbers))]


def _is_pair(row: list[str], below: list[list[str]]) -> bool:
    """Such as person1 and person2, above rows that are not named that way."""
    pair = re.fullmatch(r"(.{3,})[1a]\n\1[2b]", "\n".join(map(names.key, row[:2])))
    return bool(pair and below and not any(names.key(r[0]).startswith(pair[1]) for r in below))


def _without_summaries(
    grid: Grid, rows: np.ndarray, header: list[str], filled: np.ndarray, notes: list[str]
) -> np.ndarray:
    """The rows without a closing total, and without the header where joined files repeat it."""
    first = grid.columns[0]
    if header and header[0] and len(repeats := rows[flags(pc.equal(first, header[0]))[rows]]):
        same = [flags(pc.equal(c.take(repeats), h)) for c, h in zip(grid.columns, header)]  # noqa: B905
        if len(repeats := repeats[np.all(same, axis=0)]):
            notes.append(f"Skipped {count(len(repeats), 'repeat')} of the header in {grid.name}.")
            rows = np.setdiff1d(rows, repeats)
    is_total = len(rows) > 1 and names.key(first[rows[-1]].as_py()) in ("total", "totals")
    if is_total and filled[rows[-1]].sum() < filled[rows[-2]].sum():
        notes.append(f"Skipped the row of totals at the end of {grid.name}.")
        return rows[:-1]
    return rows
