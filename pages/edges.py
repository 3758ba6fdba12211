"""Which edges were kept, added and dropped, and is the new graph better?"""

from dataclasses import replace
from typing import Any

import numpy as np
import streamlit as st

from gclviz.analysis.rewiring import STATUSES, along_delta_and_k
from gclviz.figures.edges import along_budget, change_by_class, edge_map, learned_map, original_map
from gclviz.figures.neighbourhood import rewired
from gclviz.figures.scene import NONE, Scene
from gclviz.figures.style import Figure
from gclviz.graphs.statistics import homophily
from gclviz.results.findings import who_chose_the_edges
from gclviz.results.view import RunView
from gclviz.runs.comparisons import STRUCTURE_LEARNER
from gclviz.ui.state import params, work
from gclviz.ui.text import terms
from gclviz.ui.widgets import view as views
from gclviz.ui.widgets.card import selection_card
from gclviz.ui.widgets.chart import chart
from gclviz.ui.widgets.filtering import kept_edges
from gclviz.ui.widgets.offers import offer_training
from gclviz.ui.widgets.sidebar import open_session
from gclviz.ui.widgets.tables import number_columns

SLIDERS = ("tau", "delta", "k")
TABLE_ROWS = 200
MAPS = "clamp(380px, 100vh - 340px, 42vw)"

session = open_session()
view = views.open_view(session, "Is the learned graph better?", SLIDERS)
graph, learned = view.graph, views.learned(view)
before, after, summary = views.conflict(view), views.conflict(view, "learned"), learned.summary()
original = {
    "homophily": homophily(graph.edges, graph.labels),
    "stranded": 0,
    "conflict": before.nodes["total"].mean(),
}
xy = views.layout(graph)
kept_edges(session, view.run, xy)

with st.container(horizontal=True, vertical_alignment="center"):
    if notes := views.caveats(view, "edges"):
        st.caption(notes, width="stretch")
    if "delta" not in view.run.trained_with:
        chosen = {"tau": view.tau, "delta": view.delta, "k": view.k}
        offer_training("Train ReGCL with these", graph, STRUCTURE_LEARNER, chosen)

columns = st.columns([2, 2, 2, 2, 3.4, 3.8])
selected = {each: learned.rows_at(session.selection, (each,)) for each in STATUSES}
for column, status in zip(columns, STATUSES, strict=False):
    own = f"{len(selected[status]):,} selected" if len(session.selection) else None
    column.metric(status.title(), f"{summary[status]:,}", own, "off", delta_arrow="off")
columns[3].metric("Stranded", f"{summary['stranded']:,}", help=terms()["stranded"])
if None in (original["homophily"], summary["homophily"]):
    columns[4].metric("Homophily", "No labels", help=terms()["homophily"])
else:
    change = f"{original['homophily']:.2f} → {summary['homophily']:.2f}"
    columns[4].metric("Homophily", change, help=terms()["homophily"])
change = f"{original['conflict']:.2g} → {after.nodes['total'].mean():.2g}"
label = "Mean conflict (estimated)" if after.estimated else "Mean conflict"
columns[5].metric(label, change, help="On the original graph, then on the learned one.")

hot = before.nodes["excess"].to_numpy()
node, scene = session.focus(hot), Scene(graph, session.selection, hot)
with st.container(horizontal=True, vertical_alignment="center"):
    st.markdown(work.compute("Counting", who_chose_the_edges, view), width="stretch")
    modes = ("side by side", "all", *STATUSES)
    options: dict[str, Any] = {"required": True, "label_visibility": "collapsed"}
    shown = params.choice(st.segmented_control, "Edges shown", "edges", modes, **options)
statuses = (shown,) if shown in STATUSES else STATUSES


def after_learning(at: RunView) -> Figure:
    found = at.learned()
    added = found.rows_at(scene.selection, ("added",)) if "added" in statuses else NONE
    lit = replace(scene, also_lit=found.ranking.pairs[added].ravel())
    return learned_map(lit, xy, found) if shown == modes[0] else edge_map(lit, xy, found, statuses)


left, right = st.columns(2)
with left:
    chart("original", original_map(scene, xy), MAPS, session.pick)
with right:
    views.live_chart(session, "edges", view, after_learning, SLIDERS, MAPS)

selection_card(session, view)
left, right = st.columns(2)
with left:
    if graph.labels is None:
        st.info("The change by class needs labels, and this graph has none.")
    else:
        chart("by-class", change_by_class(learned), 420)
with right:
    chart("rewired", rewired(graph, node, learned.around(node, after, statuses)), 420, session.pick)
views.prepare_next_k(view)

tab, place = params.tabs("edges_tab", {"table": "Edge table", "along": "Along δ and k"})
with place:
    if tab == "table":
        nodes = session.selection if len(session.selection) else np.array([node])
        rows, kind = learned.rows_at(nodes, statuses), f"{shown} " if shown in STATUSES else ""
        table = learned.table(after, rows[:TABLE_ROWS])
        where = "the selection" if len(session.selection) else "the top hotspot"
        st.caption(
            f"{len(table):,} of the {len(rows):,} {kind}edges at {where}, best first. "
            "Export has all."
        )
        st.dataframe(table, hide_index=True, column_config=number_columns(table), height=300)
    elif (
        grid := work.eventually(
            "Trying each δ and k", along_delta_and_k, graph, view.snapshot, view.tau
        )
    ) is not None:
        known = {name: value for name, value in original.items() if value is not None}
        for column, (name, value) in zip(st.columns(len(known)), known.items(), strict=True):
            with column:
                chart(f"along-{name}", along_budget(grid, name, value, view.delta), 320)
