"""The Compare page's tabs."""

from collections.abc import Callable
from functools import partial
from typing import Any

import pandas as pd
import streamlit as st

from gclviz.figures import sweeps as figures
from gclviz.graphs.catalogue import CATALOGUE
from gclviz.registry import METHODS, MethodInfo, method_info
from gclviz.runs import comparisons, reported, studies
from gclviz.runs.api import new_run
from gclviz.runs.comparisons import BASELINES, PROPAGATION, entry, own_settings
from gclviz.runs.paper_tables import ABLATIONS, TABLES
from gclviz.runs.summaries import best_of, paired_difference, summarise
from gclviz.runs.sweep import DEFAULT_SEEDS, Sweep
from gclviz.settings import CUSTOM_ENCODER, SPECS
from gclviz.ui import comparing, params, run_pairs
from gclviz.ui import desk as desks
from gclviz.ui.chart import chart
from gclviz.ui.desk import Desk
from gclviz.ui.sidebar import run_labels
from gclviz.ui.words import Halt, plain

_MOST_CONTENDERS = 12  # as many as there are colours


def _scored(desk: Desk) -> dict[str, Any]:
    """The task and split that trials share. Without labels to score on, the tab ends here."""
    protocol = comparing.inherited(desk)
    if not new_run(desk.graph, BASELINES[PROPAGATION], protocol).protocol.splits:
        st.info(
            f"This tab compares scores, and **{plain(desk.graph.title)}** has too few labels or "
            "none. **Two runs** and **Conflict claim** work without them."
        )
        st.button("Open Cora", type="primary", on_click=desks.choose_graph, args=("cora",))
        raise Halt
    return protocol


def _title(info: MethodInfo) -> str:
    return info.title + " (uses labels)" * info.has("labels")


def _methods(desk: Desk) -> None:
    protocol, (seeds, quick) = _scored(desk), comparing.effort()
    task = protocol.get("task", desk.graph.task)
    runs = [
        each
        for each in desks.visible_runs()
        if (each.fingerprint, each.settings["task"]) == (desk.graph.fingerprint, task)
        and each.method in METHODS
        and each.settings["encoder"] != CUSTOM_ENCODER
    ]
    names = run_labels(runs)
    offered = {
        name: entry(_title(info), name, protocol | quick)
        for name, info in METHODS.items()
        if name not in BASELINES.values()
    } | {r.id: entry(f"Run: {names[r.id]}", r.method, r.settings | quick) for r in runs}
    asked = params.get("methods", ",".join(comparisons.usual_pair(task))).split(",")
    keys = [key for key in dict.fromkeys(asked) if key in offered][:_MOST_CONTENDERS]
    labels = [offered[key].label for key in keys]
    with st.container(horizontal=True, vertical_alignment="bottom"):
        params.shown(
            st.multiselect,
            "methods",
            keys,
            "Methods, or the settings of your runs",
            list(offered),
            format_func=lambda key: offered[key].label,
            max_selections=_MOST_CONTENDERS,
            placeholder="Methods, or the settings of your runs",
            label_visibility="collapsed",
            on_change=lambda chosen: params.put("methods", ",".join(chosen)),
        )
        others = [*labels[1:], *BASELINES]
        reference = params.choice(
            st.selectbox,
            "Against",
            "against",
            others,
            format_func="Against {}".format,
            label_visibility="collapsed",
            width=230,
        )
    if not keys:
        st.info("Pick a method or more. The verdict is on the first.")
        return
    sweep = Sweep(desk.graph, [offered[key] for key in keys], seeds)
    comparison = comparisons.beside_baselines("Methods", sweep)
    about = (
        "A method has its own defaults, and a run its own settings. Two baselines need no training."
    )
    table = comparing.launch(comparison, about + comparing.settings_note(protocol | quick))
    if comparing.has_scores(table):
        comparing.side_by_side(comparison, table, labels[0], reference)


def _ablation(desk: Desk) -> None:
    protocol, (seeds, quick) = _scored(desk), comparing.effort()
    chosen = protocol | comparing.inherited(desk, run_pairs.STRUCTURE_LEARNER) | quick
    sweep = studies.ablation(desk.graph, seeds, **chosen)
    comparison = comparisons.beside_baselines("Ablation", sweep)
    about = "ReGCL without each of its parts, as in the paper's Fig. 4. Without both, it is GRACE."
    table = comparing.launch(comparison, about + comparing.settings_note(chosen))
    if comparing.has_scores(table):
        comparing.side_by_side(comparison, table, "w/o both", next(iter(ABLATIONS)))


def _sweepable(info: MethodInfo) -> list[str]:
    names = [name for name in studies.RANGES if name in info.setting_names]
    return [name for name in names if name != "clusters" or info.has("clusters")]


def _method_among(desk: Desk, fits: Callable[[list[str]], bool]) -> MethodInfo:
    """A picker that starts at the open run's method, if its settings fit."""
    names = [name for name, info in METHODS.items() if fits(_sweepable(info))]
    liked = desk.run.method if desk.run else "", run_pairs.STRUCTURE_LEARNER, comparisons.DETECTOR
    default = next((name for name in liked if name in names), None)
    with st.sidebar:
        options = {"format_func": lambda name: _title(METHODS[name]), "disabled": len(names) < 2}
        return method_info(
            params.choice(st.selectbox, "Method", "swept", names, default, **options)
        )


def _sensitivity(setting: str, desk: Desk) -> None:
    protocol, info = _scored(desk), _method_among(desk, lambda names: setting in names)
    seeds, quick = comparing.effort()
    chosen = own_settings(info.name, protocol | comparing.inherited(desk, info.name) | quick)
    chosen.pop(setting, None)
    sweep = studies.sensitivity(desk.graph, setting, info.name, seeds, **chosen)
    comparison = comparisons.beside_baselines(f"{info.title} along {setting}", sweep)
    about = (
        f"**{_title(info)}**, retrained at each value. {SPECS[setting].help.partition(' 0 ')[0]}"
    )
    table = comparing.launch(comparison, about + comparing.settings_note(chosen))
    if not comparing.has_scores(table):
        return
    summary, baseline = sweep.summary(), summarise(table, []).loc[PROPAGATION, "test"]
    _best_against_baseline(table, summary, sweep.metric)
    chart("along-setting", figures.along_setting(summary, setting, sweep.metric, baseline), 380)
    comparing.details(comparison, table)


def _best_against_baseline(table: pd.DataFrame, summary: pd.DataFrame, metric: str) -> None:
    if summary["seeds"].any():
        best = str(best_of(summary).name)
        gap = paired_difference(table, best, PROPAGATION, "test")
        st.markdown(f"Chosen on validation: {comparing.verdict(best, PROPAGATION, gap, metric)}")


def _heat_map(desk: Desk) -> None:
    protocol, info = _scored(desk), _method_among(desk, lambda names: len(names) > 1)
    names, label = _sweepable(info), lambda name: SPECS[name].label
    with st.sidebar:
        across = params.choice(st.selectbox, "Across", "across", names, names[1], format_func=label)
        names.remove(across)
        down = params.choice(st.selectbox, "Down", "down", names, format_func=label)
    seeds, quick = comparing.effort(DEFAULT_SEEDS)
    chosen = own_settings(info.name, protocol | comparing.inherited(desk, info.name) | quick)
    chosen = {name: value for name, value in chosen.items() if name not in (across, down)}
    grid = {name: studies.values_of(name, desk.graph) for name in (down, across)}
    sweep = Sweep.of_grid(desk.graph, info.name, grid, seeds, **chosen)
    comparison = comparisons.beside_baselines("Heat map", sweep)
    about = f"**{_title(info)}**, retrained at each pair of values. Pick the two in the sidebar."
    table = comparing.launch(comparison, about + comparing.settings_note(chosen))
    if not comparing.has_scores(table):
        return
    summary = sweep.summary()
    _best_against_baseline(table, summary, sweep.metric)
    for place, score in zip(st.columns(2, gap="medium"), ("validation", "test"), strict=True):
        with place:
            chart(
                f"heat-{score}", figures.heat_map(summary, across, down, score, sweep.metric), 380
            )
    comparing.summary_table(table, sweep.metric)


def _published(desk: Desk) -> None:
    hidden = {"label_visibility": "collapsed"}
    with st.container(horizontal=True):
        titles = {name: table.title for name, table in TABLES.items()}
        own = next((name for name, each in TABLES.items() if desk.graph.name in each.graphs), None)
        name = params.choice(
            st.selectbox,
            "Table",
            "table",
            list(titles),
            own,
            format_func=titles.get,
            width=340,
            **hidden,
        )
        paper = TABLES[name]
        graph = params.choice(
            st.segmented_control,
            "Column",
            "table_graph",
            paper.graphs,
            desk.graph.name if desk.graph.name in paper.graphs else None,
            format_func=lambda key: CATALOGUE[key].title,
            required=True,
            **hidden,
        )
    cells = reported.results(name)
    cells = cells[cells["graph"] == graph]
    if cells[["published", "measured"]].notna().any(axis=None):
        figure = figures.beside_published(cells, CATALOGUE[graph].title, paper.metric)
        chart("published", figure, max(280, 120 + 21 * len(cells)))
    st.caption(
        f"{plain(reported.caption(name))} These measurements ship with gclviz, and "
        f"`gclviz reproduce {name}` makes them again."
    )
    st.table(reported.as_grid(name).map(_two_lines).rename(index=plain), border="horizontal")


def _two_lines(cell: str) -> str:
    """What was measured, and in grey under it what was published."""
    measured, _, published = cell.partition(" (")
    return plain(measured) + f"  \n:gray[{plain(published.removesuffix(')'))}]" * bool(published)


TABS: dict[str, Callable[[Desk], None]] = {
    "Methods": _methods,
    "Two runs": run_pairs.two_runs,
    "Ablation": _ablation,
    "k sweep": partial(_sensitivity, "k"),
    "δ sweep": partial(_sensitivity, "delta"),
    "τ sweep": partial(_sensitivity, "tau"),
    "Cluster sweep": partial(_sensitivity, "clusters"),
    "Heat map": _heat_map,
    "Conflict claim": run_pairs.conflict_claim,
    "Papers' tables": _published,
}
