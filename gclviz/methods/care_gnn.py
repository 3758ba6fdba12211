"""CARE-GNN: Dou et al., "Enhancing Graph Neural Network-based Fraud Detectors against Camouflaged
Fraudsters", CIKM 2020. With one layer, as its authors use it, and one relation.

https://arxiv.org/abs/2008.08692
"""

import numpy as np
import torch
import torch.nn.functional as F
from torch import Generator, Tensor, nn

from gclviz.methods.base import Context, Method
from gclviz.nn.encoders import Encoder
from gclviz.nn.inputs import Features
from gclviz.nn.layers import Linear, widened
from gclviz.ops.adjacency import Adjacency
from gclviz.ops.device import to_tensor
from gclviz.ops.sampling import permutation
from gclviz.ops.sparse import sparse_product

FIRST_THRESHOLD, LOWEST_THRESHOLD = 0.5, 0.001
REWARDS_KEPT, SETTLED_WITHIN = 10, 2  # Eq. 7


class CareLayer(Encoder):
    is_random = reads_weights = False

    def __init__(self, inputs: int, width: int, classes: int, generator: Generator) -> None:
        super().__init__()
        self.scorer = Linear(inputs, classes, generator)
        self.linear, self.width = Linear(inputs, width, generator, bias=False), width
        self.threshold = nn.Buffer(torch.full((), FIRST_THRESHOLD, device=generator.device))

    def transform(self, features: Features) -> Tensor:
        return features.dense()

    @torch.no_grad()
    def select(self, x: Tensor, graph: Adjacency) -> tuple[Tensor, Tensor]:
        """On `graph.pattern`: the distance of Eq. 2, and whether the row keeps the column."""
        pattern, scores = graph.pattern, widened(self.scorer(x)).tanh()
        distance = (scores[pattern.row] - scores[pattern.col]).abs().sum(1)
        # Floats above 0 sort as their bits do, so one sort ranks the neighbours of every node.
        bits = distance.float().index_fill(0, graph.loops, torch.inf).view(torch.int32)
        order = (pattern.row << 32 | bits).argsort(stable=True)
        places = torch.arange(len(order), device=order.device) - pattern.offsets[pattern.row]
        rank = torch.empty_like(order).scatter_(0, order, places)
        # Less a little, or the rounding in a sum of steps would add a neighbour.
        quota = (self.threshold - 1e-6) * (pattern.offsets.diff() - 1)
        return distance, rank < quota[pattern.row]

    def propagate(self, h: Tensor, graph: Adjacency) -> Tensor:
        """Eq. 8 and 9: the threshold also weighs the neighbours against the node."""
        self.selected = self.select(h, graph)
        pattern, kept = graph.pattern, self.selected[1].float()
        shares = kept / pattern.row_sums(kept).clamp(min=1)[pattern.row]
        heard = sparse_product(pattern, shares * self.threshold, h).relu()
        return self.linear(h + heard).relu_()


class CareGNN(Method):
    encoder: CareLayer

    def __init__(self, context: Context) -> None:
        super().__init__(context)
        self.rewards = nn.Buffer(torch.zeros(REWARDS_KEPT, device=context.device))
        self.last_distance = nn.Buffer(torch.full((), -1.0, device=context.device))

    def new_encoder(self) -> Encoder:
        inputs = self.context.exact.features.width
        return CareLayer(inputs, self.settings.width, self.context.classes, self.generator)

    def learn_from(self, nodes: np.ndarray, labels: np.ndarray) -> None:
        self.members = [
            to_tensor(nodes[labels == c], self.context.device) for c in np.unique(labels)
        ]
        self.classes = to_tensor(np.unique(labels), self.context.device)

    def label_loss(self, logits: Tensor, usual: Tensor) -> Tensor:
        """Eq. 11, on as many nodes of each class as the rarest has."""
        size = min(map(len, self.members))
        nodes = torch.cat([m[permutation(len(m), self.generator)[:size]] for m in self.members])
        labels = self.classes.repeat_interleave(size)
        scores = widened(self.encoder.scorer(self.context.whole.features))
        main, similarity = (F.cross_entropy(each[nodes], labels) for each in (logits, scores))
        return main + self.settings.similarity_weight * similarity

    def after_label_epoch(self) -> dict[str, float]:
        distance, kept = self.encoder.selected  # in this epoch's pass
        pattern, nodes = self.context.exact.graph.pattern, torch.cat(self.members)
        total, count = (pattern.row_sums(each)[nodes].sum() for each in (distance * kept, kept * 1))
        self.reinforce(total / count.clamp(min=1))
        return {"threshold": float(self.encoder.threshold)}

    def reinforce(self, distance: Tensor) -> None:
        """Eq. 5 to 7: keep more neighbours while their mean distance falls, until that settles."""
        if self.rewards.all() and self.rewards.sum().abs() <= SETTLED_WITHIN:
            return
        if self.last_distance >= 0:
            reward = torch.where(distance <= self.last_distance, 1.0, -1.0)
            self.rewards.copy_(torch.cat([self.rewards[1:], reward[None]]))
            threshold = self.encoder.threshold
            threshold.add_(self.settings.threshold_step * reward).clamp_(LOWEST_THRESHOLD, 1)
        self.last_distance.copy_(distance)

    def kept(self) -> Tensor:
        """(E, 2): whether each edge's source keeps its target, and its target its source."""
        graph = self.context.exact.graph
        kept = self.encoder.select(self.context.exact.features.dense(), graph)[1]
        return torch.stack([kept[graph.forward], kept[graph.backward]], 1)
