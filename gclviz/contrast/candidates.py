"""The pairs that GGSL may turn into edges: those within k hops (ReGCL Eq. 15)."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import scipy.sparse as sp
import torch
from torch import Tensor

from gclviz.graphs.graph import Graph
from gclviz.ops.adjacency import Adjacency
from gclviz.ops.device import to_tensor
from gclviz.ops.sparse import Pattern

# Each hop may follow this many paths in all, or this many per node and edge if that is more.
PATH_BUDGET, PATHS_PER_ELEMENT = 2_000_000, 4


@dataclass(frozen=True, eq=False)
class Candidates:
    pairs: Adjacency  # sorted, source < target; a new pair has the graph's median edge weight
    edges: Tensor  # where the graph's own edges are among them, in the graph's order
    others: Tensor  # where the rest are
    cap: int | None  # how many paths a node followed per hop, where hubs forced a limit

    @property
    def cap_note(self) -> str:
        return (
            f"Listing every pair within k hops would take too long here, so each node follows at "
            f"most {self.cap:,} random paths per hop. The original edges are always candidates."
        )

    @cached_property
    def pattern(self) -> Pattern:
        return Pattern(self.pairs.source, self.pairs.target, (self.pairs.num_nodes,) * 2)


def find_candidates(graph: Graph, k: int, device: torch.device) -> Candidates:
    """The same graph always gives the same candidates, capped or not."""
    size, links = graph.num_nodes, graph.adjacency.astype(bool)
    budget = max(PATH_BUDGET, PATHS_PER_ELEMENT * (size + graph.num_edges))
    rng, caps = np.random.default_rng(0), []
    reached = links + sp.eye_array(size, dtype=bool, format="csr")
    frontier = links
    for _ in range(k - 1):
        step, cap = _one_hop_further(frontier, links, budget, rng)
        frontier, reached = step > reached, reached + step
        caps.append(cap)

    upper = sp.triu(reached + reached.T, k=1, format="csr")
    upper.sort_indices()
    pairs = np.stack(upper.tocoo().coords, axis=1).astype(np.int64)
    edges = np.searchsorted(pairs @ [size, 1], graph.edges @ [size, 1])
    weights = np.full(len(pairs), np.median(graph.edge_weights), np.float32)
    weights[edges] = graph.edge_weights
    return Candidates(
        Adjacency.from_arrays(pairs, weights, size, device),
        to_tensor(edges, device),
        to_tensor(np.delete(np.arange(len(pairs)), edges), device),
        min(filter(None, caps), default=None),
    )


def _one_hop_further(
    frontier: sp.csr_array, links: sp.csr_array, budget: int, rng: np.random.Generator
) -> tuple[sp.csr_array, int | None]:
    """`frontier @ links`. Past the budget, each node follows at most `cap` of its paths."""
    fan = np.diff(links.indptr).astype(np.int64)[frontier.indices]
    # Number all paths in order. These are the first path of each frontier entry and of each node.
    entry_start = np.concatenate([[0], np.cumsum(fan)])
    node_start = entry_start[frontier.indptr]
    paths = np.diff(node_start)
    if paths.sum() <= budget:
        return frontier @ links, None

    ranked = np.sort(paths)
    before = np.cumsum(ranked) - ranked
    level = (budget - before) // np.arange(len(ranked), 0, -1)
    cap = max(1, int(level[np.argmax(ranked > level)]))
    taken = np.minimum(paths, cap)
    node = np.repeat(np.arange(len(paths)), taken)
    rank = np.arange(len(node)) - (np.cumsum(taken) - taken)[node]
    # One random path from each of `taken` equal slices of the node's paths.
    within = (rank * paths[node] + rng.integers(paths[node])) // taken[node]
    path = node_start[node] + np.where(paths[node] > cap, within, rank)
    entry = np.searchsorted(entry_start, path, side="right") - 1
    end = links.indices[links.indptr[frontier.indices[entry]] + path - entry_start[entry]]
    return sp.csr_array((np.ones(len(node), bool), (node, end)), shape=links.shape), cap
