"""Cluster ReGCL. Our own, and in no paper."""

from dataclasses import replace

from torch import Tensor

from gclviz.contrast.sums import Discount, Summation
from gclviz.methods.reclustering import Reclustering
from gclviz.methods.regcl import ReGCL
from gclviz.ops.dense import unit


class ClusterReGCL(Reclustering, ReGCL):
    """GW-NCE spares an anchor's neighbours. This also spares the rest of its k-means cluster,
    where most of its other false negatives are."""

    def points(self, done: int) -> Tensor:
        return unit(self.readout(self.embed(self.context.exact)))

    def summation(self) -> Summation:
        settings = self.settings
        discount = Discount(self.assignment, settings.clusters, settings.cluster_weight)
        return replace(super().summation(), discount=discount)
