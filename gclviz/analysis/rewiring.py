"""The learned graph: GGSL's steps on the unaugmented graph, at frozen embeddings."""

import itertools
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
import torch
from torch import Tensor

from gclviz.analysis.conflict import Conflict, conflict_of, measure_conflict, summation_for
from gclviz.analysis.excess import with_excess
from gclviz.analysis.memo import memoised
from gclviz.analysis.snapshot import Snapshot, contrast_space
from gclviz.contrast.candidates import Candidates, find_candidates
from gclviz.contrast.infonce import InfoNCE
from gclviz.contrast.structure import edge_scores, edge_terms
from gclviz.contrast.sums import Summation
from gclviz.errors import GclvizError
from gclviz.graphs.graph import Graph, undirected_pairs
from gclviz.graphs.statistics import homophily, stranded
from gclviz.nn.inputs import adjacency_of
from gclviz.ops.adjacency import Adjacency
from gclviz.ops.device import pick_device, to_numpy
from gclviz.ops.progress import part
from gclviz.ops.sorting import descending, largest
from gclviz.ops.sparse import pair_dots

STATUSES = ("kept", "added", "dropped")
WHOLE_RANKING = 100_000


@memoised
def whole_graph(graph: Graph) -> Adjacency:
    if graph.num_edges == 0:
        raise GclvizError("The graph has no edges, so no messages pass and nothing conflicts.")
    return adjacency_of(graph, pick_device())


@memoised
def candidates_of(graph: Graph, k: int) -> Candidates:
    return find_candidates(graph, k, pick_device())


@memoised
def _summation(snapshot: Snapshot) -> Summation:
    return summation_for(contrast_space(snapshot))


@memoised
def _infonce(graph: Graph, snapshot: Snapshot, tau: float) -> InfoNCE:
    """Z_i does not depend on the edges, so every view at this τ shares these sums."""
    h, whole = contrast_space(snapshot), whole_graph(graph)
    return InfoNCE(h, h, tau, (whole, whole), _summation(snapshot))


@memoised
def _similarities(graph: Graph, snapshot: Snapshot, k: int) -> Tensor:
    h = contrast_space(snapshot)
    return pair_dots(candidates_of(graph, k).pattern, h, h)


@dataclass(frozen=True, eq=False)
class Ranking:
    """Candidate pairs, best first. A learned graph is the first δ |E| of them.

    Of more than WHOLE_RANKING candidates, the rest are listed only if they are edges.
    """

    pairs: np.ndarray  # (C, 2)
    scores: np.ndarray
    base_weights: np.ndarray  # e_ij
    is_edge: np.ndarray
    note: str  # says so, if the candidates were capped


@memoised
def _scores(graph: Graph, snapshot: Snapshot, tau: float, k: int) -> Tensor:
    whole, infonce = whole_graph(graph), _infonce(graph, snapshot, tau)
    similarity = _similarities(graph, snapshot, k).to(infonce.views[0].dtype)
    inter, miss = edge_terms(infonce, candidates_of(graph, k), 1, whole, similarity)
    # With equal views the intra-view term is the inter-view one again.
    return edge_scores([inter]).lerp_(edge_scores([miss]), 1 / 3).float()


def _ranking(candidates: Candidates, scores: Tensor, count: int) -> Ranking:
    is_edge = torch.zeros_like(scores, dtype=torch.bool).index_fill_(0, candidates.edges, True)
    best = largest(scores, count if len(scores) > WHOLE_RANKING else len(scores))
    listed = is_edge.index_fill(0, best, True).nonzero()[:, 0]
    pairs, scores = candidates.pairs.subset(listed), scores.index_select(0, listed)
    order = descending(scores)
    ends = torch.stack([pairs.source.int(), pairs.target.int()], 1)
    columns = ends, scores, pairs.weight, is_edge.index_select(0, listed)
    ranked, ranked_scores, weights, flags = (to_numpy(column[order]) for column in columns)
    note = candidates.cap_note if candidates.cap else ""
    return Ranking(ranked, ranked_scores, weights, flags, note)


@dataclass(frozen=True, eq=False)
class LearnedGraph:
    original: Graph
    ranking: Ranking
    delta: float
    size: int  # its number of edges

    @property
    def edges(self) -> np.ndarray:
        return self.ranking.pairs[: self.size]

    @property
    def weights(self) -> np.ndarray:
        return self.ranking.scores[: self.size] * self.ranking.base_weights[: self.size]

    @cached_property
    def positions(self) -> dict[str, np.ndarray]:
        """Where the edges of each status are in the ranking."""
        chosen, rest = np.split(self.ranking.is_edge, [self.size])
        found = np.flatnonzero(chosen), np.flatnonzero(~chosen), self.size + np.flatnonzero(rest)
        return dict(zip(STATUSES, found, strict=True))

    def with_status(self, status: str) -> np.ndarray:
        return self.ranking.pairs.take(self.positions[status], axis=0)

    @cached_property
    def stranded(self) -> np.ndarray:
        return stranded(self.edges, self.original.degrees)

    @cached_property
    def _homophily(self) -> float | None:
        return homophily(self.edges, self.original.labels)

    def summary(self) -> dict[str, float | None]:
        counts = {status: len(found) for status, found in self.positions.items()}
        return counts | {"stranded": len(self.stranded), "homophily": self._homophily}

    def to_graph(self) -> Graph:
        """The original's nodes, features and labels, on the learned edges and weights."""
        graph = self.original
        source, target = self.edges.T
        edges, weights = undirected_pairs(source, target, graph.num_nodes, self.weights.clip(1e-30))
        title = f"{graph.title}, learned"
        return replace(graph, edges=edges, weights=weights, title=title, name="", origin=None)

    def to_pyg(self) -> Any:
        return self.to_graph().to_pyg()

    def to_networkx(self) -> Any:
        return self.to_graph().to_networkx()

    def change_by_class(self) -> np.ndarray:
        """(classes, classes), symmetric: the edges that are added, less those that are dropped."""
        labels, classes = self.original.labels, self.original.num_classes
        assert labels is not None
        change = np.zeros((classes, classes), int)
        for status, step in (("added", 1), ("dropped", -1)):
            ends = labels[self.with_status(status)]
            np.add.at(change, tuple(ends[(ends >= 0).all(axis=1)].T), step)
        return change + change.T - np.diag(change.diagonal())

    def table(self, conflict: Conflict, rows: np.ndarray | None = None) -> pd.DataFrame:
        """The learned edges, best first, then the dropped ones. `conflict` is this graph's."""
        if rows is None:
            rows = np.concatenate([np.arange(self.size), self.positions["dropped"]])
        ranking, chosen = self.ranking, rows < self.size
        codes = np.where(chosen, ~ranking.is_edge[rows], 2)
        columns = {
            "source": self.original.ids[ranking.pairs[rows, 0]],
            "target": self.original.ids[ranking.pairs[rows, 1]],
            "weight": np.where(chosen, ranking.scores[rows] * ranking.base_weights[rows], 0),
            "status": np.array(STATUSES, object)[codes],
            "score": ranking.scores[rows],
        }
        # Off the learned graph a pair has no gradient term, so its α is 1.
        for name, alpha in zip(("alpha_inter", "alpha_intra"), conflict.edge_alphas, strict=True):
            columns[name] = np.append(alpha, np.float32(1))[np.minimum(rows, self.size)]
        return pd.DataFrame(columns)

    def rows_at(self, nodes: np.ndarray, statuses: tuple[str, ...] = STATUSES) -> np.ndarray:
        """The rows of `table` with an end among `nodes`."""
        wanted = np.zeros(self.original.num_nodes, bool)
        wanted[nodes] = True
        rows = []
        for status in statuses:
            pairs = self.with_status(status)
            rows.append(self.positions[status][wanted.take(pairs[:, 0]) | wanted.take(pairs[:, 1])])
        return np.sort(np.concatenate(rows))

    def around(
        self, node: int, conflict: Conflict, statuses: tuple[str, ...] = STATUSES
    ) -> pd.DataFrame:
        """One node's rows of `table`, with the other end's number as `node`."""
        rows = self.rows_at(np.array([node]), statuses)
        return self.table(conflict, rows).assign(node=self.ranking.pairs[rows].sum(axis=1) - node)

    def conflict(self, snapshot: Snapshot, tau: float) -> Conflict:
        """The same embeddings, with messages passing on this graph."""
        h = contrast_space(snapshot)
        links = Adjacency.from_arrays(self.edges.astype(np.int64), self.weights, len(h), h.device)
        known = _infonce(self.original, snapshot, tau)
        return conflict_of(InfoNCE(h, h, tau, (links, links), known.how, known))


def _learned(graph: Graph, snapshot: Snapshot, tau: float, delta: float, k: int) -> LearnedGraph:
    scores = _scores(graph, snapshot, tau, k)
    count = min(round(delta * graph.num_edges), len(scores))
    return LearnedGraph(graph, _ranking(candidates_of(graph, k), scores, count), delta, count)


learned_graph = memoised(_learned)


@memoised
def conflict_on_original(graph: Graph, snapshot: Snapshot, tau: float) -> Conflict:
    return with_excess(conflict_of(_infonce(graph, snapshot, tau)))


@memoised
def conflict_on_learned(
    graph: Graph, snapshot: Snapshot, tau: float, delta: float, k: int
) -> Conflict:
    return with_excess(learned_graph(graph, snapshot, tau, delta, k).conflict(snapshot, tau))


@memoised
def along_delta_and_k(graph: Graph, snapshot: Snapshot, tau: float) -> pd.DataFrame:
    """Homophily, stranded nodes and mean conflict of the learned graph, over a grid."""
    rows, grid = [], list(itertools.product((1, 2, 3), (0.25, 0.5, 0.75, 1, 1.5, 2, 3)))
    for done, (k, delta) in enumerate(grid):
        with part(done, len(grid)):
            # Not cached: so many would push out what the page is showing.
            learned = _learned(graph, snapshot, tau, delta, k)
            measured = learned.conflict(snapshot, tau)
        mean = {"conflict": measured.nodes["total"].mean(), "estimated": measured.estimated}
        rows.append({"k": k, "delta": delta} | learned.summary() | mean)
    table = pd.DataFrame(rows)
    table.attrs["estimated"] = bool(table.pop("estimated").any())
    return table


@dataclass(frozen=True, eq=False)
class AugmentedPair:
    """Two seeded, augmented views as the trained model sees them."""

    first: Snapshot
    second: Snapshot
    first_edges: np.ndarray  # positions in the graph's edges, or else (E, 2) pairs of nodes
    second_edges: np.ndarray

    @property
    def token(self) -> str:
        return self.first.token + self.second.token


@memoised
def conflict_on_augmented(graph: Graph, pair: AugmentedPair, tau: float) -> Conflict:
    whole, u, v = whole_graph(graph), contrast_space(pair.first), contrast_space(pair.second)

    def links(edges: np.ndarray) -> Adjacency:
        if edges.ndim == 1:
            return whole.subset(torch.tensor(edges, device=u.device).long())
        weights = (
            np.asarray(graph.adjacency[edges[:, 0], edges[:, 1]]) if len(edges) else edges[:, 0]
        )
        weights = np.where(weights > 0, weights, np.median(graph.edge_weights))
        return Adjacency.from_arrays(edges.astype(np.int64), weights, graph.num_nodes, u.device)

    first, second = links(pair.first_edges), links(pair.second_edges)
    return with_excess(measure_conflict(u, v, (first, second), tau))
