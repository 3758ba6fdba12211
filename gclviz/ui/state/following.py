"""Pictures that follow a slider while it is dragged.

Streamlit hears of a slider only on release. Until then the browser asks here for each stop that the
thumb passes, and gets the very figure that the page would draw there.
"""

import secrets
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any
from weakref import WeakValueDictionary

import streamlit as st

from gclviz.errors import GclvizError
from gclviz.figures.style import Figure, to_json
from gclviz.jobs.scheduler import JOBS, Call
from gclviz.results.view import RunView

# Up to this size, the browser also asks for the stops on either side of a slider that is in hand.
_AHEAD_NODES = 25_000
Draw = Callable[[RunView], Figure]  # it runs outside any rerun, so it must not call Streamlit


@dataclass(frozen=True, eq=False)
class Follower:
    view: RunView
    draw: Draw
    stops: Mapping[str, Mapping[str, float]]  # by slider: its values, by the text that it shows
    token: str = field(default_factory=lambda: secrets.token_urlsafe(16))


# Each lives as long as its browser tab's state holds it, and only that tab knows its token.
_followers: WeakValueDictionary[str, Follower] = WeakValueDictionary()


def offer(key: str, follower: Follower) -> dict[str, Any]:
    """What the chart `key` needs to ask for other stops."""
    st.session_state.setdefault("followers", {})[key] = _followers[follower.token] = follower
    at = {name: f"{getattr(follower.view, name):g}" for name in follower.stops}
    is_cheap = follower.view.graph.num_nodes <= _AHEAD_NODES
    stops = {name: list(texts) if is_cheap else [] for name, texts in follower.stops.items()}
    return {"token": follower.token, "at": at, "stops": stops}


def _drawn(follower: Follower, view: RunView) -> str:
    return to_json(follower.draw(view))


def figure_at(token: str, texts: Mapping[str, str]) -> str:
    """As JSON. Only the stops that the sliders have can be asked for."""
    follower = _followers.get(token)
    if follower is None or not all(t in follower.stops.get(n, ()) for n, t in texts.items()):
        raise GclvizError("That chart is no longer on a page, or has no such stop.")
    values: dict[str, Any] = {name: follower.stops[name][text] for name, text in texts.items()}
    view = RunView.of(follower.view, **values)
    return JOBS.submit(Call("view", _drawn, follower, view), token).result()
