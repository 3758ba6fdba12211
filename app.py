"""`streamlit run app.py` starts the dashboard."""

import streamlit as st

import gclviz

gclviz.tune_process()

from gclviz.ui.app import server, shell  # noqa: E402  torch, which they load, must come second.

app = st.App(shell.main, **server.parts())
