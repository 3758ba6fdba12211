"""CARE-GNN against its equations, written node by node."""

import math
from dataclasses import replace

import numpy as np
import pytest
import torch
import torch.nn.functional as F
from torch.testing import assert_close

import gclviz
from gclviz.figures.filtering import filter_map
from gclviz.figures.scene import Scene
from gclviz.results.filtering import neighbour_filter
from gclviz.training.api import new_run
from gclviz.training.loop import Trainer
from tests.samples import random_graph

GRAPH = random_graph(60, 150)


def model(**settings):
    return Trainer(new_run(GRAPH, "care-gnn", {"precision": "float32"} | settings)).method


def nearest(layer, x, node, threshold):
    scores = (x @ layer.scorer.weight + layer.scorer.bias).tanh()
    distances = {
        int(j): float((scores[node] - scores[j]).abs().sum()) for j in GRAPH.neighbours(node)
    }
    return sorted(distances, key=distances.get)[: math.ceil(threshold * len(distances))], distances


@pytest.mark.parametrize("threshold", [0.001, 0.25, 0.5, 1])
@torch.no_grad()
def test_a_node_hears_the_mean_of_its_nearest_share_of_neighbours(threshold):
    method, x = model(), torch.tensor(GRAPH.x)
    method.encoder.threshold.fill_(threshold)
    kept = [nearest(method.encoder, x, node, threshold)[0] for node in range(len(x))]
    heard = torch.stack([x[each].sum(0) / max(1, len(each)) for each in kept]).relu()
    expected = ((x + threshold * heard) @ method.encoder.linear.weight).relu()
    assert_close(method.embed(method.context.exact), expected)
    assert method.kept().tolist() == [[j in kept[i], i in kept[j]] for i, j in GRAPH.edges]


@torch.no_grad()
def test_the_loss_undersamples_and_the_reward_reads_the_training_nodes_kept_neighbours():
    method, x, logits = model(similarity_weight=3), torch.tensor(GRAPH.x), torch.randn(60, 3)
    method.learn_from(np.array([4, 7, 9]), np.array([1, 0, 0]))
    scores, labels = method.encoder.scorer(x), torch.tensor([1, 0])
    either = [
        float(F.cross_entropy(logits[nodes], labels) + 3 * F.cross_entropy(scores[nodes], labels))
        for nodes in ([4, 7], [4, 9])
    ]
    drawn = [float(method.label_loss(logits, None)) for _ in range(20)]
    assert [min(drawn), max(drawn)] == pytest.approx(sorted(either))
    method.embed(method.context.whole), method.after_label_epoch()
    found = [nearest(method.encoder, x, node, 0.5) for node in (4, 7, 9)]
    mean = np.mean([distances[j] for kept, distances in found for j in kept])
    assert float(method.last_distance) == pytest.approx(mean, rel=1e-5)


def thresholds(distances, **settings):
    method, seen = model(**settings), []
    for distance in distances:
        method.reinforce(torch.tensor(float(distance)))
        seen.append(float(method.encoder.threshold))
    return seen


def test_the_threshold_follows_the_distance_until_ten_rewards_nearly_cancel():
    assert thresholds([5, 4, 4, 6]) == pytest.approx([0.5, 0.52, 0.54, 0.52])
    assert thresholds(range(20, 6, -1))[-1] == pytest.approx(0.76)
    settled = thresholds([5, 4] * 5 + [5, 3, 2, 1])
    assert settled[9] == pytest.approx(0.52) and settled[10:] == pytest.approx([0.5] * 4)
    assert thresholds([1, 2, 3, 4], threshold_step=0.3)[-1] == pytest.approx(0.001)
    assert thresholds([4, 3, 2, 1], threshold_step=0.3)[-1] == 1


def test_the_filter_prefers_edges_inside_a_class_where_features_tell_the_classes():
    labels = np.arange(60) % 2
    features = GRAPH.x + 4 * np.eye(GRAPH.x.shape[1], dtype=np.float32)[labels]
    roles = np.repeat(np.int8([0, 1, 2]), 20)
    graph = replace(GRAPH, features=features, labels=labels, class_names=(), roles=roles)
    run = gclviz.train(graph, "care-gnn", finetune_rate=0.05)
    found = neighbour_filter(run)
    assert found.threshold == pytest.approx(float(run.weights["encoder.threshold"]))
    assert found.within_class > found.by_chance + 0.15
    blind = replace(found, kept=np.ones_like(found.kept))
    assert blind.within_class == pytest.approx(blind.by_chance)
    names = [
        trace.get("name", "") for trace in filter_map(Scene(graph), features[:, :2], found)["data"]
    ]
    assert f"Kept by both ends: {found.kept.all(1).sum()}" in names
    assert neighbour_filter(gclviz.train(graph, "raw")) is None
