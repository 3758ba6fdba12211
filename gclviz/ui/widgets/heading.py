"""A page's question, with the badges of its run and the export menu."""

import streamlit as st

from gclviz.analysis.anomalies import Detection
from gclviz.graphs.anomaly_class import anomaly_class
from gclviz.results.run import Run
from gclviz.results.view import RunView
from gclviz.storage import store
from gclviz.ui.state import visitors
from gclviz.ui.state.session import Session
from gclviz.ui.text import plain
from gclviz.ui.widgets.export_menu import export_menu, run_file_button


def heading(
    session: Session, question: str, view: RunView | None = None, what_if: bool = False
) -> None:
    """Without a `view`, exports are of the run as it was trained."""
    run = session.run
    badges = _badges(run, view.snapshot.epoch if view else None) if run else []
    if what_if:
        badges.append(":orange-badge[What-if, not a trained result]")
    with st.container(horizontal=True, vertical_alignment="center"):
        st.subheader(question, anchor=False, width="content")
        title = f":gray[{plain(session.title or session.graph.title)}]"
        additions = RunView.of(run).caveats("method") if run else []
        about = plain(additions[0]) if additions else None
        st.markdown(" ".join([title, *badges]), width="stretch", help=about)
        if run is not None and run.status != "training":
            export_menu(view or RunView.of(run), session.title)
    unsaved_warnings()


def _badges(run: Run, epoch: int | None) -> list[str]:
    badges = []
    if run.status == "training":
        badges.append(f":blue-badge[Unfinished{'' if epoch is None else f', at epoch {epoch}'}]")
    elif epoch not in (None, run.epoch):
        badges.append(f":blue-badge[Epoch {epoch} of {run.epoch}]")
    if run.status == "stopped":
        badges.append(":gray-badge[Stopped early]")
    if run.additions:
        badges.append(":yellow-badge[Uses additions]")
    if run.protocol.anomaly:
        is_scored = "anomaly_scores" in run.results
        bad = Detection(run.graph, run.results).bad_class if is_scored else anomaly_class(run.graph)
        badges.append(f":red-badge[Looks for “{plain(run.graph.class_names[bad])}”]")
    if run.saw_labels:
        badges.append(":violet-badge[Saw labels]")
    return badges


def unsaved_warnings() -> None:
    for held in store.unsaved_of(visitors.owner()):
        run = held.run
        with st.container(horizontal=True, vertical_alignment="center"):
            st.warning(plain(f"{run.title} is finished, but in memory only. {held.reason}"))
            st.button("Save again", key=f"save-{run.id}", on_click=store.save_finished, args=(run,))
            run_file_button(run.id, run.title, f"unsaved-{run.id}")
