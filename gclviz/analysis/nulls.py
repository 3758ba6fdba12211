"""How much of a result the graph alone would give, whatever the model."""

import numpy as np
import pandas as pd

from gclviz.analysis.memo import memoised
from gclviz.analysis.rewiring import LearnedGraph, candidates_of, whole_graph
from gclviz.graphs.graph import Graph
from gclviz.ops.device import to_numpy

_RANKED_NODES = 20_000


def spearman(first: np.ndarray, second: np.ndarray) -> float:
    """NaN where either is the same for all nodes. Of a large graph, it reads an even sample."""
    step = 1 + len(first) // _RANKED_NODES
    ranks = pd.DataFrame({"first": first[::step], "second": second[::step]}).rank()
    return float(ranks.corr().iloc[0, 1])


def _gcn_weights(
    graph: Graph, source: np.ndarray, target: np.ndarray, weights: np.ndarray
) -> np.ndarray:
    scale = to_numpy(whole_graph(graph).scale)
    return scale[source] * scale[target] * weights


@memoised
def _degree_scores(graph: Graph, k: int) -> np.ndarray:
    """Ascending. With constant embeddings, GGSL ranks its candidates by S_ij alone."""
    pairs = candidates_of(graph, k).pairs
    source, target, weights = map(to_numpy, (pairs.source, pairs.target, pairs.weight))
    return np.sort(_gcn_weights(graph, source, target, weights))


def picked_by_degree(learned: LearnedGraph, k: int) -> int:
    """How many of the learned edges constant embeddings would choose too.

    Pairs that tie for the last places each count by their chance of getting one.
    """
    graph, size = learned.original, learned.size
    if not size:
        return 0
    scores = _degree_scores(graph, k)
    low, high = scores[-size] * (1 - 1e-5), scores[-size] * (1 + 1e-5)
    first_tied, first_sure = np.searchsorted(scores, [low, high])
    chance = (size - (len(scores) - first_sure)) / (first_sure - first_tied)
    source, target = learned.edges.T
    own = _gcn_weights(graph, source, target, learned.ranking.base_weights[:size])
    return round(
        np.count_nonzero(own >= high) + chance * np.count_nonzero((own >= low) & (own < high))
    )
