"""Where are the prototypes, who belongs to them, and what does CDA do to a pair?"""

import streamlit as st

from gclviz.figures.clusters import prototype_map
from gclviz.figures.scene import Scene
from gclviz.ui import params
from gclviz.ui.chart import TALLER, chart
from gclviz.ui.cluster_tabs import TABS
from gclviz.ui.lens import open_lens, trained_run
from gclviz.ui.sidebar import open_desk

desk = open_desk()
run = trained_run(desk)
idle = () if params.among("clusters_tab", list(TABS)) == "Soft" else ("kappa",)
lens = open_lens(desk, "Where are the prototypes?", ("clusters", "kappa"), idle, run.cluster_epoch)
clusters = lens.found_clusters()

if clusters.own:
    st.caption(f"The model's **own prototypes**, as they stood at epoch {clusters.epoch}.")
elif run.snapshot(run.cluster_epoch).prototypes is not None:
    st.caption(
        f":orange[**K-means, not the model's prototypes.**] {run.info.title} has its own at "
        f"{run.settings.clusters} clusters, up to epoch {run.cluster_epoch}."
    )
else:
    st.caption("**K-means** on the trained embeddings. This model has no prototypes of its own.")

left, right = st.columns(2, gap="medium")
with right:
    tab, place = params.tabs("clusters_tab", list(TABS))
    with place:
        overlay = TABS[tab](lens, clusters) or {}
with left:
    scene = Scene(lens.graph, desk.selection)
    figure = prototype_map(scene, lens.projection(), clusters, **overlay)
    chart("prototypes", figure, TALLER, desk.pick)
