"""Where are the hotspots, and why is this node one?"""

import streamlit as st

from gclviz.figures import conflict as figures
from gclviz.figures.maps import embedding_map, without_colour_bar
from gclviz.figures.neighbourhood import push_and_pull
from gclviz.figures.scene import Scene
from gclviz.figures.style import Figure
from gclviz.results.findings import findings
from gclviz.results.view import GRAPHS, RunView
from gclviz.ui.state import params, work
from gclviz.ui.text import terms
from gclviz.ui.widgets import view as views
from gclviz.ui.widgets.card import selection_card
from gclviz.ui.widgets.chart import chart
from gclviz.ui.widgets.offers import trained_run
from gclviz.ui.widgets.sidebar import open_session
from gclviz.ui.widgets.tables import node_table, ranked

MAPS = "clamp(360px, 100vh - 365px, 42vw)"

SLIDERS = ("tau", "delta", "k")

session = open_session()
run = trained_run(session)
at_end = params.among("epoch", [s.epoch for s in run.snapshots[::-1]]) == run.snapshot().epoch
graphs = GRAPHS if run.augmented and at_end else GRAPHS[:2]
on = params.among("on", graphs)
idle = () if on == "learned" else ("delta", "k")
view = views.open_view(session, "Where are the hotspots?", SLIDERS, idle, on=on)
graph, column = view.graph, view.column

with st.container(horizontal=True, gap="medium"):
    about = "\n\n".join(f"**{name}**: {terms()[name]}" for name in ("conflict", *view.measures))
    params.choice(
        st.segmented_control, "Colour by", "column", view.measures, required=True, help=about
    )
    about = (
        f"δ and k shape the learned graph. Augmented is a seeded pair of views. {terms()['view']}"
    )
    params.choice(st.segmented_control, "Measured on", "on", graphs, required=True, help=about)

values, conflict = views.hotness(view), views.conflict(view)
scene = Scene(graph, session.selection, values)
xy = views.layout(graph)
own_colours, selection = views.colouring(view, None), session.selection


def on_the_graph(at: RunView) -> Figure:
    figure = figures.conflict_map(Scene(graph, selection, at.hotness()), xy, at)
    return figure if own_colours else without_colour_bar(figure)


def on_the_embeddings(at: RunView) -> Figure:
    colouring = own_colours or figures.by_measure(at)
    return embedding_map(Scene(graph, selection, at.hotness()), projection, colouring)


# Gradient conflict takes seconds at each τ, and fragility reads none of the sliders.
live = [] if column in ("gradient", "fragility") else [n for n in SLIDERS if n not in idle]
left, right = st.columns([5, 3] if xy is graph.positions else [12, 13])
with left:
    views.live_chart(session, "graph", view, on_the_graph, live, MAPS)
with right:
    projection = views.projection(session, view)  # while the browser paints the first map
    views.live_chart(session, "embedding", view, on_the_embeddings, live, MAPS)

answers = work.compute("Holding the map against its nulls", findings, view)
st.markdown("  \n".join(f":gray[{question}] {answer}" for question, answer in answers.items()))
notes = [views.caveats(view, "conflict"), f"**{column.title()}:** {terms()[column]}"]
if column in ("positive", "intra") and on != "augmented":
    notes.append("Both views are the whole graph, so positive mostly repeats intra.")
st.caption(" ".join(notes))

node = session.focus(values)
selection_card(session, view, node)
left, right = st.columns(2)
with left:
    within = " in the selection" if len(session.selection) > 1 else ""
    st.markdown(f"**Hotspots{within}, by {column}.** :gray[Click a row to inspect it.]")
    others = {name: conflict.nodes[name] for name in ("excess", "total")}
    table = {column: values, "degree": conflict.degrees} | others
    node_table(session, "hotspots", ranked(values, session.selection), table, 340)
with right:
    chart("inspector", push_and_pull(graph, node, conflict.around(node)), 380, session.pick)


left, right = st.columns(2)
with left:
    chart("degree", figures.against_degree(scene, view), 380, session.pick)
if graph.labels is None:
    right.info("Conflict by class needs labels, and this graph has none.")
else:
    with right:
        chart("kinds", figures.by_kind_of_edge(view), 380)
    chart("classes", figures.by_classes(view), 340)
