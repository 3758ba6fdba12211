"""The learned graph: GGSL's steps on the unaugmented graph, at frozen embeddings."""

import itertools
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd
import torch

from gclviz.analysis.conflict import (
    EXACT_NODES,
    QUICK_EXACT_NODES,
    Conflict,
    measure_conflict,
    summation_for,
)
from gclviz.analysis.memo import memoised
from gclviz.analysis.snapshot import Snapshot, contrast_space
from gclviz.contrast.candidates import Candidates, find_candidates
from gclviz.contrast.softmax import Softmax
from gclviz.contrast.structure import edge_scores, edge_terms
from gclviz.errors import GclvizError
from gclviz.graphs.graph import Graph
from gclviz.graphs.statistics import homophily, stranded
from gclviz.nn.inputs import adjacency_of
from gclviz.ops.adjacency import Adjacency
from gclviz.ops.device import pick_device, to_numpy
from gclviz.ops.progress import report

STATUSES = ("kept", "added", "dropped")


@memoised
def whole_graph(graph: Graph) -> Adjacency:
    if graph.num_edges == 0:
        raise GclvizError("The graph has no edges, so no messages pass and nothing conflicts.")
    return adjacency_of(graph, pick_device())


@memoised
def candidates_of(graph: Graph, k: int) -> Candidates:
    return find_candidates(graph, k, pick_device())


@memoised
def _softmax(snapshot: Snapshot, tau: float) -> Softmax:
    h = contrast_space(snapshot)
    return Softmax(h, h, tau, how=summation_for(len(h), h.device))


@dataclass(frozen=True, eq=False)
class Ranking:
    """Every candidate pair, best first. A learned graph is the first δ |E| of them."""

    pairs: np.ndarray  # (C, 2)
    scores: np.ndarray
    base_weights: np.ndarray  # e_ij
    is_edge: np.ndarray
    note: str  # says so, if the candidates were capped


@memoised
def rank_candidates(graph: Graph, snapshot: Snapshot, tau: float, k: int) -> Ranking:
    whole, candidates = whole_graph(graph), candidates_of(graph, k)
    softmax, pairs = _softmax(snapshot, tau), candidates.pairs
    terms = [term for view in (0, 1) for term in edge_terms(softmax, candidates, view, whole)]
    scores = to_numpy(edge_scores(terms))
    # Positive floats sort as their bits do, and torch sorts integers several times as fast.
    order = torch.from_numpy(-scores.view(np.int32)).argsort(stable=True).numpy()
    is_edge = np.zeros(len(pairs), bool)
    is_edge[to_numpy(candidates.edges)] = True
    return Ranking(
        np.stack([to_numpy(end.int())[order] for end in (pairs.source, pairs.target)], axis=1),
        scores[order],
        to_numpy(pairs.weight)[order],
        is_edge[order],
        candidates.cap_note if candidates.cap else "",
    )


@dataclass(frozen=True, eq=False)
class LearnedGraph:
    original: Graph
    ranking: Ranking
    delta: float

    @property
    def size(self) -> int:
        return min(round(self.delta * self.original.num_edges), len(self.ranking.pairs))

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
        return self.ranking.pairs[self.positions[status]]

    @cached_property
    def stranded(self) -> np.ndarray:
        return stranded(self.edges, self.original.degrees)

    def summary(self) -> dict[str, float | None]:
        counts = {status: len(found) for status, found in self.positions.items()}
        homophilous = homophily(self.edges, self.original.labels)
        return counts | {"stranded": len(self.stranded), "homophily": homophilous}

    def table(self, conflict: Conflict, rows: np.ndarray | None = None) -> pd.DataFrame:
        """The learned edges, best first, then the dropped ones. `conflict` is that on this graph."""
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

    def rows_at(self, nodes: np.ndarray) -> np.ndarray:
        """The rows of `table` with an end among `nodes`."""
        rows = np.concatenate([np.arange(self.size), self.positions["dropped"]])
        return rows[np.isin(self.ranking.pairs[rows], nodes).any(axis=1)]

    def around(self, node: int, conflict: Conflict) -> pd.DataFrame:
        """One node's rows of `table`, with the other end's number as `node`."""
        rows = self.rows_at(np.array([node]))
        return self.table(conflict, rows).assign(node=self.ranking.pairs[rows].sum(axis=1) - node)

    def conflict(self, snapshot: Snapshot, tau: float, exact_nodes: int = EXACT_NODES) -> Conflict:
        """The same embeddings, with messages passing on this graph."""
        h = contrast_space(snapshot)
        links = Adjacency.from_arrays(self.edges.astype(np.int64), self.weights, len(h), h.device)
        return measure_conflict(h, h, (links, links), tau, exact_nodes)


def learned_graph(
    graph: Graph, snapshot: Snapshot, tau: float, delta: float, k: int
) -> LearnedGraph:
    return LearnedGraph(graph, rank_candidates(graph, snapshot, tau, k), delta)


@memoised
def conflict_on_original(graph: Graph, snapshot: Snapshot, tau: float) -> Conflict:
    h, whole = contrast_space(snapshot), whole_graph(graph)
    return measure_conflict(h, h, (whole, whole), tau)


@memoised
def conflict_on_learned(
    graph: Graph, snapshot: Snapshot, tau: float, delta: float, k: int
) -> Conflict:
    return learned_graph(graph, snapshot, tau, delta, k).conflict(snapshot, tau)


@memoised
def along_delta_and_k(graph: Graph, snapshot: Snapshot, tau: float) -> pd.DataFrame:
    """Homophily, stranded nodes and mean conflict of the learned graph, over a grid."""
    rows, grid = [], list(itertools.product((1, 2, 3), (0.25, 0.5, 0.75, 1, 1.5, 2, 3)))
    for done, (k, delta) in enumerate(grid):
        report(done / len(grid))
        learned = learned_graph(graph, snapshot, tau, delta, k)
        measured = learned.conflict(snapshot, tau, QUICK_EXACT_NODES)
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
    first_edges: np.ndarray  # positions in the graph's edges
    second_edges: np.ndarray

    @property
    def token(self) -> str:
        return self.first.token + self.second.token


@memoised
def conflict_on_augmented(graph: Graph, pair: AugmentedPair, tau: float) -> Conflict:
    whole, u, v = whole_graph(graph), contrast_space(pair.first), contrast_space(pair.second)
    first, second = (
        whole.subset(torch.tensor(kept, device=u.device).long())
        for kept in (pair.first_edges, pair.second_edges)
    )
    return measure_conflict(u, v, (first, second), tau)
