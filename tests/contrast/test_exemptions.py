"""What `spare-neighbours` and `drop-anchors` leave out of the loss, against a dense InfoNCE."""

import numpy as np
import pytest
import torch

from gclviz.contrast.infonce import InfoNCE
from gclviz.contrast.sums import Summation
from gclviz.nn.inputs import adjacency_of
from tests.samples import random_graph


@pytest.mark.parametrize("near", ["none", "one graph", "two graphs"])
def test_spared_pairs_and_dropped_anchors_leave_the_loss(near):
    graph = random_graph()
    size, whole = graph.num_nodes, adjacency_of(graph, torch.device("cpu"))
    spared, anchors = whole.subset(torch.arange(0, len(whole), 3)), torch.arange(5, size)
    halves = tuple(whole.subset(torch.arange(start, len(whole), 2)) for start in (0, 1))
    graphs = {"none": (), "one graph": (whole, whole), "two graphs": halves}[near]
    rows = torch.tensor(np.random.default_rng(0).normal(size=(2, size, 8)), dtype=torch.float32)
    u, v = torch.nn.functional.normalize(rows.requires_grad_(), dim=2)

    counted = torch.ones(size, size)
    counted[spared.source, spared.target] = counted[spared.target, spared.source] = 0

    def one_way(a, b):
        across, within = (a @ b.T / 0.3).exp() * counted, (a @ a.T / 0.3).exp() * counted
        total = across.sum(1) + within.sum(1) - within.diag()
        return -(across.diag() / total).log()[5:].mean()

    expected = (one_way(u, v) + one_way(v, u)) / 2
    found = InfoNCE(u, v, 0.3, graphs, Summation(spared=spared, anchors=anchors)).loss()
    torch.testing.assert_close(found, expected)
    gradients = [torch.autograd.grad(each, rows, retain_graph=True) for each in (found, expected)]
    torch.testing.assert_close(*gradients)
