"""What came of a change: verdicts, maps from before and after, and every seed."""

from functools import partial

import numpy as np
import pandas as pd
import streamlit as st

from gclviz.export.tables import table_bytes
from gclviz.figures.colouring import by_class
from gclviz.figures.interventions import effects
from gclviz.figures.maps import embedding_map
from gclviz.figures.scene import Scene
from gclviz.formatting import score_text
from gclviz.results.edits import ACTIONS
from gclviz.runs.interventions import ARMS, Intervention, Scope
from gclviz.runs.verdicts import with_interval
from gclviz.storage import owners, store
from gclviz.ui.change.choosing import MAPS
from gclviz.ui.state import params, visitors, work
from gclviz.ui.state.navigation import go_to
from gclviz.ui.state.session import Session, choose_run
from gclviz.ui.widgets import view as views
from gclviz.ui.widgets.card import selection_card
from gclviz.ui.widgets.chart import chart

_SCOPES: dict[Scope, str] = {
    "graph": "The whole graph",
    "nearby": "These nodes and their neighbours",
}


def show(session: Session, tried: Intervention) -> None:
    for place, (scope, title) in zip(st.columns(2), _SCOPES.items(), strict=True):
        with place.container(border=True, height="stretch", key=f"verdict-{scope}"):
            st.markdown("\n\n".join([f":gray[{title}]", *tried.verdicts(scope)]))
    _maps(session, tried)
    _buttons(session, tried)
    for scope, title in _SCOPES.items():
        st.markdown(f"**{title}**")
        st.table(_summary(tried, scope), border="horizontal")
        known = [each for each in ("test", "conflict") if tried.table(scope)[each].notna().any()]
        for place, measure in zip(st.columns(2, gap="medium"), known, strict=False):
            with place:
                chart(f"{measure}-{scope}", effects(tried, measure, scope), 190)
    st.caption(_method(tried))
    selection_card(session, tried.view, offers_change=False)


def _maps(session: Session, tried: Intervention) -> None:
    view, graph = tried.view, tried.graph
    after = work.compute("Opening the changed run", store.load, tried.changed_id)
    near = graph.adjacency[session.selection].indices
    scene = Scene(graph, session.selection, also_lit=near)
    colouring = views.colouring(view, by_class(graph))
    maps = views.aligned_maps(session, view.run, after, "the map from before")
    for place, when, projection in zip(st.columns(2), ("before", "after"), maps, strict=True):
        how = f"{projection.kind} at seed {tried.seeds[0]}. The nodes and their neighbours are lit."
        figure = embedding_map(scene, projection, colouring, how)
        figure["layout"]["title"]["text"] = when.title() + (
            "" if colouring.title == "node" else f", by {colouring.title}"
        )
        with place:
            chart(when, figure, MAPS)  # a click would choose other nodes, and lose this result


def _buttons(session: Session, tried: Intervention) -> None:
    with st.container(horizontal=True):
        opens = st.button("Open the changed run", icon=":material/open_in_new:")
        compares = st.button("Compare node by node", icon=":material/compare:")
        rows = partial(pd.concat, {scope: tried.table(scope) for scope in _SCOPES}, names=["scope"])
        st.download_button(
            "Every seed",
            lambda: table_bytes(rows().reset_index("scope"), "csv"),
            f"{tried.action}.csv",
            "text/csv",
            on_click="ignore",
            icon=":material/download:",
        )
    if opens or compares:
        owners.give(visitors.owner(), "run", tried.changed_id)
    if opens:
        choose_run(tried.changed_id)
        go_to("conflict")
    if compares:
        params.put("compare_tab", "two runs")
        params.put("other", tried.changed_id)
        go_to("compare")


def _summary(tried: Intervention, scope: Scope) -> pd.DataFrame:
    means, metric = tried.summary(scope), tried.metric(scope)
    columns = {}
    for measure in ("validation", "test", "conflict"):
        unit = "conflict" if measure == "conflict" else metric
        text = "{:.3g}".format if measure == "conflict" else partial(score_text, metric=metric)
        gaps, level = tried.differences(measure, scope), tried.conflict_before(scope)
        cells = [text(means.loc["original", measure])]
        cells += [with_interval(gaps[arm], unit, level) for arm in ARMS[1:]]
        if not np.isnan(means.loc["original", measure]):
            columns[measure] = cells
    return pd.DataFrame(columns, ARMS)


def _method(tried: Intervention) -> str:
    ours, theirs = (row for _, row in tried.likeness().iterrows())
    return (
        f"Each seed has its own control group, of mean degree {theirs['degree']:.1f} against your "
        f"nodes' {ours['degree']:.1f}. There the action changed {theirs['changes']:,.0f} "
        f"{ACTIONS[tried.action].unit}s, against {ours['changes']:,.0f}. Your nodes and their "
        f"neighbours hold {ours['tested']:,.0f} test nodes, and a control group is scored on its "
        "own. Conflict is the paper's total, on the edges that each model trained on. Intervals "
        "are 95%, over seeds and control groups, and each stands alone: among many, some miss by "
        "chance. To choose between changes, read validation and not test."
    )
