"""Published figures beside measured ones, read from files. Nothing here trains."""

from functools import partial
from pathlib import Path

import pandas as pd

from gclviz.errors import GclvizError
from gclviz.graphs.catalogue import CATALOGUE
from gclviz.runs.papers.tables import paper_table
from gclviz.settings import FIRST_PRESET, Settings

PUBLISHED = Path(__file__).parents[1] / "results" / "published.csv"
MEASURED = PUBLISHED.with_name("measured.csv")  # written by `gclviz reproduce --out`

CELL = ["table", "row", "graph"]
NUMBERS = ["measured", "measured_std", "validation", "seeds", "seconds"]
COLUMNS = [*CELL, *NUMBERS, "split", "preset", "untrained", "authors"]
FEW_SEEDS = 3
_AS_THE_AUTHORS = {
    metric: f"The same runs, **scored as {whose} authors' program scores**: {how}. Test labels "
    "choose these figures, so they overstate. Published ones are in brackets, and † marks under "
    f"{FEW_SEEDS} seeds."
    for metric, whose, how in (
        ("auc", "DCI's", "each fold's best test AUC over its epochs"),
        ("accuracy", "ReGCL's", "the best test accuracy as the probe's validation score climbs"),
    )
}


def read_measured(path: Path = MEASURED) -> pd.DataFrame:
    try:
        cells = pd.read_csv(path, dtype=dict.fromkeys(NUMBERS, float))
        # As in a file from 0.1.
        lacking = {"preset": FIRST_PRESET, "untrained": float("nan"), "authors": float("nan")}
        return cells.assign(**{n: v for n, v in lacking.items() if n not in cells})[COLUMNS]
    except (ValueError, KeyError):
        raise GclvizError(f"{path} is not a file that gclviz reproduce wrote.") from None


def shipped(preset: str = Settings.preset) -> pd.DataFrame:
    cells = read_measured()
    return cells[cells["preset"] == preset]


def results(name: str, measured: pd.DataFrame | None = None) -> pd.DataFrame:
    """A row for each cell of one of `paper_tables.TABLES`, with scores from 0 to 1.

    `status` is measured, not run, or not implemented. `seconds` is one seed's mean training time.
    The measurements are the default preset's that ship with gclviz, unless others are given.
    """
    table = paper_table(name)
    cells = pd.MultiIndex.from_product([[name], table.rows, table.graphs], names=CELL)
    parts = pd.read_csv(PUBLISHED), shipped() if measured is None else measured
    found = pd.concat([part.set_index(CELL).reindex(cells) for part in parts], axis=1).reset_index()
    found["status"] = [
        "measured" if pd.notna(score) else "not run" if table.rows[row] else "not implemented"
        for row, score in zip(found["row"], found["measured"], strict=True)
    ]
    return found.drop(columns="table")


def _figure(value: float, metric: str) -> str:
    return f"{value:.3f}" if metric == "auc" else f"{100 * value:.1f}"


def _laid_out(name: str, texts: pd.Series) -> pd.DataFrame:
    table = paper_table(name)
    titles = [CATALOGUE[graph].title for graph in table.graphs]
    grid = texts.to_numpy().reshape(len(table.rows), -1)
    return pd.DataFrame(grid, index=list(table.rows), columns=titles)


def as_grid(name: str, measured: pd.DataFrame | None = None, form: str = "{} ({})") -> pd.DataFrame:
    """The table as the paper lays it out, in words: `83.1 ± 0.4, n=5, 7 s (published 84.8)`.

    `form` joins what was measured to what was published.
    """
    figure = partial(_figure, metric=paper_table(name).metric)

    def words(cell: pd.Series) -> str:
        text = cell["status"]
        if pd.notna(cell["measured"]):
            spread = f" ± {figure(cell['measured_std'])}" if cell["seeds"] > 1 else ""
            seconds = f"{cell['seconds']:.0f}" if cell["seconds"] >= 1 else "<1"
            start = f" from {figure(cell['untrained'])}" if pd.notna(cell["untrained"]) else ""
            text = f"{figure(cell['measured'])}{spread}{start}, n={cell['seeds']:.0f}, {seconds} s"
        known = pd.notna(cell["published"])
        return form.format(text, f"published {figure(cell['published'])}") if known else text

    return _laid_out(name, results(name, measured).apply(words, axis=1))


def brief_grid(name: str, measured: pd.DataFrame, column: str = "measured") -> pd.DataFrame:
    """One number a cell and the published one, as `83.1 (84.8)`. Rows with none are left out."""
    figure, cells = partial(_figure, metric=paper_table(name).metric), results(name, measured)

    def words(cell: pd.Series) -> str:
        text = "not run"
        if pd.notna(cell[column]):
            text = figure(cell[column]) + ("†" if cell["seeds"] < FEW_SEEDS else "")
        return f"{text} ({figure(cell['published'])})" if pd.notna(cell["published"]) else text

    has_any = cells.groupby("row", sort=False)[column].count() > 0
    return _laid_out(name, cells.apply(words, axis=1))[has_any]


def _splits(cells: pd.DataFrame) -> str:
    splits = [
        f"{split} ({', '.join(CATALOGUE[graph].title for graph in alike['graph'].unique())})"
        for split, alike in cells.groupby("split", sort=False)
    ]
    return f"Scored on: {'; '.join(splits)}. " if splits else ""


def caption(name: str, measured: pd.DataFrame | None = None, brief: bool = False) -> str:
    """What the numbers of `as_grid` or `brief_grid` are, and on which splits."""
    table, cells = paper_table(name), results(name, measured)
    score = "AUC" if table.metric == "auc" else "accuracy in %"
    start = ", from the same model before training" if cells["untrained"].notna().any() else ""
    what = f"Test {score}: mean ± deviation over n seeds{start}, and one seed's training time."
    if brief:
        what = f"Mean test {score}."
    return f"{what} {_splits(cells)}Published figures: {table.source}."


def _markdown(grid: pd.DataFrame) -> str:
    """Padded, so that a terminal shows it aligned too."""
    grid = grid.reset_index(names="")
    lines = [list(grid.columns), *grid.to_numpy().tolist()]
    widths = [max(map(len, column)) for column in zip(*lines, strict=True)]
    lines.insert(1, ["-" * width for width in widths])
    return "".join(f"| {' | '.join(map(str.ljust, line, widths))} |\n" for line in lines)


def as_markdown(name: str, measured: pd.DataFrame, brief: bool = False) -> str:
    """A heading, the caption and the grid. The authors' scoring follows, where it was measured."""
    table = paper_table(name)
    grid = brief_grid(name, measured) if brief else as_grid(name, measured)
    parts = [f"### {table.title}\n", f"{caption(name, measured, brief)}\n", _markdown(grid)]
    if len(theirs := brief_grid(name, measured, "authors")):
        parts += [f"{_AS_THE_AUTHORS[table.metric]}\n", _markdown(theirs)]
    return "\n".join(parts)
