"""Before there are scores: which class to look for, and the button that trains."""

from collections.abc import Callable
from typing import Any

import numpy as np
import streamlit as st

from gclviz.formatting import count
from gclviz.graphs.anomaly_class import for_anomalies, likely_anomalous
from gclviz.graphs.graph import Graph
from gclviz.graphs.splits import make_folds
from gclviz.registry import method_info
from gclviz.runs import comparisons
from gclviz.runs.comparisons import DETECTOR
from gclviz.ui.state import access
from gclviz.ui.state import session as sessions
from gclviz.ui.state.session import Session
from gclviz.ui.text import Halt, errors_shown, plain

_REAL_GRAPH = "dci-wiki"


def _detect(label: str, graph: Callable[[], Graph], **options: Any) -> None:
    """A button that trains a detector, and stays on this page to watch its folds."""
    if st.button(label, icon=":material/play_arrow:", **options):
        with errors_shown():
            found = graph()
            make_folds(found, 0)  # refuses too few labels, before the graph is left
            run = sessions.train(found, DETECTOR, {"task": "anomaly"})
            sessions.choose_graph(sessions.key_of(found))
            sessions.choose_run(run.id)
            st.rerun()


def offer_another_graph(graph: Graph) -> None:
    has = "no labels" if graph.labels is None else count(graph.num_classes, "labelled group")
    st.info(
        "This needs labels of two classes, normal and anomalous, and "
        f"**{plain(graph.title)}** has {has}."
    )
    _examples("primary")
    raise Halt


def _examples(kind: Any) -> None:
    with st.container(horizontal=True):
        example = comparisons.EXAMPLE.name
        _detect("Try a generated anomaly graph", lambda: access.named_graph(example), type=kind)
        about = "Wikipedia's editors and pages. Some of the editors were banned."
        st.button("Open DCI Wiki", help=about, on_click=sessions.choose_graph, args=(_REAL_GRAPH,))


def choose_class(graph: Graph) -> None:
    """The pickers and their button."""
    assert graph.labels is not None
    sizes = np.bincount(graph.labels[graph.labels >= 0], minlength=graph.num_classes)
    unlabelled, usual = graph.num_nodes - int(sizes.sum()), likely_anomalous(graph)
    with st.container(horizontal=True, vertical_alignment="bottom", gap="medium"):
        bad = st.selectbox(
            "The anomalous class",
            range(graph.num_classes),
            usual,
            lambda each: f"{graph.class_names[each]} ({count(int(sizes[each]), 'node')})",
            key=f"anomalous-{graph.fingerprint}",
            width=280,
        )
        presumes = unlabelled > 0 and st.checkbox(
            f"Presume that the {count(unlabelled, 'node')} without a label are normal",
            graph.num_classes == 1,
            key=f"presume-{graph.fingerprint}",
            help="Some will be anomalies that nobody has found, so the AUC is then a cautious one.",
        )

    def chosen() -> Graph:
        is_as_it_stands = graph.num_classes == 2 and bad == usual and not presumes
        return graph if is_as_it_stands else for_anomalies(graph, graph.class_names[bad], presumes)

    label = f"Train {method_info(DETECTOR).title} to find anomalies"
    _detect(label, chosen, type="primary", key="detect")


def offer_detection(session: Session) -> None:
    graph = session.graph
    if graph.labels is None:
        offer_another_graph(graph)
    state = "The open run classifies nodes" if session.run else "No run is open"
    st.info(
        f"{state}, so there are no anomaly scores. A detector learns to rank one class of "
        f"**{plain(graph.title)}** above the rest, and then scores every node."
    )
    choose_class(graph)
    for each in sessions.visible_runs():
        if each.fingerprint == graph.fingerprint and each.settings["task"] == "anomaly":
            st.button(f"Open {plain(each.title)}", on_click=sessions.choose_run, args=(each.id,))
            break
    if graph.num_classes > 2:
        st.caption("Or see it on a graph that has anomalies.")
        _examples("secondary")
    raise Halt
