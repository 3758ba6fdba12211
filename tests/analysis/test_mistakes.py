import numpy as np
import pytest
from scipy import stats

import gclviz
from gclviz.analysis import mistakes
from gclviz.analysis.mistakes import UNTESTED, degree_bands, error_gap, hotspot_errors, mistakes_of


def test_only_test_nodes_count_and_they_give_the_runs_accuracy():
    run = gclviz.train("generated:nodes=200", "raw")
    wrong = mistakes_of(run.protocol, run.results)
    np.testing.assert_array_equal(np.flatnonzero(wrong != UNTESTED), run.protocol.splits[0].test)
    assert 1 - wrong[wrong != UNTESTED].mean() == pytest.approx(run.metrics["test_accuracy"])


def test_a_detector_has_as_many_false_alarms_as_misses():
    run = gclviz.train("generated:nodes=200,anomalies=0.2", "raw")
    wrong, labels = mistakes_of(run.protocol, run.results), run.graph.labels
    missed = labels.sum() - labels[np.argsort(-run.anomaly_scores)[: labels.sum()]].sum()
    assert wrong[labels == 0].sum() == wrong[labels == 1].sum() == missed > 0


def test_outcomes_name_the_run_that_is_right():
    found = mistakes.outcomes(np.array([0, 0, 1, 1, -1, 1]), np.array([0, 1, 0, 1, 1, -1]))
    names = mistakes.BOTH_RIGHT, mistakes.ONLY_FIRST, mistakes.ONLY_SECOND, mistakes.BOTH_WRONG
    assert found.tolist() == [*names, UNTESTED, UNTESTED]


@pytest.mark.parametrize("counts", [(19, 21), (3, 15), (40, 12), (0, 1), (5, 5)])
def test_mcnemar_is_scipys_binomial_test(counts):
    expected = stats.binomtest(counts[0], sum(counts)).pvalue
    assert mistakes.mcnemar(*counts) == pytest.approx(expected)


def test_bands_are_stretches_of_degree_with_enough_nodes():
    degrees = np.repeat([9, 1, 2, 3, 4, 50], [2, 6, 1, 4, 5, 1])
    bands = degree_bands(degrees, fewest=5)
    assert dict(zip(degrees, bands, strict=True)) == {1: 0, 2: 1, 3: 1, 4: 2, 9: 2, 50: 2}


def test_the_gap_equals_a_dense_regression_with_sandwich_errors():
    rng = np.random.default_rng(0)
    degrees = rng.zipf(1.8, 500)
    bands, hot, wrong = degree_bands(degrees), rng.random(500) < 0.2, rng.integers(2, size=500)
    x = np.column_stack([hot, np.log1p(degrees), np.eye(bands.max() + 1)[bands]])
    bread, freedom = np.linalg.inv(x.T @ x), len(x) - x.shape[1]
    fit = bread @ x.T @ wrong
    covariance = bread @ (x.T * (wrong - x @ fit) ** 2) @ x @ bread * len(x) / freedom
    expected = stats.t.interval(0.95, freedom, fit[0], covariance[0, 0] ** 0.5)
    gap = error_gap(wrong, hot, bands, degrees)
    assert (gap.low, gap.high) == pytest.approx(expected)


def simulated(seed, effect):
    """Conflict grows with degree, and errors fall with it."""
    rng = np.random.default_rng(seed)
    degrees, own = 1 + rng.geometric(0.25, 1000), rng.normal(size=1000)
    chance = 0.6 / degrees**0.8 + effect * (own > stats.norm.ppf(0.8))
    wrong = (rng.random(1000) < chance).astype(int)
    return hotspot_errors(degrees * np.exp(0.3 * own), degrees, wrong)


def test_degree_alone_fools_the_raw_gap_and_not_the_adjusted_one():
    found = [simulated(seed, effect=0) for seed in range(200)]
    assert np.mean([each.raw.high < 0 for each in found]) > 0.9
    assert 0.9 < np.mean([each.adjusted.low < 0 < each.adjusted.high for each in found]) < 0.99


def test_a_real_effect_is_found():
    means = [simulated(seed, effect=0.2).adjusted.mean for seed in range(30)]
    assert np.mean(means) == pytest.approx(0.2, abs=0.03)


def test_too_few_nodes_give_no_verdict():
    found = hotspot_errors(np.arange(20.0), np.ones(20, int), np.arange(20) % 2)
    assert found.raw is None and found.adjusted is None
