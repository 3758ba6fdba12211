"""Comments in a text table, and the rows that only start like one, as a hashtag does."""

import re
from collections.abc import Iterable

from gclviz.formatting import count
from gclviz.graphs.readers import names
from gclviz.graphs.readers.cells import MISSING, is_number
from gclviz.graphs.readers.grid import count_known
from gclviz.graphs.readers.lines import SAMPLE_LINES, find_separator, sample_lines, split_line
from gclviz.graphs.readers.wording import some

_MARKED_LINE = re.compile(r"\n[ \t]*((?:[#%]|//|```|sep=.$).*)", re.MULTILINE)
_MAY_BE_ID = re.compile(r"(?:[#%]|//)[^\s#%]")
_REMARK_AFTER_NUMBERS = re.compile(r"^([\d,;. \t]*\d)[ \t]+# .*", re.MULTILINE)

_Marked = dict[re.Match[str], bool]  # whether each line is inside the table, and not above it


def without_comments(name: str, text: str, notes: list[str]) -> tuple[str, str]:
    """The text with its comments blanked, and the comment above the table: it may be a header."""
    text = "\n" + text
    marked: _Marked = {}
    scanned, quotes, in_table = 0, 0, False
    for line in _MARKED_LINE.finditer(text):
        between = text[scanned : line.start()]
        quotes, in_table = quotes + between.count('"'), in_table or bool(between.strip())
        is_data = quotes % 2 or _opens_quote(line[1])
        scanned = line.start() if is_data else line.end()
        if not is_data:
            marked[line] = in_table
    rows = _rows_among(name, text, marked, notes)
    comments = [line for line in marked if line not in rows]
    above = [line[1].lstrip("#%/ ") for line in comments if not marked[line]]
    text, remarks = _blanked(text, comments), 0
    if "# " in text:
        text, remarks = _REMARK_AFTER_NUMBERS.subn(r"\1", text)
    if comments or remarks:
        notes.append(f"Skipped {count(len(comments) + remarks, 'comment')} in {name}.")
    return text, above[-1] if above else ""


def _opens_quote(line: str) -> bool:
    """A row with a cell that goes on in the next line."""
    return bool(_MAY_BE_ID.match(line) and line.count('"') % 2 and re.search(r'[,;|\t]"', line))


def _blanked(text: str, lines: Iterable[re.Match[str]]) -> str:
    cuts = [1, *(place for line in lines for place in (line.start() + 1, line.end())), len(text)]
    return "".join(text[start:end] for start, end in zip(cuts[::2], cuts[1::2], strict=True))


def _rows_among(name: str, text: str, marked: _Marked, notes: list[str]) -> set[re.Match[str]]:
    """A marked line is a row if it has the shape of the others, and is not one commented out."""
    doubtful = [line for line in marked if _MAY_BE_ID.match(line[1])]
    if not doubtful:
        return set()
    plain = _blanked(text, marked)
    sample = sample_lines(plain)
    are_most = len(doubtful) > max(1, plain.strip().count("\n"))
    sample += [line[1] for line in doubtful[:SAMPLE_LINES] if are_most or not sample]
    separator = find_separator(sample)
    usual = [split_line(line, separator) for line in sample]
    widths = {len(row) for row in usual}
    numeric = [all(map(is_number, column)) for column in zip(*usual[1:], strict=False)] or [False]

    def occurs(cell: str) -> bool:
        return bool(
            re.search(rf'{re.escape(cell)}(?<![^\s,;|"].{{{len(cell)}}})(?![^\s,;|"])', plain)
        )

    def is_row(line: re.Match[str]) -> bool:
        cells = [cell.strip() for cell in split_line(line[1], separator)]
        fits = len(widths) > 2 or (len(cells) in widths and any(cells[1:] or cells))
        numbers = [cell for cell, is_so in zip(cells[1:], numeric[1:], strict=False) if is_so]
        if fits and marked[line] and separator != " ":
            return True
        if not fits or not all(is_number(cell) or cell.lower() in MISSING for cell in numbers):
            return False
        if marked[line]:
            return True
        if count_known(cells, names.EDGE_HEADER | names.NODE_HEADER) > 1:
            return False
        # Above the table a remark is likelier, unless something ties the line to the rows.
        return (
            are_most
            or bool(numbers and not numeric[0])
            or any(map(occurs, filter(None, cells[:2])))
        )

    rows = [line for line in doubtful if is_row(line)]
    ids = list(dict.fromkeys(split_line(line[1], separator)[0].strip() for line in rows))
    bare = [each.lstrip("#%/") or each for each in ids[:20]]
    are_nodes = all(occurs(each) or (is_number(each) and numeric[0]) for each in bare)
    if ids and are_nodes and not any(map(occurs, ids[:20])):
        notes.append(
            f"Took the rows of {some(ids)} for commented out. Quote such ids to keep them."
        )
        return set()
    if ids:
        notes.append(f"Read {some(ids)} in {name} as ids, not as comments.")
    return set(rows)
