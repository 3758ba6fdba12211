"""How a model's own prototypes move, and what CDA makes of a pair."""

from dataclasses import dataclass

import numpy as np
import torch

from gclviz.analysis.clusters import Clusters
from gclviz.methods.clusterscl import cda
from gclviz.ops.device import to_numpy


@dataclass(frozen=True, eq=False)
class Journey:
    """The same prototypes through several epochs, numbered as in the last."""

    steps: list[Clusters]
    orders: list[np.ndarray]  # for each step, which of its clusters goes on as 0, 1, 2, ...

    @property
    def epochs(self) -> list[int]:
        return [step.epoch for step in self.steps]

    @property
    def moved(self) -> np.ndarray:
        """The share of nodes that changed cluster between each step and the next."""
        pairs = zip(self.steps, self.orders, strict=True)
        renamed = np.stack([np.argsort(order)[step.assignment] for step, order in pairs])
        return (renamed[1:] != renamed[:-1]).mean(axis=1)

    def positions(self, xy: np.ndarray) -> np.ndarray:
        """(steps, clusters, 2), all on the one map `xy`."""
        pairs = zip(self.steps, self.orders, strict=True)
        return np.stack([step.positions(xy)[order] for step, order in pairs])


def follow(steps: list[Clusters]) -> Journey:
    """K-means numbers its clusters afresh, so each is matched to the next step's by overlap."""
    from scipy.optimize import linear_sum_assignment

    count = len(steps[-1].prototypes)
    orders = [np.arange(count)]
    for later, earlier in zip(steps[::-1], steps[-2::-1], strict=False):
        shared = np.bincount(later.assignment * count + earlier.assignment, minlength=count**2)
        matched = linear_sum_assignment(shared.reshape(count, count), maximize=True)[1]
        orders.insert(0, matched[orders[0]])
    return Journey(steps, orders)


@dataclass(frozen=True, eq=False)
class Augmentation:
    anchor: int
    sample: int
    cluster: int  # the anchor's
    alpha: float
    similarities: tuple[float, float, float]  # anchor · sample, · prototype and · virtual sample
    plane: np.ndarray  # anchor, sample, prototype and virtual sample, at their true distances

    @property
    def distances(self) -> tuple[float, float]:
        """From the anchor to the sample, and to the virtual sample."""
        return float(np.linalg.norm(self.plane[1])), float(np.linalg.norm(self.plane[3]))


def augment(clusters: Clusters, anchor: int, sample: int) -> Augmentation:
    cluster = int(clusters.assignment[anchor])
    h_i, h_j = to_numpy(clusters.points[[anchor, sample]]).astype(float)
    prototype = clusters.prototypes[cluster].astype(float)
    to_sample, to_own = float(h_i @ h_j), float(h_i @ prototype)
    known = torch.from_numpy(np.array([to_sample, to_own]))
    alpha, to_virtual = map(float, cda(known[0], known[1]))
    sides = np.pad(np.stack([h_j - h_i, prototype - h_i], axis=1), ((0, 1), (0, 0)))
    flat = np.asarray(np.linalg.qr(sides, mode="r"))
    at_sample, at_prototype = (flat * np.where(np.diag(flat) < 0, -1, 1)[:, None]).T
    plane = np.stack(
        [[0, 0], at_sample, at_prototype, alpha * at_sample + (1 - alpha) * at_prototype]
    )
    return Augmentation(anchor, sample, cluster, alpha, (to_sample, to_own, to_virtual), plane)


def telling_samples(clusters: Clusters, anchor: int, count: int = 30) -> np.ndarray:
    """Nodes of the anchor's class, from the least to the most like it."""
    labels = clusters.graph.labels
    is_partner = (
        np.ones(len(clusters.assignment), bool) if labels is None else labels == labels[anchor]
    )
    is_partner[anchor] = False
    partners = np.flatnonzero(is_partner) if is_partner.any() else np.array([anchor])
    order = partners[np.argsort(to_numpy(clusters.points @ clusters.points[anchor])[partners])]
    return order[:: 1 + len(order) // count]
