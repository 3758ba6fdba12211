"""A table: named columns of cells, whose rows know their place in the file."""

import re
from collections.abc import Collection, Iterable
from dataclasses import dataclass, replace

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from gclviz.errors import GclvizError
from gclviz.formatting import count
from gclviz.graphs.readers import names
from gclviz.graphs.readers.cells import Cells, flags
from gclviz.graphs.readers.grid import Grid, count_known, find_header
from gclviz.graphs.readers.wording import quoted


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
        start, header = find_header(grid, rows, known)
        if titles := start - bool(header):
            notes.append(f"Skipped {count(titles, 'row')} above the table in {grid.name}.")
        rows = rows[start:]
        width = np.flatnonzero(filled[rows].any(axis=0)).max(initial=0) + 1
        if not header and len(grid.comment) == width and count_known(grid.comment, known) > 1:
            header = [cell.strip() for cell in grid.comment]
        rows = _without_summaries(grid, rows, header, filled, notes)
    header = header + [""] * (len(grid.columns) - len(header))
    held = filled[rows].sum(axis=0)
    used = [index for index, title in enumerate(header) if title or held[index]]
    if not any(header):
        notes.append(f"{grid.name} has no header: its first row is data.")
    elif not header[used[-1]] and grid.header is None:
        shifted = held[used[-1]] == len(rows) and all(header[: used[-1]])
        if not (shifted and _are_row_names(grid.columns[0].take(rows), "source" in known)):
            row = rows[filled[rows, used[-1]]][0]
            raise GclvizError(
                f"{grid.name}, row {row + 1}: there are more cells than the header has names, "
                f"such as {quoted(grid.columns[used[-1]][row].as_py())}. Delete it, name its "
                "column, or put quotes around text that holds the separator."
            )
        header = ["", *header]  # R writes no header cell above its row names
    cells = [Cells(grid.columns[index].take(rows), grid.decimal_comma) for index in used]
    return named_table(grid.name, [header[index] for index in used], cells, rows + 1)


def _are_row_names(text: pa.Array, numbered: bool) -> bool:
    distinct = len(text.unique()) == len(text)
    return distinct and (not numbered or pc.all(pc.ascii_is_decimal(text)).as_py())


def _blank(text: pa.Array) -> np.ndarray:
    return pc.binary_length(text).to_numpy() == 0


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
    is_total = len(rows) > 1 and names.key(first[rows[-1]].as_py()) in names.TOTAL
    if is_total and filled[rows[-1]].sum() < filled[rows[-2]].sum():
        notes.append(f"Skipped the row of totals at the end of {grid.name}.")
        return rows[:-1]
    return rows
