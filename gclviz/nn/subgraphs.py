"""GCC's inputs: the subgraphs that random walks with restart visit, drawn on the host."""

from dataclasses import dataclass

import numpy as np
import scipy.sparse as sp
import torch
from torch import Tensor

from gclviz.ops.adjacency import Adjacency
from gclviz.ops.device import to_numpy, to_tensor

POSITIONS = 32
_BLOCK_VALUES = 2**22


@dataclass(frozen=True, eq=False)
class Subgraphs:
    """Several, side by side as one graph. Each tensor has a row for each of its nodes."""

    count: int
    graph: Adjacency
    nodes: Tensor  # in the whole graph
    owner: Tensor  # which subgraph
    is_ego: Tensor
    degrees: Tensor  # inside the subgraph
    positions: Tensor


def host_links(graph: Adjacency) -> sp.csr_array:
    row, col = to_numpy(graph.edge_index)
    return sp.csr_array((np.ones(len(row), np.float32), (row, col)), (graph.num_nodes,) * 2)


def walk(
    links: sp.csr_array, egos: np.ndarray, steps: int, restart: float, rng: np.random.Generator
) -> np.ndarray:
    """(egos, steps + 1) nodes, the ego first. With chance `restart`, a step leaves from the ego."""
    visited, neighbours = [egos], np.append(links.indices, 0)
    for _ in range(steps):
        here = np.where(rng.random(len(egos)) < restart, egos, visited[-1])
        start, degree = links.indptr[here], links.indptr[here + 1] - links.indptr[here]
        there = neighbours[start + (rng.random(len(egos)) * degree).astype(int)]
        visited.append(np.where(degree > 0, there, here))
    return np.stack(visited, axis=1)


def positions_of(blocks: np.ndarray) -> np.ndarray:
    """For (B, n, n) adjacencies: the n − 2 leading eigenvectors of D^-½ A D^-½, as unit rows."""
    scale = blocks.sum(axis=2, keepdims=True).clip(min=1) ** -0.5
    count = int(np.clip(blocks.shape[1] - 2, 0, POSITIONS))
    vectors = np.linalg.eigh(scale * blocks * scale.mT)[1][..., ::-1][..., :count]
    lengths = np.linalg.norm(vectors, axis=2, keepdims=True)
    rows = vectors / np.where(lengths > 1e-5, lengths, np.inf)
    return np.pad(rows, ((0, 0), (0, 0), (0, POSITIONS - count)))


def induced(links: sp.csr_array, walks: np.ndarray, device: torch.device) -> Subgraphs:
    """The subgraph among the nodes of each walk."""
    ordered = np.sort(walks, axis=1)
    is_new = np.diff(ordered, axis=1, prepend=-1) != 0
    nodes, owner, sizes = ordered[is_new], is_new.nonzero()[0], is_new.sum(axis=1)
    starts, edges = np.cumsum(sizes) - sizes, []
    positions = np.empty((len(nodes), POSITIONS), np.float32)
    for size in np.unique(sizes):  # those of one size are solved together
        alike = starts[sizes == size, None] + np.arange(size)
        for rows in np.array_split(alike, 1 + alike.size * size // _BLOCK_VALUES):
            ends = np.broadcast_arrays(nodes[rows][:, :, None], nodes[rows][:, None])
            blocks = links[ends[0].ravel(), ends[1].ravel()].reshape(-1, size, size)
            positions[rows] = positions_of(blocks)
            block, first, second = np.triu(blocks).nonzero()
            edges.append(np.stack([rows[block, first], rows[block, second]], axis=1))
    pairs = np.concatenate(edges)
    graph = Adjacency.from_arrays(pairs, np.ones(len(pairs)), len(nodes), device)
    degrees = np.bincount(pairs.ravel(), minlength=len(nodes))
    columns = nodes, owner, nodes == walks[owner, 0], degrees, positions
    return Subgraphs(len(walks), graph, *(to_tensor(each, device) for each in columns))
