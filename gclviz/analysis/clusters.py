"""Clusters of the embeddings: the model's own prototypes where it has them, else k-means."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd
from torch import Tensor

from gclviz.analysis import mutual_information
from gclviz.analysis.memo import memoised
from gclviz.analysis.projection import principal_components
from gclviz.analysis.snapshot import Snapshot, contrast_space, directions
from gclviz.errors import GclvizError
from gclviz.graphs.graph import Graph
from gclviz.methods.clusterscl import log_assignments
from gclviz.ops.device import to_numpy, to_tensor
from gclviz.ops.kmeans import distances_to, kmeans, refine, silhouettes
from gclviz.ops.progress import part
from gclviz.ops.sampling import permutation, seeded
from gclviz.settings import checked

SILHOUETTE_NODES = 3000  # a larger graph's silhouette is that of a sample
_KMEANS_WIDTH = 64
_NEAREST_MEMBERS = 15


@dataclass(frozen=True, eq=False)
class Clusters:
    assignment: np.ndarray  # each node's cluster
    prototypes: np.ndarray  # a row per cluster
    own: bool  # the model's own prototypes, not k-means after the fact
    epoch: int
    graph: Graph
    points: Tensor  # the unit rows that were clustered
    by_product: bool = False  # a node joins the prototype of the largest h · w, as in ClusterSCL

    def __post_init__(self) -> None:
        self.assignment.flags.writeable = self.prototypes.flags.writeable = False  # it is cached

    @property
    def sizes(self) -> np.ndarray:
        return np.bincount(self.assignment, minlength=len(self.prototypes))

    @cached_property
    def _prototypes(self) -> Tensor:
        return to_tensor(self.prototypes, self.points.device)

    @cached_property
    def distances(self) -> np.ndarray:
        """By the rule that assigned the nodes: the two differ where prototypes differ in length."""
        if self.by_product:
            return to_numpy(1 - self.points @ self._prototypes.T)
        return to_numpy(distances_to(self.points, self._prototypes))

    def soft(self, kappa: float) -> np.ndarray:
        """p(c | v) ∝ exp(h · w_c / κ), a row per node."""
        return to_numpy(
            log_assignments(self.points, self._prototypes, checked("kappa", kappa)).exp_()
        )

    @cached_property
    def nodes(self) -> pd.DataFrame:
        """Each node's cluster, its distance to that prototype, the next best, and the gap."""
        rows, others = np.arange(len(self.assignment)), self.distances.copy()
        distance = others[rows, self.assignment]
        if others.shape[1] > 1:
            others[rows, self.assignment] = np.inf
        columns = {"cluster": self.assignment, "distance": distance}
        columns |= {"runner_up": others.argmin(axis=1), "margin": others.min(axis=1) - distance}
        return pd.DataFrame(columns, index=pd.Index(self.graph.ids, name="node"))

    @cached_property
    def silhouette(self) -> float:
        return mean_silhouette(self.points, self.assignment)

    @cached_property
    def nmi(self) -> float | None:
        """Normalised mutual information with the labels, where there are any."""
        if (labels := self.graph.labels) is None:
            return None
        return mutual_information.nmi(labels[labels >= 0], self.assignment[labels >= 0])

    def against_classes(self) -> np.ndarray | None:
        """Counts, a row per cluster and a column per class."""
        if (labels := self.graph.labels) is None:
            return None
        shape = len(self.prototypes), self.graph.num_classes
        cells = (self.assignment * shape[1] + labels)[labels >= 0]
        return np.bincount(cells, minlength=shape[0] * shape[1]).reshape(shape)

    def positions(self, xy: np.ndarray) -> np.ndarray:
        """Where to draw each prototype on a map: among the members nearest to it."""
        places = np.full((len(self.prototypes), 2), np.nan)
        for cluster in np.flatnonzero(self.sizes):
            members = np.flatnonzero(self.assignment == cluster)
            count = min(_NEAREST_MEMBERS, len(members))
            nearest = members[np.argpartition(self.distances[members, cluster], count - 1)[:count]]
            places[cluster] = np.median(xy[nearest], axis=0)
        return places


def mean_silhouette(points: Tensor, groups: np.ndarray) -> float:
    """Over the points whose group is not negative."""
    rows = to_tensor(np.flatnonzero(groups >= 0), points.device)
    if len(rows) > SILHOUETTE_NODES:
        rows = rows[permutation(len(rows), seeded(0, points.device))[:SILHOUETTE_NODES]]
    return float(silhouettes(points[rows], to_tensor(groups, points.device)[rows]).mean())


@memoised
def _reduced(snapshot: Snapshot) -> Tensor:
    """The leading principal components, in which k-means searches several times as fast."""
    points = directions(snapshot)
    if points.shape[1] <= _KMEANS_WIDTH:
        return points
    return principal_components(points, _KMEANS_WIDTH)


@memoised
def find_clusters(
    graph: Graph, snapshot: Snapshot, count: int, by_product: bool = False
) -> Clusters:
    if snapshot.prototypes is not None and len(snapshot.prototypes) == count:
        assert snapshot.assignment is not None
        points = contrast_space(snapshot)
        return Clusters(
            snapshot.assignment,
            snapshot.prototypes,
            True,
            snapshot.epoch,
            graph,
            points,
            by_product,
        )
    return k_means(graph, snapshot, count)


@memoised
def k_means(graph: Graph, snapshot: Snapshot, count: int) -> Clusters:
    if not 1 <= count <= graph.num_nodes:
        raise GclvizError(f"The cluster count must be from 1 to {graph.num_nodes:,}, not {count}.")
    points = directions(snapshot)
    rough, _ = kmeans(_reduced(snapshot), count, seeded(0, points.device))
    assigned, centres = refine(points, rough, count)
    # Largest first, so that a cluster tends to keep its colour when the count changes.
    order = np.argsort(-np.bincount(to_numpy(assigned), minlength=count), kind="stable")
    assignment = np.argsort(order)[to_numpy(assigned)]
    return Clusters(assignment, to_numpy(centres)[order], False, snapshot.epoch, graph, points)


@memoised
def along_count(graph: Graph, snapshot: Snapshot, counts: tuple[int, ...]) -> pd.DataFrame:
    """Silhouette and NMI of k-means at each cluster count."""
    rows = []
    for done, count in enumerate(counts):
        with part(done, len(counts)):
            found = k_means(graph, snapshot, count)
        rows.append({"clusters": count, "silhouette": found.silhouette, "nmi": found.nmi})
    table = pd.DataFrame(rows)
    table.attrs["estimated"] = graph.num_nodes > SILHOUETTE_NODES
    return table
