"""SupCon (Khosla et al. 2020), and GS-SupCon from Wang et al., "ClusterSCL", WWW 2022.

https://arxiv.org/abs/2004.11362
https://doi.org/10.1145/3485447.3512207
"""

from collections.abc import Iterator

import numpy as np
import torch
from torch import Tensor

from gclviz.graphs.partition import metis_parts, partition_notes
from gclviz.methods.base import Context, Method
from gclviz.nn.layers import Head
from gclviz.ops.device import to_tensor
from gclviz.ops.sampling import permutation, uniform

# Each batch costs a pass over the whole graph, so an epoch takes a sample of many labels.
MAX_BATCHES = 16


def over_positives(per_pair: Tensor, positive: Tensor) -> Tensor:
    """The mean over anchors of the mean over their positives. An anchor without any is left out."""
    counts = positive.sum(1)
    means = per_pair.masked_fill(~positive, 0).sum(1) / counts.clamp(min=1)
    return means.sum() / (counts > 0).sum().clamp(min=1)


def log_softmax_over(logits: Tensor, allowed: Tensor) -> Tensor:
    # A finite floor, so that a row with nothing allowed gives no NaN.
    return logits.masked_fill(~allowed, -1e9).log_softmax(-1)


def supcon_loss(h: Tensor, labels: Tensor, allowed: Tensor, tau: float) -> Tensor:
    """For (B, D) unit rows. `allowed[i, j]` says whether j is in anchor i's denominator."""
    positive = (labels[:, None] == labels) & allowed
    return -over_positives(log_softmax_over(h @ h.T / tau, allowed), positive)


class SupCon(Method):
    def __init__(self, context: Context) -> None:
        super().__init__(context)
        self.head = Head(self.encoder.width, self.settings.head, self.generator)

    def project(self, z: Tensor) -> Tensor:
        return self.head(z)

    def extras(self, z: Tensor) -> dict[str, Tensor]:
        return {"projection": self.project(z)}

    def learn_from(self, nodes: np.ndarray, labels: np.ndarray) -> None:
        order = np.argsort(labels, kind="stable")
        self.nodes = to_tensor(nodes[order], self.context.device)
        self.labels = to_tensor(labels[order], self.context.device)
        self.class_start = torch.searchsorted(self.labels, self.labels)
        self.class_size = (
            torch.searchsorted(self.labels, self.labels, right=True) - self.class_start
        )

    def loss(self) -> Tensor:
        return next(self.losses())

    def losses(self) -> Iterator[Tensor]:
        shuffled = permutation(len(self.nodes), self.generator)
        for anchors in shuffled.split(self.settings.batch_size)[:MAX_BATCHES]:
            # A random other member of the anchor's class; itself, in a class of one.
            start, size = self.class_start[anchors], self.class_size[anchors]
            step = 1 + (uniform(len(anchors), self.generator) * (size - 1)).long()
            batch = torch.cat([anchors, start + (anchors - start + step) % size])
            nodes = self.nodes[batch]
            h = self.project(self.encoder(self.context.whole).index_select(0, nodes))
            yield self.batch_loss(h, self.labels[batch], nodes)

    def batch_loss(self, h: Tensor, labels: Tensor, nodes: Tensor) -> Tensor:
        return supcon_loss(h, labels, nodes[:, None] != nodes, self.settings.tau)


class GroupSupCon(SupCon):
    """Only nodes of the same METIS part are contrasted."""

    def __init__(self, context: Context) -> None:
        super().__init__(context)
        self.parts = to_tensor(metis_parts(context.graph, self.settings.clusters), context.device)
        self.notes += partition_notes()

    def batch_loss(self, h: Tensor, labels: Tensor, nodes: Tensor) -> Tensor:
        parts = self.parts[nodes]
        allowed = (nodes[:, None] != nodes) & (parts[:, None] == parts)
        return supcon_loss(h, labels, allowed, self.settings.tau)
