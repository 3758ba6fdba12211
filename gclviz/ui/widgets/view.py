"""The sidebar's sliders as a `RunView`, and its results as a page waits for them."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial

import numpy as np
import streamlit as st

from gclviz.analysis.clusters import Clusters
from gclviz.analysis.conflict import Conflict
from gclviz.analysis.health.checks import collapse_note
from gclviz.analysis.layout import layout_of
from gclviz.analysis.projection import UMAP_MIN_NODES, aligned, has_umap, pca_of, umap_of
from gclviz.analysis.rewiring import LearnedGraph, candidates_of
from gclviz.analysis.umap_process import UMAP_PROCESS
from gclviz.figures.colouring import Colouring, by_column
from gclviz.figures.conflict import named
from gclviz.figures.maps import Projection
from gclviz.graphs.graph import Graph
from gclviz.results.run import Run
from gclviz.results.view import RunView, Topic, in_symbols
from gclviz.training.checkpoints import trains_elsewhere
from gclviz.ui.state import params, work
from gclviz.ui.state.following import Draw, Follower
from gclviz.ui.state.session import Session
from gclviz.ui.text import plain
from gclviz.ui.widgets import sidebar, sliders
from gclviz.ui.widgets.chart import chart
from gclviz.ui.widgets.heading import heading
from gclviz.ui.widgets.offers import offer_training, trained_run

# A small graph's UMAP comes sooner than a browser could paint a PCA in its place.
_QUICK_UMAP_NODES, _UMAP_SECONDS = 5000, 0.8
# Nodes and edges. Below, a new k is quick anyway. Above, a guess at it would cost gigabytes.
_NEXT_K_SIZES = range(100_000, 1_500_000)


def current_view(run: Run, on: str = "original", epoch: int | None = None) -> RunView:
    """The run as the visitor's choices stand. It draws nothing."""
    view = RunView(run, **sliders.values_of(run), on=on, epoch=epoch)
    colour = params.get("by") if params.get("by") in _own_columns(run.graph) else None
    return replace(view, column=params.among("column", view.measures), colour=colour)


def _own_columns(graph: Graph) -> list[str]:
    return [] if graph.table is None else list(graph.table)


def colouring[Usual](view: RunView, usual: Usual) -> Colouring | Usual:
    """Draw the picker of the graph's own columns. `usual` holds while none is chosen."""
    if columns := _own_columns(view.graph):
        with st.sidebar:
            params.shown(
                st.selectbox,
                "by",
                view.colour or "",
                "Colour by a column",
                ["", *columns],
                format_func=lambda name: name or "None",
                help="One of your own columns, in place of the colours of the embeddings' map.",
            )
    return usual if view.colour is None else by_column(view.graph, view.colour)


def view_if_trained(session: Session) -> RunView | None:
    """For the heading of a page whose tabs draw their own sliders."""
    return current_view(session.run) if session.run and session.run.snapshots else None


def open_view(
    session: Session,
    question: str,
    names: Sequence[str],
    idle: Sequence[str] = (),
    epoch: int | None = None,
    on: str = "original",
    has_epochs: bool = True,
) -> RunView:
    """Draw the heading and the sliders in `names`. Those in `idle` have no effect just now."""
    run = trained_run(session)
    with st.sidebar:
        for name in names:
            sliders.slider(name, run.default(name), run.graph, disabled=name in idle)
        view = current_view(run, on, _epoch_slider(run, epoch) if has_epochs else None)
        with st.container():
            offer_retraining(view)
    sidebar.selection_box(session)
    active = set(names) - set(idle)
    learns_no_edges = "delta" in active and "delta" not in run.trained_with
    heading(session, question, view, bool(active & view.changed.keys()) or learns_no_edges)
    return view


def _epoch_slider(run: Run, default: int | None) -> int | None:
    """`default` for as long as the slider is left alone."""
    epochs = [each.epoch for each in run.snapshots]
    if len(epochs) < 2:
        return None
    about = "Snapshots are kept at these epochs. The others are thinned out to save memory."
    start = epochs[-1] if default is None else default
    epoch = params.choice(st.select_slider, "Epoch", "epoch", epochs, start, help=about)
    return default if epoch == start else epoch


def offer_retraining(view: RunView) -> None:
    """It names every slider that differs from training, those of other pages too."""
    if not view.changed:
        return
    run = view.run
    trained = in_symbols({name: run.trained_with[name] for name in view.changed})
    st.caption(f":orange[**What-if:** {in_symbols(view.changed)}.] It was trained with {trained}.")
    if run.can_retrain:
        offer_training("Retrain with these", run.graph, run.method, view.retraining, base=run)


def caveats(view: RunView, *topics: Topic) -> str:
    """As Markdown. Ask for it after the results that it speaks of, which are then cached."""
    return " ".join(
        f":orange[**{each.lead}:**] {plain(each.text)}"
        if each.is_what_if
        else f"**{each.lead}:** {plain(each.text)}"
        for each in view.caveats(*topics)
    )


def conflict(view: RunView, on: str | None = None) -> Conflict:
    return work.compute(f"Measuring conflict on the {on or view.on} graph", view.conflict, on)


def hotness(view: RunView) -> np.ndarray:
    conflict(view)
    return work.compute(f"Measuring {named(view.column)}", view.hotness)


def learned(view: RunView) -> LearnedGraph:
    return work.compute("Scoring candidate edges", view.learned)


def prepare_next_k(view: RunView) -> None:
    """A new k's candidates take longer than all else that its move needs."""
    if view.graph.num_nodes + view.graph.num_edges in _NEXT_K_SIZES:
        k = view.k + 1 if view.k < max(sliders.STOPS["k"]) else view.k - 1
        work.ahead(candidates_of, view.graph, k)


def clustering(view: RunView) -> Clusters:
    return work.compute("Clustering", view.clustering)


def layout(graph: Graph) -> np.ndarray:
    """It draws the choice of geography, for a graph that has one."""
    place = "edges"
    if graph.positions is not None:
        about = "Geography takes latitude and longitude. Any node without them lies underneath."
        with st.sidebar:
            picker = partial(st.segmented_control, required=True, help=about)
            place = params.choice(picker, "Place by", "place", ("geography", "edges"))
    return work.compute("Laying out the graph", layout_of, graph, place == "geography")


def projection(session: Session, view: RunView) -> Projection:
    """UMAP, or a PCA that says why it is one."""
    snapshot, last = view.snapshot, view.run.snapshot()
    if view.graph.num_nodes < UMAP_MIN_NODES:
        why = " UMAP needs more nodes."
    elif (session.status and not session.status.paused) or trains_elsewhere(view.run.id):
        why = " UMAP follows once training pauses or ends."
    else:
        snapshots = (last,) if snapshot is last else (snapshot, last)
        is_quick = UMAP_PROCESS.is_ready and view.graph.num_nodes <= _QUICK_UMAP_NODES
        patience = _UMAP_SECONDS if is_quick else 0
        wait = work.compute if has_umap(*snapshots) else partial(work.eventually, patience=patience)
        if (xy := wait("UMAP", umap_of, *snapshots)) is not None:
            return Projection(xy, "UMAP", collapse_note(snapshot))
        why = " UMAP is not ready yet."
    return Projection(
        work.compute("Projecting", pca_of, snapshot), "PCA", why + collapse_note(snapshot)
    )


def aligned_maps(
    session: Session, first: Run, second: Run, called: str
) -> tuple[Projection, Projection]:
    """The second is made to match the first, which is `called` so."""
    a, b = first.snapshot(), second.snapshot()
    possible = first.graph.num_nodes >= UMAP_MIN_NODES and not session.status
    # The second map starts from the first, which is therefore ready too.
    if possible and (xy := work.eventually("UMAP", umap_of, b, a)) is not None:
        own = work.compute("Projecting", umap_of, a)
        return Projection(own, "UMAP"), Projection(xy, "UMAP", f" It starts from {called}.")
    own, xy = (work.compute("Projecting", pca_of, each) for each in (a, b))
    return Projection(own, "PCA"), Projection(
        aligned(xy, own), "PCA", f" Turned to match {called}."
    )


def live_chart(
    session: Session | None,
    key: str,
    view: RunView,
    draw: Draw,
    names: Sequence[str],
    height: int | str,
) -> None:
    """A chart of `draw(view)` that follows the sliders in `names` as they are dragged.

    With a `session`, its points are nodes that can be picked.
    """
    run = view.run
    stops = {
        name: {f"{stop:g}": stop for stop in sliders.stops_of(name, run.default(name), run.graph)}
        for name in names
    }
    follower = Follower(view, draw, stops) if stops else None
    chart(key, draw(view), height, session.pick if session else None, follower)
