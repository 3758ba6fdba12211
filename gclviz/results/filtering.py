"""Which neighbours a trained CARE-GNN hears."""

from dataclasses import dataclass

import numpy as np

from gclviz.analysis.memo import memoised
from gclviz.graphs.graph import Graph
from gclviz.methods.care_gnn import CareGNN
from gclviz.ops.device import to_numpy
from gclviz.results.run import Run


@dataclass(frozen=True, eq=False)
class NeighbourFilter:
    graph: Graph
    threshold: float  # the share of its neighbours that each node keeps, rounded up
    kept: np.ndarray  # (E, 2): whether an edge's source keeps it, and whether its target does

    def _share_within_class(self, weights: np.ndarray) -> float | None:
        assert self.graph.labels is not None
        ends = self.graph.labels[self.graph.edges]
        known = weights.sum(axis=1) * (ends >= 0).all(axis=1)
        return float(np.average(ends[:, 0] == ends[:, 1], weights=known)) if known.any() else None

    @property
    def within_class(self) -> float | None:
        """The share of kept neighbours in the node's own class. None without labelled pairs."""
        return self._share_within_class(self.kept)

    @property
    def by_chance(self) -> float | None:
        """The same if each node kept as many neighbours, but at random."""
        graph = self.graph
        counts = np.bincount(graph.edges[self.kept], minlength=graph.num_nodes)
        return self._share_within_class(counts[graph.edges] / graph.degrees[graph.edges])


@memoised
def neighbour_filter(run: Run) -> NeighbourFilter | None:
    """None unless the run is a finished CARE-GNN. With folds, it is the last fold's."""
    if "care" not in run.info.groups or run.trained_model is None:
        return None
    method = run.trained_model.build()
    assert isinstance(method, CareGNN)
    return NeighbourFilter(run.graph, float(method.encoder.threshold), to_numpy(method.kept()))
