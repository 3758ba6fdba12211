"""Where are the prototypes, who belongs to them, and what does CDA do to a pair?"""

import streamlit as st

from gclviz.figures.clusters import prototype_map
from gclviz.figures.colouring import by_confidence
from gclviz.figures.scene import Scene
from gclviz.figures.style import Figure
from gclviz.results.view import RunView
from gclviz.ui.clusters.tabs import TABS
from gclviz.ui.state import params
from gclviz.ui.widgets import view as views
from gclviz.ui.widgets.card import selection_card
from gclviz.ui.widgets.chart import TALLER
from gclviz.ui.widgets.offers import trained_run
from gclviz.ui.widgets.sidebar import open_session

SLIDERS = ("clusters", "kappa")

session = open_session()
run = trained_run(session)
idle = () if params.among("clusters_tab", list(TABS)) == "soft" else ("kappa",)
view = views.open_view(session, "Where are the prototypes?", SLIDERS, idle, run.cluster_epoch)
clusters = views.clustering(view)

st.caption(views.caveats(view, "clusters"))

left, right = st.columns(2, gap="medium")
with right:
    tab, place = params.tabs("clusters_tab", {key: label for key, (label, _) in TABS.items()})
    with place:
        overlay = TABS[tab][1](session, view, clusters) or {}
scene, projection = Scene(view.graph, session.selection), views.projection(session, view)
own_colours = views.colouring(view, None)


def with_prototypes(at: RunView) -> Figure:
    found, drawn = at.clustering(), dict(overlay)
    if tab == "soft":
        drawn["colouring"] = by_confidence(found, at.kappa)
    if own_colours:
        drawn["colouring"] = own_colours
    return prototype_map(scene, projection, found, **drawn)


with left:
    # A pair or a journey belongs to the clusters that its tab was drawn for.
    live = [] if tab in ("cda", "movement") else [n for n in SLIDERS if n not in idle]
    views.live_chart(session, "prototypes", view, with_prototypes, live, TALLER)


selection_card(session, view)
