"""GCC: Qiu et al., "Graph Contrastive Coding for Graph Neural Network Pre-Training", KDD 2020.
In its MoCo form, and pre-trained on the graph at hand.

https://arxiv.org/abs/2006.09963
"""

from collections.abc import Iterator
from itertools import pairwise
from weakref import WeakKeyDictionary

import numpy as np
import torch
from torch import Generator, Tensor, nn

from gclviz.methods.base import Context, Method
from gclviz.nn.encoders import Encoder
from gclviz.nn.inputs import Features
from gclviz.nn.layers import Linear, glorot
from gclviz.nn.subgraphs import POSITIONS, Subgraphs, host_links, induced, walk
from gclviz.ops.adjacency import Adjacency
from gclviz.ops.dense import unit
from gclviz.ops.sampling import dropout, integers, uniform
from gclviz.ops.sparse import sparse_product
from gclviz.settings import Settings

MAX_DEGREE, DEGREE_WIDTH = 512, 16
INPUTS = POSITIONS + DEGREE_WIDTH + 1
BATCHES = 16  # in an epoch
_EGOS_AT_ONCE = 1024


def moco_loss(queries: Tensor, keys: Tensor, queue: Tensor, tau: float) -> Tensor:
    """Eq. 1, for unit rows: each query must pick its own key from among the queue."""
    logits = torch.cat([(queries * keys).sum(1, keepdim=True), queries @ queue.T], 1) / tau
    return -logits.log_softmax(1)[:, 0].mean()


def _mlp(inputs: int, width: int, generator: Generator) -> nn.Sequential:
    """Unlike the other encoders' batch norms, these see samples, and keep running statistics."""
    layers: list[nn.Module] = []
    for each in (inputs, width):
        norm = nn.BatchNorm1d(width, device=generator.device)
        layers += [Linear(each, width, generator, bias=False), norm, nn.ReLU(True)]
    return nn.Sequential(*layers)


class SubgraphGIN(Encoder):
    """Embeds a node by the shape of a subgraph around it. It reads no features."""

    is_random, reads_weights = True, False

    def __init__(self, settings: Settings, generator: Generator) -> None:
        super().__init__()
        widths, self.width = (INPUTS, *settings.hidden), settings.hidden[-1]
        self.by_degree = glorot(MAX_DEGREE + 1, DEGREE_WIDTH, generator)
        self.layers = nn.ModuleList(_mlp(*pair, generator) for pair in pairwise(widths))
        self.readouts = nn.ModuleList(Linear(each, self.width, generator) for each in widths)
        self.settings, self.generator, self.rate = settings, generator, settings.dropout
        self.drawn: WeakKeyDictionary[Adjacency, list[Subgraphs]] = WeakKeyDictionary()

    def encode(self, batch: Subgraphs, messages: Tensor | None = None) -> Tensor:
        """A unit row for each subgraph, from the sum of its nodes at every depth."""
        degrees = self.by_degree.index_select(0, batch.degrees.clamp(max=MAX_DEGREE))
        h = torch.cat([batch.positions, degrees, batch.is_ego[:, None]], 1)
        depths = [h if messages is None else h + messages.index_select(0, batch.nodes)]
        pattern, entries = batch.graph.pattern, batch.graph.entries
        for layer in self.layers:
            depths.append(layer(sparse_product(pattern, entries, depths[-1], symmetric=True)))
        z = h.new_zeros(batch.count, self.width)
        for readout, h in zip(self.readouts, depths, strict=True):
            pooled = h.new_zeros(batch.count, h.shape[1]).index_add(0, batch.owner, h)
            z = z + dropout(readout(pooled), self.rate * self.training, self.generator)
        return unit(z)

    def transform(self, features: Features) -> Tensor:
        """Zeros that are added to a node's input in each subgraph, to take gradient conflict at."""
        nodes = (features.pattern or features.values).shape[0]
        return self.by_degree.new_zeros(nodes, INPUTS)

    def propagate(self, h: Tensor, graph: Adjacency) -> Tensor:
        if graph not in self.drawn:  # once, and not from the run's stream
            settings, links = self.settings, host_links(graph)
            rng, batches = np.random.default_rng(settings.seed), []
            for egos in np.array_split(np.arange(len(h)), -(-len(h) // _EGOS_AT_ONCE)):
                walks = walk(links, egos, settings.walk_steps, settings.restart, rng)
                batches.append(induced(links, walks, h.device))
            self.drawn[graph] = batches
        return torch.cat([self.encode(batch, h) for batch in self.drawn[graph]])


class GCC(Method):
    encoder: SubgraphGIN

    def __init__(self, context: Context) -> None:
        super().__init__(context)
        self.key_encoder = self.new_encoder().requires_grad_(False)
        self.key_encoder.load_state_dict(self.encoder.state_dict())
        self.key_encoder.rate = 0  # keys are not dropped out
        noise = uniform((self.settings.queue, self.encoder.width), self.generator) - 0.5
        self.queue: Tensor = nn.Buffer(unit(noise))
        self.links = host_links(context.exact.graph)
        odds = context.graph.degrees**0.75
        self.chances = odds / odds.sum()
        self.notes.append("GCC reads only the shape of the graph around a node, and no features.")

    def new_encoder(self) -> SubgraphGIN:
        return SubgraphGIN(self.settings, self.generator)

    def loss(self) -> Tensor:
        return next(self.losses())

    def losses(self) -> Iterator[Tensor]:
        settings, device = self.settings, self.context.device
        rng = np.random.default_rng(int(integers(2**62, 1, self.generator)))
        egos = rng.choice(len(self.chances), (BATCHES, 1, settings.batch_size), p=self.chances)
        walks = walk(
            self.links, egos.repeat(2, 1).ravel(), settings.walk_steps, settings.restart, rng
        )
        for pair in walks.reshape(BATCHES, 2, settings.batch_size, -1):
            asked, known = (induced(self.links, each, device) for each in pair)
            with torch.no_grad():
                pairs = zip(self.key_encoder.parameters(), self.encoder.parameters(), strict=True)
                for slow, fast in pairs:
                    slow.lerp_(fast, 1 - settings.momentum)
                keys = self.key_encoder.encode(known)
            negatives = self.queue
            self.queue = torch.cat([keys, negatives])[: settings.queue]
            yield moco_loss(self.encoder.encode(asked), keys, negatives, settings.tau)
