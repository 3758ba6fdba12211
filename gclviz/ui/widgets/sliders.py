"""The sliders for τ, δ, k, κ and the cluster count."""

from typing import Any

import streamlit as st

from gclviz.graphs.graph import Graph
from gclviz.results.run import Run
from gclviz.settings import SPECS
from gclviz.ui.state import params

_TEMPERATURES = (0.02, 0.03, 0.05, 0.07, 0.1, 0.15, 0.2, 0.3, 0.4, 0.5, 0.7, 1.0, 1.5, 2.0)
STOPS: dict[str, tuple[float, ...]] = {
    "tau": _TEMPERATURES,
    "delta": (*(tenths / 10 for tenths in range(1, 21)), 2.5, 3.0),
    "k": (1, 2, 3, 4),
    "clusters": tuple(range(2, 31)),
    "kappa": _TEMPERATURES,
}


def value_of(name: str, default: float, graph: Graph) -> Any:
    value = params.setting(name) or default
    return min(value, graph.num_nodes) if name == "clusters" else value


def values_of(run: Run) -> dict[str, Any]:
    """Where all the sliders stand, on this page or another."""
    return {name: value_of(name, run.default(name), run.graph) for name in STOPS}


def stops_of(name: str, default: float, graph: Graph) -> list[float]:
    stops = [stop for stop in STOPS[name] if name != "clusters" or stop <= graph.num_nodes]
    return sorted({*stops, value_of(name, default, graph), default})


def slider(name: str, default: float, graph: Graph, disabled: bool = False) -> Any:
    value, spec = value_of(name, default, graph), SPECS[name]
    params.shown(
        st.select_slider,
        name,
        value,
        spec.label,
        stops_of(name, default, graph),
        format_func="{:g}".format,
        help=spec.help,
        disabled=disabled,
    )
    return value
