"""A run as it trains: its controls, its scores and its curves."""

import streamlit as st

from gclviz.analysis.conflict import QUICK_EXACT_NODES
from gclviz.analysis.projection import pca_of
from gclviz.figures import training
from gclviz.figures.colouring import by_class
from gclviz.figures.maps import Projection, embedding_map
from gclviz.figures.scene import Scene
from gclviz.figures.training import shown_score
from gclviz.runs import store
from gclviz.runs.queue import QUEUE
from gclviz.runs.run import Run
from gclviz.ui import desk as desks
from gclviz.ui import params, visitors, work
from gclviz.ui.chart import TALL, chart
from gclviz.ui.desk import Desk
from gclviz.ui.words import errors_shown, plain

_REFRESH_SECONDS = 0.5


def job_buttons(desk: Desk) -> None:
    run, standing, owner = desk.run, desk.standing, visitors.owner()
    if run is None or run.status != "training" or (standing and standing.error):
        return
    if standing is None:
        if store.trains_elsewhere(run.id):
            seen = store.describe(run.id)
            work.rerun_when(
                lambda: store.describe(run.id) != seen or not store.trains_elsewhere(run.id)
            )
        elif st.button("Resume", icon=":material/play_arrow:"):
            with errors_shown():
                QUEUE.submit(run, owner)
                st.rerun()
        return
    job = run.id, owner
    if standing.paused:
        st.button("Resume", icon=":material/play_arrow:", on_click=QUEUE.resume, args=job)
    else:
        st.button("Pause", icon=":material/pause:", on_click=QUEUE.pause, args=job)
    st.button("Step", icon=":material/skip_next:", on_click=QUEUE.pause, args=job, help="One epoch")
    if st.button("Stop", icon=":material/stop:", help="End here, and score what it has learned"):
        with errors_shown():
            stopped = QUEUE.stop(*job)
            desks.choose_run(stopped.id) if stopped else params.forget("run")
            st.rerun()


def live_view(desk: Desk) -> None:
    under_way = desk.standing is not None and not desk.standing.error
    st.fragment(_refreshed, run_every=_REFRESH_SECONDS if under_way else None)(desk, under_way)


def _refreshed(desk: Desk, under_way: bool) -> None:
    assert desk.run is not None
    run, standing, owner = desk.run, desk.standing, visitors.owner()
    if under_way:
        QUEUE.touch(owner)
        standing = QUEUE.standing(run.id, owner)
        if standing is None or standing.error:
            st.rerun()
        run = standing.run.until(standing.epoch)
    with st.container(height=74, border=False, vertical_alignment="center"):
        if standing and standing.error:
            st.error(plain(standing.error), icon=":material/error:")
        elif standing:
            stage = run.rows[-1]["stage"] if run.rows else "Starting"
            state = f"Number {standing.place} in the queue" if standing.place else stage
            where = f" on {plain(run.device)}" * bool(run.device)
            words = f"**{'Paused' if standing.paused else state}**, epoch {run.epoch}{where}"
            st.progress(standing.progress, words)
        elif run.status == "training" and store.trains_elsewhere(run.id):
            st.info(f"A shell is training this run. This is its checkpoint of epoch {run.epoch}.")
        elif run.status == "training":
            st.warning(f"This run was interrupted. Resume goes on from epoch {run.epoch}.")
        else:
            _scores(run)
    if run.snapshots and not (standing and standing.error):
        _charts(desk, run)
        notes = [f"Trained on {run.device}."] * bool(run.device) + run.notes
        st.caption(plain(" ".join(notes)))


def _scores(run: Run) -> None:
    metric, metrics = run.protocol.metric, run.metrics
    name = "AUC" if metric == "auc" else "accuracy"
    same = "The same linear probe and split, with no training: "
    cells = [
        (f"Test {name}", f"test_{metric}", f"One seed, on the {run.protocol.name}."),
        ("Propagation baseline", f"propagation_test_{metric}", same + "features after two hops."),
        ("Raw-feature baseline", f"raw_test_{metric}", same + "the features alone."),
        (
            f"Validation {name}",
            f"val_{metric}",
            "Choose settings by this, never by the test score.",
        ),
    ]
    columns = st.columns(5)
    if metrics.get(f"test_{metric}") is None:
        st.info("There is no score: the graph has too few labels or none, or no fold has finished.")
        return
    for column, (label, key, about) in zip(columns, cells, strict=False):
        column.metric(label, shown_score(metrics.get(key), metric), help=about)
    if "train_seconds" in metrics:
        about = f"{metrics['epochs']} epochs. The median one took {metrics['epoch_seconds']:.3f} s."
        columns[4].metric("Training time", f"{metrics['train_seconds']:.1f} s", help=about)


def _charts(desk: Desk, run: Run) -> None:
    history, graph = run.history, run.graph
    epoch = max(run.frames, default=run.epoch)
    xy = run.frames[epoch] if run.frames else pca_of(run.snapshot())
    scene = Scene(graph, desk.selection)

    def picked(nodes: list[int]) -> None:
        desk.pick(nodes)
        st.rerun()  # the whole page, since the sidebar and the URL show the selection

    left, right = st.columns([5, 4], gap="medium")
    with left:
        note = f" Epoch {epoch}." * bool(run.rows)
        chart(
            "live", embedding_map(scene, Projection(xy, "PCA", note), by_class(graph)), TALL, picked
        )
    if not run.rows:
        right.info("No training took place here, so there are no curves.")
        return
    lens, estimated = not run.met_infonce(), graph.num_nodes > QUICK_EXACT_NODES
    curves = {"loss": training.loss_curve(history)}
    if run.protocol.splits:
        curves["validation"] = training.validation_curve(history, run.protocol.metric)
    curves["mean-conflict"] = training.conflict_curve(history, lens, estimated)
    with right:
        half = "clamp(205px, 50vh - 150px, 22vw)"
        chart("loss", curves.pop("loss"), half)
        for column, (key, curve) in zip(st.columns(len(curves)), curves.items(), strict=True):
            with column:
                chart(key, curve, half)
