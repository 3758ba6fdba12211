"""K-means clusters that a method trains with, and renews as it goes."""

import torch
from torch import Tensor, nn

from gclviz.methods.base import Context, Method
from gclviz.nn.layers import widened
from gclviz.ops.kmeans import cluster_means, kmeans
from gclviz.ops.sampling import seeded


class Reclustering(Method):
    """Mixed in before the method whose loss reads `assignment`."""

    def __init__(self, context: Context) -> None:
        super().__init__(context)
        nodes = context.graph.num_nodes
        self.assignment = nn.Buffer(torch.zeros(nodes, dtype=torch.long, device=context.device))

    def points(self, done: int) -> Tensor:
        """What is clustered after `done` epochs."""
        raise NotImplementedError

    def before_epoch(self, done: int) -> None:
        if done % self.settings.recluster:
            return
        # Its own stream, so that clusters which change nothing repeat the plain method's draws.
        generator = seeded(self.settings.seed + done, self.context.device)
        points = widened(self.points(done))
        self.assignment.copy_(kmeans(points, self.settings.clusters, generator)[0])

    def prototypes(self, z: Tensor) -> Tensor:
        return cluster_means(self.project(z), self.assignment, self.settings.clusters)[0]

    def extras(self, z: Tensor) -> dict[str, Tensor]:
        return super().extras(z) | {"prototypes": self.prototypes(z), "assignment": self.assignment}
