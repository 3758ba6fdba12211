"""What does the space look like, and how did it get there?"""

from typing import Any

import streamlit as st

from gclviz.analysis.neighbours import neighbours_of
from gclviz.analysis.projection import UMAP_MIN_NODES, umap_along
from gclviz.figures.colouring import Colouring, by_amount, by_class, by_cluster, by_error
from gclviz.figures.conflict import by_measure
from gclviz.figures.maps import embedding_map, plain_map, playback
from gclviz.figures.neighbourhood import two_kinds_of_neighbour
from gclviz.figures.scene import Scene
from gclviz.ui.state import params, work
from gclviz.ui.widgets import view as views
from gclviz.ui.widgets.card import selection_card
from gclviz.ui.widgets.chart import TALLER, chart
from gclviz.ui.widgets.offers import trained_run
from gclviz.ui.widgets.sidebar import open_session
from gclviz.ui.widgets.tables import node_table


def choose_colour(colour: str) -> None:
    params.put("colour", colour)
    params.forget("by")


session = open_session()
run = trained_run(session)
graph = run.graph
colours = ["cluster", "conflict", "degree"]
if graph.labels is not None:
    colours.insert(0, "class")
if "predictions" in run.results:
    colours.append("probe error")
colour = params.among("colour", colours)
idle = [name for name, user in (("tau", "conflict"), ("clusters", "cluster")) if colour != user]
modes = ["one epoch", *(["playback"] if len(run.snapshots) > 1 else []), "on the graph"]
mode, question = params.among("show", modes), "What does the space look like?"
# The player has a slider of its own.
view = views.open_view(session, question, ("tau", "clusters"), idle, has_epochs=mode != "playback")

with st.container(horizontal=True, gap="large", vertical_alignment="bottom"):
    about = "Class and probe error need labels. Probe error is that of the final embeddings."
    options: dict[str, Any] = {"required": True, "help": about, "on_change": choose_colour}
    chosen = None if view.colour else colour
    params.shown(st.segmented_control, "colour", chosen, "Colour by", colours, **options)
    params.choice(st.segmented_control, "Show", "show", modes, required=True)

importance = None
colouring: Colouring = by_class(graph)
if colour == "cluster":
    colouring = by_cluster(views.clustering(view))
    st.caption(views.caveats(view, "clusters"))
elif colour == "conflict":
    importance, colouring = views.hotness(view), by_measure(view)
    st.caption(views.caveats(view, "conflict"))
elif colour == "degree":
    colouring = by_amount("degree", graph.degrees)
elif colour == "probe error":
    colouring = by_error(graph, run.results["predictions"], run.protocol.splits[0].train)
colouring = views.colouring(view, colouring)
scene = Scene(graph, session.selection, importance)

left, right = st.columns([3, 2])
with left:
    if mode == "playback":
        ready = run.status != "training" and graph.num_nodes >= UMAP_MIN_NODES
        maps = work.eventually("UMAP of each epoch", umap_along, *run.snapshots) if ready else None
        figure = playback(scene, maps or run.frames, "UMAP" if maps else "PCA", colouring)
    elif mode == "on the graph":
        figure = plain_map(scene, views.layout(graph), colouring)
    else:
        figure = embedding_map(scene, views.projection(session, view), colouring)
    chart("embedding", figure, TALLER, session.pick)
with right:
    node = session.focus(graph.degrees == (graph.degrees[graph.degrees <= 10].max(initial=0)))
    table = neighbours_of(graph, view.snapshot, node)
    chart("neighbours", two_kinds_of_neighbour(graph, node, table), 290, session.pick)
    by_node = table.set_index("node").reindex(range(graph.num_nodes))
    node_table(session, "neighbours", table["node"].to_numpy()[:100], dict(by_node.items()), 220)


selection_card(session, view)
