"""What has been trained, and how much room does it take?"""

import pandas as pd
import streamlit as st

from gclviz.runs import archive, claims, store
from gclviz.runs.queue import QUEUE
from gclviz.ui import desk, visitors
from gclviz.ui.navigation import go_to
from gclviz.ui.run_actions import run_actions, state_of
from gclviz.ui.sidebar import run_labels, score_of
from gclviz.ui.words import errors_shown, size_text

owner, runs = visitors.owner(), desk.visible_runs()
labels, published = run_labels(runs, distinct=False), claims.held_by(claims.CLASS, "run")
st.subheader("Your runs", anchor=False)

with st.sidebar:
    used, limit = store.disk_use(), store.disk_limit()
    st.progress(min(1.0, used / max(limit, 1)), f"Disk: {size_text(used)} of {size_text(limit)}")
    st.caption("Only caches and automatic runs are ever evicted. GCLVIZ_DISK_GB sets the limit.")
    upload = st.file_uploader(f"Open a run file ({archive.SUFFIX})")
    if upload and st.button("Open this file", type="primary"):
        with errors_shown():
            store.make_room()
            desk.choose_run(store.add_file(upload, upload.name, owner).id)
            go_to("conflict")
    if visitors.is_host() and (guests := claims.guests()):
        with st.popover("Clear the guests' data", width="stretch"):
            st.markdown(f"Delete the runs and uploads of {len(guests):,} guests? Yours stay.")
            st.button("Delete them all", type="primary", on_click=QUEUE.remove_guests)

if not runs:
    st.info("There is no run yet.")
    if st.button("Train one", type="primary"):
        go_to("train")
else:
    rows = [
        {
            "run": labels[each.id],
            "graph": each.graph_name if ":" in each.graph_name else each.graph_title,
            "state": state_of(each) + ", published" * (each.id in published),
            "epochs": each.epoch,
            "validation": score_of(each, "val"),
            "test": score_of(each, "test"),
            "size": size_text(each.bytes),
        }
        for each in runs
    ]
    actions = st.container(horizontal=True, vertical_alignment="bottom")
    picked = st.dataframe(
        pd.DataFrame(rows),
        hide_index=True,
        on_select="rerun",
        selection_mode="single-row-required",
        key=f"runs-{hash(tuple(labels))}",  # a row number must never outlive its list
    )
    run = runs[next(iter(picked["selection"]["rows"]), 0)]
    with actions:
        run_actions(run, run.id in published)
