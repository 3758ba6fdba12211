"""`streamlit run app.py` starts the dashboard."""

import streamlit as st

from gclviz.ui import server, shell

app = st.App(shell.main, **server.parts())
