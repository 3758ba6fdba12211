"""The tab that sets two runs side by side, node by node."""

from typing import Any

import numpy as np
import streamlit as st

from gclviz.analysis import mistakes
from gclviz.analysis.conflict import COLUMNS
from gclviz.analysis.memo import memoised
from gclviz.analysis.mistakes import ONLY_FIRST, ONLY_SECOND, UNTESTED, mistakes_of
from gclviz.figures import mistakes as figures
from gclviz.figures.colouring import Colouring, by_class
from gclviz.figures.maps import embedding_map
from gclviz.figures.scene import Scene
from gclviz.figures.style import short
from gclviz.formatting import score_text
from gclviz.graphs.graph import Graph
from gclviz.graphs.lookup import node_key
from gclviz.jobs import training as queue
from gclviz.registry import method_info
from gclviz.results.pairs import on_equal_terms
from gclviz.results.run import Run
from gclviz.results.view import RunView
from gclviz.runs.comparisons import own_settings, usual_pair
from gclviz.storage.store import RunInfo
from gclviz.training.api import new_run
from gclviz.ui.state import params, visitors, work
from gclviz.ui.state import session as sessions
from gclviz.ui.state.session import Session
from gclviz.ui.text import Halt, errors_shown, plain, terms
from gclviz.ui.widgets import sidebar, sliders, trials
from gclviz.ui.widgets import view as views
from gclviz.ui.widgets.card import selection_card
from gclviz.ui.widgets.chart import chart
from gclviz.ui.widgets.offers import trained_run
from gclviz.ui.widgets.tables import node_table, ranked

_MAPS = "clamp(360px, 100vh - 350px, 36vw)"


def _offer_rival(session: Session, run: Run) -> None:
    """The method that the open run's sets out to improve, or the other way round."""
    pair = usual_pair(run.settings.task)
    method = pair[run.method == pair[0]]
    chosen = own_settings(
        method, trials.inherited(session, run.method if run.method in pair else None)
    )
    label = f"Train {method_info(method).title} to compare"
    if st.button(label, type="primary", icon=":material/play_arrow:"):
        with errors_shown():
            rival = new_run(run.graph, method, chosen | {"seed": run.settings.seed})
            queue.submit(rival, visitors.owner())
            params.put("other", rival.id)
            st.rerun()


_node_key = memoised(node_key)


def _has_nodes_of(run: RunInfo, graph: Graph) -> bool:
    is_same = run.content == graph.content_key or run.fingerprint == graph.fingerprint
    return is_same or run.nodes == _node_key(graph) or run.graph_name == graph.name != ""


def _second_run(session: Session, first: Run) -> tuple[Run, str, str]:
    """Draw its picker. Returns the run, and what the two are called."""
    runs = [each for each in sessions.visible_runs() if _has_nodes_of(each, first.graph)]
    labels = sidebar.run_labels(runs, distinct=False)
    for each in runs:
        if each.fingerprint != first.graph.fingerprint:
            labels[each.id] += f", {each.graph_title.removeprefix(f'{first.graph.title}, ')}"
    labels = sidebar.distinct_labels(labels)
    others = [each.id for each in runs if each.id != first.id]
    failed = queue.status(params.get("other"), visitors.owner())
    if failed and failed.error:
        st.error(plain(failed.error), icon=":material/error:")
    if not others:
        st.info(f"{plain(first.graph.title)} has only this one run. A second can be of any method.")
        _offer_rival(session, first)
        raise Halt
    with st.sidebar:
        identity = params.choice(
            st.selectbox, "Second run, B", "other", others, format_func=labels.get
        )
    other = sessions.open_run(identity, "")
    if other.status and not other.status.error:
        trials.training_progress(identity)
        raise Halt
    if other.run is None or not other.run.snapshots:
        st.info("The second run has not trained. Open it on the Train page, and resume it.")
        raise Halt
    return other.run, labels.get(first.id, session.title), labels[identity]


def two_runs(session: Session) -> None:
    first = trained_run(session)
    second, *names = _second_run(session, first)
    graph, runs = first.graph, work.compute("Scoring both alike", on_equal_terms, first, second)
    with st.sidebar:
        about = terms()["conflict"]
        column = params.choice(st.selectbox, "Conflict", "column", ("excess", *COLUMNS), help=about)
        tau = sliders.slider("tau", first.default("tau"), graph)
    sidebar.selection_box(session)
    pair = [RunView.of(run, tau=tau) for run in runs]
    a, b = (views.conflict(view).nodes[column].to_numpy() for view in pair)
    outcomes = mistakes.outcomes(*(mistakes_of(run.protocol, run.results) for run in runs))
    is_scored = bool((outcomes != UNTESTED).any())
    colourings: dict[str, Colouring] = {"conflict": figures.by_change(column, a - b)}
    colourings |= {"right or wrong": figures.by_outcome(outcomes)} if is_scored else {}
    colourings |= {"class": by_class(graph)} if graph.labels is not None else {}

    cells = st.columns([3, 3, 3, 3, 5, 7.5], vertical_alignment="center")
    for cell, letter, run in zip(cells, "AB", runs, strict=False):
        metric = run.protocol.metric
        score = score_text(run.metrics.get(f"test_{metric}"), metric)
        start = run.metrics.get(f"untrained_test_{metric}")
        before = None if start is None else f"from {score_text(start, metric)}"
        about = f"One seed, on the {run.protocol.name}."
        cell.metric(f"{letter}, test", score, before, "off", help=about, delta_arrow="off")
    wins = [np.flatnonzero(outcomes == code) for code in (ONLY_FIRST, ONLY_SECOND)]
    for cell, code, nodes in zip(cells[2:], (ONLY_FIRST, ONLY_SECOND), wins, strict=False):
        cell.metric(figures.OUTCOMES[code][0], f"{len(nodes):,}" if is_scored else "–")
    shares = (view.conflict().nodes["share"].mean() for view in pair)
    cells[4].metric("Mean share, A and B", "{:.2%}, {:.2%}".format(*shares), help=terms()["share"])
    with cells[5]:
        colour = params.choice(
            st.segmented_control, "Colour by", "colour", list(colourings), required=True
        )

    scene, maps = (
        Scene(graph, session.selection, np.abs(a - b)),
        views.aligned_maps(session, *runs, "A's map"),
    )
    for place, letter, name, projection in zip(st.columns(2), "AB", names, maps, strict=True):
        how = f"{projection.kind} of the embeddings, by {colourings[colour].title}."
        figure = embedding_map(scene, projection, colourings[colour], how)
        figure["layout"]["title"]["text"] = f"{letter}: {short(name, 60)}"
        with place:
            chart(f"run-{letter.lower()}", figure, _MAPS, session.pick)
    if runs[0] is not first:
        st.caption(
            "**On equal terms:** both are scored by the same linear probe on A's split, and "
            "conflict is measured on their embeddings, without a head."
        )
    st.caption(_pair_notes(pair, wins if is_scored else None))
    selection_card(session, pair[0])

    left, right = st.columns(2, gap="medium")
    with left:
        lists = {"largest change": ranked(np.abs(a - b), session.selection)}
        lists |= dict(zip(("only A right", "only B right"), wins, strict=True)) if is_scored else {}
        with st.container(horizontal=True):
            options: dict[str, Any] = {"required": True, "label_visibility": "collapsed"}
            nodes = lists[
                params.choice(st.segmented_control, "List", "list", list(lists), **options)
            ]
            st.button(f"Select these {len(nodes):,}", on_click=session.select, args=(nodes,))
        columns = {"A − B": a - b, f"{column}, A": a, f"{column}, B": b, "degree": graph.degrees}
        node_table(session, "differing", nodes[:1000], columns, 300)
    with right:
        chart("change", figures.change_histogram(column, a - b), 350)


def _pair_notes(pair: list[RunView], wins: list[np.ndarray] | None) -> str:
    is_same = np.array_equal(pair[0].graph.edges, pair[1].graph.edges)
    where = "the original graph" if is_same else "each run's own edges, which differ"
    notes = [f"Conflict is measured on {where}, at τ = {pair[0].tau:g} for both."]
    for letter, view in zip("AB", pair, strict=True):
        if caveats := views.caveats(view, "method", "conflict"):
            notes.append(f"For {letter}. {caveats}")
        if view.run.status == "training":
            notes.append(f"{letter} is unfinished.")
    if wins is not None:
        chance = mistakes.mcnemar(*map(len, wins))
        notes.append(
            "Right and wrong are counted on the nodes that both were tested on. Equally good "
            f"models would split them so unevenly with p = {chance:.2g} (McNemar). That is one "
            "seed each: the Methods tab weighs seed noise."
        )
        if any(view.run.protocol.anomaly for view in pair):
            notes.append("A detector flags as many of its top nodes as there are anomalies.")
    return " ".join(notes)
