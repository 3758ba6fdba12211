"""Which test nodes a run gets wrong: against another run, and against conflict."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.special import bdtr, stdtrit

from gclviz.analysis.anomalies import Detection
from gclviz.analysis.evaluation import Protocol
from gclviz.analysis.probe import auc

UNTESTED = -1
HOTSPOT_SHARE = 0.2
BAND_NODES = 25  # the fewest in a band of degrees
_FEWEST_HOTSPOTS = 10


def mistakes_of(protocol: Protocol, results: dict[str, np.ndarray]) -> np.ndarray:
    """For each node: 1 if wrong, 0 if right, and UNTESTED if it is not a test node."""
    wrong = np.full(protocol.graph.num_nodes, UNTESTED)
    if "anomaly_scores" in results:
        found = Detection(protocol.graph, results)
        wrong[found.tested] = np.isin(found.tested, found.flagged) != found.anomalous[found.tested]
    elif "predictions" in results:
        test = protocol.splits[0].test
        wrong[test] = results["predictions"][test] != protocol.labels[test]
    return wrong


def predictions_of(protocol: Protocol, results: dict[str, np.ndarray]) -> pd.DataFrame:
    """Each node's class, split, prediction, and whether that is correct.

    A detector tests each labelled node in one fold, and flags as many as there are anomalies.
    """
    graph, unknown = protocol.graph, np.full(protocol.graph.num_nodes, -1)
    labels = unknown if graph.labels is None else graph.labels
    predicted, split = results.get("predictions", unknown), np.full(len(labels), None, object)
    if "anomaly_scores" in results:
        found = Detection(graph, results)
        split[found.tested], predicted = (
            "test",
            np.where(found.fold_of < 0, -1, 1 - found.bad_class),
        )
        predicted[found.flagged] = found.bad_class
    elif protocol.splits and not protocol.anomaly:
        for name in ("train", "validation", "test"):
            split[getattr(protocol.splits[0], name)] = name
    names = np.array([*graph.class_names, None], object)
    correct = pd.arrays.BooleanArray(predicted == labels, (predicted < 0) | (labels < 0))
    return pd.DataFrame(
        {"class": names[labels], "split": split, "prediction": names[predicted], "correct": correct}
    )


BOTH_RIGHT, ONLY_FIRST, ONLY_SECOND, BOTH_WRONG = range(4)


def outcomes(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """Who is right at each node, from two `mistakes_of`. UNTESTED unless both were tested on it."""
    return np.where((first < 0) | (second < 0), UNTESTED, 2 * first + second)


def error_auc(values: np.ndarray, mistakes: np.ndarray) -> float:
    """The chance that a wrong test node has a higher value than a right one."""
    tested = values[mistakes != UNTESTED]
    return auc(np.stack([np.zeros_like(tested), tested], axis=1), mistakes[mistakes != UNTESTED])


def mcnemar(only_first: int, only_second: int) -> float:
    """The exact two-sided p-value of so uneven a split of the nodes that two runs disagree on."""
    return min(1.0, 2 * float(bdtr(min(only_first, only_second), only_first + only_second, 0.5)))


def rate_gap(wrong: tuple[int, int], tested: tuple[int, int]) -> float:
    """The two-sided p-value of a group's count of errors, at the error rate of both groups."""
    rate = sum(wrong) / sum(tested)
    tails = bdtr(wrong[0], tested[0], rate), bdtr(tested[0] - wrong[0], tested[0], 1 - rate)
    return min(1.0, 2 * float(min(tails)))


def degree_bands(degrees: np.ndarray, fewest: int = BAND_NODES) -> np.ndarray:
    """Each node's band. A degree has its own, unless it is too rare and joins the next."""
    _, position, counts = np.unique(degrees, return_inverse=True, return_counts=True)
    bands, band, held = np.zeros(len(counts), int), 0, 0
    for at, count in enumerate(counts):
        bands[at], held = band, held + count
        if held >= fewest:
            band, held = band + 1, 0
    return bands.clip(max=max(0, band - 1))[position]  # what is left over joins the last


@dataclass(frozen=True)
class Gap:
    """The hotspots' error rate less the other nodes', with its 95% confidence interval."""

    mean: float
    low: float
    high: float


def error_gap(
    wrong: np.ndarray, hot: np.ndarray, bands: np.ndarray, degrees: np.ndarray | None = None
) -> Gap | None:
    """Least squares of `wrong` on `hot`, with an intercept per band and a slope on log degree.

    The errors are heteroscedasticity-robust (HC1), because `wrong` is 0 or 1.
    """
    if hot.sum() < _FEWEST_HOTSPOTS or wrong.min() == wrong.max():
        return None

    def centred(values: np.ndarray) -> np.ndarray:
        return values - (np.bincount(bands, values) / np.bincount(bands))[bands]

    y, x, fitted = centred(wrong), centred(hot), bands.max() + 2
    # A band of several degrees would otherwise let degree back in.
    if degrees is not None and (slope := centred(np.log1p(degrees))).std() > 1e-9:
        y, x = (each - slope * (slope @ each) / (slope @ slope) for each in (y, x))
        fitted += 1
    mean, freedom = x @ y / (x @ x), len(y) - fitted
    variance = np.square(x * (y - mean * x)).sum() / (x @ x) ** 2 * len(y) / freedom
    reach = stdtrit(freedom, 0.975) * np.sqrt(variance)
    return Gap(float(mean), float(mean - reach), float(mean + reach))


@dataclass(frozen=True, eq=False)
class HotspotErrors:
    """None stands for too few hotspots or errors to tell."""

    raw: Gap | None  # hotspots are the top fifth of all the test nodes
    adjusted: Gap | None  # they are the top fifth of each band of degrees
    nodes: pd.DataFrame  # a row per test node: degree, band, hot (within its band) and wrong


def hotspot_errors(
    conflict: np.ndarray, degrees: np.ndarray, mistakes: np.ndarray
) -> HotspotErrors:
    tested = mistakes != UNTESTED
    values, degrees, wrong = pd.Series(conflict[tested]), degrees[tested], mistakes[tested]
    bands, one_band = degree_bands(degrees), np.zeros(len(wrong), int)

    def hottest(groups: np.ndarray) -> np.ndarray:
        return (values > values.groupby(groups).transform("quantile", 1 - HOTSPOT_SHARE)).to_numpy()

    hot = hottest(bands)
    return HotspotErrors(
        error_gap(wrong, hottest(one_band), one_band),
        error_gap(wrong, hot, bands, degrees),
        pd.DataFrame({"degree": degrees, "band": bands, "hot": hot, "wrong": wrong}),
    )
