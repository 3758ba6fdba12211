"""Conflict as tables: a row per node, and a row per anchor and neighbour."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
import torch
from torch import Tensor

from gclviz.contrast.alpha import alphas
from gclviz.contrast.conflict import (
    GradientWeights,
    gradient_weights,
    node_conflict,
    opposed,
    uniform_weights,
)
from gclviz.contrast.infonce import InfoNCE
from gclviz.contrast.push import exact_pairs
from gclviz.contrast.sums import Summation
from gclviz.errors import GclvizError
from gclviz.graphs.graph import undirected_pairs
from gclviz.ops.adjacency import Adjacency
from gclviz.ops.dense import unit
from gclviz.ops.device import memory_errors, to_numpy
from gclviz.ops.neighbours import nearest
from gclviz.ops.sampling import permutation, seeded, uniform
from gclviz.ops.sorting import sort_with_order

COLUMNS = ("inter", "intra", "positive", "total", "share", "lift")
# The exact sums cost N² D, so a space of more than 128 columns reaches its limit sooner.
EXACT_NODES, SAMPLED_NEGATIVES = 21_000, 1024
QUICK_EXACT_NODES = 5000  # for curves, which take many measurements
EXACT_TWO_HOP_PAIRS = 200_000_000
_PLAIN_WIDTH, _STRATA = 128, 128


def summation_for(h: Tensor, exact_nodes: int = EXACT_NODES) -> Summation:
    """Exact up to `exact_nodes`. Above, always the same sample, so that a map holds still."""
    nodes, width = h.shape
    limit = exact_nodes * min(1, _PLAIN_WIDTH / width) ** 0.5
    if nodes <= max(limit, min(exact_nodes, QUICK_EXACT_NODES), SAMPLED_NEGATIVES):
        return Summation()
    # Evenly spaced through the nodes, grouped by direction. Every node keeps the same chance, and
    # every region of the space gets its share, which a plain sample would leave to luck.
    generator = seeded(0, h.device)
    shuffled = permutation(nodes, generator)
    strata = nearest(h[shuffled[:_STRATA]], 1, h)[1][:, 0]
    order = shuffled[sort_with_order(strata[shuffled], _STRATA)[1]]
    steps = torch.arange(SAMPLED_NEGATIVES, device=h.device) * nodes
    start = (uniform(1, generator) * (nodes - 1)).long()
    return Summation(sample=order[(steps + start) // SAMPLED_NEGATIVES])


@dataclass(frozen=True, eq=False)
class Conflict:
    """For u anchors. Nodes are numbered from 0."""

    nodes: pd.DataFrame  # inter, intra, positive, total, share, lift
    uniform: np.ndarray  # `total` for constant embeddings: what the graph alone gives
    estimated: bool  # whether a sum was sampled
    weights: GradientWeights
    denominators: np.ndarray  # Z_i
    positive_chance: np.ndarray  # P(u_i, v_i)

    @cached_property
    def pairs(self) -> pd.DataFrame:
        """push and pull for each anchor with each of its neighbours in view 2, and with itself."""
        pattern = self.weights.other_graph.pattern
        columns = {"anchor": pattern.row, "node": pattern.col}
        columns |= {"push": self.weights.push, "pull": self.weights.pull}
        return pd.DataFrame({name: values.cpu().numpy() for name, values in columns.items()})

    @cached_property
    def edges(self) -> np.ndarray:
        """Those of view 2, along which push and pull travel."""
        graph = self.weights.other_graph
        return to_numpy(torch.stack([graph.source, graph.target], dim=1))

    @cached_property
    def degrees(self) -> np.ndarray:
        return np.bincount(self.edges.ravel(), minlength=len(self.nodes))

    def by_kind_of_edge(self, labels: np.ndarray) -> pd.DataFrame:
        """The opposed part on edges within a class and across classes: their count, their sum, and
        the sum that the graph alone gives."""
        graph, ends = self.weights.other_graph, labels[self.edges]
        weights = {
            "conflict": self.weights,
            "uniform": uniform_weights(self.weights.own_graph, graph),
        }
        columns = {"edges": np.ones(len(ends))}
        for name, pairs in zip(weights, map(opposed, weights.values()), strict=True):
            columns[name] = to_numpy(pairs[graph.forward] + pairs[graph.backward])
        known, same = np.minimum(*ends.T) >= 0, ends[:, 0] == ends[:, 1]
        kinds = {"same": known & same, "cross": known & ~same}
        sums = {
            name: [values[kind].sum() for kind in kinds.values()]
            for name, values in columns.items()
        }
        return pd.DataFrame(sums, index=list(kinds), dtype=float)

    def around(self, node: int) -> pd.DataFrame:
        """One anchor's rows of `pairs`, with S and the opposed part min(push, |pull|)."""
        graph = self.weights.other_graph
        rows = slice(*graph.pattern.offsets[node : node + 2].tolist())
        push, pull = to_numpy(self.weights.push[rows]), to_numpy(self.weights.pull[rows])
        return pd.DataFrame(
            {
                "node": to_numpy(graph.pattern.col[rows]),
                "push": push,
                "pull": pull,
                "opposed": np.minimum(push, -pull),
                "gcn": to_numpy(graph.gcn[rows]),
            }
        )

    @cached_property
    def edge_alphas(self) -> tuple[np.ndarray, np.ndarray]:
        """α on view 2's edges (inter-view) and view 1's (intra-view), both ways averaged."""
        graphs = self.weights.other_graph, self.weights.own_graph
        inter, intra = (
            to_numpy(alpha.index_select(0, graph.forward) + alpha.index_select(0, graph.backward))
            / 2
            for alpha, graph in zip(alphas(self.weights), graphs, strict=True)
        )
        return inter, intra


@torch.no_grad()
def measure_conflict(
    u: Tensor,
    v: Tensor,
    graphs: tuple[Adjacency, Adjacency],
    tau: float,
    exact_nodes: int = EXACT_NODES,
) -> Conflict:
    how = replace(summation_for(u, exact_nodes), first_view_only=True)
    return conflict_of(InfoNCE(u, v, tau, graphs, how), exact_nodes)


@torch.no_grad()
def conflict_of(infonce: InfoNCE, exact_nodes: int = EXACT_NODES) -> Conflict:
    graph = infonce.graphs[1]
    too_many = exact_pairs(graph) > max(EXACT_TWO_HOP_PAIRS, exact_nodes**2 / 4)
    estimated = infonce.how.estimated or too_many
    weights = gradient_weights(infonce, 0, seeded(0, graph.source.device) if estimated else None)
    columns = {name: values.cpu().numpy() for name, values in node_conflict(weights).items()}
    total, uniform = infonce.totals[0], columns.pop("uniform")
    return Conflict(
        pd.DataFrame(columns, dtype=float),
        uniform,
        estimated,
        weights,
        total.cpu().numpy(),
        to_numpy(infonce.positive_logit.exp() / total),
    )


def conflict_weights(
    u: Any,
    v: Any,
    edge_index_1: Any,
    edge_index_2: Any,
    tau: float,
    edge_weight_1: Any = None,
    edge_weight_2: Any = None,
    *,
    normalize: bool = True,
) -> Conflict:
    """ReGCL's gradient weights (Eq. 7-11) for two views' (N, D) embeddings, summed exactly.

    Each `edge_index` is (2, E), and may list an undirected edge once or in both directions.
    Float64 input is computed in float64. `normalize=False` uses raw dot products.
    The result has the tables `.nodes` and `.pairs`.
    """
    u, v = _tensor(u), _tensor(v)
    if u.ndim != 2 or u.shape != v.shape or not u.numel():
        raise GclvizError(f"u and v must both be (N, D), not {tuple(u.shape)}, {tuple(v.shape)}.")
    if not (u.isfinite().all() and v.isfinite().all()):
        raise GclvizError("u and v must hold no NaN or infinite values.")
    dtype = torch.promote_types(torch.promote_types(u.dtype, v.dtype), torch.float32)
    u, v = (unit(x.to(dtype)) if normalize else x.to(dtype) for x in (u, v))
    graphs = _listed(edge_index_1, edge_weight_1, u), _listed(edge_index_2, edge_weight_2, u)
    with memory_errors("Try float32 embeddings, or the CPU."):
        conflict = measure_conflict(u, v, graphs, tau, exact_nodes=2**31)
    if not np.isfinite(conflict.denominators).all():
        raise GclvizError("exp(u · v / tau) overflowed. Normalise the embeddings, or raise tau.")
    return conflict


def _tensor(values: Any) -> Tensor:
    return values.detach() if torch.is_tensor(values) else torch.from_numpy(np.array(values))


def _listed(edge_index: Any, weight: Any, like: Tensor) -> Adjacency:
    ends = _tensor(edge_index).cpu().numpy()
    ends = ends if ends.size else ends.reshape(2, 0)
    if ends.ndim != 2 or len(ends) != 2:
        raise GclvizError(f"An edge_index must have the shape (2, E), not {ends.shape}.")
    if weight is not None:
        weight = _tensor(weight).cpu().double().numpy()
        if weight.shape != ends.shape[1:]:
            raise GclvizError(f"There are {ends.shape[1]} edges but {weight.size} edge weights.")
    edges, weight = undirected_pairs(ends[0], ends[1], len(like), weight, dtype=np.float64)
    source, target = torch.tensor(edges.T, device=like.device)
    weight = np.ones(len(edges)) if weight is None else weight
    return Adjacency(source, target, like.new_tensor(weight), len(like))
