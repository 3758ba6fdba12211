"""ReGCL's rivals, each against its paper's equation written out with dense matrices."""

from dataclasses import replace

import numpy as np
import pytest
import scipy.sparse as sp
import torch
import torch.nn.functional as F
from torch.testing import assert_close

import gclviz
from gclviz.methods import gae, grade, mvgrl
from gclviz.methods.deepwalk import random_walks
from gclviz.nn import principal
from gclviz.nn.inputs import View
from gclviz.ops.sampling import seeded
from gclviz.ops.sparse import Pattern
from gclviz.training.api import new_run
from gclviz.training.loop import Trainer
from tests import reference
from tests.samples import CPU, random_graph, unit_rows

GRAPH = random_graph()
X = torch.tensor(GRAPH.x).double()
A = reference.dense(GRAPH.edges, GRAPH.edge_weights, GRAPH.num_nodes)
PLAIN = {"precision": "float32", "device": "cpu", "feature_scaling": "none", "smoothing": 0}
LINEAR = PLAIN | {"encoder": "gcn", "hidden": 6, "hops": 1, "last_activation": False, "dropout": 0}
LINEAR |= {"self_weight": 0, "activation": "relu", "batch_norm": False}


def trainer_for(method, graph=GRAPH, **settings):
    return Trainer(new_run(graph, method, LINEAR | settings), record=False)


def spy(monkeypatch, owner, name):
    """The list of what `owner.name` returns from now on."""
    function, seen = getattr(owner, name), []
    monkeypatch.setattr(owner, name, lambda *args: (seen.append(function(*args)), seen[-1])[1])
    return seen


def encode(encoder, view=None, matrix=None):
    x = X if view is None else view.features.dense().double()
    if matrix is None:
        matrix = reference.gcn(A if view is None else reference.dense_of(view.graph))
    layer = encoder.layers[0]
    return matrix @ x @ layer.linear.weight.double() + layer.bias


def assert_same_loss(method, fast, plain):
    learned = [p for p in method.parameters() if p.requires_grad]
    assert fast.item() == pytest.approx(plain.item(), rel=1e-4)
    gradients = (torch.autograd.grad(loss, learned) for loss in (fast, plain))
    assert_close(*gradients, atol=1e-4, rtol=1e-3)


def test_cca_ssg(monkeypatch):
    method = trainer_for("cca-ssg", decorrelation=0.3).method
    views = spy(monkeypatch, method.context, "augment")
    fast = method.loss()
    outputs = [encode(method.encoder, view) for view in views[0]]
    a, b = ((z - z.mean(0)) / z.std(0, correction=0) / len(z) ** 0.5 for z in outputs)
    spread = sum(torch.linalg.norm(z.T @ z - torch.eye(6)) ** 2 for z in (a, b))
    assert_same_loss(method, fast, torch.linalg.norm(a - b) ** 2 + 0.3 * spread)


def test_bgrl_and_its_moving_target(monkeypatch):
    trainer = trainer_for("bgrl", epochs=3, momentum=0.6, learning_rate=0.1)
    method, first = trainer.method, trainer.method.encoder.layers[0].linear.weight.detach().clone()
    trainer.step()
    momentum = 1 - (1 - 0.6) * (np.cos(np.pi / 3) + 1) / 2
    wanted = momentum * first + (1 - momentum) * method.encoder.layers[0].linear.weight
    assert_close(method.target.layers[0].linear.weight, wanted)

    views = spy(monkeypatch, method.context, "augment")
    fast = method.loss()

    def normed(encoder, view):
        z = encode(encoder, view)
        return (z - z.mean(0)) / (z.var(0, correction=0) + 1e-5).sqrt()

    def one_way(seen, hidden):
        inner, _, outer = method.predictor
        h = (normed(method.encoder, seen) @ inner.weight.double() + inner.bias).relu()
        guess = h @ outer.weight.double() + outer.bias
        return 1 - F.cosine_similarity(guess, normed(method.target, hidden)).mean()

    assert_same_loss(method, fast, one_way(*views[0]) + one_way(*views[0][::-1]))


def test_bgrl_adds_no_norm_to_the_papers_encoder():
    assert isinstance(trainer_for("bgrl", batch_norm=True).method.norm, torch.nn.Identity)


def test_gca_drops_by_centrality():
    method = trainer_for("gca", edge_drop=(0.2, 0.6), feature_mask=(0.5, 0.1)).method
    draws = [method.views() for _ in range(1500)]

    def chances(importance, rate):
        s = np.log(importance)
        return np.minimum((s.max() - s) / (s.max() - s.mean()) * rate, 0.7)

    degrees = (A > 0).sum(1).numpy()
    by_edge = [(degrees[i] + degrees[j]) / 2 for i, j in GRAPH.edges]
    by_feature = sum(abs(GRAPH.x[i]) * degrees[i] for i in range(GRAPH.num_nodes))
    for index, (edge_rate, feature_rate) in enumerate([(0.2, 0.5), (0.6, 0.1)]):
        kept = torch.cat([views[index].kept_edges for views in draws]).bincount() / len(draws)
        shown = torch.stack([views[index].features.column_mask for views in draws]).mean(0)
        assert 1 - kept.numpy() == pytest.approx(chances(by_edge, edge_rate), abs=0.05)
        assert 1 - shown.numpy() == pytest.approx(chances(by_feature, feature_rate), abs=0.05)


def test_mvgrl(monkeypatch):
    monkeypatch.setattr(mvgrl, "STEPS", 80)
    method = trainer_for("mvgrl").method
    shuffled = spy(monkeypatch, View, "shuffled")
    fast = method.loss()
    pagerank = 0.2 * torch.linalg.inv(torch.eye(len(A)) - 0.8 * reference.gcn(A))
    near = [encode(method.encoder, view) for view in (None, *shuffled)]
    far = [encode(method.diffused, view, pagerank) for view in (None, *shuffled)]

    def judged(nodes, other):
        key = method.bilinear.double() @ other[0].mean(0).sigmoid()
        real, false = (torch.sigmoid(z @ key) for z in nodes)
        return -(real.log() + (1 - false).log()).mean() / 2

    assert_same_loss(method, fast, (judged(near, far) + judged(far, near)) / 2)
    assert_close(method.embed(method.context.exact), (near[0] + far[0]).float())


@pytest.mark.parametrize("name", ["gae", "deepwalk"])
def test_link_losses(name, monkeypatch):
    method = trainer_for(name).method
    pairs, random = spy(monkeypatch, method, "pairs"), spy(monkeypatch, gae, "integers")
    fast, z = method.loss(), encode(method.encoder)
    (anchors, near), chance = pairs[0], torch.sigmoid(z @ z.T)
    plain = -(chance[anchors, near].log() + (1 - chance[anchors, random[0]]).log()).mean()
    assert_same_loss(method, fast, plain)
    # The first step of each walk, and every pair of GAE's, is an edge.
    steps = 1 if name == "gae" else method.settings.window
    assert (A[anchors, near][: len(near) // steps] > 0).all()
    assert name != "gae" or len(near) == 2 * GRAPH.num_edges


def test_walks_follow_the_transition_matrix():
    offsets, neighbours = map(torch.tensor, (GRAPH.adjacency.indptr, GRAPH.adjacency.indices))
    starts = torch.zeros(40_000, dtype=torch.long)
    walks = random_walks(offsets, neighbours.long(), starts, 3, seeded(0, CPU))
    transition = F.normalize((A > 0).double(), p=1)
    for step, visited in enumerate(walks, 1):
        shares = visited.bincount(minlength=len(A)).double() / len(starts)
        assert_close(shares, torch.linalg.matrix_power(transition, step)[0], atol=0.01, rtol=0)


def test_grade_neighbour_distributions():
    method, h = trainer_for("grade", tail_degree=3).method, unit_rows(len(A)).abs().float()
    partner, likeness = grade.draw_partners(h, seeded(0, CPU))
    assert_close(likeness, (h * h[partner]).sum(1))
    assert (partner != torch.arange(len(A))).all()
    pairs, odds = grade.neighbour_odds(method.links, h, method.tail, partner, likeness)
    found = torch.zeros(A.shape).index_put_((pairs.row, pairs.col), odds)

    linked = (A > 0).float()
    even, share = F.normalize(linked, p=1), likeness.clamp(min=0.5)[:, None]
    tail = linked.sum(1, keepdim=True) <= 3
    wanted = torch.where(tail, share * even + (1 - share) * even[partner], linked * (h @ h.T))
    assert tail.any() and not tail.all()
    assert_close(found, wanted.fill_diagonal_(0))


def test_grade_draws_in_proportion_and_without_replacement():
    rows, odds = 20_000, torch.tensor([0.6, 0.3, 0.1])
    pairs = Pattern.from_keys(torch.arange(3 * rows), (rows, 3))
    drawn = grade.draw_neighbours(pairs, odds.repeat(rows), torch.full((rows,), 2), seeded(0, CPU))
    left_out = [
        odds[i] * odds[j] * (1 / (1 - odds[[i, j]])).sum() for i, j in [(1, 2), (0, 2), (0, 1)]
    ]
    assert_close(1 - pairs.col[drawn].bincount() / rows, torch.stack(left_out), atol=0.015, rtol=0)


def test_grade_lends_edges_only_after_the_warm_up():
    method = trainer_for("grade", epochs=10, warmup=0.5).method
    for done, lends in [(4, False), (5, True)]:
        method.before_epoch(done)
        assert (reference.dense_of(method.views()[0].graph)[A == 0] > 0).any() == lends


def test_no_training_baselines():
    raw, spread = (gclviz.train(GRAPH, name, **PLAIN) for name in ("raw", "propagation"))
    assert np.array_equal(raw.embeddings, GRAPH.x)
    assert_close(torch.tensor(spread.embeddings), (reference.gcn(A) @ reference.gcn(A) @ X).float())
    assert spread.metrics["test_accuracy"] == raw.metrics["propagation_test_accuracy"]
    untrained, start = gclviz.train(GRAPH, "untrained", **LINEAR), trainer_for("grace").method
    assert_close(torch.tensor(untrained.embeddings), encode(start.encoder).float())


def test_readout_mixes_hops_and_the_node_alone():
    method = trainer_for("untrained", smoothing=2, self_weight=0.3).method
    z, s = encode(method.encoder), reference.gcn(A)
    alone = encode(method.encoder, matrix=torch.eye(len(A)).double())
    wanted = 0.7 * F.normalize((z + s @ z + s @ s @ z) / 3) + 0.3 * F.normalize(alone)
    assert_close(method.readout(z.float()), wanted.float())


@pytest.mark.parametrize("density", [0.05, 1])
def test_the_principal_start_spans_the_leading_directions(density, monkeypatch):
    monkeypatch.setattr(principal, "ITERATIONS", 200)
    x = sp.random_array((len(A), 30), density=density, rng=0).toarray()
    graph = replace(GRAPH, features=x)
    layer = trainer_for("untrained", graph, principal_start=True, hidden=3).method.encoder.layers[0]
    found = layer.linear.weight.detach()
    wanted = torch.linalg.svd(reference.gcn(A) @ torch.tensor(x)).Vh[:3].T.float()
    assert_close(found @ found.T, wanted @ wanted.T, atol=1e-3, rtol=0)
    wide = trainer_for("untrained", graph, principal_start=True, hidden=50).method
    assert wide.embed(wide.context.exact).isfinite().all()


def test_geniepath():
    graph = replace(GRAPH, weights=None)
    method = trainer_for("supervised", graph, encoder="geniepath", hidden=(5, 5)).method
    encoder, linked = method.encoder, reference.gcn(A) > 0
    h, memory = X.float() @ encoder.first.weight + encoder.first.bias, 0
    for layer, gates in zip(encoder.breadth, encoder.depth, strict=True):
        message = h @ layer.linear.weight
        scores = F.leaky_relu(message @ layer.as_receiver.T + layer.as_sender @ message.T, 0.2)
        heard = torch.tanh(
            scores.masked_fill(~linked, -torch.inf).softmax(1) @ message + layer.bias
        )
        i, f, o, c = (heard @ gates.weight + gates.bias).split(5, dim=1)
        memory = f.sigmoid() * memory + i.sigmoid() * c.tanh()
        h = o.sigmoid() * memory.tanh()
    assert_close(method.embed(method.context.exact), h)
