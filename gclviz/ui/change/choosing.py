"""Which nodes, which action, and the button."""

from typing import Any

import numpy as np
import streamlit as st

from gclviz.analysis.memo import memoised
from gclviz.figures.conflict import by_measure, conflict_map
from gclviz.figures.maps import embedding_map, without_colour_bar
from gclviz.figures.scene import Scene, highest
from gclviz.formatting import count, duration_text
from gclviz.results.edits import ACTIONS, actions_of
from gclviz.results.view import RunView
from gclviz.runs import background
from gclviz.runs.interventions import Intervention
from gclviz.ui.state import params, visitors, work
from gclviz.ui.state.session import Session
from gclviz.ui.text import errors_shown, terms
from gclviz.ui.widgets import trials
from gclviz.ui.widgets import view as views
from gclviz.ui.widgets.card import selection_card
from gclviz.ui.widgets.chart import chart

MAPS = "clamp(340px, 100vh - 330px, 40vw)"
_SEEDS = (2, 3, 5, 10, 20)
_TOP = 100


@memoised
def _planned(
    view: RunView, nodes: tuple[int, ...], action: str, seeds: int, owner: str
) -> Intervention:
    return Intervention(view, np.array(nodes), action, seeds, owner)


def launch(session: Session, view: RunView) -> Intervention | None:
    """Draw the controls. Only the button starts training."""
    owner, graph = visitors.owner(), view.graph
    with errors_shown():
        background.collect(owner)
    with st.sidebar:
        about = "Each seed trains on the original, on your change and on a new control group."
        seeds = params.choice(st.select_slider, "Seeds", "change_seeds", _SEEDS, 3, help=about)
    row = st.container(horizontal=True, vertical_alignment="bottom")
    with row:
        options: dict[str, Any] = {"width": 150, "help": terms()[view.column]}
        params.choice(st.selectbox, "Hotspots by", "column", view.measures, **options)
        top = highest(views.hotness(view), max(1, min(_TOP, graph.num_nodes // 10)))
        st.button(f"Select the top {len(top)}", on_click=session.select, args=(top,))
        titles = {name: ACTIONS[name].title for name in actions_of(view.run)}
        options = {"width": 290, "format_func": titles.get}
        action = params.choice(st.selectbox, "Change", "action", list(titles), **options)
    nodes = session.selection
    if not len(nodes):
        row.button("Try it", disabled=True, icon=":material/play_arrow:")
        st.caption(f"{ACTIONS[action].about} **First select some nodes**: lasso, search, or above.")
        return None
    tried = None
    with errors_shown():
        chosen = tuple(nodes.tolist())
        tried = work.compute("Planning", _planned, view, chosen, action, seeds, owner)
        with row:
            _button(tried, owner)
        st.caption(_about(tried))
    return tried


def _button(tried: Intervention, owner: str) -> None:
    st.session_state["comparison"] = tried.token
    if going := background.under_way(owner).get(tried.token):
        trials.progress(tried.token, going.trials_done)
    elif tried.done < tried.size:
        label = "Go on" if tried.has_begun else "Try it"
        if st.button(label, type="primary", icon=":material/play_arrow:", key="launch"):
            background.start(owner, tried)
            st.rerun()


def _about(tried: Intervention) -> str:
    action, edit, view = ACTIONS[tried.action], tried.edit, tried.view
    words = f"{action.about} At {count(len(edit.nodes), 'node')}, that changes "
    words += f"{count(edit.size, action.unit)}."
    if tried.action == "cut-cross-cluster-edges":
        words += f" There are {view.clusters} clusters, as on the Clusters page."
    if tried.action == "use-learned-edges":
        words += f" δ = {view.delta:g} and k = {view.k}, as on the Edges page."
    if (left := tried.size - tried.done) and (seconds := view.run.metrics.get("train_seconds")):
        words += f" **{count(left, 'training')}** to go, in about {duration_text(left * seconds)}."
    return words


def pick_nodes(session: Session, view: RunView) -> None:
    scene = Scene(view.graph, session.selection, views.hotness(view))
    left, right = st.columns(2)
    with left:
        figure = without_colour_bar(conflict_map(scene, views.layout(view.graph), view))
        chart("graph", figure, MAPS, session.pick)
    with right:
        figure = embedding_map(scene, views.projection(session, view), by_measure(view))
        chart("embedding", figure, MAPS, session.pick)
    selection_card(session, view, offers_change=False)
