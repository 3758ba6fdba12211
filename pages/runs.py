"""What has been trained, and how much room does it take?"""

import pandas as pd
import streamlit as st

from gclviz.formatting import size_text
from gclviz.storage import disk, owners, run_file, store
from gclviz.ui.runs.actions import damaged_files, run_actions, state_of
from gclviz.ui.state import access, params, session, visitors
from gclviz.ui.state.navigation import go_to
from gclviz.ui.text import errors_shown
from gclviz.ui.widgets.heading import unsaved_warnings
from gclviz.ui.widgets.sidebar import run_labels, score_of

owner, runs = visitors.owner(), session.visible_runs()
labels, published = run_labels(runs, distinct=False), owners.held_by(owners.CLASS, "run")
st.subheader("Your runs", anchor=False)
unsaved_warnings()
damaged_files()

with st.sidebar:
    used, limit = disk.disk_use(), disk.disk_limit()
    st.progress(min(1.0, used / max(limit, 1)), f"Disk: {size_text(used)} of {size_text(limit)}")
    st.caption("Only caches and automatic runs are ever evicted. GCLVIZ_DISK_GB sets the limit.")
    upload = st.file_uploader(f"Open a run file ({run_file.SUFFIX})")
    if upload and st.button("Open this file", type="primary"):
        with errors_shown():
            disk.make_room()
            session.choose_run(store.add_file(upload, upload.name, owner).id)
            go_to("conflict")
    if visitors.is_host() and access.has_guests_data():
        with st.popover("Clear the guests' data", width="stretch"):
            st.markdown("Stop and delete their runs, comparisons and uploads? Yours stay.")
            st.button("Delete them all", type="primary", on_click=access.clear_guests)

graphs = access.own_graphs(owner, runs)
if not runs:
    st.info("There is no run yet.")
    if st.button("Train one", type="primary"):
        go_to("train")
else:
    rows = [
        {
            "run": labels[each.id],
            "graph": each.graph_name
            if ":" in each.graph_name
            else graphs.get(each.fingerprint, each.graph_title),
            "saved": pd.Timestamp(store.saved_at(each.id), unit="s", tz="UTC"),
            "state": state_of(each) + (", published" if each.id in published else ""),
            "epochs": each.epoch,
            "validation": score_of(each, "val"),
            "test": score_of(each, "test"),
            "before training": score_of(each, "untrained_test"),
            "size": size_text(each.bytes),
        }
        for each in runs
    ]
    at = next((row for row, each in enumerate(runs) if each.id == params.get("run")), 0)
    key = f"runs-{hash(tuple(labels))}"  # a row number must never outlive its list

    def clicked() -> None:
        picked = st.session_state[key]["selection"]
        rows = [row for row, _ in picked["cells"]] or picked["rows"]
        session.choose_run(runs[rows[0]].id)

    with st.container(horizontal=True, vertical_alignment="bottom"):
        run_actions(runs[at], runs[at].id in published, graphs.get(runs[at].fingerprint))
    st.caption("Click a row to choose it.")  # which also leaves the table's toolbar its room
    st.session_state[key] = {"selection": {"rows": [at], "cells": []}}
    saved = st.column_config.DatetimeColumn(
        format="D MMM YYYY, HH:mm", timezone=st.context.timezone
    )
    st.dataframe(
        pd.DataFrame(rows),
        hide_index=True,
        column_config={"saved": saved, "graph": st.column_config.TextColumn(width="medium")},
        on_select=clicked,
        selection_mode=["single-row-required", "single-cell"],
        key=key,
    )
