"""What has been trained, and how much room does it take?"""

from functools import partial

import pandas as pd
import streamlit as st

from gclviz.runs import archive, claims, store
from gclviz.runs.queue import QUEUE
from gclviz.ui import desk, params, visitors
from gclviz.ui.navigation import go_to
from gclviz.ui.sidebar import run_labels, score_of
from gclviz.ui.takeaway import run_file_button
from gclviz.ui.words import errors_shown, plain, size_text

owner, runs = visitors.owner(), desk.visible_runs()
labels, published = run_labels(runs), claims.held_by(claims.CLASS, "run")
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
            "graph": each.graph_title,
            "state": "interrupted"
            if each.status == "training" and not QUEUE.standing(each.id, owner)
            else each.status + ", published" * (each.id in published),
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
    is_own = claims.find(owner, "run", run.id) is not None
    with actions:
        name = st.text_input(
            "Name", run.title, max_chars=120, disabled=not is_own, key=f"name-{run.id}"
        ).strip()
        if is_own and name and name != run.title:
            for holder in [owner, *[claims.CLASS] * (visitors.is_host() and run.id in published)]:
                claims.claim(holder, "run", run.id, name)
            st.rerun()
        if st.button("Open", type="primary"):
            desk.choose_run(run.id)
            go_to("train" if run.status == "training" else "conflict")
        if run.status != "training":
            run_file_button(partial(store.load, run.id), run.title)
        if visitors.is_host() and visitors.is_room() and run.status != "training":
            if run.id in published:
                st.button("Unpublish", on_click=store.remove_run, args=(run.id, claims.CLASS))
            else:
                about = "Everyone here can then open this run and its graph, and change neither."
                st.button("Publish", help=about, on_click=store.publish, args=(run.id, run.title))
        with st.popover("Delete", disabled=not is_own, key=f"delete-{run.id}"):
            st.markdown(f"Delete **{plain(run.title)}**? This cannot be undone.")
            if st.button("Delete it", type="primary"):
                QUEUE.remove(run.id, owner)
                if params.get("run") == run.id:
                    params.forget("run")
                st.rerun()
