"""How much there is to compute and to hold in a run, counted from its graph and settings alone."""

from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise

import numpy as np

from gclviz.analysis.conflict import QUICK_EXACT_NODES, SAMPLED_NEGATIVES
from gclviz.contrast.candidates import path_budget
from gclviz.contrast.push import HUB_SAMPLE
from gclviz.graphs.features import SPECTRAL_WIDTH
from gclviz.graphs.graph import Graph
from gclviz.methods.grace import negatives_drawn
from gclviz.methods.mvgrl import STEPS as DIFFUSION_STEPS
from gclviz.nn.encoders import GAT_HEADS
from gclviz.registry import MethodInfo
from gclviz.settings import Settings

# Encoder passes with a gradient in one step, where they are not two.
_PASSES = {"gae": 1, "deepwalk": 1, "mvgrl": 4, "bgrl": 4}


def work(
    products: float = 0, gathered: float = 0, streamed: float = 0, pairs: float = 0
) -> np.ndarray:
    """Multiply-adds in dense products, values fetched by index, values written to arrays with a row
    per node, and node pairs handled one by one."""
    return np.array([products, gathered, streamed, pairs], float)


@dataclass(frozen=True)
class Workload:
    graph: Graph
    info: MethodInfo
    settings: Settings

    @property
    def nodes(self) -> int:
        return self.graph.num_nodes

    @property
    def entries(self) -> float:
        """Of the matrix that messages pass on."""
        delta = self.settings.delta if self.learns_edges else 1
        return self.nodes + 2 * min(delta * self.graph.num_edges, self.candidates)

    @property
    def learns_edges(self) -> bool:
        return self.info.has("structure") and self.settings.ggsl and self.settings.rewire

    @cached_property
    def widths(self) -> list[int]:
        """Of the features, and of each layer's output."""
        given, hidden = self.graph.features, self.settings.hidden
        features = SPECTRAL_WIDTH if given is None else given.shape[1]
        if "encoder" not in self.info.groups:
            return [features, features]
        heads = GAT_HEADS if self.settings.encoder == "gat" else 1
        return [features, *(width * heads for width in hidden[:-1]), hidden[-1]]

    @property
    def sparse_values(self) -> int:
        """0 for features that are dense, or that scaling makes dense."""
        values = getattr(self.graph.features, "nnz", 0)
        return values * (self.settings.feature_scaling != "standard")

    @property
    def head(self) -> int:
        return self.settings.head * ("head" in self.info.groups)

    @property
    def parameters(self) -> int:
        if self.settings.encoder == "lookup":
            return self.nodes * self.widths[-1]
        return sum(a * b for a, b in pairwise([*self.widths, self.head, self.head]))

    @property
    def passes(self) -> int:
        return 1 if self.info.has("labels") else _PASSES.get(self.info.name, 2)

    @cached_property
    def _two_hop_paths(self) -> float:
        return float(np.square(self.graph.degrees, dtype=float).sum())

    @property
    def candidates(self) -> float:
        graph, hops = self.graph, self.settings.k * self.settings.higher_order * self.learns_edges
        growth = max(1, self._two_hop_paths / max(1, 2 * graph.num_edges))
        reached = (self._two_hop_paths / 2 * growth**hop for hop in range(hops - 1))
        found = graph.num_edges + sum(min(each, path_budget(graph)) for each in reached)
        return min(found, self.nodes**2 / 2)

    @property
    def similarities(self) -> float:
        """That one InfoNCE sum computes."""
        drawn = negatives_drawn(self.nodes, self.settings.negatives)
        return self.info.has("infonce") * self.nodes * (4 * drawn or 2 * self.nodes)

    def _push(self, width: int) -> np.ndarray:
        degrees = self.graph.degrees
        pairs = min(float(degrees @ np.minimum(degrees, HUB_SAMPLE)), 4 * self.nodes**2)
        return work(3 * pairs * width, 3 * self.entries * width, pairs=self.entries)

    def encoding(self) -> np.ndarray:
        """One forward pass."""
        widths, settings = self.widths, self.settings
        if settings.encoder == "lookup":
            return work(streamed=self.nodes * widths[-1])
        products = self.nodes * sum(a * b for a, b in pairwise(widths[bool(self.sparse_values) :]))
        hops: float = settings.hops if settings.encoder == "gcn" else 2
        hops = (hops + DIFFUSION_STEPS) / 2 if self.info.name == "mvgrl" else hops
        narrow = settings.encoder == "gcn" and 2 * widths[0] <= widths[1]
        spread = hops * (sum(widths[2:]) + widths[0 if narrow else 1])
        gathered = self.entries * spread + self.sparse_values * widths[1]
        inputs = self.sparse_values or self.nodes * widths[0]
        streamed = self.nodes * (spread + 2 * sum(widths[1:])) + 3 * inputs * bool(settings.dropout)
        return work(products, gathered, streamed)

    def step(self) -> np.ndarray:
        """One step on the method's own loss. A backward pass counts as two forward ones."""
        width = self.head or self.widths[-1]
        head = self.nodes * self.head * (self.widths[-1] + self.head)
        view = self.encoding() + work(head, streamed=4 * self.nodes * width)
        total = 3 * self.passes * view + work(streamed=4 * self.parameters)
        sums = work(self.similarities * (width + 32))  # an exponential costs about 32 products
        total += 3.5 * sums
        if self.info.has("structure") and self.settings.ggsl:
            total += 2 * view + sums + work(0, 3 * self.candidates * width, 0, self.candidates)
        if self.info.has("structure") and self.settings.gw_nce:
            total += 2 * self._push(width) + work(gathered=9 * self.entries * width)
        if self.info.name in ("gae", "deepwalk", "grade"):
            total += work(gathered=6 * self.entries * width, pairs=2 * self.entries)
        return total

    def look(self) -> np.ndarray:
        """One snapshot with its live measures."""
        width, shown = self.head or self.widths[-1], self.widths[-1]
        others = self.nodes / 2 if self.nodes <= QUICK_EXACT_NODES else SAMPLED_NEGATIVES
        readout = self.settings.smoothing * work(0, self.entries * shown, self.nodes * shown)
        measures = work(self.nodes * others * width, streamed=5 * self.nodes * shown)
        return self.encoding() + readout + measures + self._push(width)
