"""What every comparison on a page has: its seeds, its button, its progress and its verdicts."""

from typing import Any

import numpy as np
import pandas as pd
import streamlit as st

from gclviz.export import comparisons, html_page
from gclviz.export.commands import changed_settings
from gclviz.export.latex_tables import scores_latex
from gclviz.export.tables import TABLE_FORMATS, table_bytes
from gclviz.figures import sweeps as figures
from gclviz.formatting import count, spread_text
from gclviz.jobs import training as queue
from gclviz.jobs.scheduler import JOBS
from gclviz.runs import background
from gclviz.runs.comparisons import BASELINES, RAW, Comparison
from gclviz.runs.summaries import Difference, best_of, best_ones, paired_difference, summarise
from gclviz.runs.sweep_words import choice_words, rivals_in, scores_as_text, verdict_words
from gclviz.settings import SPECS, listed
from gclviz.ui.state import params, visitors, work
from gclviz.ui.state.session import Session
from gclviz.ui.text import errors_shown, plain
from gclviz.ui.widgets.chart import chart
from gclviz.ui.widgets.export_menu import download

_SEEDS = (1, 2, 3, 4, 5, 7, 10, 20)
_REFRESH_SECONDS = 0.7


def effort(default_seeds: int = 5) -> tuple[int, dict[str, Any]]:
    """Draw the sidebar's controls. Returns the count of seeds, and settings for every trial."""
    with st.sidebar:
        about = "Each configuration is trained with this many seeds. More narrow the intervals."
        seeds = params.choice(st.select_slider, "Seeds", "seeds", _SEEDS, default_seeds, help=about)
        spec = SPECS["epochs"]
        epochs = params.number("sweep_epochs", 0, 0, spec.high)
        about = "For a quick look, train every trial for this many epochs. 0 leaves them alone."
        limits = 0, int(spec.high)
        params.shown(
            st.number_input,
            "sweep_epochs",
            epochs,
            "Epochs (0: default)",
            *limits,
            step=5,
            help=about,
        )
    return seeds, {"epochs": epochs} if epochs else {}


def inherited(session: Session, method: str | None = None) -> dict[str, Any]:
    """What the open run sets apart from its defaults, if it is of `method`. Else only how it is
    scored, which any method can share."""
    changed = changed_settings(session.run) if session.run else {}
    if changed.get("device") == "mps":  # only the training thread may use it: see `pick_device`
        del changed["device"]
    if session.run and session.run.method == method and session.run.can_retrain:
        return {name: value for name, value in changed.items() if name != "seed"}
    return {name: changed[name] for name in ("task", "split") if name in changed}


def settings_note(chosen: dict[str, Any]) -> str:
    badge = " :yellow-badge[Uses additions]" if chosen.get("preset") == "tuned" else ""
    return f" With {plain(listed(chosen))}.{badge}" if chosen else ""


def launch(comparison: Comparison, about: str, narrow: bool = False) -> pd.DataFrame:
    """Draw the button or the progress, and return the trials. Only the button starts training."""
    owner = visitors.owner()
    with errors_shown():
        background.collect(owner)
    going = background.under_way(owner).get(comparison.token)
    done = going.trials_done if going else 0  # before the table, so that no trial slips in between
    table = comparison.table()
    finished, failed = (table["status"] == "finished").sum(), table.dropna(subset="error")
    st.session_state["comparison"] = comparison.token
    words, action = st.columns([1, 1] if narrow else [5, 2], vertical_alignment="center")
    words.caption(about)
    with action, st.container(horizontal_alignment="right"):
        if going:
            progress(comparison.token, done)
        elif finished < len(table):
            label = f"Train {count(len(table) - finished, 'more trial' if finished else 'trial')}"
            if st.button(label, type="primary", icon=":material/play_arrow:", key="launch"):
                with errors_shown():
                    background.start(owner, comparison)
                    st.rerun()
        else:
            st.badge(f"All {finished} trials finished", icon=":material/check:", color="green")
    if len(failed):
        first = failed.iloc[0]
        st.warning(plain(f"{len(failed)} failed. {first['configuration']}: {first['error']}"))
    return table


def others_under_way() -> None:
    """A page's last line. In the sidebar: comparisons that train on, out of sight."""
    shown = st.session_state.pop("comparison", None)
    for token, each in background.under_way(visitors.owner()).items():
        if token != shown:
            with st.sidebar:
                graph = each.comparison.graph
                st.caption(f"**{plain(each.comparison.title)}** on {plain(graph.title)}")
                progress(token, None)


@st.fragment(run_every=_REFRESH_SECONDS)
def progress(token: str, drawn: int | None) -> None:
    """Reruns the page at the end, and once more trials have finished than were `drawn`."""
    owner = visitors.owner()
    work.stay()
    going = background.under_way(owner).get(token)
    if going is None or (drawn is not None and going.trials_done > drawn):
        st.rerun()
    words = f"{going.trials_done} of {going.comparison.size} trials"
    with st.container(horizontal=True, vertical_alignment="center"):
        st.progress(going.progress, words if going.started else "Waiting its turn")
        st.button(
            "Cancel",
            key=f"cancel-{token}",
            type="tertiary",
            help="Finished trials are kept.",
            on_click=JOBS.leave,
            args=(going, owner),
        )


@st.fragment(run_every=_REFRESH_SECONDS)
def training_progress(identity: str) -> None:
    """Of one run in the queue. Reruns the page once it has left."""
    work.stay()
    status = queue.status(identity, visitors.owner())
    if status is None or status.error:
        st.rerun()
    run = status.run
    stage = run.rows[-1]["stage"] if run.rows else "Starting"
    state = "Paused on the Train page" if status.paused else stage
    st.progress(status.progress, f"{plain(run.title)}: **{state}**, epoch {status.epoch}")


def verdict(first: str, second: str, gap: Difference, metric: str) -> str:
    return verdict_words(plain(first), plain(second), gap, metric)


def has_scores(table: pd.DataFrame) -> bool:
    """Baselines alone, which other comparisons leave behind, are nothing to show."""
    found = bool(table.loc[~table["method"].isin(BASELINES.values()), "test"].notna().any())
    if not found:
        labels = table["configuration"].unique()
        planned = ", ".join(labels) if len(labels) < 12 else f"{len(labels)} configurations"
        st.info(
            "No trial has run yet. Results fill in here as they finish, and are kept.\n\n"
            f"Planned for each seed: {plain(planned)}."
        )
    return found


def side_by_side(
    comparison: Comparison, table: pd.DataFrame, subject: str, reference: str, key: str = ""
) -> None:
    """Every configuration against `reference`, with a verdict on `subject`."""
    # Raw features tend to trail so far that the others would merge. The table still has them.
    means, metric = table.groupby("configuration", sort=False)["test"].mean(), comparison.metric
    hidden = RAW if reference != RAW and means.idxmin() == RAW else None
    labels = [label for label in means.index if label != hidden]
    gaps = {
        label: paired_difference(table, label, reference, "test")
        for label in labels
        if label != reference
    }
    st.markdown(verdict(subject, reference, gaps[subject], metric))
    height = max(250, 120 + 26 * len(labels))
    left, right = st.columns(2, gap="medium")
    with left:
        chart(
            f"{key}scores", figures.scores(table[table["configuration"] != hidden], metric), height
        )
    with right:
        chart(f"{key}differences", figures.differences(gaps, reference, metric), height)
    details(comparison, table, key)


def details(comparison: Comparison, table: pd.DataFrame, key: str = "") -> None:
    """The table of means, times and memory, and the curves."""
    summary_table(table, comparison.metric, key)
    points = comparison.sweeps[0].curves()
    colours = figures.colours_of(table["configuration"])
    if 0 < points["configuration"].nunique() <= len(figures.CLASS_COLOURS):
        for place, column in zip(st.columns(2, gap="medium"), ("validation", "loss"), strict=True):
            with place:
                chart(
                    f"{key}curves-{column}",
                    figures.curves(points, column, colours, comparison.metric),
                    360,
                )


def summary_table(table: pd.DataFrame, metric: str, key: str = "") -> None:
    summary = summarise(table, [])
    best = best_ones(summary) if rivals_in(summary) > 1 else []
    shown = {"configuration": summary.index, "best": np.where(summary.index.isin(best), "★", "")}
    shown |= {name: each.to_numpy() for name, each in scores_as_text(summary, metric).items()}
    shown["before training"] = [spread_text(each, np.nan, metric) for each in summary["untrained"]]
    measures = {
        "seeds": ("seeds", "%d", "How many have finished."),
        "train_seconds": (
            "seconds",
            "%.1f",
            "One seed's mean time, with the machine as busy as it was.",
        ),
        "estimated_mb": ("MB, estimated", "%d", "The peak memory of one trial, from its shapes."),
        "process_mb": (
            "MB, whole process",
            "%d",
            "Measured between epochs, with all else that it held.",
        ),
    }
    config = {
        name: st.column_config.NumberColumn(label, format=form, help=about)
        for name, (label, form, about) in measures.items()
    }
    about = "By mean validation score, among those with the most seeds. Test scores choose nothing."
    config["best"] = st.column_config.TextColumn(help=about, width=50)
    about = "Of k-means on the embeddings with a cluster for each class, over the test nodes."
    config["test NMI"] = st.column_config.TextColumn(help=about)
    frame = pd.DataFrame(shown | {name: summary[name].to_numpy() for name in measures})
    height = min(400, 30 * len(frame) + 38)
    st.dataframe(
        frame, hide_index=True, column_config=config, height=height, row_height=30, placeholder="–"
    )
    splits = table["scored_on"].dropna().unique()
    words, place = st.columns([5, 1], vertical_alignment="center")
    with place, st.popover("Save", icon=":material/download:", width="stretch", key=f"{key}save"):
        _downloads(table, metric, key)
    words.caption(
        f"{'★ ' * bool(best)}{choice_words(summary)}: **{plain(best_of(summary).name)}**. "
        f"Scored on: {plain('; '.join(splits))}."
        + (
            " :orange[**These splits differ, so their scores do not compare.**]"
            if len(splits) > 1
            else ""
        )
        + " Each interval stands alone: among many, one in twenty misses by chance."
    )


def _downloads(table: pd.DataFrame, metric: str, key: str) -> None:
    def report() -> str:
        return html_page.page("A comparison", comparisons.of_trials(table, metric))

    for label, build, name, mime in (
        ("All trials", lambda: table_bytes(table, "csv"), "trials.csv", TABLE_FORMATS["csv"]),
        ("LaTeX table", lambda: scores_latex(table, metric), "scores.tex", TABLE_FORMATS["tex"]),
        ("Report", report, "comparison.html", "text/html"),
    ):
        download(label, build, name, mime, key + name)
