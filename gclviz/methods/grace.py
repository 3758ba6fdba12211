"""GRACE: Zhu et al., "Deep Graph Contrastive Representation Learning", 2020.

https://arxiv.org/abs/2006.04131
"""

import inspect
from dataclasses import replace

import numpy as np
from torch import Tensor

from gclviz.contrast.infonce import InfoNCE
from gclviz.contrast.sums import Summation
from gclviz.graphs.graph import NO_ANCHOR, SPARED
from gclviz.methods.base import Context, Method
from gclviz.nn.layers import Head
from gclviz.ops.device import to_tensor
from gclviz.ops.sampling import permutation

EXACT_NODES, DEFAULT_NEGATIVES = 10_000, 512


def negatives_drawn(nodes: int, setting: int) -> int:
    """0 for the exact loss."""
    negatives = setting if setting >= 0 else DEFAULT_NEGATIVES * (nodes > EXACT_NODES)
    return negatives if negatives < nodes else 0


def _whole_sum(context: Context) -> Summation:
    """Over every node, but for what an intervention has marked."""
    how, marks = Summation(context.dtype), context.graph.marks
    if marks is None:
        return how
    if len(spared := np.flatnonzero((marks[context.graph.edges] == SPARED).any(axis=1))):
        how = replace(how, spared=context.exact.graph.subset(to_tensor(spared, context.device)))
    return replace(how, anchors=to_tensor(np.flatnonzero(marks != NO_ANCHOR), context.device))


class Grace(Method):
    def __init__(self, context: Context) -> None:
        super().__init__(context)
        self.head = Head(self.encoder.width, self.settings.head, self.generator)
        self.whole_sum = _whole_sum(context)
        self.negatives = negatives_drawn(context.graph.num_nodes, self.settings.negatives)
        if self.negatives and "loss" not in context.code:
            self.notes.append(
                f"The loss is estimated from {self.negatives:,} negatives drawn at each step. "
                "negatives=0 gives the exact loss."
            )

    def project(self, z: Tensor) -> Tensor:
        return self.head(z)

    def extras(self, z: Tensor) -> dict[str, Tensor]:
        return {"projection": self.project(z)}

    def summation(self) -> Summation:
        if not self.negatives:
            return self.whole_sum
        drawn = permutation(self.context.graph.num_nodes, self.generator)[: self.negatives]
        return replace(self.whole_sum, sample=drawn)

    def loss(self) -> Tensor:
        u, v = (self.project(self.encoder(view)) for view in self.views())
        return self.compare(u, v)

    def compare(self, u: Tensor, v: Tensor) -> Tensor:
        """InfoNCE, or the user's loss in its place."""
        how = self.summation()  # drawn either way, so that the two see the same later views
        if (loss := self.context.code.get("loss")) is None:
            return InfoNCE(u, v, self.settings.tau, how=how).loss()
        wants_tau = "tau" in inspect.signature(loss).parameters
        with self.lending():
            return loss(u, v, tau=self.settings.tau) if wants_tau else loss(u, v)
