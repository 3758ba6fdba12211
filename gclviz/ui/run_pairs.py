"""The Compare page's tabs that look inside runs: two side by side, and the claim on conflict."""

from contextlib import suppress
from typing import Any

import numpy as np
import streamlit as st

from gclviz.analysis import mistakes
from gclviz.analysis.conflict import COLUMNS
from gclviz.analysis.mistakes import ONLY_FIRST, ONLY_SECOND, UNTESTED, Gap, mistakes_of
from gclviz.analysis.projection import UMAP_MIN_NODES, aligned, pca_of, umap_of
from gclviz.figures import mistakes as figures
from gclviz.figures.colouring import Colouring, by_class
from gclviz.figures.maps import Projection, embedding_map
from gclviz.figures.scene import Scene
from gclviz.figures.style import short
from gclviz.figures.sweeps import over_seeds
from gclviz.figures.training import shown_score
from gclviz.registry import method_info
from gclviz.runs import conflict_claim as claim
from gclviz.runs.api import new_run
from gclviz.runs.comparisons import own_settings, usual_pair
from gclviz.runs.queue import QUEUE
from gclviz.runs.run import Run
from gclviz.runs.summaries import difference_of
from gclviz.ui import comparing, params, sidebar, sliders, visitors, work
from gclviz.ui import desk as desks
from gclviz.ui.chart import chart
from gclviz.ui.desk import Desk
from gclviz.ui.lens import trained_run
from gclviz.ui.tables import node_table, ranked
from gclviz.ui.words import Halt, errors_shown, plain, terms

STRUCTURE_LEARNER = usual_pair("classification")[0]
_MAPS = "clamp(360px, 100vh - 350px, 36vw)"


def _offer_rival(desk: Desk, run: Run) -> None:
    """The method that the open run's sets out to improve, or the other way round."""
    pair = usual_pair(run.settings.task)
    method = pair[run.method == pair[0]]
    chosen = own_settings(
        method, comparing.inherited(desk, run.method if run.method in pair else None)
    )
    label = f"Train {method_info(method).title} to compare"
    if st.button(label, type="primary", icon=":material/play_arrow:"):
        with errors_shown():
            rival = new_run(run.graph, method, chosen | {"seed": run.settings.seed})
            QUEUE.submit(rival, visitors.owner())
            params.put("other", rival.id)
            st.rerun()


def _second_run(desk: Desk, first: Run) -> tuple[Run, str, str]:
    """Draw its picker. Returns the run, and what the two are called."""
    runs = [each for each in desks.visible_runs() if each.fingerprint == first.graph.fingerprint]
    labels, others = sidebar.run_labels(runs), [each.id for each in runs if each.id != first.id]
    failed = QUEUE.standing(params.get("other"), visitors.owner())
    if failed and failed.error:
        st.error(plain(failed.error), icon=":material/error:")
    if not others:
        st.info(f"{plain(first.graph.title)} has only this one run. A second can be of any method.")
        _offer_rival(desk, first)
        raise Halt
    with st.sidebar:
        identity = params.choice(
            st.selectbox, "Second run, B", "other", others, format_func=labels.get
        )
    other = desks.open_run(identity, "")
    if other.standing and not other.standing.error:
        comparing.training_progress(identity)
        raise Halt
    if other.run is None or not other.run.snapshots:
        st.info("The second run has not trained. Open it on the Train page, and resume it.")
        raise Halt
    return other.run, labels.get(first.id, desk.title), labels[identity]


def _aligned_maps(desk: Desk, first: Run, second: Run) -> tuple[Projection, Projection]:
    a, b = first.snapshot(), second.snapshot()
    possible = first.graph.num_nodes >= UMAP_MIN_NODES and not desk.standing
    # B's map starts from A's, which is therefore ready too.
    if possible and (xy := work.eventually("UMAP", umap_of, b, a)) is not None:
        own = work.compute("Projecting", umap_of, a)
        return Projection(own, "UMAP"), Projection(xy, "UMAP", " It starts from A's map.")
    own, xy = (work.compute("Projecting", pca_of, each) for each in (a, b))
    return Projection(own, "PCA"), Projection(aligned(xy, own), "PCA", " Turned to match A.")


def _conflict_of(run: Run, tau: float, column: str) -> np.ndarray:
    return work.compute("Measuring conflict", run.measure, tau).nodes[column].to_numpy()


def two_runs(desk: Desk) -> None:
    first = trained_run(desk)
    second, *names = _second_run(desk, first)
    graph, runs = first.graph, (first, second)
    with st.sidebar:
        about = terms()["conflict"]
        column = params.choice(st.selectbox, "Conflict", "column", COLUMNS, "total", help=about)
        tau = sliders.slider("tau", first.default("tau"), graph)
    sidebar.selection_box(desk)
    a, b = (_conflict_of(run, tau, column) for run in runs)
    outcomes = mistakes.outcomes(*(mistakes_of(run.protocol, run.results) for run in runs))
    is_scored = bool((outcomes != UNTESTED).any())
    colourings: dict[str, Colouring] = {"conflict": figures.by_change(column, a - b)}
    colourings |= {"right or wrong": figures.by_outcome(outcomes)} if is_scored else {}
    colourings |= {"class": by_class(graph)} if graph.labels is not None else {}

    cells = st.columns([3, 3, 3, 3, 5, 7.5], vertical_alignment="center")
    for cell, letter, run in zip(cells, "AB", runs, strict=False):
        metric = run.protocol.metric
        score = shown_score(run.metrics.get(f"test_{metric}"), metric)
        cell.metric(f"{letter}, test", score, help=f"One seed, on the {run.protocol.name}.")
    wins = [np.flatnonzero(outcomes == code) for code in (ONLY_FIRST, ONLY_SECOND)]
    for cell, code, nodes in zip(cells[2:], (ONLY_FIRST, ONLY_SECOND), wins, strict=False):
        cell.metric(figures.OUTCOMES[code][0], f"{len(nodes):,}" if is_scored else "–")
    cells[4].metric(
        f"Mean {column}, A and B", f"{a.mean():.3g}, {b.mean():.3g}", help=terms()[column]
    )
    with cells[5]:
        colour = params.choice(
            st.segmented_control, "Colour by", "colour", list(colourings), required=True
        )

    scene, maps = Scene(graph, desk.selection, np.abs(a - b)), _aligned_maps(desk, first, second)
    for place, letter, name, projection in zip(st.columns(2), "AB", names, maps, strict=True):
        how = f"{projection.kind} of the embeddings, by {colourings[colour].title}."
        figure = embedding_map(scene, projection, colourings[colour], how)
        figure["layout"]["title"]["text"] = f"{letter}: {short(name, 60)}"
        with place:
            chart(f"run-{letter.lower()}", figure, _MAPS, desk.pick)
    st.caption(_pair_notes(first, second, tau, wins if is_scored else None))

    left, right = st.columns(2, gap="medium")
    with left:
        lists = {"largest change": ranked(np.abs(a - b), desk.selection)}
        lists |= dict(zip(("only A right", "only B right"), wins, strict=True)) if is_scored else {}
        with st.container(horizontal=True):
            options: dict[str, Any] = {"required": True, "label_visibility": "collapsed"}
            nodes = lists[
                params.choice(st.segmented_control, "List", "list", list(lists), **options)
            ]
            st.button(f"Select these {len(nodes):,}", on_click=desk.select, args=(nodes,))
        columns = {"A − B": a - b, f"{column}, A": a, f"{column}, B": b, "degree": graph.degrees}
        node_table(desk, "differing", nodes[:1000], columns, 300)
    with right:
        chart("change", figures.change_histogram(column, a - b), 350)


def _pair_notes(first: Run, second: Run, tau: float, wins: list[np.ndarray] | None) -> str:
    notes = [f"Conflict is measured on the original graph, at τ = {tau:g} for both."]
    for letter, run in (("A", first), ("B", second)):
        trained = run.trained_with.get("tau", tau)
        if not run.met_infonce():
            notes.append(f"For {letter} it is **a lens**: {letter} did not meet InfoNCE here.")
        elif trained != tau:
            notes.append(f":orange[**What-if.**] {letter} was trained with τ = {trained:g}.")
        notes += [f"{letter} is unfinished."] * (run.status == "training")
    notes += ["**Estimated** from a sample of the negatives."] * first.measure(tau).estimated
    if wins is not None:
        chance = mistakes.mcnemar(*map(len, wins))
        notes.append(
            "Right and wrong are counted on the nodes that both were tested on. Equally good "
            f"models would split them so unevenly with p = {chance:.2g} (McNemar). That is one "
            "seed each: the Methods tab weighs seed noise."
        )
        if first.protocol.anomaly or second.protocol.anomaly:
            notes.append("A detector flags as many of its top nodes as there are anomalies.")
    return " ".join(notes)


def conflict_claim(desk: Desk) -> None:
    with st.sidebar:
        about = "\n\n".join(f"**{name}**: {terms()[name]}" for name in claim.MEASURES)
        column = params.choice(st.selectbox, "Conflict", "claimed", claim.MEASURES, help=about)
    left, right = st.columns(2, gap="large")
    with left, errors_shown():
        st.markdown("##### Does conflict fall under ReGCL?", anchors=False)
        _does_it_fall(desk, column)
    with right, suppress(Halt):
        st.markdown("##### Do hotspots go with errors?", anchors=False)
        _hotspots_and_errors(desk, column)


def _does_it_fall(desk: Desk, column: str) -> None:
    seeds, quick = comparing.effort()
    chosen = comparing.inherited(desk, STRUCTURE_LEARNER) | quick
    comparison = claim.conflict_claim(desk.graph, seeds, chosen)
    about = "ReGCL against GRACE at the same settings." + comparing.settings_note(chosen)
    comparing.launch(comparison, about, narrow=True)
    means = claim.mean_conflict(comparison, column)
    if means.isna().all(axis=None):
        st.info("No trial has finished yet. Each is measured when its training ends.")
        return
    title = f"Mean {column} after training"
    chart("claim", over_seeds(means, title, f"{column} per node", ".4~g"), 230)
    plain_mean = means[claim.PLAIN].mean()
    for name, where in (
        (claim.ON_ORIGINAL, "original graph"),
        (claim.ON_LEARNED, "graph it learns"),
    ):
        gap = difference_of(means[name], means[claim.PLAIN])
        if gap.seeds > 1 and plain_mean > 0:
            side = "**lower** than" if gap.mean < 0 else "**higher** than"
            finding = side if gap.beyond_noise else "**within seed noise** of"
            mean, low, high = (_signed(v / plain_mean) for v in (gap.mean, gap.low, gap.high))
            st.markdown(
                f"On the {where}, ReGCL's {column} is {finding} GRACE's: {mean}%, 95% interval "
                f"{low} to {high}, {gap.seeds} seeds."
            )
    st.caption(
        "GRACE is on the original graph. A learned graph can lower total just by stranding nodes, "
        "so read share and lift too. A verdict needs two seeds."
    )


def _signed(share: float) -> str:
    return f"{100 * share:+.1f}".replace("-", "−")


def _gap_words(gap: Gap | None) -> str:
    if gap is None:
        return "there are too few hotspots or errors to tell."
    word = "**more often**" if gap.low > 0 else "**less often**" if gap.high < 0 else ""
    finding = f"are wrong {word}" if word else "**cannot be told apart** from the rest"
    return (
        f"hotspots {finding}: {_signed(gap.mean)} points of error, 95% interval "
        f"{_signed(gap.low)} to {_signed(gap.high)}."
    )


def _hotspots_and_errors(desk: Desk, column: str) -> None:
    if desk.graph.labels is None:
        st.info("Errors need labels, and this graph has none.")
        return
    run = trained_run(desk)
    wrong = mistakes_of(run.protocol, run.results)
    if (wrong == UNTESTED).all():
        st.info("The open run has no test score" + " yet" * (run.status == "training") + ".")
        return
    tau = run.default("tau")
    found = mistakes.hotspot_errors(_conflict_of(run, tau, column), run.graph.degrees, wrong)
    st.caption(
        f"The open run, {plain(desk.title)}, on its {len(found.nodes):,} test nodes at τ = {tau:g}."
        + " Conflict is **a lens** here." * (not run.met_infonce())
    )
    chart("hotspot-errors", figures.errors_by_degree(found, column), 250)
    st.markdown(f"At like degree, {_gap_words(found.adjusted)}")
    st.markdown(f"With degree ignored, {_gap_words(found.raw)}")
    st.caption(
        "The intervals take nodes as independent, which neighbours are not. This is one seed."
    )
