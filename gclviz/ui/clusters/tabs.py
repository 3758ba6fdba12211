"""The Clusters page's tabs. Each may return what it wants drawn on the map beside it."""

from collections.abc import Callable
from typing import Any

import numpy as np
import streamlit as st

from gclviz.analysis import prototypes
from gclviz.analysis.clusters import SILHOUETTE_NODES, Clusters, along_count, find_clusters
from gclviz.analysis.spread import class_spread
from gclviz.figures import clusters as figures
from gclviz.figures.colouring import by_class
from gclviz.figures.scene import highest
from gclviz.figures.style import Figure
from gclviz.results.view import RunView
from gclviz.ui.state import params, work
from gclviz.ui.state.session import Session
from gclviz.ui.text import terms
from gclviz.ui.widgets.card import group_card
from gclviz.ui.widgets.chart import chart
from gclviz.ui.widgets.equations import cda_equations
from gclviz.ui.widgets.tables import node_table
from gclviz.ui.widgets.view import live_chart

Overlay = dict[str, Any] | None
_COUNTS = (2, 3, 4, 5, 6, 7, 8, 10, 12, 16, 20, 25, 30)
_NO_LABELS = "This view compares with classes, and this graph has no labels."


def _overview(session: Session, view: RunView, clusters: Clusters) -> None:
    live = ["clusters"]
    live_chart(None, "sizes", view, lambda at: figures.sizes(at.clustering()), live, 190)
    if view.graph.labels is None:
        st.info(_NO_LABELS)
    else:
        live_chart(None, "against-classes", view, _against_classes, live, 290)


def _against_classes(at: RunView) -> Figure:
    return figures.against_classes(at.clustering())


def _members(session: Session, view: RunView, clusters: Clusters) -> None:
    nodes, selection = clusters.nodes, session.selection
    default = int(clusters.assignment[selection[0]]) if len(selection) else 0
    with st.container(horizontal=True, vertical_alignment="bottom"):
        counts = range(len(clusters.prototypes))
        cluster = params.choice(st.selectbox, "Cluster", "cluster", counts, default, width=120)
        params.put("cluster", cluster)
        members = np.flatnonzero(clusters.assignment == cluster)
        st.button(f"Select its {len(members):,} nodes", on_click=session.select, args=(members,))
    if not len(members):
        return
    if not np.array_equal(members, selection):  # whose card says the same
        group_card(view, members)
    columns = {name: nodes[name] for name in ("distance", "margin", "runner_up")}
    for title, about, order in (
        ("Most typical", "nearest to the prototype", "distance"),
        ("Most ambiguous", "almost as near to the runner-up", "margin"),
    ):
        st.markdown(f"**{title}**: :gray[{about}]")
        chosen = members[highest(-nodes[order].to_numpy()[members], 20)]
        node_table(session, order, chosen, columns, 170)


def _count(session: Session, view: RunView, clusters: Clusters) -> None:
    silhouette, nmi = st.columns(2)
    sampled = " (estimated)" if view.graph.num_nodes > SILHOUETTE_NODES else ""
    silhouette.metric(
        f"Silhouette{sampled}", f"{clusters.silhouette:.3f}", help=terms()["silhouette"]
    )
    nmi.metric(
        "NMI", "No labels" if clusters.nmi is None else f"{clusters.nmi:.3f}", help=terms()["nmi"]
    )
    counts = tuple(count for count in _COUNTS if count <= view.graph.num_nodes)
    table = work.eventually("Trying each count", along_count, view.graph, view.snapshot, counts)
    if table is not None:
        chart("along-count", figures.along_count(table, view.clusters), 380)


def _soft(session: Session, view: RunView, clusters: Clusters) -> None:
    node = session.focus(-clusters.nodes["margin"].to_numpy())
    st.latex(
        rf"p(c \mid v) \propto \exp(h_v \cdot w_c \,/\, \kappa), \quad \kappa = {view.kappa:g}"
    )

    def of_the_node(at: RunView) -> Figure:
        return figures.soft_assignment(clusters, node, clusters.soft(at.kappa)[node])

    def of_all_nodes(at: RunView) -> Figure:
        return figures.confidence_histogram(clusters.soft(at.kappa).max(axis=1))

    live_chart(None, "soft", view, of_the_node, ["kappa"], 210)
    live_chart(None, "confidence", view, of_all_nodes, ["kappa"], 210)


def _cda(session: Session, view: RunView, clusters: Clusters) -> Overlay:
    graph = view.graph
    anchor = session.focus(-clusters.nodes["distance"].to_numpy())
    offered = graph.names[prototypes.telling_samples(clusters, anchor)].tolist()
    name = params.get("sample") if params.get("sample") in graph.index_of else offered[0]
    params.shown(
        st.selectbox,
        "sample",
        name,
        "Click the anchor on the map, then pick or type a sample",
        list(dict.fromkeys([*offered, name])),
        accept_new_options=True,
        help=f"{terms()['anchor']} The list holds nodes of its class, from least to most like it.",
    )
    pair = prototypes.augment(clusters, anchor, graph.index_of[name])
    chart("cda", figures.augmentation(clusters, pair), 300)
    st.latex(cda_equations(pair))
    if not (clusters.own and "entropy_weight" in view.run.info.setting_names):
        st.caption("These prototypes were not trained with CDA: this is what it would do here.")
    return {"colouring": by_class(graph), "pair": pair}


def _movement(session: Session, view: RunView, clusters: Clusters) -> Overlay:
    own = [s for s in view.run.snapshots if s.prototypes is not None and s.epoch <= clusters.epoch]
    if not clusters.own or len(own) < 2:
        st.info(
            "Only a model's own prototypes move. Train ClusterSCL, DCI or Cluster ReGCL, keep its "
            "cluster count, and pick an epoch after the first."
        )
        return None
    journey = prototypes.follow([find_clusters(view.graph, each, view.clusters) for each in own])
    chart("moved", figures.reassignments(journey), 380)
    return {"journey": journey}


def _spread(session: Session, view: RunView, clusters: Clusters) -> Overlay:
    if view.graph.labels is None:
        st.info(_NO_LABELS)
        return None
    arguments = view.graph, view.run.snapshots[0], view.snapshot
    chart("spread", figures.spread(work.compute("Measuring spread", class_spread, *arguments)), 380)
    st.caption(
        "Variance is the mean squared distance to the class mean. Similarity is the mean cosine "
        f"between nodes of different classes. {terms()['eta']} At most 3,000 nodes are sampled."
    )
    return {"colouring": by_class(view.graph)}


# By the key that the URL holds: each tab's label, and what draws it.
TABS: dict[str, tuple[str, Callable[[Session, RunView, Clusters], Overlay]]] = {
    "overview": ("Overview", _overview),
    "members": ("Members", _members),
    "count": ("Count", _count),
    "soft": ("Soft", _soft),
    "cda": ("CDA", _cda),
    "movement": ("Movement", _movement),
    "spread": ("Spread", _spread),
}
