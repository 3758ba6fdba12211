"""Scripts in assets/ that change how a page answers the keyboard or the mouse, and draw nothing."""

from functools import cache
from typing import Any

import streamlit as st

from gclviz.files import asset_text


@cache
def _component(name: str) -> Any:
    script = asset_text(f"{name}.js")
    hidden = f".st-key-script-{name} {{ display: none; }}"
    return st.components.v2.component(f"gclviz_{name}", js=script, css=hidden, isolate_styles=False)


def script(name: str) -> None:
    """In force for as long as the page calls this, which it may do once in a rerun."""
    _component(name)(key=f"script-{name}")
