"""GCC against its equations, with networkx for the subgraphs."""

from dataclasses import replace

import networkx as nx
import numpy as np
import torch
import torch.nn.functional as F
from torch.testing import assert_close

import gclviz
from gclviz.methods import gcc
from gclviz.nn.subgraphs import induced, walk
from gclviz.training.api import new_run
from gclviz.training.loop import Trainer
from tests.samples import random_graph

GRAPH, CPU = random_graph(40, 70), torch.device("cpu")
SMALL = {"hidden": (8, 6), "walk_steps": 12, "queue": 20, "batch_size": 8, "epochs": 1}


def model(**settings):
    return Trainer(new_run(GRAPH, "gcc", SMALL | settings)).method


def test_a_walk_is_a_markov_chain_that_restarts():
    links, ego = model().links, int(GRAPH.degrees.argmax())
    walks = walk(links, np.full(40_000, ego), 3, 0.6, np.random.default_rng(0))
    step = links.toarray() / np.maximum(GRAPH.degrees, 1)[:, None]
    chances = start = np.eye(40)[ego]
    for visited in walks.T[1:]:
        chances = (0.6 * start + 0.4 * chances) @ step
        np.testing.assert_allclose(np.bincount(visited, minlength=40) / 40_000, chances, atol=0.008)


def test_subgraphs_are_induced_and_placed_by_their_laplacians_eigenvectors():
    links = model().links
    walks = walk(links, np.arange(40), 12, 0.3, np.random.default_rng(0))
    batch, whole, compared = induced(links, walks, CPU), nx.Graph(links), 0
    found = nx.Graph(batch.graph.edge_index.T.tolist())
    for ego, visited in enumerate(walks):
        rows = np.flatnonzero(batch.owner == ego)
        nodes, expected = batch.nodes[rows].tolist(), whole.subgraph(visited)
        named = nx.relabel_nodes(found.subgraph(rows), dict(zip(rows, nodes, strict=True)))
        assert set(map(frozenset, named.edges)) == set(map(frozenset, expected.edges))
        assert batch.is_ego[rows].tolist() == [node == ego for node in nodes]
        assert batch.degrees[rows].tolist() == [expected.degree[node] for node in nodes]
        values, vectors = np.linalg.eigh(nx.normalized_laplacian_matrix(expected, nodes).toarray())
        if len(rows) > 2 and values[-2] - values[-3] > 1e-2:  # else the span is not unique
            places, ours = F.normalize(torch.tensor(vectors[:, :-2])).float(), batch.positions[rows]
            assert_close(ours @ ours.T, places @ places.T, atol=1e-3, rtol=0)
            compared += 1
    assert compared > 15


@torch.no_grad()
def test_the_encoder_is_a_gin_that_sums_every_depth():
    method = model()
    encoder = method.encoder
    walks = walk(method.links, np.arange(5), 12, 0.5, np.random.default_rng(0))
    batch = induced(method.links, walks, CPU)
    for ego, ours in enumerate(encoder.encode(batch)):
        rows = batch.owner == ego
        nodes = batch.nodes[rows].numpy()
        summing = torch.tensor(GRAPH.adjacency.toarray()[np.ix_(nodes, nodes)] > 0) + torch.eye(
            len(nodes)
        )
        parts = batch.positions, encoder.by_degree[batch.degrees], batch.is_ego[:, None]
        h = torch.cat(parts, 1)[rows]
        z = encoder.readouts[0](h.sum(0))
        for layer, readout in zip(encoder.layers, encoder.readouts[1:], strict=True):
            h = layer(summing @ h)
            z = z + readout(h.sum(0))
        assert_close(ours, z / z.norm())


def test_a_step_is_mocos_with_a_slow_key_encoder_and_a_queue(monkeypatch):
    method, calls, loss = model(momentum=0.75, tau=0.3).train(), [], gcc.moco_loss
    monkeypatch.setattr(gcc, "moco_loss", lambda *given: calls.append(given) or loss(*given))
    slow, queue = method.key_encoder.by_degree.clone(), method.queue.clone()
    method.encoder.by_degree.data += 1
    value = method.loss()
    queries, keys = calls[0][:2]
    positive = ((queries * keys).sum(1) / 0.3).exp()
    assert_close(
        value, -(positive / (positive + (queries @ queue.T / 0.3).exp().sum(1))).log().mean()
    )
    assert_close(method.key_encoder.by_degree, slow + 0.25)
    assert_close(method.queue, torch.cat([keys, queue[:12]]))
    assert queries.requires_grad and not keys.requires_grad


def test_it_reads_no_features_and_embeds_a_node_without_edges():
    graph = replace(GRAPH, edges=GRAPH.edges[GRAPH.edges[:, 1] < 39], weights=None)
    other = replace(graph, features=graph.x[::-1])
    first, second = (gclviz.train(each, "gcc", **SMALL) for each in (graph, other))
    assert np.array_equal(first.embeddings, second.embeddings)
    assert_close(first.model()(graph).cpu(), torch.tensor(first.embeddings))
