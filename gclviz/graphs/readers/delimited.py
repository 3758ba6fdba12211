"""Text tables: find the separator and the comments, and let pandas split the rest."""

import io
import re

import pandas as pd
import pyarrow as pa

from gclviz.errors import GclvizError
from gclviz.graphs.readers.cells import clean
from gclviz.graphs.readers.comments import without_comments
from gclviz.graphs.readers.grid import Grid
from gclviz.graphs.readers.guard import unguarded
from gclviz.graphs.readers.limits import check_table
from gclviz.graphs.readers.lines import find_separator, sample_lines, split_line
from gclviz.graphs.readers.sources import Upload, decode, parsing


def table_text(file: Upload, notes: list[str]) -> tuple[str, str]:
    """The file's text with its comments blanked, and the comment just above the table."""
    check_table(file.name, max(file.data.count(b"\n"), file.data.count(b"\r")), 1)
    text = decode(file, notes)
    if len(re.findall(r"[\x01-\x08\x0e-\x1a]", text[:4000])) > 3:
        raise GclvizError(f"{file.name} is not text, nor any other format that gclviz reads.")
    return without_comments(file.name, text, notes)


def split_text(file: Upload, text: str, comment: str, notes: list[str]) -> Grid:
    if all(re.search(r"\s\{('.*)?\}$", line) for line in sample_lines(text) or [""]):
        text = re.sub(r"\{(?:.*'weight': (?:np\.\w+\()?([^,})]+))?.*\}", r"\1", text)
        notes.append(f"{file.name} is a networkx edge list. Of its attributes, weights are read.")
    sample = sample_lines(text)
    if not sample:
        raise GclvizError(f"{file.name} has no rows.")
    with parsing(file.name, "a table"):
        check_table(file.name, 1, max(sample[0].count(sign) for sign in "\t;,|"))
        separator = find_separator(sample)
        width = max(len(split_line(line, separator)) for line in sample)
        check_table(file.name, text.count("\n"), width)
        try:
            frame = pd.read_csv(
                io.BytesIO(text.encode()),
                sep=r"\s+" if separator == " " else separator,
                names=range(width + 1),  # the spare one lets a longer row be named later
                dtype=str,
                na_filter=False,
                skip_blank_lines=False,  # so that messages count rows as an editor does
                skipinitialspace=True,
            )
        except pd.errors.ParserError as error:
            raise _explained(file.name, error) from error
        columns = [unguarded(clean(pa.array(column))) for _, column in frame.items()]
        return Grid(file.name, columns, separator == ";", split_line(comment, separator))


def _explained(name: str, error: Exception) -> Exception:
    if found := re.search(r"in line (\d+), saw (\d+)", str(error)):
        return GclvizError(
            f"{name}, row {found[1]}: there are {found[2]} cells, more than in the rows above. "
            "Put quotes around text that holds the separator."
        )
    if found := re.search(r"inside string starting at row (\d+)", str(error)):
        return GclvizError(f"{name}, row {int(found[1]) + 1}: a quote opens and never closes.")
    return error
