"""Lines of text: which sign separates their cells, and what those are."""

import re
from collections import Counter

from gclviz.graphs.readers import names

SAMPLE_LINES, _SAMPLE_CHARACTERS = 200, 200_000


def sample_lines(text: str) -> list[str]:
    text = text.lstrip()
    end = text.find("\n", _SAMPLE_CHARACTERS)
    lines = (text if end < 0 else text[:end]).split("\n")
    return [line for line in lines if line.strip()][:SAMPLE_LINES]


def split_line(line: str, separator: str) -> list[str]:
    """The csv module would refuse a long cell, unless a limit of the whole process were raised."""
    line = " ".join(line.split()) if separator == " " else line
    sign = re.escape(separator)
    cells = re.findall(rf'(?:^|{sign}) *(?:"((?:[^"]++|"")*+)"?|([^{sign}]*))', line)
    return [quoted.replace('""', '"') or plain for quoted, plain in cells] if line else []


def find_separator(sample: list[str]) -> str:
    """The sign that cuts the most lines into the same number of cells, else white space."""

    def agreement(separator: str) -> int:
        widths = [width for line in sample if (width := len(split_line(line, separator))) > 1]
        return max(Counter(widths).values()) if 2 * len(widths) >= len(sample) else 0

    best = max("\t;,|", key=agreement)
    spaced = [re.fullmatch(r"[^\s,]+\s+[^\s,]+\s+\d+,\d+\s*", x) for x in sample if "," in x]
    if best == "," and spaced and all(spaced):
        return " "  # the commas are the decimal signs of weights
    if agreement(best):
        return best
    return "\t" if names.key(sample[0]) in names.ID else " "  # a lone column may hold spaces


def ragged_rows(text: str, most: int | None = None) -> list[list[str]]:
    """The cells of each line, or of the first `most` lines. A colon may end the first cell."""
    lines = [line for line in text.split("\n", most or -1)[:most] if line.strip()]
    sample = "".join(lines[:SAMPLE_LINES])
    separator = next((sign for sign in "\t;," if sign in sample), " ")
    rows = (split_line(re.sub(r"^(\S+):(?=\s|$)", rf"\1{separator}", x), separator) for x in lines)
    return [row for cells in rows if (row := [cell.strip() for cell in cells if cell.strip()])]
