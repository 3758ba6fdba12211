"""Whether an intervention did more than its control, and that in words."""

import numpy as np
import pandas as pd
from scipy.special import stdtrit

from gclviz.formatting import DIGITS, METRIC_NAMES, SCALES, count, signed
from gclviz.runs.summaries import CONFIDENCE, Difference


def beyond_control(changed: pd.Series, control: pd.Series) -> Difference:
    """The chosen nodes' effect less the control groups', each indexed by seed.

    Any one group differs from the mean of all groups, and more seeds would only prove that. So the
    interval also spans the spread between groups: what the controls vary by beyond seed noise.
    """
    gaps = (changed - control).dropna()
    between_groups = np.maximum(0, control[gaps.index].var() - changed[gaps.index].var())
    reach = stdtrit(len(gaps) - 1, (1 + CONFIDENCE) / 2) * np.sqrt(gaps.sem() ** 2 + between_groups)
    mean = float(gaps.mean())
    return Difference(mean, float(mean - reach), float(mean + reach), len(gaps))


def amount(value: float, measure: str, level: float = 1) -> str:
    """A difference in accuracy, AUC, or conflict as a share of `level`."""
    if measure == "conflict":
        return f"{signed(100 * value / level, 1)}%"
    return signed(SCALES[measure] * value, DIGITS[measure])


def with_interval(gap: Difference, measure: str, level: float = 1) -> str:
    if not gap.seeds:
        return "–"
    mean, low, high = (amount(each, measure, level) for each in (gap.mean, gap.low, gap.high))
    unit = " points" if measure == "accuracy" else ""
    return f"{mean}{unit} ({low} to {high})" if gap.seeds > 1 else f"{mean}{unit}"


def verdict(gaps: dict[str, Difference], measure: str, level: float = 1) -> str:
    """`gaps` is `Intervention.differences`."""
    name = "Conflict" if measure == "conflict" else f"Test {METRIC_NAMES[measure]}"
    own, control, beyond = gaps["changed"], gaps["control"], gaps["beyond"]
    if not beyond.seeds or not level > 0:
        return f"**{name} cannot be compared here:** there is nothing to measure it on."
    if beyond.seeds == 1:
        lead = f"{name}: one seed cannot tell a change from noise."
    elif not beyond.beyond_noise:
        lead = f"{name} is no different from the control."
    else:
        lead = f"{name} ends {'higher' if beyond.mean > 0 else 'lower'} than with the control."
    said = [with_interval(gap, measure, level) for gap in (own, control, beyond)]
    return (
        f"**{lead}** It moved by {said[0]}, and with the control by {said[1]}. The gap is "
        f"{said[2]}, over {count(beyond.seeds, 'seed')}."
    )
