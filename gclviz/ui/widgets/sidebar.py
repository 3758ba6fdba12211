"""The pickers for the graph, the run and the selection."""

from collections import Counter, defaultdict
from contextlib import suppress
from dataclasses import fields

import streamlit as st

from gclviz.analysis.spread import feature_spread
from gclviz.errors import GclvizError
from gclviz.formatting import score_text
from gclviz.graphs import generated
from gclviz.graphs.catalogue import CATALOGUE, catalogue_key
from gclviz.graphs.downloads import is_present
from gclviz.graphs.lookup import matching
from gclviz.jobs import training as queue
from gclviz.registry import METHODS, default_method
from gclviz.results.run import GIVEN
from gclviz.results.showing import share_selection
from gclviz.settings import Settings, as_text
from gclviz.storage import store
from gclviz.training import checkpoints
from gclviz.ui.state import access, params, visitors, work
from gclviz.ui.state import session as sessions
from gclviz.ui.state.session import Session
from gclviz.ui.text import errors_shown, plain, terms

_LOOK_AROUND_SECONDS = 3
_SEARCHING = (
    "Type a name or part of one, any value in your columns, a word, or a condition such as "
    "`degree > 20` or `class: Theory`. What is selected is described under the maps."
)
_LOST_RUN = "The run in that link was deleted, is damaged, or is someone else's."


def open_session(train_at_first: bool = True) -> Session:
    """Draw the pickers, and open what they stand at."""
    runs, key, identity = sessions.visible_runs(), params.get("graph"), params.get("run")
    failed = queue.status(identity, visitors.owner())
    if identity and not failed and identity not in (each.id for each in runs):
        if (successor := sessions.successor_of(identity)) is not None:
            identity = successor
        elif not work.compute("Opening the link", access.adopt_linked, visitors.owner(), identity):
            st.toast(_LOST_RUN, icon=":material/link_off:", duration="long")
            params.forget("run")
        runs = sessions.visible_runs()
    key = catalogue_key(key) or key
    current = next((each for each in runs if each.id == identity), None)
    if current is None and not failed:
        current = next(
            (each for each in runs if key in ("", sessions.graph_key_of_run(each))), None
        )
    first_visit = train_at_first and current is None and not key and not failed
    key = sessions.graph_key_of_run(current) if current else key or generated.FIRST.name
    params.put("graph", key)
    with st.sidebar:
        _graph_picker(key, runs)
    if first_visit:
        graph = sessions.open_graph(key, runs)
        sessions.train(graph, default_method(graph), {}, keep=False)
        st.rerun()
    if current is None and not failed:
        session = Session(sessions.open_graph(key, runs), None)
    else:
        params.put("run", current.id if current else identity)
        with st.sidebar:
            _run_picker(current, [each for each in runs if sessions.graph_key_of_run(each) == key])
        try:
            session = sessions.open_run(params.get("run"), current.title if current else "")
        except GclvizError:
            if store.describe(params.get("run")) is None:  # found damaged only now
                st.rerun()
            raise
    if visitors.is_host():
        _share_selection(session)
        with st.sidebar:
            _others_training(session.run.id if session.run else "")
    return session


def _share_selection(session: Session) -> None:
    state = session.graph.fingerprint, session.selection.tobytes()
    if st.session_state.get("shared", (state[0], b"")) != state:
        share_selection(session.graph, session.selection)
    st.session_state["shared"] = state


@st.fragment(run_every=_LOOK_AROUND_SECONDS)
def _others_training(current: str) -> None:
    """Runs that a script or a shell trains, which may have begun since the page was drawn."""
    for identity in checkpoints.live_runs():
        if identity != current and (run := store.describe(identity)):
            label, icon = f"Training now: {plain(run.title)}", ":material/sensors:"
            if st.button(label, key=f"live-{identity}", icon=icon, width="stretch"):
                sessions.choose_run(identity)

                st.rerun()


def _graph_picker(key: str, runs: list[store.RunInfo]) -> None:
    titles = access.own_graphs(visitors.owner(), runs)
    for name, entry in CATALOGUE.items():
        titles[name] = entry.title + (
            " (download)" if entry.folder and not is_present(entry) else ""
        )
    for name in (key, *(each.graph_name for each in runs)):
        if name.startswith(f"{generated.NAME}:"):
            titles[name] = "Generated: " + name.partition(":")[2].replace(",", ", ")
    titles[generated.FIRST.name] = "Generated, for a first look"
    params.shown(
        st.selectbox,
        "graph",
        key if key in titles else None,
        "Graph",
        list(titles),
        format_func=distinct_labels(titles).__getitem__,
        on_change=sessions.choose_graph,
        help="Bring your own on the Data page.",
    )
    if key.partition(":")[0] == generated.NAME:
        dials = st.popover(
            "Generated, not real",
            icon=":material/tune:",
            width="stretch",
            key="dials",
            on_change="rerun",
        )
        if dials.open:
            with dials:
                _dials(key)


def distinct_labels(labels: dict[str, str]) -> dict[str, str]:
    """A select box knows its options by their labels, so no two may be the same."""
    counts = Counter(labels.values())
    return {
        key: f"{label} [{key[:4]}]" if counts[label] > 1 else label for key, label in labels.items()
    }


def _dials(key: str) -> None:
    recipe = generated.Recipe()
    with suppress(GclvizError):
        recipe = generated.Recipe.from_name(key)
    with st.form("recipe", border=False, width=520):
        values, columns = {}, st.columns(2, gap="medium")
        for number, dial in enumerate(fields(recipe)):
            low, high = (dial.type(end) for end in dial.metadata["range"])  # type: ignore[operator]
            widget = columns[number % 2].slider if high <= 50 else columns[number % 2].number_input
            now = dial.type(getattr(recipe, dial.name))  # type: ignore[operator]
            values[dial.name] = widget(
                dial.metadata["label"], low, high, now, help=dial.metadata["help"]
            )
        if st.form_submit_button("Generate", type="primary"):
            with errors_shown():
                sessions.choose_graph(generated.Recipe(**values).name)
                st.rerun()
    with errors_shown():
        graph = sessions.open_graph(key, [])
        eta = work.compute("Measuring inconsistency", feature_spread, graph)[2]
        st.caption(f"Measured on this graph's features: η = {eta:.3f}", help=terms()["eta"])


def run_labels(runs: list[store.RunInfo], distinct: bool = True) -> dict[str, str]:
    """Each run's method or name, with the settings that set it apart from its like."""
    kinds = defaultdict(list)
    for each in runs:
        kinds[each.method, each.fingerprint, each.preset].append(each)
    labels = {}
    for alike in kinds.values():
        info = METHODS.get(alike[0].method, GIVEN)
        apart = [
            name
            for name in info.setting_names
            if any(each.settings.get(name) != alike[0].settings.get(name) for each in alike)
        ]
        for each in alike:
            details = [f"{name} {as_text(each.settings.get(name))}" for name in apart[:3]]
            stopped = [f"stopped at {each.epoch}"] if each.status == "stopped" else []
            parts = [each.name] if each.name else [each.own_title or info.title, *details, *stopped]
            if each.preset != Settings.preset and info is not GIVEN:
                parts.insert(1, f"{each.preset} preset")
            labels[each.id] = ", ".join(parts)
    labels = {each.id: labels[each.id] for each in runs}
    return distinct_labels(labels) if distinct else labels


def score_of(listed: store.RunInfo, kind: str) -> str:
    metric = "auc" if listed.settings["task"] == "anomaly" else "accuracy"
    return score_text(listed.metrics.get(f"{kind}_{metric}"), metric)


def _run_picker(current: store.RunInfo | None, runs: list[store.RunInfo]) -> None:
    labels = run_labels(runs)
    params.shown(
        st.selectbox,
        "run",
        current.id if current else None,
        "Run",
        list(labels),
        format_func=labels.__getitem__,
        on_change=sessions.choose_run,
    )


def selection_box(session: Session) -> None:
    def search(typed: str) -> None:
        if not (words := typed.strip()):
            session.select([])
        elif len(found := matching(session.graph, words)):
            session.select(found)
        else:
            st.toast(f"No name, column or word matches “{plain(words)}”. The selection stays.")

    nodes = session.selection
    name = session.graph.names[nodes[0]] if len(nodes) == 1 else ""
    with st.sidebar:
        hint = f"{len(nodes):,} nodes selected" if len(nodes) > 1 else "Click, lasso or search"
        options = {"placeholder": hint, "help": _SEARCHING}
        params.shown(st.text_input, "node", name, "Selection", on_change=search, **options)
        if len(nodes):
            st.button(
                "Clear selection",
                type="tertiary",
                icon=":material/close:",
                on_click=session.select,
                args=([],),
            )
