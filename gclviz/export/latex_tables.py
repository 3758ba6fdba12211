"""Tables as LaTeX, for pdfLaTeX with the booktabs package."""

import re
import unicodedata
from collections.abc import Iterable, Sequence
from typing import Any

import pandas as pd

from gclviz.errors import GclvizError
from gclviz.formatting import METRIC_TITLES, spread_text
from gclviz.runs.across_graphs import Sweeps
from gclviz.runs.summaries import best_ones, summarise, written_like
from gclviz.runs.sweep import Sweep
from gclviz.runs.sweep_words import rivals_in

MAX_CELLS = 100_000  # LaTeX runs out of memory not far above this
_COMMANDS = {
    "\\": "textbackslash",
    "~": "textasciitilde",
    "^": "textasciicircum",
    "<": "textless",
    ">": "textgreater",
    "|": "textbar",
}
_SIGNS = {
    "±": r"\pm",
    "−": "-",
    "×": r"\times",
    "≤": r"\le",
    "≥": r"\ge",
    "→": r"\to",
    "★": r"\star",
}
_GREEK = {
    letter: "\\" + unicodedata.name(letter).split()[-1].lower().replace("lamda", "lambda")
    for letter in "αβγδεζηθικλμνξπρστυφχψω"
}
_ESCAPES = str.maketrans(
    {letter: f"\\{letter}" for letter in "&%$#_{}"}
    | {letter: f"\\{name}{{}}" for letter, name in _COMMANDS.items()}
    | {letter: f"${sign}$" for letter, sign in (_SIGNS | _GREEK).items()}
    | {letter: f"{{{letter}}}" for letter in "[*"}  # or a row's first would be an argument of \\
    | dict.fromkeys(map(chr, (*range(32), 127)), " ")
)


def escaped(text: object) -> str:
    return re.sub(r"-(?=-)", "-{}", str(text).translate(_ESCAPES))  # -- would be a dash


def latex(source: pd.DataFrame | Sweep | Sweeps) -> str:
    """A `tabular` of any table, with its index if that has a name, or of a sweep's test scores."""
    if isinstance(source, Sweep | Sweeps):
        return scores_latex(Sweeps.of(source).table(), source.metric)
    if not isinstance(source, pd.DataFrame):
        raise GclvizError(f"latex takes a table or a sweep, not a {type(source).__name__}.")
    if source.size > MAX_CELLS:
        raise GclvizError(
            f"This table has {source.size:,} cells, and LaTeX takes {MAX_CELLS:,}. Pick some rows."
        )
    is_numbered = not any(source.index.names) and source.index.dtype.kind == "i"
    names = [name or "" for name in source.index.names]
    frame = source if is_numbered else source.reset_index(names=names, allow_duplicates=True)
    aligned = "".join("r" if each.kind in "fiu" else "l" for each in frame.dtypes)
    body = [r"\midrule", *(_row(map(_cell, row)) for row in frame.itertuples(index=False))]
    return _tabular(aligned, frame.columns, body, source.attrs.get("caveats", ()))


def _cell(value: Any) -> str:
    if pd.api.types.is_scalar(value) and pd.isna(value):
        return "--"
    if not pd.api.types.is_number(value) or pd.api.types.is_bool(value):
        return escaped(value)
    is_long = pd.api.types.is_integer(value) or 1e3 <= abs(value) < 1e9
    digits, _, power = (f"{value:.0f}" if is_long else f"{value:.3g}").partition("e")
    digits = digits.replace("inf", r"\infty")
    return rf"${digits}{{\times}}10^{{{int(power)}}}$" if power else f"${digits}$"


def scores_latex(trials: pd.DataFrame, metric: str) -> str:
    """`trials` is a sweep's table. Each score has a column or, with several graphs, a block of rows
    under a column for each `graph`."""
    titles = {"test": f"Test {METRIC_TITLES[metric]}"}
    titles |= {"nmi": "Test NMI"} if trials["nmi"].notna().any() else {}
    graphs = trials.groupby("graph", sort=False) if "graph" in trials else [("", trials)]
    summaries = {graph: summarise(own, []) for graph, own in graphs}
    blocks = {
        title: pd.DataFrame({g: _scores(each, score, metric) for g, each in summaries.items()})
        for score, title in titles.items()
    }
    if len(summaries) == 1:
        blocks = {"": pd.DataFrame({title: each.iloc[:, 0] for title, each in blocks.items()})}
    body = []
    for title, block in blocks.items():
        body += [r"\midrule", _row([rf"\emph{{{escaped(title)}}}"])][: 1 + bool(title)]
        ordered = block.reindex(trials["configuration"].unique()).fillna("--")
        body += [_row([escaped(label), *cells]) for label, *cells in ordered.itertuples()]
    seeds = sorted({count for each in summaries.values() for count in each["seeds"] if count})
    notes = [
        f"Mean and standard deviation over {' or '.join(map(str, seeds))} seeds.",
        "Bold: the highest mean validation score, where there was a choice.",
        f"Scored on: {'; '.join(trials['scored_on'].dropna().unique())}.",
    ]
    return _tabular("l" + "c" * block.shape[1], ["", *block.columns], body, notes)


def _scores(summary: pd.DataFrame, score: str, metric: str) -> dict[str, str]:
    best = best_ones(summary) if summary["seeds"].any() and rivals_in(summary) > 1 else []
    cells = {}
    for label, mean, deviation in summary[[score, f"{score}_std"]].itertuples():
        text = escaped(spread_text(mean, deviation, written_like(score, metric))).replace("–", "--")
        cells[label] = rf"\textbf{{{text}}}" if label in best and score == "test" else text
    return cells


def _row(cells: Iterable[str]) -> str:
    return " & ".join(cells) + r" \\"


def _tabular(aligned: str, header: Iterable[object], body: list[str], notes: Sequence[str]) -> str:
    lines = [f"% {' '.join(note.split())}" for note in (r"Needs \usepackage{booktabs}.", *notes)]
    lines += [rf"\begin{{tabular}}{{{aligned}}}", r"\toprule", _row(map(escaped, header))]
    return "\n".join([*lines, *body, r"\bottomrule", r"\end{tabular}", ""])
