"""Where are the prototypes, who belongs to them, and what does CDA do to a pair?"""

import streamlit as st

from gclviz.figures.clusters import prototype_map
from gclviz.figures.scene import Scene
from gclviz.ui.clusters.tabs import TABS
from gclviz.ui.state import params
from gclviz.ui.widgets import view as views
from gclviz.ui.widgets.card import selection_card
from gclviz.ui.widgets.chart import TALLER, chart
from gclviz.ui.widgets.offers import trained_run
from gclviz.ui.widgets.sidebar import open_session

session = open_session()
run = trained_run(session)
idle = () if params.among("clusters_tab", list(TABS)) == "soft" else ("kappa",)
view = views.open_view(
    session, "Where are the prototypes?", ("clusters", "kappa"), idle, run.cluster_epoch
)
clusters = views.clustering(view)

st.caption(views.caveats(view, "clusters"))

left, right = st.columns(2, gap="medium")
with right:
    tab, place = params.tabs("clusters_tab", {key: label for key, (label, _) in TABS.items()})
    with place:
        overlay = TABS[tab][1](session, view, clusters) or {}
with left:
    scene = Scene(view.graph, session.selection)
    if by_column := views.colouring(view, None):
        overlay["colouring"] = by_column
    figure = prototype_map(scene, views.projection(session, view), clusters, **overlay)
    chart("prototypes", figure, TALLER, session.pick)


selection_card(session, view)
