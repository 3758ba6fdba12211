"""Tables of nodes, in which a click selects."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd
import streamlit as st

from gclviz.figures.colouring import by_class
from gclviz.figures.scene import highest
from gclviz.ui.state.session import Session
from gclviz.ui.text import terms


def number_columns(table: pd.DataFrame) -> dict[str, Any]:
    """Three significant digits, and each term's definition as help."""
    return {
        name: st.column_config.NumberColumn(format="%.3g", help=terms().get(name))
        for name, column in table.items()
        if column.dtype.kind == "f"
    }


def node_table(
    session: Session, key: str, nodes: np.ndarray, columns: Mapping[str, Any], height: int = 320
) -> None:
    """A row for each of `nodes`. Each column holds a value for every node of the graph."""
    graph, classes = session.graph, by_class(session.graph)
    table = {
        "": np.where(np.isin(nodes, session.selection), "●", ""),
        "node": graph.captions[nodes],
    }
    if graph.labels is not None:
        table["class"] = np.array(classes.names, object)[classes.codes[nodes]]
    frame = pd.DataFrame(table | {name: np.asarray(v)[nodes] for name, v in columns.items()})

    # A cell that stays chosen reports no further click, so the table is made anew once its node
    # has been let go of.
    turn, last = st.session_state.get(f"clicked-{key}", (0, None))
    if last is not None and [last] != session.selection.tolist():
        turn += 1
        st.session_state[f"clicked-{key}"] = turn, None

    def clicked() -> None:
        for row, _ in st.session_state[f"table-{key}-{turn}"]["selection"]["cells"]:
            session.select(nodes[row : row + 1].tolist())
            st.session_state[f"clicked-{key}"] = turn, int(nodes[row])

    st.dataframe(
        frame,
        height=min(height, 30 * len(frame) + 38),
        row_height=30,
        hide_index=True,
        column_config=number_columns(frame) | {"": st.column_config.TextColumn(width=28)},
        key=f"table-{key}-{turn}",
        on_select=clicked,
        selection_mode="single-cell",
    )


def ranked(values: Any, among: np.ndarray, count: int = 100) -> np.ndarray:
    """The highest nodes, within `among` if that holds several."""
    values = np.asarray(values)
    return among[highest(values[among], count)] if len(among) > 1 else highest(values, count)
