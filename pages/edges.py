"""Which edges were kept, added and dropped, and is the new graph better?"""

import numpy as np
import streamlit as st

from gclviz.analysis.rewiring import STATUSES, along_delta_and_k
from gclviz.figures.edges import along_budget, edge_map
from gclviz.figures.neighbourhood import rewired
from gclviz.figures.scene import Scene
from gclviz.graphs.statistics import homophily
from gclviz.ui import params, work
from gclviz.ui.chart import TALL, chart
from gclviz.ui.lens import offer_training, open_lens
from gclviz.ui.sidebar import open_desk
from gclviz.ui.tables import number_columns
from gclviz.ui.words import terms

TABLE_ROWS = 200

desk = open_desk()
lens = open_lens(desk, "Is the learned graph better?", ("tau", "delta", "k"))
graph, learned = lens.graph, lens.learned()
before, after, summary = lens.conflict(), lens.conflict("learned"), learned.summary()
original = {
    "homophily": homophily(graph.edges, graph.labels),
    "stranded": 0,
    "conflict": before.nodes["total"].mean(),
}

if "delta" not in lens.run.trained_with:
    with st.container(horizontal=True, vertical_alignment="center"):
        st.caption(
            ":orange[**What-if.**] This run learned no edges. These are the ones that ReGCL's GGSL "
            "would choose at its embeddings.",
            width="stretch",
        )
        chosen = {"tau": lens.tau, "delta": lens.delta, "k": lens.k}
        offer_training("Train ReGCL with these", graph, "regcl", chosen)

columns = st.columns([2, 2, 2, 2, 3.4, 3.8])
for column, status in zip(columns, STATUSES, strict=False):
    column.metric(status.title(), f"{summary[status]:,}")
columns[3].metric("Stranded", f"{summary['stranded']:,}", help=terms()["stranded"])
if None in (original["homophily"], summary["homophily"]):
    columns[4].metric("Homophily", "No labels", help=terms()["homophily"])
else:
    change = f"{original['homophily']:.2f} → {summary['homophily']:.2f}"
    columns[4].metric("Homophily", change, help=terms()["homophily"])
change = f"{original['conflict']:.2g} → {after.nodes['total'].mean():.2g}"
label = "Mean conflict" + " (estimated)" * after.estimated
columns[5].metric(label, change, help="On the original graph, then on the learned one.")

total = before.nodes["total"].to_numpy()
node, scene = desk.focus(total), Scene(graph, desk.selection, total)
left, right = st.columns([3, 2])
with left:
    shown = params.among("edges", ("all", *STATUSES))
    statuses = STATUSES if shown == "all" else (shown,)
    chart("edges", edge_map(scene, lens.layout(), learned, statuses), TALL, desk.pick)
with right:
    chart("rewired", rewired(graph, node, learned.around(node, after)), TALL, desk.pick)
with st.container(horizontal=True, vertical_alignment="center"):
    options = {"required": True, "label_visibility": "collapsed"}
    params.choice(st.segmented_control, "Edges shown", "edges", ("all", *STATUSES), **options)
    st.caption(learned.ranking.note, width="stretch")

tab, place = params.tabs("edges_tab", ("Edge table", "Along δ and k"))
with place:
    if tab == "Edge table":
        rows = learned.rows_at(desk.selection if len(desk.selection) else np.array([node]))
        table = learned.table(after, rows[:TABLE_ROWS])
        where = "the selection" if len(desk.selection) else "the top hotspot"
        st.caption(
            f"{len(table):,} of the {len(rows):,} edges at {where}, best first. Export has all."
        )
        st.dataframe(table, hide_index=True, column_config=number_columns(table), height=300)
    elif (
        grid := work.eventually(
            "Trying each δ and k", along_delta_and_k, graph, lens.snapshot, lens.tau
        )
    ) is not None:
        known = {name: value for name, value in original.items() if value is not None}
        for column, (name, value) in zip(st.columns(len(known)), known.items(), strict=True):
            with column:
                chart(f"along-{name}", along_budget(grid, name, value, lens.delta), 320)
