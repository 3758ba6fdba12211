"""What every rerun does: navigation, the URL, and errors as messages."""

from contextlib import suppress

import streamlit as st

from gclviz.files import asset_text
from gclviz.ui.app import engine
from gclviz.ui.state import params
from gclviz.ui.state.navigation import PAGES, page
from gclviz.ui.text import Halt, errors_shown


def main() -> None:
    icon = asset_text("icon.svg")
    st.set_page_config(page_icon=icon, layout="wide", initial_sidebar_state=250)
    st.logo(asset_text("logo.svg"), icon_image=icon, size="large")
    st.html(f"<style>{asset_text('app.css', 'chart.css')}</style>")
    current = st.navigation([page(name) for name in PAGES], position="top")
    engine.wait()
    from gclviz.ui.state import work

    params.read_url(current.title)
    work.begin()

    with suppress(Halt), errors_shown():
        current.run()
    work.end()
    params.write_url(current.title)
