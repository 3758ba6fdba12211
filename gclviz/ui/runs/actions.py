"""What can be done with a stored run. Every control's key holds the run's id, so that a click
can never land on another run when the list changes underneath it."""

from functools import partial

import streamlit as st

from gclviz.files import home
from gclviz.jobs import training as queue
from gclviz.storage import owners, recovery, store
from gclviz.training import checkpoints
from gclviz.ui.state import params, session, visitors
from gclviz.ui.state.navigation import go_to
from gclviz.ui.text import plain
from gclviz.ui.widgets.export_menu import run_file_button


def state_of(run: store.RunInfo) -> str:
    if run.status != "training" or queue.status(run.id, visitors.owner()):
        return run.status
    return "training elsewhere" if checkpoints.trains_elsewhere(run.id) else "interrupted"


def run_actions(run: store.RunInfo, is_published: bool, graph_title: str | None) -> None:
    """`graph_title` is None for a graph from the catalogue."""
    owner, is_done = visitors.owner(), run.status != "training"
    is_own = owners.find(owner, "run", run.id) is not None
    # What the host does to a run, they do to the class's view of it too.
    holders = [owner, owners.CLASS] if visitors.is_host() and is_published else [owner]

    def rename(name: str) -> None:
        for holder in holders:
            if owners.find(holder, "run", run.id):
                owners.give(holder, "run", run.id, name.strip())

    def delete() -> None:
        for holder in holders:
            queue.remove(run.id, holder)
        if params.get("run") == run.id:
            params.forget("run")

    options = {"max_chars": 120, "disabled": not is_own}
    params.shown(st.text_input, f"name-{run.id}", run.title, "Name", on_change=rename, **options)
    if graph_title is not None:
        key, change = f"graph-name-{run.fingerprint}", partial(_rename_graph, run)
        params.shown(
            st.text_input, key, graph_title, "Its graph's name", on_change=change, **options
        )
    if st.button("Open", type="primary", key=f"open-{run.id}"):
        session.choose_run(run.id)
        go_to("conflict" if is_done else "train")
    if is_done:
        run_file_button(run.id, run.title, run.id)
    if is_published and visitors.is_host():
        unpublish = partial(store.remove_run, run.id, owners.CLASS)
        st.button("Unpublish", key=f"unpublish-{run.id}", on_click=unpublish)
    elif is_done and visitors.is_host() and visitors.is_room():
        about = "Everyone here can then open this run and its graph, and change neither."
        publish = partial(store.publish, run.id, run.title)
        st.button("Publish", key=f"publish-{run.id}", help=about, on_click=publish)
    with st.popover("Delete", disabled=not is_own, key=f"delete-{run.id}"):
        st.markdown(f"Delete **{plain(run.title)}**? This cannot be undone.")
        st.button("Delete it", type="primary", key=f"really-{run.id}", on_click=delete)


def _rename_graph(run: store.RunInfo, name: str) -> None:
    owners.give(visitors.owner(), "graph", run.fingerprint, name.strip())


def damaged_files() -> None:
    """They are skipped everywhere else."""
    holders = [owners.HOST, owners.CLASS] if visitors.is_host() else [visitors.owner()]
    for holder in holders:
        for damage in recovery.damage_of(holder):
            name = damage.path.relative_to(home())
            with st.container(horizontal=True, vertical_alignment="center"):
                st.warning(plain(f"{name}: {damage.problem}"), icon=":material/broken_image:")
                with st.popover("Delete", key=f"damaged-{holder}-{name}"):
                    key = f"really-{holder}-{name}"
                    st.button("Delete this file", type="primary", key=key, on_click=damage.delete)
