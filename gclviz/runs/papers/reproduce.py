"""Running the papers' tables again. Each column of a table is one sweep."""

from collections.abc import Collection, Iterable
from dataclasses import replace
from pathlib import Path

import pandas as pd

from gclviz.files import atomic_write
from gclviz.graphs.graph import Graph
from gclviz.registry import resolve_settings
from gclviz.runs.papers import authors
from gclviz.runs.papers.reported import CELL, COLUMNS, read_measured
from gclviz.runs.papers.tables import paper_table
from gclviz.runs.sweep import Configuration, Seeds, Sweep
from gclviz.runs.trials import Trial
from gclviz.settings import Settings


def column_plan(
    name: str,
    graph: Graph,
    seeds: Seeds,
    methods: Collection[str] = (),
    preset: str = Settings.preset,
) -> Sweep | None:
    """The rows of one table on one graph: those of `methods`, if given. None if there are none."""
    configurations = [
        Configuration(row[0], fixed=row[1] | {"preset": preset}, label=label)
        for label, row in paper_table(name).rows.items()
        if row is not None and (not methods or row[0] in methods)
    ]
    if not configurations:
        return None
    plan = Sweep(graph, configurations, seeds)
    plan.trials = tuple(_also_as_the_authors(name, plan, trial) for trial in plan.trials)
    return plan


def _also_as_the_authors(name: str, plan: Sweep, trial: Trial) -> Trial:
    """Where one of their programs has a way to score this row, measure that too."""
    if resolve_settings(trial.info, plan.graph, trial.settings).scheme == "frozen":
        fits, measure = name == "regcl" and trial.method == "regcl", authors.best_test_probe
    else:
        fits, measure = plan.metric == "auc", authors.best_test_epoch
    # Stored apart, so that no other sweep ever reads that score.
    return replace(trial, id=f"{trial.id}-authors", measure=measure) if fits else trial


def measured_cells(name: str, plan: Sweep) -> pd.DataFrame:
    """What has finished of a column, as rows of the file of measurements."""
    names = {"configuration": "row", "test": "measured", "test_std": "measured_std"}
    cells = plan.summary().reset_index().rename(columns=names | {"train_seconds": "seconds"})
    splits = plan.table().groupby("configuration")["scored_on"].first()
    cells = cells.assign(table=name, graph=plan.graph.name, split=cells["row"].map(splits))
    cells["preset"] = plan.trials[0].settings["preset"]
    metrics = [(trial.stored() or {}).get("metrics", {}) for trial in plan.trials]
    theirs = pd.Series([each.get(authors.METRIC) for each in metrics], dtype=float)
    cells["authors"] = cells["row"].map(theirs.groupby([t.label for t in plan.trials]).mean())
    return cells.loc[cells["seeds"] > 0, COLUMNS].round({"seconds": 2}).round(6)


def combined(parts: Iterable[pd.DataFrame]) -> pd.DataFrame:
    """Where two parts hold the same cell, the later one counts."""
    filled = [part for part in parts if len(part)] or [pd.DataFrame(columns=COLUMNS)]
    key = ["preset", *CELL]
    return pd.concat(filled).drop_duplicates(key, keep="last").sort_values(key)


def save_cells(cells: pd.DataFrame, path: Path) -> None:
    """Add the cells to the file at `path`, keeping the others that it holds."""
    merged = combined([read_measured(path), cells] if path.exists() else [cells])
    with atomic_write(path) as file:
        merged.astype({"seeds": int}).to_csv(file, index=False, lineterminator="\n")
