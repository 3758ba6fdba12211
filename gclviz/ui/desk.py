"""The one graph, run and selection that all pages share, and what this visitor may open."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
import streamlit as st

from gclviz.analysis.memo import memoised
from gclviz.errors import GclvizError
from gclviz.figures.scene import NONE
from gclviz.graphs import generated
from gclviz.graphs.graph import Graph
from gclviz.graphs.loading import load_named
from gclviz.runs import claims, store
from gclviz.runs.api import new_run
from gclviz.runs.queue import QUEUE, Standing
from gclviz.runs.run import Run, run_id
from gclviz.settings import SPECS
from gclviz.ui import params, visitors, work

GUEST_NODES, GUEST_EDGES = 50_000, 500_000  # of a generated graph


@dataclass(frozen=True)
class Desk:
    graph: Graph
    run: Run | None  # a copy that holds still, while the run trains
    title: str = ""  # what this visitor calls the run
    standing: Standing | None = None

    @property
    def selection(self) -> np.ndarray:
        node = self.graph.index_of.get(params.get("node")) if params.get("node") else None
        if node is not None:
            return np.array([node])
        fingerprint, nodes = st.session_state.get("selection", ("", NONE))
        return nodes if fingerprint == self.graph.fingerprint else NONE

    def select(self, nodes: Iterable[int]) -> None:
        chosen = np.unique(np.array([n for n in nodes if 0 <= n < self.graph.num_nodes], np.int64))
        params.forget("node")
        st.session_state["selection"] = self.graph.fingerprint, chosen if len(chosen) > 1 else NONE
        if len(chosen) == 1:
            params.put("node", self.graph.names[chosen[0]])

    def pick(self, nodes: list[int]) -> None:
        """A click or a lasso. A click on the selected node lets go of it."""
        self.select([] if nodes == self.selection.tolist() else nodes)

    def focus(self, importance: Any) -> int:
        """The one node to inspect: the most important in the selection, or else of all."""
        values, among = np.nan_to_num(np.asarray(importance), nan=-np.inf), self.selection
        return int(among[values[among].argmax()] if len(among) else values.argmax())


def key_of(graph: Graph) -> str:
    return graph.name or graph.fingerprint


def key_of_listed(listed: store.Listed) -> str:
    return listed.graph_name or listed.fingerprint


def visible_runs() -> list[store.Listed]:
    """The visitor's own, newest first, and then the published ones."""
    own = store.runs_of(visitors.owner())
    held = {each.id for each in own}
    return own + [each for each in store.runs_of(claims.CLASS) if each.id not in held]


def own_graphs(runs: list[store.Listed]) -> dict[str, str]:
    """The titles of the graphs from outside the catalogue, by fingerprint."""
    uploads = {key: each.name for key, each in claims.held_by(visitors.owner(), "graph").items()}
    return {each.fingerprint: each.graph_title for each in runs if not each.graph_name} | uploads


@memoised
def named_graph(name: str) -> Graph:
    return load_named(name)


def open_graph(key: str, runs: list[store.Listed]) -> Graph:
    if claims.is_key(key):
        if key not in own_graphs(runs):
            raise GclvizError("That graph was deleted, or is someone else's. Pick another.")
        return work.compute("Opening the graph", store.load_graph, key)
    if ":" in key and not visitors.is_host():
        recipe = generated.Recipe.from_name(key)
        if recipe.nodes > GUEST_NODES or recipe.nodes * recipe.degree > 2 * GUEST_EDGES:
            raise GclvizError(
                f"On a shared server, a generated graph has at most {GUEST_NODES:,} nodes and "
                f"{GUEST_EDGES:,} edges."
            )
    return work.compute("Fetching the graph", named_graph, key)


def adopt_linked(identity: str) -> bool:
    """Take up the run in someone's link, if anyone could have trained it from the catalogue."""
    listed = store.describe(identity)
    if listed is None or not listed.graph_name:
        return False
    run, graph = store.load(identity), open_graph(listed.graph_name, [])
    if identity != run_id(graph, run.method, run.settings):
        return False
    QUEUE.submit(run, visitors.owner(), keep=False)
    return True


def open_run(identity: str, title: str) -> Desk:
    standing = QUEUE.standing(identity, visitors.owner())
    if standing is None:
        run = store.load_if_open(identity) or work.compute("Opening the run", store.load, identity)
    else:
        run = standing.run.until(standing.epoch)
    return Desk(run.graph, run, title or run.title, standing)


def choose_graph(key: str) -> None:
    params.forget("run", "node", "method", "epoch", "sample", *SPECS)
    params.put("graph", key)


def choose_run(identity: str) -> None:
    params.forget("method", "epoch", *SPECS)
    params.put("run", identity)


def train(graph: Graph, method: str, chosen: Mapping[str, Any], keep: bool = True) -> Run:
    """Queue a run, and make it the current one."""
    run = new_run(graph, method, dict(chosen))
    QUEUE.submit(run, visitors.owner(), keep)
    params.put("graph", key_of(graph))
    choose_run(run.id)
    return run
