"""Soft DCI. Our own answer to the slides' question, and in no paper."""

from torch import Tensor

from gclviz.methods.clusterscl import log_assignments
from gclviz.methods.dci import DCI


class SoftDCI(DCI):
    """A node counts towards every cluster's summary and loss, by ClusterSCL's p(c | v).

    The prototypes are the means of DCI's k-means clusters. p(c | v) carries no gradient.
    """

    def membership(self, z: Tensor) -> Tensor:
        return log_assignments(self.project(z), self.prototypes(z), self.settings.kappa).exp()
