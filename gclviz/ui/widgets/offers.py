"""Getting a page its trained run: waiting for one, or offering to train."""

import time
from functools import partial
from typing import Any

import streamlit as st

from gclviz.export.commands import changed_settings
from gclviz.graphs.graph import Graph
from gclviz.jobs import training as queue
from gclviz.registry import default_method, method_info
from gclviz.results.run import Run
from gclviz.storage import store
from gclviz.training.checkpoints import trains_elsewhere
from gclviz.ui.state import session as sessions
from gclviz.ui.state import visitors, work
from gclviz.ui.state.navigation import go_to
from gclviz.ui.state.session import Session
from gclviz.ui.text import Halt, errors_shown, plain

_FOLLOW_SECONDS = 1.5  # drawing a page takes the cores from the training that it shows


def trained_run(session: Session) -> Run:
    """The session's run. Without one that has something to show, the page offers to train."""
    run, status = session.run, session.status
    if status and not status.error:
        work.rerun_when(partial(_has_moved_on, session, visitors.owner(), time.monotonic()))
        if not (run and run.snapshots):
            st.info(
                "Training is about to begin."
                + (f" You are number {status.place} in the queue." if status.place else "")
            )
            raise Halt
    if status and status.error:
        st.error(plain(status.error), icon=":material/error:")
    elif run and run.snapshots:
        follow_elsewhere(session)
        return run
    method = default_method(session.graph)
    st.info(f"This page shows a trained model, and {plain(session.graph.title)} has none open yet.")
    offer_training(f"Train {method_info(method).title}", session.graph, method, {})
    raise Halt


def follow_elsewhere(session: Session) -> bool:
    """Whether another process trains the open run. If so, the page reruns each time that saves."""
    run = session.run
    if session.status or not run or run.status != "training" or not trains_elsewhere(run.id):
        return False
    seen = store.describe(run.id)
    is_behind = seen is not None and (seen.epoch, seen.status) != (run.epoch, run.status)
    work.rerun_when(
        lambda: is_behind or store.describe(run.id) != seen or not trains_elsewhere(run.id)
    )
    return True


def offer_training(
    label: str,
    graph: Graph,
    method: str,
    chosen: dict[str, Any],
    base: Run | None = None,
    key: str | None = None,
) -> None:
    """A button that trains with `chosen`, on top of the settings of `base`."""
    if st.button(label, type="primary", icon=":material/play_arrow:", key=key):
        with errors_shown():
            sessions.train(graph, method, (changed_settings(base) if base else {}) | chosen)
            go_to("train")


def _has_moved_on(session: Session, owner: str, drawn_at: float) -> bool:
    """Whether training has ended, or has a later snapshot than the one on the page."""
    assert session.run is not None
    status, shown = queue.status(session.run.id, owner), session.run.snapshots[-1:]
    if status is None or status.error:
        return True
    newest = status.run.until(status.epoch).snapshots[-1:]
    is_due = not shown or time.monotonic() - drawn_at > _FOLLOW_SECONDS
    return is_due and [each.epoch for each in newest] != [each.epoch for each in shown]
