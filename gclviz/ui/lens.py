"""A trained run, seen through the sliders. Every page that explores a run starts here."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import streamlit as st

from gclviz.analysis import rewiring
from gclviz.analysis.clusters import Clusters, find_clusters
from gclviz.analysis.conflict import Conflict
from gclviz.analysis.layout import layout_of
from gclviz.analysis.projection import UMAP_MIN_NODES, pca_of, umap_of
from gclviz.analysis.rewiring import LearnedGraph
from gclviz.analysis.snapshot import Snapshot
from gclviz.export.commands import changed_settings
from gclviz.figures.maps import Projection
from gclviz.graphs.graph import Graph
from gclviz.registry import default_method, method_info
from gclviz.runs.queue import QUEUE
from gclviz.runs.run import Run
from gclviz.settings import CUSTOM_ENCODER
from gclviz.ui import desk as desks
from gclviz.ui import params, sidebar, sliders, visitors, work
from gclviz.ui.desk import Desk
from gclviz.ui.navigation import go_to
from gclviz.ui.takeaway import takeaway_menu
from gclviz.ui.words import Halt, errors_shown, plain


@dataclass(frozen=True)
class Lens:
    desk: Desk
    run: Run
    snapshot: Snapshot
    tau: float
    delta: float
    k: int
    clusters: int
    kappa: float

    @property
    def graph(self) -> Graph:
        return self.run.graph

    @property
    def met_infonce(self) -> bool:
        return self.run.met_infonce(self.snapshot.epoch)

    def conflict(self, on: str = "original") -> Conflict:
        structure = (self.delta, self.k) if on == "learned" else (None, None)
        arguments = self.tau, on, *structure, self.snapshot.epoch
        return work.compute(f"Measuring conflict on the {on} graph", self.run.measure, *arguments)

    def learned(self) -> LearnedGraph:
        arguments = self.graph, self.snapshot, self.tau, self.delta, self.k
        return work.compute("Scoring candidate edges", rewiring.learned_graph, *arguments)

    def found_clusters(self) -> Clusters:
        return work.compute("Clustering", find_clusters, self.graph, self.snapshot, self.clusters)

    def layout(self) -> np.ndarray:
        return work.compute("Laying out the graph", layout_of, self.graph)

    def projection(self) -> Projection:
        """UMAP, or a PCA that says why it is one."""
        last = self.run.snapshot()
        if self.graph.num_nodes < UMAP_MIN_NODES:
            why = " UMAP needs more nodes."
        elif self.desk.standing and not self.desk.standing.paused:
            why = " UMAP follows once training pauses or ends."
        else:
            snapshots = (last,) if self.snapshot is last else (self.snapshot, last)
            if (xy := work.eventually("UMAP", umap_of, *snapshots)) is not None:
                return Projection(xy, "UMAP")
            why = " UMAP is not ready yet."
        return Projection(work.compute("Projecting", pca_of, self.snapshot), "PCA", why)


def trained_run(desk: Desk) -> Run:
    """The desk's run. Without one that has something to show, the page offers to train."""
    run, standing = desk.run, desk.standing
    if standing and not standing.error:
        identity, owner, waits = standing.run.id, visitors.owner(), not (run and run.snapshots)
        work.rerun_when(
            lambda: QUEUE.standing(identity, owner) is None or bool(waits and standing.run.rows[1:])
        )
        if waits:
            st.info(
                "Training is about to begin."
                + f" You are number {standing.place} in the queue." * bool(standing.place)
            )
            raise Halt
    if standing and standing.error:
        st.error(plain(standing.error), icon=":material/error:")
    elif run and run.snapshots:
        return run
    method = default_method(desk.graph)
    st.info(f"This page shows a trained model, and {plain(desk.graph.title)} has none open yet.")
    offer_training(f"Train {method_info(method).title}", desk.graph, method, {})
    raise Halt


def offer_training(
    label: str, graph: Graph, method: str, chosen: dict[str, Any], base: Run | None = None
) -> None:
    """A button that trains with `chosen`, on top of the settings of `base`."""
    if st.button(label, type="primary", icon=":material/play_arrow:"):
        with errors_shown():
            desks.train(graph, method, (changed_settings(base) if base else {}) | chosen)
            go_to("train")


def open_lens(
    desk: Desk,
    question: str,
    names: Sequence[str],
    idle: Sequence[str] = (),
    epoch: int | None = None,
    on: str = "original",
) -> Lens:
    """Draw the heading and the sliders in `names`. Those in `idle` have no effect just now."""
    run = trained_run(desk)
    with st.sidebar:
        for name in names:
            sliders.slider(name, run.default(name), run.graph, disabled=name in idle)
        values = {n: sliders.value_of(n, run.default(n), run.graph) for n in sliders.STOPS}
        lens = Lens(desk, run, _epoch_slider(run, epoch), **values)
        trained = run.trained_with
        active = {name: values[name] for name in names if name not in idle}
        changed = {n: value for n, value in active.items() if trained.get(n, value) != value}
        with st.container():
            if changed:
                _what_if(run, changed)
    sidebar.selection_box(desk)
    view = {name: value for name, value in active.items() if name != "kappa"} | {"on": on}
    what_if = bool(changed) or ("delta" in active and "delta" not in trained)
    heading(desk, question, view, what_if, lens.snapshot.epoch)
    return lens


def _epoch_slider(run: Run, default: int | None) -> Snapshot:
    epochs = [each.epoch for each in run.snapshots]
    if len(epochs) < 2:
        return run.snapshot()
    about = "Snapshots are kept at these epochs. The others are thinned out to save memory."
    default = epochs[-1] if default is None else default
    return run.snapshot(
        params.choice(st.select_slider, "Epoch", "epoch", epochs, default, help=about)
    )


def _what_if(run: Run, changed: dict[str, Any]) -> None:
    trained = ", ".join(f"{sliders.SYMBOLS[n]} = {run.trained_with[n]:g}" for n in changed)
    st.caption(f":orange[**What-if.**] These embeddings were trained with {trained}.")
    if run.settings.encoder != CUSTOM_ENCODER:
        offer_training("Retrain with these", run.graph, run.method, changed, base=run)


def heading(
    desk: Desk,
    question: str,
    view: dict[str, Any] | None = None,
    what_if: bool = False,
    epoch: int | None = None,
) -> None:
    run, badges = desk.run, []
    if run is not None:
        if run.status == "training":
            badges.append(f":blue-badge[Unfinished{f', at epoch {epoch}' * (epoch is not None)}]")
        elif epoch not in (None, run.epoch):
            badges.append(f":blue-badge[Epoch {epoch} of {run.epoch}]")
        badges += [":gray-badge[Stopped early]"] * (run.status == "stopped")
        badges += [":violet-badge[Saw labels]"] * run.saw_labels
        badges += [":orange-badge[What-if, not a trained result]"] * what_if
    with st.container(horizontal=True, vertical_alignment="center"):
        st.subheader(question, anchor=False, width="content")
        st.markdown(
            " ".join([f":gray[{plain(desk.title or desk.graph.title)}]", *badges]), width="stretch"
        )
        if run is not None and run.status != "training":
            takeaway_menu(run, desk.title, view or {})
