"""Where are the hotspots, and why is this node one?"""

import numpy as np
import streamlit as st

from gclviz.analysis.conflict import COLUMNS
from gclviz.figures.colouring import by_heat
from gclviz.figures.conflict import against_degree, by_classes, conflict_map, named
from gclviz.figures.maps import embedding_map
from gclviz.figures.neighbourhood import push_and_pull
from gclviz.figures.scene import Scene
from gclviz.ui import params
from gclviz.ui.chart import TALL, chart
from gclviz.ui.equations import conflict_equations
from gclviz.ui.lens import open_lens, trained_run
from gclviz.ui.sidebar import open_desk
from gclviz.ui.tables import node_table, ranked
from gclviz.ui.words import plain, terms

desk = open_desk()
run = trained_run(desk)
at_end = params.among("epoch", [s.epoch for s in run.snapshots[::-1]]) == run.snapshot().epoch
graphs = ["original", "learned", *["augmented"] * bool(run.augmented and at_end)]
on = params.among("on", graphs)
idle = () if on == "learned" else ("delta", "k")
lens = open_lens(desk, "Where are the hotspots?", ("tau", "delta", "k"), idle, on=on)
graph = lens.graph

with st.container(horizontal=True, gap="large"):
    about = "\n\n".join(f"**{name}**: {terms()[name]}" for name in ("conflict", *COLUMNS))
    column = params.choice(
        st.segmented_control, "Colour by", "column", COLUMNS, "total", required=True, help=about
    )
    about = (
        f"δ and k shape the learned graph. Augmented is a seeded pair of views. {terms()['view']}"
    )
    params.choice(st.segmented_control, "Measured on", "on", graphs, required=True, help=about)

conflict = lens.conflict(on)
nodes, edges = conflict.nodes, conflict.edges
scene = Scene(graph, desk.selection, nodes[column].to_numpy())
degrees = np.bincount(edges.ravel(), minlength=graph.num_nodes)

left, right = st.columns(2)
with left:
    chart("graph", conflict_map(scene, lens.layout(), nodes, column, on, edges), TALL, desk.pick)
with right:
    colours = by_heat(named(column), nodes[column])
    chart("embedding", embedding_map(scene, lens.projection(), colours), TALL, desk.pick)

notes = [
    "**A lens:** this model did not train with InfoNCE here, so this is the conflict that InfoNCE "
    "would meet at its embeddings." * (not lens.met_infonce),
    "**What-if:** this run learned no edges, so these are the ones that GGSL would choose."
    * (on == "learned" and "delta" not in run.trained_with),
    "**Estimated** from a sample of the negatives." * conflict.estimated,
    "Raw conflict is largely degree: **lift** shows what similarity adds to it.",
    "Both views are the whole graph, so positive mostly repeats intra." * (on != "augmented"),
    lens.learned().ranking.note if on == "learned" else "",
]
st.caption(" ".join(filter(None, notes)))

node = desk.focus(nodes[column])
left, right = st.columns(2)
with left:
    within = " in the selection" * (len(desk.selection) > 1)
    st.markdown(f"**Hotspots{within}, by {column}.** :gray[Click a row to inspect it.]")
    order = [column, *(name for name in ("total", "lift", *COLUMNS) if name != column)]
    table = {column: nodes[column], "degree": degrees} | {name: nodes[name] for name in order}
    node_table(desk, "hotspots", ranked(nodes[column], desk.selection), table, 340)
with right:
    around = conflict.around(node)
    chart("inspector", push_and_pull(graph, node, around), 380, desk.pick)

st.markdown(
    f"**The equations for anchor i = {plain(graph.names[node])}** "
    ":gray[k is its most conflicted neighbour.]",
    help=terms()["anchor"],
)
for place, equations in zip(
    st.columns(2), conflict_equations(conflict, node, lens.tau, around), strict=True
):
    place.latex(equations)

left, right = st.columns(2)
with left:
    chart("degree", against_degree(scene, nodes, column, degrees), 380, desk.pick)
with right:
    if graph.labels is None:
        st.info("Conflict by class needs labels, and this graph has none.")
    else:
        chart("classes", by_classes(graph, nodes, column), 380)
