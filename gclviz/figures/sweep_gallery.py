"""A sweep's figures by name, with a panel for each graph."""

from collections.abc import Callable, Mapping
from typing import Any

import pandas as pd

from gclviz.errors import GclvizError
from gclviz.figures import sweeps
from gclviz.figures.style import Figure, short
from gclviz.runs.across_graphs import Sweeps
from gclviz.runs.summaries import check_score
from gclviz.runs.sweep import Sweep
from gclviz.settings import suggest

_MOST_IN_A_ROW = 5


def _settings(sweep: Sweep) -> list[str]:
    """Those that take several values, the one with the most first."""
    counts = sweep.summary()[sweep.varied].nunique()
    return counts[counts > 1].sort_values(ascending=False, kind="stable").index.tolist()


def _along(sweep: Sweep, score: str) -> Figure:
    if not (settings := _settings(sweep)):
        raise GclvizError("The along figure needs a grid with several values of a setting.")
    return sweeps.along_lines(sweep.summary(), settings, score, sweep.metric)


def _heat(sweep: Sweep, score: str) -> Figure:
    settings, summary = _settings(sweep), sweep.summary()
    if len(settings) != 2 or summary["method"].nunique() > 1:
        raise GclvizError("The heat figure needs one method, and a grid of two settings.")
    return sweeps.heat_map(summary, settings[0], settings[1], score, sweep.metric)


def _differences(sweep: Sweep, score: str) -> Figure:
    first, *others = dict.fromkeys(trial.label for trial in sweep.trials)
    if not others:
        raise GclvizError("The differences figure needs two configurations or more.")
    gaps = {label: sweep.difference(label, first, score) for label in others}
    return sweeps.differences(gaps, first, sweep.metric, score)


def _curves(column: str) -> Callable[[Sweep, str], Figure]:
    def draw(sweep: Sweep, score: str) -> Figure:
        colours = sweeps.colours_of(trial.label for trial in sweep.trials)
        return sweeps.curves(sweep.curves(), column, colours, sweep.metric)

    return draw


FIGURES: dict[str, Callable[[Sweep, str], Figure]] = {
    "scores": lambda sweep, score: sweeps.scores(sweep.table(), sweep.metric, score),
    "differences": _differences,
    "along": _along,
    "heat": _heat,
    "loss": _curves("loss"),
    "validation": _curves("validation"),
}


def usual_figure(done: Sweep | Sweeps) -> str:
    return "along" if all(map(_settings, Sweeps.of(done).by_graph.values())) else "scores"


def build(done: Sweep | Sweeps, name: str, score: str = "test") -> Figure:
    if name not in FIGURES:
        raise GclvizError(f"A sweep has no figure {name!r}. {suggest(name, FIGURES)}")
    check_score(score)
    by_graph = Sweeps.of(done).by_graph
    tables: dict[str, pd.DataFrame] = {title: each.table() for title, each in by_graph.items()}
    if all(table[score].isna().all() for table in tables.values()):
        raise GclvizError(f"No trial of this sweep has a {score} score.")
    if name == "scores" and len(by_graph) > 1:  # names beside every panel would leave it no room
        parts = {t: sweeps.scores_by_colour(tables[t], done.metric, score) for t in by_graph}
    else:
        parts = {title: FIGURES[name](each, score) for title, each in by_graph.items()}
    spec = panels(parts)
    waiting = sum((table["status"] != "finished").sum() for table in tables.values())
    if waiting:
        spec["layout"]["title"]["subtitle"]["text"] += f" Unfinished trials: {waiting}."
    return spec


def panels(parts: Mapping[str, Figure]) -> Figure:
    """Figures of one kind side by side, under their names and with one legend."""
    (name, first), *others = parts.items()
    if not others:
        first["layout"]["title"]["text"] += f", on {short(name, 40)}"
        return first
    rows = -(-len(parts) // _MOST_IN_A_ROW)
    grid = {"rows": rows, "columns": -(-len(parts) // rows), "pattern": "independent", "xgap": 0.3}
    layout = first["layout"] | {"grid": grid, "annotations": [], "shapes": []}
    layout["title"]["subtitle"]["text"] += " Each graph has its own scale."
    traces, listed = [], set()
    for number, (name, part) in enumerate(parts.items(), 1):
        x, y = (f"{axis}{number if number > 1 else ''}" for axis in "xy")
        layout |= {f"{each[0]}axis{each[1:]}": part["layout"][f"{each[0]}axis"] for each in (x, y)}
        for trace in part["data"]:
            key = trace.get("name", "")
            shared: dict[str, Any] = {"xaxis": x, "yaxis": y, "legendgroup": key}
            shared["showlegend"] = bool(key) and key not in listed
            traces.append(trace | shared | ({"showscale": False} if "z" in trace else {}))
            listed.add(key)
        for shape in part["layout"].get("shapes", ()):
            refs = {f"{n[0]}ref": f"{n} domain" if f"{n[0]}ref" in shape else n for n in (x, y)}
            layout["shapes"].append(shape | refs)
        place = {"xref": f"{x} domain", "yref": f"{y} domain", "x": 0.5, "y": 1.01}
        heading = {"text": f"<b>{short(name, 30)}</b>", "yanchor": "bottom", "showarrow": False}
        layout["annotations"].append(place | heading)
    return {"data": traces, "layout": layout | {"margin": {"t": 30}}}
