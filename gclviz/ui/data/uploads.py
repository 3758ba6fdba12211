"""Users' files on the Data page: reading them, and showing what was read."""

import json
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

import streamlit as st

from gclviz.analysis.memo import memoised
from gclviz.errors import GclvizError
from gclviz.figures.data import class_balance, degree_distribution
from gclviz.graphs.graph import Graph
from gclviz.graphs.readers import ROLES, Column, Reading, Upload, advising, read_graph
from gclviz.graphs.summary import summarise
from gclviz.ui.state import params, work
from gclviz.ui.text import plain, terms
from gclviz.ui.widgets.chart import chart

_MAX_PICKERS = 12
_SINGLE_ROLES = ("source", "target", "weight", "id", "label", "split")


@dataclass
class _Attempt:
    """One pair of files, the user's say in their columns, and how the last reading went."""

    files: dict[str, str]  # the id of the file that each table was given in
    roles: dict[str, dict[str, str]] = field(default_factory=dict)
    read_with: str | None = None
    reading: Reading | None = None
    error: str = ""
    columns: Sequence[Column] = ()


def _read(file: Upload, nodes: Upload | None, roles: str) -> Reading:
    with advising("page"):
        return read_graph(file, nodes, columns=json.loads(roles))


def read_uploads(file: Any, nodes: Any) -> Graph | None:
    """Draw a picker for each column's role. None, with the cause shown, on a refusal."""
    files = {"edges": file.file_id, "nodes": (nodes or file).file_id}
    attempt = st.session_state.get("attempt") or _Attempt({})
    if attempt.files != files:
        kept = {t: roles for t, roles in attempt.roles.items() if attempt.files[t] == files[t]}
        attempt = st.session_state["attempt"] = _Attempt(files, kept)
    if (roles := json.dumps(attempt.roles)) != attempt.read_with:
        uploads = [each and Upload(each.name, each.getvalue()) for each in (file, nodes)]
        try:
            attempt.reading = work.compute("Reading the file", _read, *uploads, roles)
            attempt.columns, attempt.error = attempt.reading.columns, ""
        except GclvizError as error:
            attempt.reading, attempt.error = None, str(error)
            # A question about one table leaves the other's pickers in place.
            asked = getattr(error, "columns", ())
            others = [c for c in attempt.columns if c.table not in {each.table for each in asked}]
            attempt.columns = [*others, *asked]
        attempt.read_with = roles
    with st.container():
        if attempt.error:
            st.error(plain(attempt.error), icon=":material/error:")
    for table in ROLES:
        _role_pickers(attempt, table, [each for each in attempt.columns if each.table == table])
    return attempt.reading.graph if attempt.reading else None


def _role_pickers(attempt: _Attempt, table: str, columns: list[Column]) -> None:
    if not columns:
        return
    chosen = attempt.roles.get(table, {})

    def assign(name: str, role: str) -> None:
        kept = {n: r for n, r in chosen.items() if r != role or role not in _SINGLE_ROLES}
        attempt.roles[table] = kept | {name: role}

    with st.container(horizontal=True, vertical_alignment="bottom"):
        st.markdown(f"**{table[:-1].title()} columns**", width=100)
        listed = columns
        if len(columns) > _MAX_PICKERS:
            listed = sorted(columns, key=lambda each: each.role not in _SINGLE_ROLES)[
                : _MAX_PICKERS // 2
            ]
            rest = {each.name: each for each in columns if each not in listed}
            other = st.selectbox(f"{len(rest):,} more", rest, None, key=f"more-{table}", width=150)
            listed += [rest[other]] if other else []
        for column in listed:
            params.shown(
                st.selectbox,
                f"role-{table}-{column.name}",
                chosen.get(column.name, column.role),
                plain(column.name),
                ROLES[table],
                help=plain(column.detail) or None,
                width=130,
                on_change=lambda role, name=column.name: assign(name, role),  # type: ignore[misc]
            )


_summary = memoised(summarise)


def describe(graph: Graph) -> None:
    facts = work.compute("Counting", _summary, graph)
    parts, degrees = facts["components"], facts["degrees"]
    cells = {
        "Nodes": (f"{facts['nodes']:,}", f"{degrees['isolated']:,} are isolated."),
        "Edges": (f"{facts['edges']:,}", "Undirected pairs, without repeats or self-loops."),
        "Features": (f"{facts['features']:,}", "With none, models read spectral features."),
        "Classes": (f"{facts['classes']:,}", f"{facts['unlabelled']:,} nodes have no label."),
        "Components": (f"{parts['count']:,}", f"The largest has {parts['largest']:,} nodes."),
        "Homophily": (
            "–" if facts["homophily"] is None else f"{facts['homophily']:.2f}",
            terms()["homophily"],
        ),
    }
    for column, (label, (value, about)) in zip(st.columns(len(cells)), cells.items(), strict=True):
        column.metric(label, value, help=about)
    notes = list(graph.notes)
    if facts["weighted"]:
        old = "as they are. Bring the graph again, and they will be in units of their median"
        unit = "in units of their median" if graph.relative_weights else old
        notes.append(f"Its edges are weighted, and the weights reach the GCN {unit}.")
    if split := facts["split"]:
        notes.append(
            "Its own split: " + ", ".join(f"{n:,} {part}" for part, n in split.items()) + "."
        )
    if graph.credit:
        notes.append(f"Credit: {graph.credit}")
    st.markdown("\n".join(f"- {plain(note)}" for note in notes))
    left, right = st.columns(2)
    with left:
        chart("degrees", degree_distribution(graph), 300)
    with right:
        if graph.labels is None:
            st.info("There are no labels. Training works; scores and views by class are left out.")
        else:
            chart("balance", class_balance(graph), 300)
