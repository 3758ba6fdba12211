"""The one graph, run and selection that all pages share."""

import hashlib
import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
import streamlit as st

from gclviz.analysis.memo import memoised
from gclviz.figures.scene import NONE
from gclviz.graphs.graph import Graph
from gclviz.graphs.lookup import node_key
from gclviz.jobs import training as queue
from gclviz.jobs.training import TrainingStatus
from gclviz.results.run import Run
from gclviz.settings import SPECS
from gclviz.storage import owners, store
from gclviz.training.api import new_run
from gclviz.ui.state import access, params, visitors, work

_IN_ADDRESS = 400  # the most selected nodes that the URL lists
_REMEMBERED = 10  # larger selections, for the Back button


@memoised
def _tag(graph: Graph) -> str:
    """Of its nodes in their order, so that a selection passes to a changed graph, and no other."""
    return node_key(graph)[:4] + hashlib.sha256("".join(graph.node_names).encode()).hexdigest()[:2]


@dataclass(frozen=True)
class Session:
    graph: Graph
    run: Run | None  # a copy that holds still, while the run trains
    title: str = ""  # what this visitor calls the run
    status: TrainingStatus | None = None

    @property
    def selection(self) -> np.ndarray:
        node = self.graph.index_of.get(params.get("node")) if params.get("node") else None
        if node is not None:
            return np.array([node])
        tag, _, listed = params.get("nodes").partition("-")
        if tag != _tag(self.graph):
            return NONE
        if listed.startswith("many"):
            return st.session_state.get("selections", {}).get(listed, NONE)
        return self._among(map(int, re.findall(r"\d{1,9}", listed)))

    def _among(self, nodes: Iterable[int]) -> np.ndarray:
        return np.unique(np.array([n for n in nodes if 0 <= n < self.graph.num_nodes], np.int64))

    def select(self, nodes: Iterable[int]) -> None:
        chosen, tag = self._among(nodes), _tag(self.graph)
        params.forget("node", "nodes", "cluster")
        if len(chosen) == 1:
            params.put("node", self.graph.names[chosen[0]])
        elif len(chosen) > _IN_ADDRESS:
            key = "many" + hashlib.sha256(tag.encode() + chosen.tobytes()).hexdigest()[:8]
            earlier = list(st.session_state.get("selections", {}).items())[-_REMEMBERED:]
            st.session_state["selections"] = dict(earlier) | {key: chosen}
            params.put("nodes", f"{tag}-{key}")
        elif len(chosen):
            params.put("nodes", f"{tag}-{'.'.join(map(str, chosen))}")

    def pick(self, nodes: list[int]) -> None:
        """A click or a lasso. A click on the selected node lets go of it."""
        self.select([] if nodes == self.selection.tolist() else nodes)

    def focus(self, importance: Any) -> int:
        """The one node to inspect: the most important in the selection, or else of all."""
        values, among = np.nan_to_num(np.asarray(importance), nan=-np.inf), self.selection
        return int(among[values[among].argmax()] if len(among) else values.argmax())


def key_of(graph: Graph) -> str:
    return graph.name or graph.fingerprint


def graph_key_of_run(run: store.RunInfo) -> str:
    return run.graph_name or run.fingerprint


def visible_runs() -> list[store.RunInfo]:
    return access.visible_runs(visitors.owner())


def open_graph(key: str, runs: list[store.RunInfo]) -> Graph:
    access.check_graph(visitors.owner(), key, runs)
    if owners.is_key(key):
        return work.compute("Opening the graph", store.load_graph, key)
    return work.compute("Fetching the graph", access.named_graph, key)


def open_run(identity: str, title: str) -> Session:
    status = queue.status(identity, visitors.owner())
    if status is None:
        run = store.load_if_open(identity) or work.compute("Opening the run", store.load, identity)
    else:
        run = status.run.until(status.epoch)
    return Session(run.graph, run, title or run.title, status)


def choose_graph(key: str) -> None:
    params.forget("run", "node", "nodes", "by", "cluster", "method", "epoch", "sample", *SPECS)
    params.put("graph", key)


def choose_run(identity: str) -> None:
    params.forget("method", "epoch", *SPECS)
    params.put("run", identity)


def succeed(identity: str, successor: str | None) -> None:
    """Stopping a run gives it a new id, while earlier addresses still hold the old one."""
    st.session_state.setdefault("successors", {})[identity] = successor or ""
    choose_run(successor) if successor else params.forget("run")


def successor_of(identity: str) -> str | None:
    return st.session_state.get("successors", {}).get(identity)


def train(graph: Graph, method: str, chosen: Mapping[str, Any], keep: bool = True) -> Run:
    """Queue a run, and make it the current one."""
    run = new_run(graph, method, dict(chosen))
    queue.submit(run, visitors.owner(), keep)
    params.put("graph", key_of(graph))
    choose_run(run.id)
    return run
