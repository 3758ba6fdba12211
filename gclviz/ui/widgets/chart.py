"""The Python end of the chart bridge, assets/chart.js."""

from collections.abc import Callable
from functools import cache
from typing import Any

import streamlit as st

from gclviz.figures.style import Figure, to_json
from gclviz.files import asset_text
from gclviz.ui.state import following, params
from gclviz.ui.widgets import chart_files

# Maps fill the window, under one row of controls or none.
TALL, TALLER = "clamp(420px, 100vh - 290px, 44vw)", "clamp(460px, 100vh - 210px, 48vw)"
OnPick = Callable[[list[int]], None]


@cache
def _bridge() -> Any:
    script = asset_text("edge_layer.js", "chart.js", "follow.js", "save.js")
    return st.components.v2.component(
        "gclviz_chart", js=script, css=asset_text("save.css"), isolate_styles=False
    )


def chart(
    key: str,
    figure: Figure,
    height: int | str = 440,
    on_pick: OnPick | None = None,
    follower: following.Follower | None = None,
) -> None:
    """`height` is in pixels or any CSS length. `on_pick` gets the nodes of a click or a lasso."""
    state_key = f"chart-{key}"

    def picked() -> None:
        event = st.session_state[state_key].get("picked")
        if on_pick and event:
            on_pick([node for node in event["nodes"] if isinstance(node, int)])

    # A file goes out with each rerun until the browser has it, as the next may overtake one.
    files = st.session_state.setdefault("chart files", {})

    def saved() -> None:
        wanted = st.session_state[state_key].get("save") or {}
        files.pop(key, None)
        if "format" in wanted:
            files[key] = chart_files.answer(figure, wanted)

    data: dict[str, Any] = {"key": key, "figure": to_json(figure), "picks": on_pick is not None}
    data["height"] = f"{height}px" if isinstance(height, int) else height
    data["file"], data["subject"] = files.get(key), params.peek("graph")
    data["follows"] = follower and following.offer(key, follower)
    _bridge()(key=state_key, data=data, on_picked_change=picked, on_save_change=saved)
