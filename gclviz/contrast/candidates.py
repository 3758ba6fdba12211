"""The pairs that GGSL may turn into edges: those within k hops (ReGCL Eq. 15)."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import torch
from torch import Tensor

from gclviz.graphs.graph import Graph
from gclviz.ops.adjacency import Adjacency
from gclviz.ops.progress import report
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


def path_budget(graph: Graph) -> int:
    return max(PATH_BUDGET, PATHS_PER_ELEMENT * (graph.num_nodes + graph.num_edges))


def find_candidates(graph: Graph, k: int, device: torch.device) -> Candidates:
    """The same graph always gives the same candidates, capped or not."""
    # A pair is one integer, `start << bits | end`, and a set of pairs is a sorted array.
    bits = graph.num_nodes.bit_length()
    low, (source, target) = (1 << bits) - 1, graph.edges.T
    edges = source << bits | target
    links = frontier = reached = np.sort(np.concatenate([edges, target << bits | source]))
    rng, caps, found = np.random.default_rng(0), [], [edges]
    for hop in range(2, k + 1):
        report((hop - 2) / (k - 1))
        start, end, cap = _one_hop_further(frontier, links, bits, path_budget(graph), rng)
        elsewhere = start != end
        start, end = start[elsewhere], end[elsewhere]
        found.append(np.minimum(start, end) << bits | np.maximum(start, end))
        caps.append(cap)
        if hop < k:
            reached, is_new = _merged(reached, start << bits | end)
            frontier = reached[is_new]

    keys, is_new = _merged(edges, np.concatenate([edges[:0], *found[1:]]))
    at_edges = np.flatnonzero(~is_new)
    weights = np.full(len(keys), np.median(graph.edge_weights), np.float32)
    weights[at_edges] = graph.edge_weights
    arrays = keys >> bits, keys & low, weights, at_edges, np.flatnonzero(is_new)
    first, second, weight, own, others = (torch.as_tensor(a, device=device) for a in arrays)
    pairs = Adjacency(first, second, weight, graph.num_nodes)
    return Candidates(pairs, own, others, min(filter(None, caps), default=None))


def _merged(old: np.ndarray, new: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The sorted union, and which of it is not in `old`."""
    tagged = np.concatenate([old, new])
    tagged <<= 1
    tagged[len(old) :] |= 1  # so that an old key comes before its new copies
    tagged.sort()
    is_first = np.ones(len(tagged), bool)
    is_first[1:] = tagged[1:] > (tagged[:-1] | 1)
    tagged = tagged[is_first]
    return tagged >> 1, (tagged & 1).astype(bool)


def _one_hop_further(
    frontier: np.ndarray, links: np.ndarray, bits: int, budget: int, rng: np.random.Generator
) -> tuple[np.ndarray, np.ndarray, int | None]:
    """Both ends of each path that goes on from a frontier pair along a link.

    Past the budget, each node follows at most `cap` of its paths.
    """
    low = (1 << bits) - 1
    row_keys = np.arange((links.max(initial=0) >> bits) + 2) << bits
    offsets, middle = np.searchsorted(links, row_keys), frontier & low
    # Number all paths in order. These are the first path of each frontier pair and of each node.
    pair_start = np.concatenate([[0], np.cumsum(np.diff(offsets)[middle])])
    node_start = pair_start[np.searchsorted(frontier, row_keys)]
    paths, cap = np.diff(node_start), None
    if paths.sum() > budget:
        ranked = np.sort(paths)
        before = np.cumsum(ranked) - ranked
        level = (budget - before) // np.arange(len(ranked), 0, -1)
        cap = max(1, int(level[np.argmax(ranked > level)]))
    taken = np.minimum(paths, cap or budget)

    # One random path from each of `taken` equal slices of a node's paths.
    place = np.arange(taken.sum(), dtype=float)
    place -= np.repeat(np.cumsum(taken) - taken, taken)
    place += rng.random(len(place), np.float32)
    place *= np.repeat(paths / np.maximum(taken, 1), taken)
    path = place.astype(np.int64)
    path += np.repeat(node_start[:-1], taken)
    # The paths ascend, so counting those of each pair replaces a search for the pair of each.
    followed = np.diff(np.searchsorted(path, pair_start))
    path += np.repeat(offsets[middle] - pair_start[:-1], followed)
    return np.repeat(np.arange(len(paths)), taken), links[path] & low, cap
