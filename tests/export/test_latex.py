import re

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import gclviz
from gclviz.export.latex_tables import escaped, scores_latex

_HARMLESS = r"\\[&%$#_{}]|\\text[a-z]+\{\}|\$(?:\\[a-z]+|-)\$|\{[\[*]?\}"


@settings(max_examples=200, derandomize=True, database=None)
@given(st.text("\\{}$&%#_^~[*-\nτ±ab input"))
def test_no_text_becomes_a_command(text):
    assert not set(re.sub(_HARMLESS, "", escaped(text))) & set("\\{}$&%#_^~[*\nτ±")


def test_a_table_keeps_its_named_index_and_its_caveats():
    frame = pd.DataFrame(
        {"a_b": [1.5e-7, np.nan], "n": [20000, -3]}, pd.Index(["x&y", "τ"], name="node")
    )
    frame.attrs["caveats"] = ["One\n\\two"]
    assert gclviz.latex(frame).splitlines()[1:-2] == [
        r"% One \two",
        r"\begin{tabular}{lrr}",
        r"\toprule",
        r"node & a\_b & n \\",
        r"\midrule",
        r"x\&y & $1.5{\times}10^{-7}$ & $20000$ \\",
        r"$\tau$ & -- & $-3$ \\",
    ]
    with pytest.raises(gclviz.GclvizError, match="Pick some rows"):
        gclviz.latex(pd.DataFrame(np.zeros((1000, 101))))


def test_bold_follows_validation_and_never_the_test_score():
    trials = pd.DataFrame(
        {"graph": ["G"] * 4 + ["H"] * 4, "configuration": list("aabb") * 2}
        | {"validation": [0.9, 0.9, 0.1, 0.1, 0.5, 0.5] + [np.nan] * 2}
        | {"test": [0.2, 0.4, 0.8, 0.8, 0.5, 0.5] + [np.nan] * 2}
    ).assign(method="m", error=None, scored_on="a split")
    unknown = ["nmi", "untrained", "train_seconds", "estimated_mb", "process_mb"]
    lines = scores_latex(trials.assign(**dict.fromkeys(unknown, np.nan)), "accuracy").splitlines()
    assert r"a & \textbf{30.0 $\pm$ 14.1} & 50.0 $\pm$ 0.0 \\" in lines
    assert r"b & 80.0 $\pm$ 0.0 & -- \\" in lines
