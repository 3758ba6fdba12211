"""What a sweep found, in words: the same on a page, in a report and in the shell."""

import pandas as pd

from gclviz.formatting import DIGITS, METRIC_TITLES, SCALES, signed, spread_text
from gclviz.runs.summaries import Difference, best_ones, written_like


def verdict_words(first: str, second: str, gap: Difference, metric: str, bold: str = "**") -> str:
    """`bold` goes on both sides of the finding."""
    if not gap.seeds:
        return f"{first} and {second} have no finished seed in common yet."

    def amount(value: float) -> str:
        return signed(SCALES[metric] * value, DIGITS[metric])

    size = f"{amount(gap.mean)} {'AUC' if metric == 'auc' else 'points'}"
    if gap.seeds < 2:
        return f"{first} against {second}: {size} on one seed, which cannot show seed noise."
    if gap.low == gap.high == 0:
        return f"{first} and {second} score {bold}the same{bold} on each of {gap.seeds} seeds."
    detail = f"{size}, 95% interval {amount(gap.low)} to {amount(gap.high)}, {gap.seeds} seeds."
    if not gap.beyond_noise:
        return f"{first} and {second} are {bold}within seed noise{bold} of each other: {detail}"
    word = "better" if gap.mean > 0 else "worse"
    return f"{first} is {bold}{word}{bold} than {second}, {bold}beyond seed noise{bold}: {detail}"


def rivals_in(summary: pd.DataFrame) -> int:
    """How many configurations `best_of` chooses among."""
    return int((summary["seeds"] == summary["seeds"].max()).sum())


def choice_words(summary: pd.DataFrame) -> str:
    """How `best_of` came to its row, which is no choice where it had no rival."""
    rivals, ties = rivals_in(summary), len(best_ones(summary)) - 1
    if len(summary) == 1:
        return "The only configuration"
    if rivals == 1:
        trained = (summary["seeds"] > 0).sum()
        return "The only one trained so far" if trained == 1 else "The one with the most seeds"
    among = f", of the {rivals} trained so far" if rivals < len(summary) else ""
    return f"Chosen on validation{among}" + (f", in a tie with {ties} more" if ties else "")


def scores_as_text(summary: pd.DataFrame, metric: str) -> pd.DataFrame:
    """Such as `82.1 ± 0.4`, with a column for each score that the trials have."""
    titles = {score: f"{score} {METRIC_TITLES[metric]}" for score in ("validation", "test")}
    titles |= {"nmi": "test NMI"} if summary["nmi"].notna().any() else {}
    columns = {}
    for score, title in titles.items():
        pairs = summary[[score, f"{score}_std"]].itertuples(index=False)
        columns[title] = [spread_text(a, b, written_like(score, metric)) for a, b in pairs]
    return pd.DataFrame(columns, summary.index)
