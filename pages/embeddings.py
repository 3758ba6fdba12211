"""What does the space look like, and how did it get there?"""

import streamlit as st

from gclviz.analysis.neighbours import neighbours_of
from gclviz.analysis.projection import UMAP_MIN_NODES, umap_along
from gclviz.figures.colouring import Colouring, by_amount, by_class, by_cluster, by_error, by_heat
from gclviz.figures.maps import embedding_map, playback
from gclviz.figures.neighbourhood import two_kinds_of_neighbour
from gclviz.figures.scene import Scene
from gclviz.ui import params, work
from gclviz.ui.chart import TALLER, chart
from gclviz.ui.lens import open_lens, trained_run
from gclviz.ui.sidebar import open_desk
from gclviz.ui.tables import node_table

desk = open_desk()
run = trained_run(desk)
graph = run.graph
colours = ["class"] * (graph.labels is not None) + ["cluster", "conflict", "degree"]
colours += ["probe error"] * ("predictions" in run.results)
colour = params.among("colour", colours)
idle = [name for name, user in (("tau", "conflict"), ("clusters", "cluster")) if colour != user]
lens = open_lens(desk, "What does the space look like?", ("tau", "clusters"), idle)

with st.container(horizontal=True, gap="large", vertical_alignment="bottom"):
    about = "Class and probe error need labels. Probe error is that of the final embeddings."
    params.choice(st.segmented_control, "Colour by", "colour", colours, required=True, help=about)
    modes = ["one epoch", *["playback"] * (len(run.snapshots) > 1)]
    mode = params.choice(st.segmented_control, "Show", "show", modes, required=True)

importance = None
colouring: Colouring = by_class(graph)
if colour == "cluster":
    colouring = by_cluster(lens.found_clusters().assignment, lens.clusters)
elif colour == "conflict":
    importance = lens.conflict().nodes["total"].to_numpy()
    colouring = by_heat("conflict" if lens.met_infonce else "conflict (a lens)", importance)
elif colour == "degree":
    colouring = by_amount("degree", graph.degrees)
elif colour == "probe error":
    colouring = by_error(graph, run.results["predictions"], run.protocol.splits[0].train)
scene = Scene(graph, desk.selection, importance)

left, right = st.columns([3, 2])
with left:
    if mode == "playback":
        ready = run.status != "training" and graph.num_nodes >= UMAP_MIN_NODES
        maps = work.eventually("UMAP of each epoch", umap_along, *run.snapshots) if ready else None
        figure = playback(scene, maps or run.frames, "UMAP" if maps else "PCA", colouring)
    else:
        figure = embedding_map(scene, lens.projection(), colouring)
    chart("embedding", figure, TALLER, desk.pick)
with right:
    node = desk.focus(graph.degrees == (graph.degrees[graph.degrees <= 10].max(initial=0)))
    table = neighbours_of(graph, lens.snapshot, node)
    chart("neighbours", two_kinds_of_neighbour(graph, node, table), 290, desk.pick)
    by_node = table.set_index("node").reindex(range(graph.num_nodes))
    node_table(desk, "neighbours", table["node"].to_numpy()[:100], dict(by_node.items()), 220)
