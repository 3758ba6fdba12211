"""gclviz's own recipe for good embeddings, from no paper. It trains two of `Mixture`'s parts."""

import torch
from torch import Tensor, nn

from gclviz.contrast.infonce import InfoNCE
from gclviz.contrast.sums import Discount, Summation
from gclviz.methods.base import Context
from gclviz.methods.dgi import infomax_loss
from gclviz.methods.grace import negatives_drawn
from gclviz.methods.reclustering import Reclustering
from gclviz.nn.layers import Head, glorot
from gclviz.nn.mixture import GAIN, Mixture
from gclviz.ops.dense import unit
from gclviz.ops.sampling import permutation


class Auto(Reclustering):
    encoder: Mixture

    def __init__(self, context: Context) -> None:
        super().__init__(context)
        width = self.settings.width
        self.head = Head(width, self.settings.head, self.generator)
        self.bilinear = nn.Parameter(glorot(width, width, self.generator).detach() / GAIN)

    def new_encoder(self) -> Mixture:
        return Mixture(self.context.exact, self.settings.width, self.generator)

    def points(self, done: int) -> Tensor:
        return unit(self.encoder.for_contrast(self.context.exact))

    def loss(self) -> Tensor:
        return self.contrast_loss() + self.infomax_loss()

    def contrast_loss(self) -> Tensor:
        """GRACE's, with Cluster ReGCL's discount on negatives in the anchor's own cluster."""
        settings, nodes = self.settings, self.context.graph.num_nodes
        u, v = (self.head(self.encoder.for_contrast(view)) for view in self.views())
        count = negatives_drawn(nodes, settings.negatives)
        drawn = permutation(nodes, self.generator)[:count] if count else None
        discount = Discount(self.assignment, settings.clusters, settings.cluster_weight)
        how = Summation(self.context.dtype, drawn, discount=discount)
        return InfoNCE(u, v, settings.tau, how=how).loss()

    def infomax_loss(self) -> Tensor:
        """DGI's."""
        view = self.context.whole
        real, shuffled = map(self.encoder.for_infomax, (view, view.shuffled(self.generator)))
        return infomax_loss(real, shuffled, GAIN * self.bilinear, torch.ones_like(real[:, :1]))
