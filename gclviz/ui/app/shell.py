"""What every rerun does: navigation, the URL, and errors as messages."""

from contextlib import suppress
from functools import cache
from pathlib import Path

import streamlit as st

from gclviz.files import ASSETS
from gclviz.ui.app import engine
from gclviz.ui.state import params
from gclviz.ui.state.navigation import PAGES, page
from gclviz.ui.text import Halt, errors_shown


@cache
def _asset(path: Path) -> str:
    return path.read_text(encoding="utf-8")


def main() -> None:
    icon = _asset(ASSETS / "icon.svg")
    st.set_page_config(page_icon=icon, layout="wide", initial_sidebar_state=250)
    st.logo(_asset(ASSETS / "logo.svg"), icon_image=icon, size="large")
    st.html(f"<style>{_asset(ASSETS / 'app.css')}{_asset(ASSETS / 'chart.css')}</style>")
    current = st.navigation([page(name) for name in PAGES], position="top")
    engine.wait()
    from gclviz.ui.state import work

    params.read_url(current.title)
    work.begin()

    with suppress(Halt), errors_shown():
        current.run()
    work.end()
    params.write_url(current.title)
