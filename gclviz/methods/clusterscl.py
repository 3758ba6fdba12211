"""ClusterSCL: Wang et al., "Cluster-Aware Supervised Contrastive Learning on Graphs", WWW 2022.

https://doi.org/10.1145/3485447.3512207
"""

import torch
from torch import Tensor, nn

from gclviz.graphs.partition import metis_parts, partition_notes
from gclviz.methods.base import Context
from gclviz.methods.supcon import SupCon, log_softmax_over, over_positives
from gclviz.ops.device import to_tensor
from gclviz.ops.kmeans import cluster_means


def log_assignments(h: Tensor, prototypes: Tensor, kappa: float) -> Tensor:
    """log p(c | v), (nodes, clusters)."""
    return (h @ prototypes.T / kappa).log_softmax(1)


def cda(to_sample: Tensor, to_prototype: Tensor) -> tuple[Tensor, Tensor]:
    """α, and the anchor's similarity to the virtual sample α h_j + (1 − α) w_c.

    Both follow from h_i · h_j and h_i · w_c alone, so the virtual sample is never built.
    """
    alpha = torch.sigmoid(to_sample - to_prototype)
    return alpha, alpha * to_sample + (1 - alpha) * to_prototype


def clusterscl_loss(
    h: Tensor,
    labels: Tensor,
    allowed: Tensor,
    prototypes: Tensor,
    tau: float,
    kappa: float,
    entropy_weight: float,
) -> Tensor:
    """The negative ELBO over each anchor's positives, plus the entropy term."""
    log_prior = log_assignments(h, prototypes, kappa)  # (anchor, cluster)
    _, virtual = cda((h @ h.T)[:, None], (h @ prototypes.T)[:, :, None])
    log_likelihood = log_softmax_over(virtual / tau, allowed[:, None])  # (anchor, cluster, sample)
    # At q ∝ p(c|v) p(s|v,c) the bound is tight: E_q[log p(s|v,c)] − KL(q ‖ p) = log Σ_c of both.
    elbo = (log_prior[:, :, None] + log_likelihood).logsumexp(1)
    positive = (labels[:, None] == labels) & allowed
    negative_entropy = (log_prior.exp() * log_prior).sum(1).mean()
    return -over_positives(elbo, positive) + entropy_weight * negative_entropy


class ClusterSCL(SupCon):
    def __init__(self, context: Context) -> None:
        super().__init__(context)
        count, width = self.settings.clusters, self.settings.head or self.encoder.width
        self.parts = to_tensor(metis_parts(context.graph, count), context.device)
        self.notes += partition_notes()
        self.prototypes = nn.Parameter(torch.zeros(count, width, device=context.device))

    def before_epoch(self, done: int) -> None:
        h = self.project(self.encoder(self.context.whole))
        self.prototypes.copy_(cluster_means(h, self.parts, self.settings.clusters)[0])

    def batch_loss(self, h: Tensor, labels: Tensor, nodes: Tensor) -> Tensor:
        s = self.settings
        allowed = nodes[:, None] != nodes
        return clusterscl_loss(
            h, labels, allowed, self.prototypes, s.tau, s.kappa, s.entropy_weight
        )

    def extras(self, z: Tensor) -> dict[str, Tensor]:
        h = self.project(z)
        nearest = (h @ self.prototypes.T).argmax(1)
        return {"projection": h, "prototypes": self.prototypes, "assignment": nearest}
