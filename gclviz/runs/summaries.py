"""From a table of trials to answers: means over seeds, and whether a gap is more than noise."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.special import stdtrit

from gclviz.errors import GclvizError
from gclviz.settings import suggest

CONFIDENCE = 0.95
SCORES = ("validation", "test", "nmi")


def check_score(score: str) -> None:
    if score not in SCORES:
        raise GclvizError(f"score must be validation, test or nmi, not {score!r}.")


def written_like(score: str, metric: str) -> str:
    """The metric whose scale and digits suit `score`. NMI runs from 0 to 1, as AUC does."""
    return "auc" if score == "nmi" else metric


def summarise(table: pd.DataFrame, varied: list[str]) -> pd.DataFrame:
    """A row per configuration, in the table's order. A deviation needs two seeds."""
    groups = table.groupby("configuration", sort=False)
    summary = groups[["method", *varied]].first()
    summary["seeds"] = groups["validation"].count()
    summary["failed"] = groups["error"].count()
    for score in SCORES:
        summary[score], summary[f"{score}_std"] = groups[score].mean(), groups[score].std()
    summary[["untrained", "train_seconds"]] = groups[["untrained", "train_seconds"]].mean()
    return summary.join(groups[["estimated_mb", "process_mb"]].max())


def best_ones(summary: pd.DataFrame) -> list[str]:
    """The configurations that tie for the highest mean validation score."""
    if not summary["seeds"].any():
        raise GclvizError("No trial has a validation score yet.")
    # One lucky seed must not beat a mean over several.
    means = summary.loc[summary["seeds"] == summary["seeds"].max(), "validation"]
    return means.index[np.isclose(means, means.max(), rtol=0, atol=1e-9)].tolist()


def best_of(summary: pd.DataFrame) -> pd.Series:
    """The row with the highest mean validation score, and in a tie the first."""
    return summary.loc[best_ones(summary)[0]]


@dataclass(frozen=True)
class Difference:
    """The first configuration's score less the second's, seed by seed."""

    mean: float
    low: float  # of the 95% confidence interval; NaN with fewer than two seeds
    high: float
    seeds: int

    @property
    def beyond_noise(self) -> bool:
        return self.low > 0 or self.high < 0


def paired_difference(table: pd.DataFrame, first: str, second: str, score: str) -> Difference:
    """Student's interval, over the seeds that both configurations have finished."""
    check_score(score)
    scores = table.pivot(index="seed", columns="configuration", values=score)
    for name in (first, second):
        if name not in scores:
            known = tuple(scores.columns)
            raise GclvizError(f"There is no configuration {name!r}. {suggest(name, known)}")
    return difference_of(scores[first], scores[second])


def difference_of(first: pd.Series, second: pd.Series) -> Difference:
    """Of any two measures that are indexed by seed."""
    gaps = (first - second).dropna()
    mean, count = float(gaps.mean()), len(gaps)
    reach = float(stdtrit(count - 1, (1 + CONFIDENCE) / 2) * gaps.sem())
    return Difference(mean, mean - reach, mean + reach, count)
