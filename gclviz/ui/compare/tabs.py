"""The Compare page's tabs."""

from collections.abc import Callable
from typing import Any

import pandas as pd
import streamlit as st

from gclviz.export.latex_tables import latex
from gclviz.export.tables import TABLE_FORMATS
from gclviz.figures import sweeps as figures
from gclviz.figures import temperature
from gclviz.graphs.catalogue import CATALOGUE
from gclviz.registry import METHODS, MethodInfo, resolve_settings
from gclviz.runs import comparisons, conflict_study, studies
from gclviz.runs.comparisons import BASELINES, PROPAGATION, Comparison, entry, own_settings
from gclviz.runs.papers import reported
from gclviz.runs.papers.tables import ABLATIONS, LOW_TAU, TABLES
from gclviz.runs.summaries import Difference, best_of, paired_difference, summarise
from gclviz.runs.sweep import DEFAULT_SEEDS, Sweep
from gclviz.runs.sweep_words import choice_words
from gclviz.settings import CUSTOM_ENCODER, SPECS
from gclviz.training.api import new_run
from gclviz.ui.compare import two_runs
from gclviz.ui.compare.conflict_tab import conflict_tab
from gclviz.ui.state import params
from gclviz.ui.state import session as sessions
from gclviz.ui.state.session import Session
from gclviz.ui.text import Halt, plain
from gclviz.ui.widgets import trials
from gclviz.ui.widgets.chart import chart
from gclviz.ui.widgets.export_menu import download
from gclviz.ui.widgets.sidebar import run_labels

_MOST_CONTENDERS = 12  # as many as there are colours


def _scored(session: Session) -> dict[str, Any]:
    """The task and split that trials share. Without labels to score on, the tab ends here."""
    protocol = trials.inherited(session)
    if not new_run(session.graph, BASELINES[PROPAGATION], protocol).protocol.splits:
        st.info(
            f"This tab compares scores, and **{plain(session.graph.title)}** has too few labels or "
            "none. **Two runs** and **Conflict claim** work without them."
        )
        st.button("Open Cora", type="primary", on_click=sessions.choose_graph, args=("cora",))
        raise Halt
    return protocol


def _title(info: MethodInfo) -> str:
    return info.title + (" (uses labels)" if info.has("labels") else "")


def _methods(session: Session) -> None:
    protocol, (seeds, quick) = _scored(session), trials.effort()
    task = protocol.get("task", session.graph.task)
    runs = [
        each
        for each in sessions.visible_runs()
        if (each.fingerprint, each.settings["task"]) == (session.graph.fingerprint, task)
        and each.method in METHODS
        and each.settings["encoder"] != CUSTOM_ENCODER
        and each.own_title in ("", METHODS[each.method].title)
    ]
    names = run_labels(runs)
    offered = {
        name: entry(_title(info), name, protocol | quick)
        for name, info in METHODS.items()
        if name not in BASELINES.values()
    } | {
        r.id: entry(f"Run: {names[r.id]}", r.method, r.settings | {"preset": r.preset} | quick)
        for r in runs
    }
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
    sweep = Sweep(session.graph, [offered[key] for key in keys], seeds)
    comparison = comparisons.beside_baselines("Methods", sweep)
    about = (
        "A method has its own defaults, and a run its own settings. Two baselines need no training."
    )
    table = trials.launch(comparison, about + trials.settings_note(protocol | quick))
    if trials.has_scores(table):
        trials.side_by_side(comparison, table, labels[0], reference)


def _of_regcl(session: Session, seeds: int) -> tuple[int, dict[str, Any]]:
    """Draw the sidebar. Returns the count of seeds, and the settings that ReGCL's trials share."""
    protocol, (seeds, quick) = _scored(session), trials.effort(seeds)
    return seeds, protocol | trials.inherited(session, comparisons.STRUCTURE_LEARNER) | quick


def _temperature(session: Session) -> None:
    seeds, chosen = _of_regcl(session, DEFAULT_SEEDS)
    chosen.pop("tau", None)
    comparison = conflict_study.temperature_study(session.graph, seeds, chosen)
    about = "When does ReGCL help? It and GRACE are trained alike at each τ."
    table = trials.launch(comparison, about + trials.settings_note(chosen))
    if not trials.has_scores(table):
        return
    found, metric = conflict_study.along_temperature(comparison), comparison.metric
    charts = {
        "tau-scores": temperature.scores(found, metric),
        "tau-differences": temperature.differences(found, metric),
        "tau-shares": temperature.shares(found),
    }
    for place, (key, figure) in zip(st.columns(3), charts.items(), strict=True):
        with place:
            chart(key, figure, 340)
    lines = []
    for tau, row in found.iterrows():
        gap = Difference(row["mean"], row["low"], row["high"], int(row["seeds"]))
        lines.append(f"At τ = {tau:g}, {trials.verdict('ReGCL', 'GRACE', gap, metric)}")
    st.markdown("  \n".join(lines))
    trials.summary_table(table, metric)


def _ablation(session: Session) -> None:
    seeds, chosen = _of_regcl(session, DEFAULT_SEEDS)
    usual = studies.ablation(session.graph, seeds, **chosen)
    colder: dict[str, Any] = chosen | {"tau": LOW_TAU}
    cold = studies.ablation(session.graph, seeds, **colder)
    both = Comparison("Ablation", (usual, cold, comparisons.baselines_for(usual)))
    about = (
        "ReGCL without each of its parts, as in the paper's Fig. 4: at its own τ, and at a low "
        "one, where conflict is strong. Without both parts, it is GRACE."
    )
    if not trials.has_scores(trials.launch(both, about + trials.settings_note(chosen))):
        return
    own_tau = resolve_settings(comparisons.STRUCTURE_LEARNER, session.graph, chosen).tau
    for key, tau, sweep in (("", own_tau, usual), ("cold-", LOW_TAU, cold)):
        st.markdown(f"##### At τ = {tau:g}", anchors=False)
        one = comparisons.beside_baselines("", sweep)
        if sweep.table()["test"].notna().any():
            trials.side_by_side(one, one.table(), "w/o both", next(iter(ABLATIONS)), key)


def _sweepable(info: MethodInfo) -> list[str]:
    names = [name for name in studies.RANGES if name in info.setting_names]
    return [name for name in names if name != "clusters" or info.has("clusters")]


def _swept(session: Session) -> tuple[MethodInfo, list[str]]:
    """Draw the pickers. Returns the method, and the one or two settings to vary."""
    methods = [name for name, info in METHODS.items() if _sweepable(info)]
    start = session.run.method if session.run and session.run.method in methods else None
    titles: dict[str, Any] = {"format_func": lambda name: _title(METHODS[name])}
    labels: dict[str, Any] = {"format_func": lambda name: SPECS[name].label if name else "Nothing"}
    with st.container(horizontal=True):
        info = METHODS[params.choice(st.selectbox, "Method", "swept", methods, start, **titles)]
        names = _sweepable(info)
        across = params.choice(st.selectbox, "Along", "across", names, **labels)
        names.remove(across)
        down = params.choice(st.selectbox, "And along", "down", ["", *names], **labels)
    return info, [down, across] if down else [across]


def _sweep(session: Session) -> None:
    protocol, (info, settings) = _scored(session), _swept(session)
    seeds, quick = trials.effort(5 if len(settings) == 1 else DEFAULT_SEEDS)
    chosen = own_settings(info.name, protocol | trials.inherited(session, info.name) | quick)
    chosen = {name: value for name, value in chosen.items() if name not in settings}
    sweep = studies.along(session.graph, info.name, settings, seeds, chosen)
    comparison = comparisons.beside_baselines(f"{info.title} along {' and '.join(settings)}", sweep)
    about = f"**{_title(info)}**, retrained at each value.{trials.settings_note(chosen)}"
    table = trials.launch(comparison, about)
    if not trials.has_scores(table):
        return
    summary, metric = sweep.summary(), sweep.metric
    _best_against_baseline(table, summary, metric)
    if len(settings) == 1:
        baseline = summarise(table, []).loc[PROPAGATION, "test"]
        chart("along-setting", figures.along_setting(summary, settings[0], metric, baseline), 380)
    else:
        down, across = settings
        for place, score in zip(st.columns(2, gap="medium"), ("validation", "test"), strict=True):
            with place:
                chart(f"heat-{score}", figures.heat_map(summary, across, down, score, metric), 380)
    trials.details(comparison, table)


def _best_against_baseline(table: pd.DataFrame, summary: pd.DataFrame, metric: str) -> None:
    if summary["seeds"].any():
        best = str(best_of(summary).name)
        gap = paired_difference(table, best, PROPAGATION, "test")
        st.markdown(f"{choice_words(summary)}: {trials.verdict(best, PROPAGATION, gap, metric)}")


def _published(session: Session) -> None:
    hidden = {"label_visibility": "collapsed"}
    with st.container(horizontal=True):
        titles = {name: table.title for name, table in TABLES.items()}
        own = next(
            (name for name, each in TABLES.items() if session.graph.name in each.graphs), None
        )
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
            session.graph.name if session.graph.name in paper.graphs else None,
            format_func=lambda key: CATALOGUE[key].title,
            required=True,
            **hidden,
        )
        presets = SPECS["preset"].choices
        preset = params.choice(
            st.segmented_control, "Preset", "table_preset", presets, required=True, **hidden
        )
    measured = reported.shipped(preset)
    cells = reported.results(name, measured)
    cells = cells[cells["graph"] == graph]
    if cells[["published", "measured"]].notna().any(axis=None):
        figure = figures.beside_published(cells, CATALOGUE[graph].title, paper.metric)
        chart("published", figure, max(280, 120 + 21 * len(cells)))
    st.caption(
        f"{plain(reported.caption(name, measured))} These measurements ship with gclviz, and "
        f"`gclviz reproduce {name} --preset {preset}` makes them again."
    )
    grid = reported.as_grid(name, measured, form="{}  \n:gray[{}]")
    st.table(grid.rename(index=plain), border="horizontal")

    def as_latex() -> str:
        table = reported.as_grid(name, measured)
        table.attrs["caveats"] = [reported.caption(name, measured)]
        return latex(table)

    download("LaTeX table", as_latex, f"{name}.tex", TABLE_FORMATS["tex"])


# By the key that the URL holds: each tab's label, and what draws it.
TABS: dict[str, tuple[str, Callable[[Session], None]]] = {
    "methods": ("Methods", _methods),
    "two runs": ("Two runs", two_runs.two_runs),
    "tau": ("ReGCL along τ", _temperature),
    "ablation": ("Ablation", _ablation),
    "sweep": ("Sweep", _sweep),
    "conflict claim": ("Conflict claim", conflict_tab),
    "papers' tables": ("Papers' tables", _published),
}
