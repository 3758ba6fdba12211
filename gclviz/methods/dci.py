"""DCI: Wang et al., "Decoupling Representation Learning and Classification for GNN-based Anomaly
Detection", SIGIR 2021."""

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from gclviz.methods.base import Context
from gclviz.methods.dgi import DGI
from gclviz.nn.layers import widened
from gclviz.ops.kmeans import cluster_means, kmeans
from gclviz.ops.sampling import seeded


class DCI(DGI):
    def __init__(self, context: Context) -> None:
        super().__init__(context)
        nodes = context.graph.num_nodes
        self.assignment = nn.Buffer(torch.zeros(nodes, dtype=torch.long, device=context.device))

    def before_epoch(self, done: int) -> None:
        """K-means on the features at first, and on the embeddings every `recluster` epochs."""
        if done % self.settings.recluster:
            return
        view = self.context.whole
        points = self.encoder(view) if done else self.context.exact.features.dense()
        # Its own stream, so that one cluster repeats DGI draw for draw.
        generator = seeded(self.settings.seed + done, self.context.device)
        self.assignment.copy_(kmeans(widened(points), self.settings.clusters, generator)[0])

    def membership(self, z: Tensor) -> Tensor:
        return F.one_hot(self.assignment, self.settings.clusters).to(z.dtype)

    def prototypes(self, z: Tensor) -> Tensor:
        return cluster_means(self.project(z), self.assignment, self.settings.clusters)[0]

    def extras(self, z: Tensor) -> dict[str, Tensor]:
        return {"prototypes": self.prototypes(z), "assignment": self.membership(z).argmax(1)}
