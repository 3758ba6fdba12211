"""The Anomalies page's tabs."""

from collections.abc import Callable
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
from gclviz.figures.sweeps import along_inconsistency, spread_text
from gclviz.figures.training import shown_score
from gclviz.graphs.graph import Graph
from gclviz.registry import method_info
from gclviz.runs import comparisons
from gclviz.runs.comparisons import DETECTOR, JOINT
from gclviz.runs.run import Run
from gclviz.runs.summaries import paired_difference
from gclviz.runs.sweep import DEFAULT_SEEDS
from gclviz.ui import comparing, params, sidebar, sliders, work
from gclviz.ui import desk as desks
from gclviz.ui.chart import TALL, chart
from gclviz.ui.desk import Desk
from gclviz.ui.lens import Lens, offer_training, trained_run
from gclviz.ui.tables import node_table, number_columns
from gclviz.ui.words import Halt, errors_shown, plain, terms

_REAL_GRAPH = "dci-wiki"
_SUSPECTS = 200
_UNDER_METRICS = "clamp(380px, 100vh - 320px, 30vw)"


def _detect(label: str, graph: Callable[[], Graph], chosen: dict[str, Any], **options: Any) -> None:
    """A button that trains a detector, and stays on this page to watch its folds."""
    if st.button(label, icon=":material/play_arrow:", **options):
        with errors_shown():
            found = graph()
            if desks.key_of(found) != params.get("graph"):
                desks.choose_graph(desks.key_of(found))
            desks.train(found, DETECTOR, chosen | {"task": "anomaly"})
            st.rerun()


def _offer_another_graph(graph: Graph) -> None:
    has = "no labels" if graph.labels is None else f"{graph.num_classes} classes"
    st.info(
        "Anomaly detection learns from labels of two classes, normal and anomalous, and then "
        f"scores every node. **{plain(graph.title)}** has {has}."
    )
    with st.container(horizontal=True):
        example = comparisons.EXAMPLE.name
        label = "Try a generated anomaly graph"
        _detect(label, lambda: desks.named_graph(example), {}, type="primary")
        about = "Wikipedia's editors and pages. Some of the editors were banned."
        st.button("Open DCI Wiki", help=about, on_click=desks.choose_graph, args=(_REAL_GRAPH,))
    raise Halt


def _offer_detection(desk: Desk) -> None:
    graph, title = desk.graph, method_info(DETECTOR).title
    if graph.num_classes != 2:
        _offer_another_graph(graph)
    state = "The open run classifies nodes" if desk.run else "No run is open"
    st.info(
        f"{state}, so there are no anomaly scores. **{plain(graph.title)}** has two classes: the "
        f"rarer counts as anomalous, and {title} can learn to rank it first."
    )
    with st.container(horizontal=True):
        _detect(f"Train {title} to find anomalies", lambda: graph, {}, type="primary")
        for each in desks.visible_runs():
            if each.fingerprint == graph.fingerprint and each.settings["task"] == "anomaly":
                st.button(f"Open {plain(each.title)}", on_click=desks.choose_run, args=(each.id,))
                break
    raise Halt


def _folds_of(run: Run) -> int:
    return len(run.results.get("fold_test_auc", ()))


def _detection(desk: Desk) -> tuple[Run, Detection]:
    """The open run's scores, as far as its folds have come."""
    failed = desk.standing and desk.standing.error
    if failed:
        st.error(plain(failed), icon=":material/error:")
    if failed or desk.run is None or not desk.run.protocol.anomaly:
        _offer_detection(desk)
    run, standing = trained_run(desk), desk.standing
    if standing:
        work.rerun_when(lambda: _folds_of(standing.run) != _folds_of(run))
        comparing.training_progress(run.id)
    elif run.status == "training":
        st.warning("This run was interrupted. The Train page can resume it.")
    if not _folds_of(run):
        st.info(
            "No fold has finished" + (" yet. They appear here as they do." if standing else ".")
        )
        raise Halt
    return run, Detection(run.graph, run.results)


def _lens(desk: Desk, run: Run) -> Lens:
    """Scores belong to no epoch, so there is no slider for one."""
    values = {name: sliders.value_of(name, run.default(name), run.graph) for name in sliders.STOPS}
    return Lens(desk, run, run.snapshot(run.cluster_epoch), **values)


def _scores(desk: Desk) -> None:
    run, found = _detection(desk)
    planned, known = len(run.protocol.splits), run.metrics
    if "raw_test_auc" not in known:
        arguments = run.protocol, run.settings.feature_scaling
        known = work.eventually("Scoring the baselines", baselines, *arguments) or {}
    test = found.results["fold_test_auc"]
    deviation = float(test.std(ddof=1)) if len(test) > 1 else np.nan
    same = "A linear probe on the same folds, with no training: "
    cells = [
        (
            "Test AUC" + f", {found.folds} of {planned} folds" * (found.folds < planned),
            spread_text(test.mean(), deviation, "auc"),
            f"Mean ± deviation over the folds of one seed. {terms()['auc']}",
        ),
        (
            "Propagation baseline",
            shown_score(known.get("propagation_test_auc"), "auc"),
            same + "features after two hops.",
        ),
        (
            "Raw-feature baseline",
            shown_score(known.get("raw_test_auc"), "auc"),
            same + "the features alone.",
        ),
        (
            "Validation AUC",
            shown_score(found.results["fold_val_auc"].mean(), "auc"),
            "It picked each fold's epoch, so it flatters. Still, choose settings by this.",
        ),
        (
            f"Anomalies in the top {len(found.flagged):,}",
            f"{found.anomalous[found.flagged].sum():,}",
            f"Of labelled nodes. Guessing would find {found.rate * len(found.flagged):,.1f}.",
        ),
    ]
    for column, (label, value, about) in zip(st.columns([6, 5, 5, 4, 6]), cells, strict=True):
        column.metric(label, value, help=about)
    charts = {
        "roc": figures.roc(found),
        "precision-recall": figures.precision_recall(found),
        "folds": figures.folds(found, planned, known),
    }
    for column, (key, figure) in zip(st.columns(3), charts.items(), strict=True):
        with column:
            chart(key, figure, _UNDER_METRICS)
    rare = run.graph.class_names[run.protocol.labels[found.anomalous][0]]
    st.caption(
        f"The {run.settings.scheme} scheme, looking for the rarer class: “{plain(rare)}”, "
        f"{found.rate:.1%} of the tested nodes. Pooling ranks all folds' scores together, so its "
        f"AUC is not their mean. {plain(' '.join(run.protocol.notes))}"
    )


def _suspects(desk: Desk) -> None:
    run, found = _detection(desk)
    sidebar.selection_box(desk)
    graph, lens, scores = run.graph, _lens(desk, run), found.scores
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
        chosen = order[np.isin(order, desk.selection)]
        if len(desk.selection) > 1:
            listed = chosen[:_SUSPECTS]
        else:  # a node that is picked on a map comes first, however low it ranks
            listed = np.append(np.setdiff1d(chosen, order[:_SUSPECTS]), order[:_SUSPECTS])
        within = " in the selection" * (len(desk.selection) > 1)
        st.markdown(f"**Top suspects{within}.** :gray[Click a row.]")
        columns = {"score": scores, "rank": ranks}
        node_table(desk, "suspects", listed, columns, 368)
    scene = Scene(graph, desk.selection, np.nan_to_num(scores))
    with middle:
        chart("suspect-graph", figures.suspect_map(scene, lens.layout(), found), TALL, desk.pick)
    with right:
        figure = embedding_map(scene, lens.projection(), figures.by_score(found))
        chart("suspect-embedding", figure, TALL, desk.pick)
    notes = [
        "A labelled node's score comes from the one fold that never saw its label.",
        "A node with **No label** has the mean of all folds, and nothing to check it against. If "
        "it is of another kind than the labelled ones, such as a page among editors, its score "
        "means little." * bool(found.unlabelled.any()),
        "Nodes of unfinished folds have no score yet." * bool(np.isnan(scores).any()),
        _whose_embeddings(lens),
    ]
    st.caption(" ".join(filter(None, notes)))


def _whose_embeddings(lens: Lens) -> str:
    stage = lens.snapshot.stage
    return f"These embeddings have seen the training labels of {stage.lower()}." * ("Fold" in stage)


def _by_cluster(desk: Desk) -> None:
    run, found = _detection(desk)
    with st.sidebar:
        count = sliders.slider("clusters", run.default("clusters"), run.graph)
    sidebar.selection_box(desk)
    lens = _lens(desk, run)
    clusters = lens.found_clusters()
    table = found.by_cluster(clusters.assignment, count)
    whose = f"{run.info.title}'s **own clusters**." if clusters.own else "**K-means** clusters."
    trained = run.trained_with.get("clusters", count)
    with st.container(horizontal=True, vertical_alignment="center"):
        what_if = f":orange[**What-if.**] The scores come from training with {trained} clusters."
        notes = whose, what_if * (trained != count), _whose_embeddings(lens)
        st.caption(" ".join(notes), width="stretch")
        if trained != count:
            offer_training(f"Retrain with {count}", run.graph, run.method, {"clusters": count}, run)
    left, right = st.columns(2, gap="medium")
    with left:
        scene = Scene(run.graph, desk.selection, np.nan_to_num(found.scores))
        figure = prototype_map(scene, lens.projection(), clusters, figures.by_score(found))
        chart("cluster-map", figure, TALL, desk.pick)
    with right:
        half = "clamp(210px, 50vh - 150px, 22vw)"
        chart("cluster-scores", figures.scores_by_cluster(found, clusters.assignment, count), half)
        chart("cluster-rates", figures.rates_by_cluster(table), half)
    table = table.rename(
        columns={"rate": "anomaly rate", "score": "mean score", "auc": "AUC within"}
    )
    st.dataframe(table, hide_index=True, column_config=number_columns(table), placeholder="–")


def _schemes(desk: Desk) -> None:
    if desk.graph.num_classes != 2:
        _offer_another_graph(desk.graph)
    seeds, quick = comparing.effort()
    chosen = comparing.inherited(desk, DETECTOR) | quick
    comparison = comparisons.schemes(desk.graph, seeds, chosen)
    about = (
        "**Joint** trains on labels alone, **decoupled** pre-trains first, and **multi-task** does "
        "both at once. All share DCI's encoder and folds. Soft DCI is from no paper."
    )
    table = comparing.launch(comparison, about + comparing.settings_note(chosen))
    if comparing.has_scores(table):
        clustered, whole = "Decoupled DCI", "Decoupled DGI"
        gap = paired_difference(table, clustered, whole, "test")
        st.markdown(comparing.verdict(clustered, whole, gap, "auc"))
        comparing.side_by_side(comparison, table, clustered, JOINT)


def _inconsistency(desk: Desk) -> None:
    seeds, quick = comparing.effort(DEFAULT_SEEDS)
    recipe = comparisons.recipe_of(desk.graph)
    is_own = recipe.name == desk.graph.name
    graphs = work.compute("Generating the graphs", comparisons.drifted, recipe)
    chosen = (comparing.inherited(desk, DETECTOR) if is_own else {}) | quick
    comparison = comparisons.inconsistency(graphs, seeds, chosen)
    about = (
        f"The slides' experiment, on {len(graphs)} **generated** graphs: "
        + ("the open one" if is_own else "an example, not the open graph,")
        + " with intra-class variance and inter-class similarity raised together from "
        f"{comparisons.DRIFTS[0]:g} to {comparisons.DRIFTS[-1]:g}. DGI and DCI are decoupled."
    )
    if not comparing.has_scores(
        comparing.launch(comparison, about + comparing.settings_note(chosen))
    ):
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


TABS: dict[str, Callable[[Desk], None]] = {
    "Scores": _scores,
    "Suspects": _suspects,
    "By cluster": _by_cluster,
    "Schemes": _schemes,
    "Inconsistency": _inconsistency,
}
