"""The pages, in order."""

from typing import Any, NoReturn

import streamlit as st

from gclviz.files import RESOURCES

PAGES = (
    "train",
    "conflict",
    "change",
    "health",
    "edges",
    "embeddings",
    "clusters",
    "anomalies",
    "compare",
    "learn",
    "data",
    "runs",
)


def page(name: str) -> Any:
    script = RESOURCES / "pages" / f"{name}.py"
    return st.Page(script, title=name.title(), url_path=name, default=name == PAGES[0])


def go_to(name: str) -> NoReturn:
    st.switch_page(page(name))
