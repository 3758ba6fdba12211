"""The Edges page's section on CARE-GNN's filter."""

import numpy as np
import streamlit as st

from gclviz.figures.filtering import filter_map, threshold_curves
from gclviz.figures.scene import Scene
from gclviz.results.filtering import neighbour_filter
from gclviz.results.run import Run
from gclviz.ui.state import work
from gclviz.ui.state.session import Session
from gclviz.ui.widgets.chart import chart

HEIGHT = 420


def kept_edges(session: Session, run: Run, xy: np.ndarray) -> None:
    """Draws nothing for a run of another method."""
    if (found := work.compute("Filtering neighbours", neighbour_filter, run)) is None:
        return
    whose = "The last fold's model" if run.protocol.anomaly else "The model"
    words = f"{whose} keeps the nearest **{found.threshold:.0%}** of each node's neighbours."
    if found.within_class is None:
        words += " No kept edge joins two labelled nodes, so labels cannot judge that choice."
    else:
        words += (
            f" Of those, **{found.within_class:.1%}** are in the node's own class, against "
            f"{found.by_chance:.1%} for as many kept at random."
        )
    st.markdown(words)
    left, right = st.columns([3, 2])
    with left:
        figure = filter_map(Scene(run.graph, session.selection), xy, found)
        chart("care-edges", figure, HEIGHT, session.pick)
    with right:
        chart("care-threshold", threshold_curves(run.history), HEIGHT)
