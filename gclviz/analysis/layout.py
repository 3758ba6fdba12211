"""Where to draw a graph's nodes: a force layout that is linear in the graph's size."""

import numpy as np
import torch

from gclviz.analysis.kept_maps import kept
from gclviz.analysis.memo import memoised
from gclviz.analysis.projection import aligned, principal_components
from gclviz.graphs.graph import Graph
from gclviz.ops.adjacency import Adjacency
from gclviz.ops.dense import unit
from gclviz.ops.device import to_numpy
from gclviz.ops.progress import report
from gclviz.ops.sampling import permutation, seeded, uniform
from gclviz.ops.sparse import sparse_product

_PAIRS_PER_STEP = 700_000


def layout_of(graph: Graph, geographic: bool = True) -> np.ndarray:
    """The nodes' places on Earth, if they have any and those are wanted, or else by their edges."""
    return graph.positions if geographic and graph.positions is not None else force_layout(graph)


@memoised
def force_layout(graph: Graph) -> np.ndarray:
    return kept(f"layout-{graph.content_key}", graph.num_nodes, lambda: _settled(graph))


def _settled(graph: Graph) -> np.ndarray:
    """ForceAtlas2's forces (Jacomy et al. 2014), each step repelled by a sample of the nodes."""
    cpu, size = torch.device("cpu"), graph.num_nodes
    links = Adjacency.from_arrays(graph.edges, np.ones(graph.num_edges), size, cpu)
    generator, pattern = seeded(0, cpu), links.pattern
    mass = pattern.row_sums(links.entries)[:, None]  # degree + 1
    radius = float(mass.sum()) ** 0.5

    # Noise that has been smoothed over the edges already has the communities apart.
    smooth = unit(links.propagate(uniform((size, 32), generator) - 0.5, hops=24))
    start = torch.from_numpy(aligned(to_numpy(principal_components(smooth, 2))))
    xy = (start + (uniform((size, 2), generator) - 0.5) / 10) * radius

    steps, drawn = 160 if size < 50_000 else 60, min(size, max(48, _PAIRS_PER_STEP // size))
    velocity = torch.zeros_like(xy)
    for step in range(steps):
        report(step / steps)
        others = permutation(size, generator)[:drawn]
        there, weight = xy[others], mass[others] * (size / drawn)
        # Σ_j m_j (x_i − x_j) / |x_i − x_j|², softened as far as the sample is coarse.
        nearness = torch.addmm(there.square().sum(1) + size / drawn, xy, there.T, alpha=-2)
        nearness = nearness.add_(xy.square().sum(1, keepdim=True)).reciprocal_()
        sums = nearness @ torch.cat([weight, weight * there], dim=1)
        repulsion = xy * sums[:, :1] - sums[:, 1:]
        attraction = sparse_product(pattern, links.entries, xy) / mass - xy
        force = 0.5 * repulsion + 6 * attraction - 0.25 * xy
        velocity = 0.7 * velocity + 0.1 * force
        limit = radius * 0.2 * (1 - step / steps) ** 2
        velocity *= (limit / velocity.norm(dim=1, keepdim=True)).clamp(max=1)
        xy = xy + velocity
    return aligned(_drawn_in(to_numpy(xy), graph.degrees == 0))


def _drawn_in(xy: np.ndarray, isolated: np.ndarray) -> np.ndarray:
    """Nothing holds an isolated node, so it drifts far out and would shrink the rest."""
    if not isolated.all():
        xy -= xy[~isolated].mean(axis=0)
        reach = np.linalg.norm(xy, axis=1, keepdims=True)
        xy[isolated] *= np.minimum(1, 1.15 * reach[~isolated].max() / reach[isolated].clip(1e-9))
    return xy
