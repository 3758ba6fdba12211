from concurrent.futures import CancelledError
from dataclasses import replace

import networkx as nx
import numpy as np
import pandas as pd
import pytest
from scipy import stats

import gclviz
from gclviz import GclvizError
from gclviz.ops.progress import listener
from gclviz.results.edits import ACTIONS, like_degree
from gclviz.runs import interventions
from gclviz.runs.verdicts import beyond_control
from gclviz.training.api import new_run
from tests.samples import TINY

NODES = [3, 17, 40, 41, 77, 90]


@pytest.fixture(scope="module")
def run():
    return gclviz.train("generated:nodes=120,features=32", **TINY, seed=4)


def pairs(edges):
    return set(map(tuple, np.asarray(edges).tolist()))


def at_nodes(edges):
    return {pair for pair in pairs(edges) if set(pair) & set(NODES)}


def test_each_edit_changes_what_it_says_and_nothing_else(run):
    old, cluster = pairs(run.graph.edges), run.clusters().assignment
    own = at_nodes(run.graph.edges)
    expected = {
        "cut-edges": old - own,
        "cut-cross-cluster-edges": old - {(a, b) for a, b in own if cluster[a] != cluster[b]},
        "use-learned-edges": old - own | at_nodes(run.learned().edges),
    }
    assert len({frozenset(edges) for edges in (old, *expected.values())}) == 4
    for action in ACTIONS:
        graph, x = gclviz.edit(run, NODES, action), run.graph.x.copy()
        x[NODES] *= action != "mask-features"
        assert pairs(graph.edges) == expected.get(action, old)
        assert np.array_equal(graph.x, x) and np.array_equal(graph.labels, run.graph.labels)


@pytest.mark.parametrize("method", ["regcl", "grace"])
def test_marks_reach_the_loss(run, method):
    def first_loss(graph):
        return gclviz.train(graph, method, **TINY | {"epochs": 1}).history["loss"][1]

    plain = first_loss(run.graph)
    assert first_loss(gclviz.edit(run, NODES, "spare-neighbours")) < plain
    assert first_loss(gclviz.edit(run, NODES, "drop-anchors")) != plain


def test_the_summary_is_what_training_by_hand_gives(run):
    tried = gclviz.intervene(run, NODES, "cut-edges", seeds=3)
    near = sorted({node for pair in at_nodes(run.graph.edges) for node in pair} | set(NODES))
    whole, nearby = {}, {}
    for arm, graph in {
        "original": run.graph,
        "changed": gclviz.edit(run, NODES, "cut-edges"),
    }.items():
        runs = [gclviz.train(graph, **TINY, seed=seed) for seed in (4, 5, 6)]
        whole[arm] = np.array([each.metrics["test_accuracy"] for each in runs])
        nearby[arm] = np.mean([each.conflict()["total"][near].mean() for each in runs])
    summary, gaps = tried.summary(), whole["changed"] - whole["original"]
    interval = stats.ttest_1samp(gaps, 0).confidence_interval()
    assert list(summary.index) == ["original", "changed", "control"]
    assert summary.loc["changed", ["test", "test_low", "test_high"]].tolist() == pytest.approx(
        [whole["changed"].mean(), *interval]
    )
    assert tried.summary("nearby")["conflict"][:2].to_dict() == pytest.approx(nearby, rel=1e-4)
    assert tried.changed.settings == run.settings and len(gclviz.compare(run, tried.changed)) == 2


def test_a_cancelled_one_goes_on_where_it_stopped(run, monkeypatch):
    trained, trainer = [], interventions.Trainer
    monkeypatch.setattr(
        interventions, "Trainer", lambda r, **more: trained.append(r.id) or trainer(r, **more)
    )

    def cancel(fraction):
        if fraction >= 0.5:
            raise CancelledError

    token = listener.set(cancel)
    with pytest.raises(CancelledError):
        gclviz.intervene(run, NODES, "mask-features", seeds=2)
    listener.reset(token)
    before = len(trained)
    tried = gclviz.intervene(run, NODES, "mask-features", seeds=2)
    assert 0 < before < len(trained) and len(set(trained)) == 5 >= len(trained) - 1
    assert tried.done == tried.size == 6 and run.id not in trained


def test_a_control_group_has_the_same_degrees_and_other_nodes():
    degrees = gclviz.load("generated:nodes=2000").degrees
    nodes = np.flatnonzero((degrees >= 4) & (degrees <= 7))[:60]
    first, second = (like_degree(degrees, nodes, seed) for seed in (0, 1))
    assert sorted(degrees[first]) == sorted(degrees[nodes]) and len(set(first)) == 60
    assert not set(first) & set(nodes) and set(first) != set(second)


def test_a_random_group_seldom_passes_for_special_and_a_real_effect_does():
    rng = np.random.default_rng(0)

    def alarms(effect):
        found = 0
        for _ in range(200):
            changed = effect + 2 * rng.normal() + rng.normal(size=8)
            control = 2 * rng.normal(size=8) + rng.normal(size=8)
            found += beyond_control(pd.Series(changed), pd.Series(control)).beyond_noise
        return found / 200

    assert alarms(0) < 0.12 and alarms(10) > 0.9  # a plain paired interval alarms on 4 in 10


@pytest.mark.parametrize(
    ("nodes", "action", "message"),
    [
        ([], "cut-edges", "at least one node"),
        ([500], "cut-edges", "no node 500"),
        (range(100), "cut-edges", "at most half"),
        (NODES, "cut-edge", "Did you mean 'cut-edges'"),
    ],
)
def test_what_cannot_be_tried_says_why(run, nodes, action, message):
    with pytest.raises(GclvizError, match=message):
        gclviz.intervene(run, nodes, action)


def test_a_loss_action_needs_infonce_and_given_embeddings_get_the_graph(run):
    with pytest.raises(GclvizError, match="does not train with"):
        gclviz.intervene(new_run(run.graph, "dgi", {}), NODES, "drop-anchors")
    given = gclviz.from_embeddings(run.graph, run.embeddings)
    with pytest.raises(GclvizError, match=r"gclviz\.edit"):
        gclviz.intervene(given, NODES, "cut-edges")
    assert gclviz.edit(given, NODES, "cut-edges").degrees[NODES].sum() == 0


def test_runs_on_the_same_nodes_compare_in_any_order_and_others_do_not():
    network = nx.relabel_nodes(nx.karate_club_graph(), "member {}".format)
    first = gclviz.train(network, **TINY)
    backwards = nx.Graph()
    backwards.add_nodes_from(reversed(list(network.nodes(data=True))))
    backwards.add_edges_from(network.edges(data=True))
    second = gclviz.from_embeddings(backwards, first.embeddings[::-1])
    table = gclviz.compare(first, second)
    assert table.iloc[0].tolist() == pytest.approx(table.iloc[1].tolist())
    renamed = replace(first.graph, node_names=tuple(f"other {n}" for n in range(34)))
    with pytest.raises(GclvizError, match="same nodes"):
        gclviz.compare(first, replace(first, graph=renamed, id="other"))
