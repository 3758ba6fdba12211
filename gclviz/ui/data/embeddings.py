"""Embeddings from elsewhere on the Data page: what was read, and whose row is whose."""

from dataclasses import dataclass
from typing import Any

import streamlit as st

from gclviz.errors import GclvizError
from gclviz.graphs.graph import Graph
from gclviz.graphs.readers import Upload
from gclviz.graphs.readers.embeddings import read_embeddings
from gclviz.graphs.readers.row_order import OrderError, described, likely_orders
from gclviz.results.run import Run
from gclviz.storage import disk, store
from gclviz.training.api import from_embeddings
from gclviz.ui.state import work
from gclviz.ui.state.navigation import go_to
from gclviz.ui.state.session import choose_graph, choose_run
from gclviz.ui.text import errors_shown, plain

_QUESTION = (
    "The file has no node ids, and the edges do not tell whose row is whose. Choose the order of "
    "its rows. If it is none of these, save a table with a column of node ids."
)


@dataclass
class _Outcome:
    of: tuple[str, str, str | None]  # the file's id, the graph's fingerprint and the chosen order
    notes: list[str]
    error: GclvizError | None = None


def _notes_on(graph: Graph, file: Upload, order: str | None) -> list[str]:
    notes: list[str] = []
    rows = read_embeddings(file, graph, order, notes)
    return [f"{file.name} has {rows.shape[0]:,} rows of {rows.shape[1]:,} numbers.", *notes]


def _run_of(graph: Graph, file: Upload, order: str | None) -> Run:
    return from_embeddings(graph, file, f"Embeddings from {file.name}", order=order)


def offer(graph: Graph, given: Any, owner: str, is_new: bool) -> None:
    """Say how the file fits the graph, and offer to open it. `is_new`: so is the graph."""
    file = Upload(given.name, given.getvalue())
    with st.container(border=True):
        told, order = st.container(), None
        orders = likely_orders(graph) if ".npy" in file.name.lower() else {}
        if len(orders) > 1:
            order = st.radio(
                "Its rows are the nodes in",
                list(orders),
                None,
                lambda key: plain(described(graph, key, orders[key])),
                key=f"order-{given.file_id}-{graph.fingerprint}",
            )
        outcome, wanted = st.session_state.get("given"), (given.file_id, graph.fingerprint, order)
        if outcome is None or outcome.of != wanted:
            try:
                notes = work.compute("Reading the embeddings", _notes_on, graph, file, order)
                outcome = _Outcome(wanted, notes)
            except GclvizError as error:
                outcome = _Outcome(wanted, [], error.with_traceback(None))
            st.session_state["given"] = outcome
        if isinstance(outcome.error, OrderError):
            told.warning(_QUESTION, icon=":material/help:")
        elif outcome.error:
            told.error(plain(outcome.error), icon=":material/error:")
        else:
            told.markdown("\n".join(f"- {plain(note)}" for note in outcome.notes))
            if st.button("Explore these embeddings", type="primary"):
                with errors_shown():
                    disk.make_room()
                    run = work.compute("Scoring the embeddings", _run_of, graph, file, order)
                    if is_new:
                        store.add_graph(graph, owner)
                        choose_graph(graph.fingerprint)
                    store.add_run(run, owner)
                    choose_run(run.id)
                    go_to("conflict")
