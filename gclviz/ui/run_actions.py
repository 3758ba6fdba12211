"""What can be done with a stored run. Every control's key holds the run's id, so that a click
can never land on another run when the list changes underneath it."""

from functools import partial

import streamlit as st

from gclviz.runs import claims, store
from gclviz.runs.queue import QUEUE
from gclviz.ui import desk, params, visitors
from gclviz.ui.navigation import go_to
from gclviz.ui.takeaway import run_file_button
from gclviz.ui.words import plain


def state_of(run: store.Listed) -> str:
    if run.status != "training" or QUEUE.standing(run.id, visitors.owner()):
        return run.status
    return "training in a shell" if store.trains_elsewhere(run.id) else "interrupted"


def run_actions(run: store.Listed, is_published: bool) -> None:
    owner, is_done = visitors.owner(), run.status != "training"
    is_own = claims.find(owner, "run", run.id) is not None
    # What the host does to a run, they do to the class's view of it too.
    holders = [owner, *[claims.CLASS] * (visitors.is_host() and is_published)]

    def rename(name: str) -> None:
        for holder in holders:
            if claims.find(holder, "run", run.id):
                claims.claim(holder, "run", run.id, name.strip())

    def delete() -> None:
        for holder in holders:
            QUEUE.remove(run.id, holder)
        if params.get("run") == run.id:
            params.forget("run")

    options = {"max_chars": 120, "disabled": not is_own}
    params.shown(st.text_input, f"name-{run.id}", run.title, "Name", on_change=rename, **options)
    if st.button("Open", type="primary", key=f"open-{run.id}"):
        desk.choose_run(run.id)
        go_to("conflict" if is_done else "train")
    if is_done:
        run_file_button(partial(store.load, run.id), run.title, run.id)
    if is_published and visitors.is_host():
        unpublish = partial(store.remove_run, run.id, claims.CLASS)
        st.button("Unpublish", key=f"unpublish-{run.id}", on_click=unpublish)
    elif is_done and visitors.is_host() and visitors.is_room():
        about = "Everyone here can then open this run and its graph, and change neither."
        publish = partial(store.publish, run.id, run.title)
        st.button("Publish", key=f"publish-{run.id}", help=about, on_click=publish)
    with st.popover("Delete", disabled=not is_own, key=f"delete-{run.id}"):
        st.markdown(f"Delete **{plain(run.title)}**? This cannot be undone.")
        st.button("Delete it", type="primary", key=f"really-{run.id}", on_click=delete)
