"""The Anomalies page's tabs."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np
import streamlit as st

from gclviz.analysis.anomalies import Detection
from gclviz.analysis.evaluation import baselines
from gclviz.analysis.spread import feature_spread
from gclviz.figures import anomalies as figures
from gclviz.figures.clusters import prototype_map
from gclviz.figures.maps import embedding_map
from gclviz.figures.scene import Scene
from gclviz.figures.sweeps import along_inconsistency
from gclviz.formatting import score_text, spread_text
from gclviz.results.run import Run
from gclviz.runs import comparisons
from gclviz.runs.comparisons import DETECTOR, JOINT
from gclviz.runs.summaries import paired_difference
from gclviz.runs.sweep import DEFAULT_SEEDS
from gclviz.ui.anomalies.start import choose_class, offer_another_graph, offer_detection
from gclviz.ui.state import params, work
from gclviz.ui.state.session import Session
from gclviz.ui.text import Halt, plain, terms
from gclviz.ui.widgets import sidebar, sliders, trials
from gclviz.ui.widgets import view as views
from gclviz.ui.widgets.card import selection_card
from gclviz.ui.widgets.chart import TALL, chart
from gclviz.ui.widgets.offers import trained_run
from gclviz.ui.widgets.tables import node_table, number_columns

_SUSPECTS = 200
_UNDER_METRICS = "clamp(380px, 100vh - 320px, 30vw)"


def _folds_of(run: Run) -> int:
    return len(run.results.get("fold_test_auc", ()))


def _detection(session: Session) -> tuple[Run, Detection]:
    """The open run's scores, as far as its folds have come."""
    failed = session.status and session.status.error
    if failed:
        st.error(plain(failed), icon=":material/error:")
    if failed or session.run is None or not session.run.protocol.anomaly:
        offer_detection(session)
    run, status = trained_run(session), session.status
    if status:
        work.rerun_when(lambda: _folds_of(status.run) != _folds_of(run))
        trials.training_progress(run.id)
    elif run.status == "training":
        st.warning("This run was interrupted. The Train page can resume it.")
    if not _folds_of(run):
        st.info("No fold has finished" + (" yet. They appear here as they do." if status else "."))
        raise Halt
    return run, Detection(run.graph, run.results)


def _scores(session: Session) -> None:
    run, found = _detection(session)
    planned, known = len(run.protocol.splits), run.metrics
    if "raw_test_auc" not in known:
        known = known | (work.eventually("Scoring the baselines", baselines, run.protocol) or {})
    test = found.results["fold_test_auc"]
    deviation = float(test.std(ddof=1)) if len(test) > 1 else np.nan
    same = "A linear probe on the same folds, with no training: "
    cells = [
        (
            f"Test AUC, {found.folds} of {planned} folds" if found.folds < planned else "Test AUC",
            spread_text(test.mean(), deviation, "auc"),
            f"Mean ± deviation over the folds of one seed. {terms()['auc']}",
        ),
        (
            "Before training",
            score_text(known.get("untrained_test_auc"), "auc"),
            same + "this model at its initial weights.",
        ),
        (
            "Propagation baseline",
            score_text(known.get("propagation_test_auc"), "auc"),
            same + "features after two hops.",
        ),
        (
            "Raw-feature baseline",
            score_text(known.get("raw_test_auc"), "auc"),
            same + "the features alone.",
        ),
        (
            "Validation AUC",
            score_text(found.results["fold_val_auc"].mean(), "auc"),
            "It picked each fold's epoch, so it flatters. Still, choose settings by this.",
        ),
        (
            f"Anomalies in the top {len(found.flagged):,}",
            f"{found.anomalous[found.flagged].sum():,}",
            f"Of labelled nodes. Guessing would find {found.rate * len(found.flagged):,.1f}.",
        ),
    ]
    for column, (label, value, about) in zip(st.columns([7, 5, 6, 6, 5, 7]), cells, strict=True):
        column.metric(label, value, help=about)
    charts = {
        "roc": figures.roc(found),
        "precision-recall": figures.precision_recall(found),
        "folds": figures.folds(found, planned, known),
    }
    for column, (key, figure) in zip(st.columns(3), charts.items(), strict=True):
        with column:
            chart(key, figure, _UNDER_METRICS)
    bad = run.graph.class_names[found.bad_class]
    st.caption(
        f"The {run.settings.scheme} scheme, looking for “{plain(bad)}”, "
        f"{found.rate:.1%} of the tested nodes. Pooling ranks all folds' scores together, so its "
        f"AUC is not their mean. {plain(' '.join(run.protocol.notes))}"
    )
    if run.graph.task != "anomaly" or not run.graph.name:
        with st.expander("Look for the other class"):
            choose_class(run.graph)


def _suspects(session: Session) -> None:
    run, found = _detection(session)
    sidebar.selection_box(session)
    graph, view, scores = run.graph, views.current_view(run), found.scores
    kinds = {"all": np.ones(graph.num_nodes, bool)}
    if found.unlabelled.any():
        kinds |= {"labelled": ~found.unlabelled, "unlabelled": found.unlabelled}
    left, middle, right = st.columns([10, 11, 11])
    with left:
        options: dict[str, Any] = {
            "required": True,
            "label_visibility": "collapsed",
            "disabled": len(kinds) < 2,
        }
        kind = params.choice(st.segmented_control, "Nodes", "suspects", list(kinds), **options)
        among = np.flatnonzero(kinds[kind] & np.isfinite(scores))
        order = among[np.argsort(-scores[among], kind="stable")]
        ranks = np.zeros(graph.num_nodes, int)
        ranks[order] = np.arange(1, len(order) + 1)
        chosen = order[np.isin(order, session.selection)]
        if len(session.selection) > 1:
            listed = chosen[:_SUSPECTS]
        else:  # a node that is picked on a map comes first, however low it ranks
            listed = np.append(np.setdiff1d(chosen, order[:_SUSPECTS]), order[:_SUSPECTS])
        within = " in the selection" if len(session.selection) > 1 else ""
        st.markdown(f"**Top suspects{within}.** :gray[Click a row.]")
        columns = {"score": scores, "rank": ranks}
        node_table(session, "suspects", listed, columns, 368)
    scene = Scene(graph, session.selection, np.nan_to_num(scores))
    with middle:
        chart(
            "suspect-graph",
            figures.suspect_map(scene, views.layout(view.graph), found),
            TALL,
            session.pick,
        )
    with right:
        figure = embedding_map(scene, views.projection(session, view), figures.by_score(found))
        chart("suspect-embedding", figure, TALL, session.pick)
    notes = ["A labelled node's score comes from the one fold that never saw its label."]
    if found.unlabelled.any():
        notes.append(
            "A node with **No label** has the mean of all folds, and nothing to check it against. "
            "If it is of another kind than the labelled ones, such as a page among editors, its "
            "score means little."
        )
    if np.isnan(scores).any():
        notes.append("Nodes of unfinished folds have no score yet.")
    st.caption(" ".join([*notes, views.caveats(view, "embeddings")]))
    selection_card(session, view)


def _by_cluster(session: Session) -> None:
    run, found = _detection(session)
    with st.sidebar:
        count = sliders.slider("clusters", run.default("clusters"), run.graph)
        view = views.current_view(run)
        views.offer_retraining(view)
    sidebar.selection_box(session)
    clusters = views.clustering(view)
    table = found.by_cluster(clusters.assignment, count)
    st.caption(views.caveats(view, "clusters", "embeddings"))
    left, right = st.columns(2, gap="medium")
    with left:
        scene = Scene(run.graph, session.selection, np.nan_to_num(found.scores))
        projection = views.projection(session, replace(view, epoch=clusters.epoch))
        figure = prototype_map(scene, projection, clusters, figures.by_score(found))
        chart("cluster-map", figure, TALL, session.pick)
    with right:
        half = "clamp(210px, 50vh - 150px, 22vw)"
        chart("cluster-scores", figures.scores_by_cluster(found, clusters), half)
        chart("cluster-rates", figures.rates_by_cluster(table, clusters), half)
    table = table.rename(
        columns={"rate": "anomaly rate", "score": "mean score", "auc": "AUC within"}
    )
    st.dataframe(table, hide_index=True, column_config=number_columns(table), placeholder="–")
    selection_card(session, view)


def _schemes(session: Session) -> None:
    if session.graph.num_classes != 2:
        offer_another_graph(session.graph)
    seeds, quick = trials.effort()
    chosen = trials.inherited(session, DETECTOR) | quick
    comparison = comparisons.schemes(session.graph, seeds, chosen)
    about = (
        "**Joint** trains on labels alone, **decoupled** pre-trains first, and **multi-task** does "
        "both at once. All share DCI's encoder and folds. Soft DCI is from no paper."
    )
    table = trials.launch(comparison, about + trials.settings_note(chosen))
    if trials.has_scores(table):
        clustered, whole = "Decoupled DCI", "Decoupled DGI"
        gap = paired_difference(table, clustered, whole, "test")
        st.markdown(trials.verdict(clustered, whole, gap, "auc"))
        trials.side_by_side(comparison, table, clustered, JOINT)


def _inconsistency(session: Session) -> None:
    seeds, quick = trials.effort(DEFAULT_SEEDS)
    recipe = comparisons.recipe_of(session.graph)
    is_own = recipe.name == session.graph.name
    graphs = work.compute("Generating the graphs", comparisons.drifted, recipe)
    chosen = (trials.inherited(session, DETECTOR) if is_own else {}) | quick
    comparison = comparisons.inconsistency(graphs, seeds, chosen)
    about = (
        f"The slides' experiment, on {len(graphs)} **generated** graphs: "
        + ("the open one" if is_own else "an example, not the open graph,")
        + " with intra-class variance and inter-class similarity raised together from "
        f"{comparisons.DRIFTS[0]:g} to {comparisons.DRIFTS[-1]:g}. DGI and DCI are decoupled."
    )
    if not trials.has_scores(trials.launch(comparison, about + trials.settings_note(chosen))):
        return
    summaries = comparisons.along_inconsistency(comparison)
    left, right = st.columns([3, 2], gap="medium")
    with left:
        chart("inconsistency", along_inconsistency(summaries), TALL)
    with right:
        st.markdown("**Differences in test AUC**, paired by seed", help=terms()["eta"])
        rows = []
        for sweep in comparison.sweeps:
            table, row = sweep.table(), {"η": f"{feature_spread(sweep.graph)[2]:.3f}"}
            for pair in (("DGI", JOINT), ("DCI", JOINT), ("DCI", "DGI")):
                gap = paired_difference(table, *pair, "test")
                words = f"{gap.mean:+.3f}" if gap.seeds else "–"
                row[" − ".join(pair)] = f"**{words}**" if gap.beyond_noise else f":gray[{words}]"
            rows.append(row)
        st.table(rows, border="horizontal", hide_index=True)
        st.caption("In bold: the 95% interval leaves out 0. In grey: it could be seed noise.")


# By the key that the URL holds: each tab's label, and what draws it.
TABS: dict[str, tuple[str, Callable[[Session], None]]] = {
    "scores": ("Scores", _scores),
    "suspects": ("Suspects", _suspects),
    "by cluster": ("By cluster", _by_cluster),
    "schemes": ("Schemes", _schemes),
    "inconsistency": ("Inconsistency", _inconsistency),
}
