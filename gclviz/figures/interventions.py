"""What a change did, beside what it did to the control groups."""

from gclviz.errors import GclvizError
from gclviz.figures.style import GREY, ORANGE, Figure, axis, figure, named_ticks, rule
from gclviz.formatting import METRIC_NAMES, SCALES
from gclviz.runs.interventions import Intervention, Scope
from gclviz.runs.outcomes import MEASURES

_ARMS = {"changed": ("Your nodes", ORANGE), "control": ("Control groups", GREY)}


def effects(tried: Intervention, measure: str, scope: Scope = "graph") -> Figure:
    """`measure` is validation, test or conflict."""
    if measure not in MEASURES:
        raise GclvizError(f"score must be validation, test or conflict, not {measure!r}.")
    table, metric = tried.table(scope), tried.metric(scope)
    gaps = table[measure] - table[f"{measure}_before"]
    if measure == "conflict":
        name, unit = "Mean conflict", "Change, %"
        gaps *= 100 / tried.conflict_before(scope)
    else:
        name = f"{measure.title()} {METRIC_NAMES[metric]}"
        unit = "Change, points" if metric == "accuracy" else "Change"
        gaps *= SCALES[metric]
    traces = []
    for row, (arm, (_, colour)) in enumerate(_ARMS.items()):
        own = table["arm"] == arm
        traces.append(
            {
                "type": "scatter",
                "mode": "markers",
                "x": gaps[own].to_numpy(float),
                "y": [row] * int(own.sum()),
                "text": [f"Seed {seed}" for seed in table["seed"][own]],
                "marker": {"color": colour, "size": 12, "opacity": 0.7},
                "hovertemplate": "%{text}: %{x:+.3~g}<extra></extra>",
            }
        )
    return figure(
        f"{name}, {'whole graph' if scope == 'graph' else 'nearby'}",
        "A dot per seed, against the original.",
        traces,
        xaxis=axis(unit),
        yaxis=named_ticks((name for name, _ in _ARMS.values()), range=[1.6, -0.6]),
        shapes=[rule("x", 0)],
        showlegend=False,
    )
