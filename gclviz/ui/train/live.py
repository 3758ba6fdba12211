"""A run as it trains: its controls, its scores and its curves."""

from typing import Any

import numpy as np
import streamlit as st

from gclviz.analysis.health.checks import collapse_note
from gclviz.analysis.projection import pca_of, umap_of
from gclviz.figures import training
from gclviz.figures.colouring import by_class
from gclviz.figures.conflict import conflict_map
from gclviz.figures.maps import Projection, embedding_map
from gclviz.figures.scene import Scene
from gclviz.figures.style import Figure
from gclviz.formatting import METRIC_NAMES, duration_text, score_text
from gclviz.jobs import training as queue
from gclviz.results.run import HISTORY, Run
from gclviz.results.view import RunView
from gclviz.training import checkpoints
from gclviz.ui.state import params, visitors, work
from gclviz.ui.state import session as sessions
from gclviz.ui.state.session import Session
from gclviz.ui.text import errors_shown, plain, terms
from gclviz.ui.widgets import view as views
from gclviz.ui.widgets.card import selection_card
from gclviz.ui.widgets.chart import chart
from gclviz.ui.widgets.offers import follow_elsewhere

_REFRESH_SECONDS, _LOGGED_ACROSS = 0.5, 4
_MAP, _CURVE = "clamp(390px, 100vh - 325px, 44vw)", "clamp(190px, 50vh - 170px, 22vw)"


def job_buttons(session: Session) -> None:
    run, status, owner = session.run, session.status, visitors.owner()
    if run is None or run.status != "training" or (status and status.error):
        return
    if status is None:
        if (
            not follow_elsewhere(session)
            and run.info.is_runnable
            and st.button("Resume", icon=":material/play_arrow:")
        ):
            with errors_shown():
                queue.submit(run, owner)
                st.rerun()
        return
    job = run.id, owner
    if status.paused:
        st.button("Resume", icon=":material/play_arrow:", on_click=queue.resume, args=job)
    else:
        st.button("Pause", icon=":material/pause:", on_click=queue.pause, args=job)
    st.button("Step", icon=":material/skip_next:", on_click=queue.pause, args=job, help="One epoch")
    if st.button(
        "Stop", icon=":material/stop:", help="End here, and score what it has learned", key="stop"
    ):
        with errors_shown():
            stopped = queue.stop(*job)
            sessions.succeed(run.id, stopped.id if stopped else None)
            st.rerun()


def live_view(session: Session) -> None:
    under_way = session.status is not None and not session.status.error
    xy = views.layout(session.graph)
    refreshed = st.fragment(_refreshed, run_every=_REFRESH_SECONDS if under_way else None)
    refreshed(session, under_way, xy)
    if session.run and session.run.snapshots:
        selection_card(session, RunView.of(session.run))
    if session.run and session.run.status != "training" and visitors.is_host():
        work.ahead(umap_of, session.run.snapshot())  # which the next page will want


def _refreshed(session: Session, under_way: bool, xy: np.ndarray) -> None:
    assert session.run is not None
    run, status, owner = session.run, session.status, visitors.owner()
    if under_way:
        work.stay()
        status = queue.status(run.id, owner)
        if status is None or status.error:
            st.rerun()
        run = status.run.until(status.epoch)
    with st.container(key="scores", vertical_alignment="center"):
        if status and status.error:
            st.error(plain(status.error), icon=":material/error:")
        elif status:
            stage = run.rows[-1]["stage"] if run.rows else "Starting"
            state = f"Number {status.place} in the queue" if status.place else stage
            where = f" on {plain(run.device)}" if run.device else ""
            words = f"**{'Paused' if status.paused else state}**, epoch {run.epoch}{where}"
            if status.seconds_left is not None and not status.paused:
                words += f". About {duration_text(status.seconds_left)} left"
            st.progress(status.progress, words)
        elif run.status == "training" and checkpoints.trains_elsewhere(run.id):
            st.info(f"Another process is training this run, and has saved epoch {run.epoch}.")
        elif run.status == "training":
            can_resume = run.info.is_runnable
            rest = "Resume goes on from there." if can_resume else "Its code is not here to go on."
            st.warning(f"This run was interrupted at epoch {run.epoch}. {rest}")
        else:
            _scores(run)
    if run.snapshots and not (status and status.error):
        _charts(session, run, xy)
        notes = ([f"Trained on {run.device}."] if run.device else []) + run.notes
        st.caption(plain(" ".join(notes)))


def _scores(run: Run) -> None:
    metric, metrics = run.protocol.metric, run.metrics
    name = METRIC_NAMES[metric]
    same = "The same linear probe and split, with no training: "
    cells = [
        (f"Test {name}", f"test_{metric}", f"One seed, on the {run.protocol.name}."),
        (
            "Before training",
            f"untrained_test_{metric}",
            same + "this model at its initial weights.",
        ),
        ("Propagation baseline", f"propagation_test_{metric}", same + "features after two hops."),
        ("Raw-feature baseline", f"raw_test_{metric}", same + "the features alone."),
        (
            f"Validation {name}",
            f"val_{metric}",
            "Choose settings by this, never by the test score.",
        ),
    ]
    columns = st.columns([5, 5, 6, 6, 6, 5])
    if metrics.get(f"test_{metric}") is None:
        st.info("There is no score: the graph has too few labels or none, or no fold has finished.")
        return
    if f"untrained_test_{metric}" not in metrics:  # it was trained elsewhere
        del cells[1]
    for column, (label, key, about) in zip(columns, cells, strict=False):
        column.metric(label, score_text(metrics.get(key), metric), help=about)
    if "train_seconds" in metrics:
        about = f"{metrics['epochs']} epochs. The median one took {metrics['epoch_seconds']:.3f} s."
        columns[-1].metric("Training time", f"{metrics['train_seconds']:.1f} s", help=about)


def _live_map(session: Session, run: Run, shows: str, xy: np.ndarray) -> Figure:
    if shows == "hotspots":
        view = RunView.of(run)
        note = f" Epoch {view.snapshot.epoch}." if run.rows else ""
        return conflict_map(Scene(run.graph, session.selection, view.hotness()), xy, view, note)
    epoch = max(run.frames, default=run.epoch)
    points = run.frames[epoch] if run.frames else pca_of(run.snapshot())
    when = f" Epoch {epoch}." if run.rows else ""
    projection = Projection(points, "PCA", when + collapse_note(run.snapshot()))
    return embedding_map(Scene(run.graph, session.selection), projection, by_class(run.graph))


def _charts(session: Session, run: Run, xy: np.ndarray) -> None:
    def picked(nodes: list[int]) -> None:
        session.pick(nodes)
        st.rerun()  # the whole page, since the sidebar and the URL show the selection

    left, right = st.columns(2, gap="medium")
    with left:
        maps = ("hotspots", "embedding") if run.graph.num_edges else ("embedding",)
        chart("live", _live_map(session, run, params.among("map", maps), xy), _MAP, picked)
        options: dict[str, Any] = {"required": True, "label_visibility": "collapsed"}
        params.choice(st.segmented_control, "Map", "map", maps, **options)
    if not run.rows:
        right.info("Nothing was trained here. For your own loop's curves, use `gclviz.watch`.")
        return
    history = run.history
    progress = {"loss": training.loss_curve(history)} if history["loss"].notna().any() else {}
    if run.protocol.splits:
        progress["validation"] = training.validation_curve(run.history, run.protocol.metric)
    conflicts = {"mean-conflict": training.conflict_curve(run)}
    if run.history["cosine"].notna().any():
        conflicts["gradient-conflict"] = training.gradient_curve(run)
    with right:
        for curves in filter(None, (progress, conflicts)):
            for column, (key, curve) in zip(st.columns(len(curves)), curves.items(), strict=True):
                with column:
                    chart(key, curve, _CURVE)
        st.caption(terms()["rising"])
    logged = [name for name in history if name not in HISTORY]
    for start in range(0, len(logged), _LOGGED_ACROSS):
        for at, place in zip(range(start, len(logged)), st.columns(_LOGGED_ACROSS), strict=False):
            with place:
                chart(f"logged-{at}", training.logged_curve(history, logged[at]), _CURVE)
