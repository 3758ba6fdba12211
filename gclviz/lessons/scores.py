"""Scores over seeds, and whether the gap between two methods is more than noise."""

from collections.abc import Mapping, Sequence

import pandas as pd

from gclviz.lessons.training import Recording
from gclviz.runs.summaries import Difference, paired_difference


def score_table(recordings: Sequence[Recording]) -> pd.DataFrame:
    """A row for each finished run. Nothing in a lesson is chosen by these."""
    rows = [
        (each.title, each.run.settings.seed, each.run.metrics[f"test_{each.run.protocol.metric}"])
        for each in recordings
        if each.finished
    ]
    return pd.DataFrame(rows, columns=["configuration", "seed", "test"])


def gap(table: pd.DataFrame, first: str, second: str) -> Difference | None:
    """None until both have finished the same two seeds."""
    seeds = [set(table["seed"][table["configuration"] == name]) for name in (first, second)]
    return paired_difference(table, first, second, "test") if len(seeds[0] & seeds[1]) > 1 else None


def leaders(scores: Mapping | pd.Series, digits: int) -> str:
    """The highest. Those that look the same at `digits` share the lead."""
    shown = pd.Series(scores, dtype=float).round(digits)
    *others, last = [str(name) for name in shown.index[shown == shown.max()]] or ["–"]
    return f"{', '.join(others)} and {last}, in a tie" if others else last


def verdict(difference: Difference, first: str, second: str) -> str:
    if not difference.beyond_noise:
        return "That is within seed noise: these runs show no winner."
    return f"That is beyond seed noise: {first if difference.mean > 0 else second} wins here."
