"""What is in my graph, and was it read correctly?"""

import streamlit as st

from gclviz.storage import disk, owners, store
from gclviz.ui.data import embeddings, uploads
from gclviz.ui.state import params, visitors
from gclviz.ui.state.navigation import go_to
from gclviz.ui.state.session import choose_graph
from gclviz.ui.text import errors_shown, plain
from gclviz.ui.widgets.sidebar import open_session

FORMATS = (
    "Edges or an adjacency matrix as CSV, text, Excel or Parquet. Also GraphML, GEXF, GML, JSON, "
    "Pajek, .adjlist, .sif, .mtx, .npy, .npz and .mat, plain or as .gz or .zip."
)
EMBEDDINGS = "A table keyed by node id, or an .npy with a row per node. Trained elsewhere."

session, owner = None, visitors.owner()
with st.container(), errors_shown():  # a graph that cannot be opened must not hide the uploader
    session = open_session(train_at_first=False)
st.subheader("What is in my graph?", anchor=False)

left, middle, right = st.columns(3)
file = left.file_uploader("Bring your own graph", help=FORMATS)
nodes = middle.file_uploader(
    "A node table, if it has one", help="Ids, with any labels and features."
)
given = right.file_uploader("Embeddings of this graph, if you have some", help=EMBEDDINGS)

if file:
    if graph := uploads.read_uploads(file, nodes):
        with st.container(horizontal=True, vertical_alignment="center"):
            st.markdown(
                f"#### What was read from {plain(file.name)}", width="content", anchors=False
            )
            if st.button("Use this graph", type="primary"):
                disk.make_room()
                store.add_graph(graph, owner)
                choose_graph(graph.fingerprint)
                go_to("train")
        if given:
            embeddings.offer(graph, given, owner, is_new=True)
        uploads.describe(graph)
elif session:
    graph = session.graph
    if nodes:
        st.info("A node table needs its edge table: add that on the left.")
    with st.container(horizontal=True, vertical_alignment="center"):
        st.markdown(f"#### {plain(graph.title)}", width="content", anchors=False)
        if owners.find(owner, "graph", graph.fingerprint):
            with st.popover("Forget this graph"):
                st.markdown("Its runs stay, and keep the graph until they are deleted too.")
                if st.button("Forget it", type="primary"):
                    store.remove_graph(graph.fingerprint, owner)
                    params.forget("graph", "run", "node")
                    st.rerun()
    if given:
        embeddings.offer(graph, given, owner, is_new=False)
    uploads.describe(graph)
