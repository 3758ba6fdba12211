"""How much memory a run will need, estimated before it starts from its graph and settings."""

import os
from collections.abc import Iterator
from dataclasses import replace
from itertools import pairwise
from typing import Any

import numpy as np
import psutil
import torch

from gclviz.analysis.memo import make_room
from gclviz.contrast.candidates import path_budget
from gclviz.contrast.sums import KEPT_BYTES, tile_side
from gclviz.errors import GclvizError
from gclviz.formatting import size_text
from gclviz.graphs.features import SPECTRAL_WIDTH
from gclviz.graphs.graph import Graph
from gclviz.methods.grace import negatives_drawn
from gclviz.nn.encoders import GAT_HEADS
from gclviz.ops.device import pick_device, pick_dtype
from gclviz.registry import MethodInfo
from gclviz.settings import Settings, listed
from gclviz.training.recording import MAX_SNAPSHOTS, SNAPSHOT_BYTES

GB = 2**30


def _widths(graph: Graph, info: MethodInfo, settings: Settings) -> list[int]:
    """Of the features, and of each layer's output."""
    features = SPECTRAL_WIDTH if graph.features is None else graph.features.shape[1]
    if "width" in info.groups:
        return [features, settings.width * (1 if "care" in info.groups else 6)]  # all of `Mixture`
    if "hidden" not in info.setting_names:
        return [features, features]
    heads = GAT_HEADS if settings.encoder == "gat" else 1
    return [features, *(width * heads for width in settings.hidden[:-1]), settings.hidden[-1]]


def candidate_count(graph: Graph, hops: int) -> float:
    """About how many pairs lie within `hops`."""
    two_hop_paths = float(np.square(graph.degrees, dtype=float).sum())
    growth = max(1, two_hop_paths / max(1, 2 * graph.num_edges))
    reached = (two_hop_paths / 2 * growth**hop for hop in range(hops - 1))
    found = graph.num_edges + sum(min(each, path_budget(graph)) for each in reached)
    return min(found, graph.num_nodes**2 / 2)


def _subgraph_bytes(graph: Graph, settings: Settings) -> float:
    """For each node. Every subgraph is kept, and fine-tuning keeps their activations too."""
    first_hop = np.minimum(graph.degrees, settings.restart * settings.walk_steps).mean()
    size = min(1 + first_hop + (1 - settings.restart) * settings.walk_steps, graph.num_nodes)
    return size * (400 + 24 * sum(settings.hidden) * (settings.scheme != "frozen"))


def memory_needed(graph: Graph, info: MethodInfo, settings: Settings) -> float:
    """Peak bytes of training and scoring, on top of the process and its graph.

    The constants were fitted to measured runs, as docs/speed.md describes.
    """
    nodes, device = graph.num_nodes, pick_device(settings.device)
    value, widths = pick_dtype(settings.precision, device).itemsize, _widths(graph, info, settings)
    head = settings.head if "head" in info.groups else 0
    parameters = sum(a * b for a, b in pairwise([*widths, head, head]))
    if settings.encoder == "lookup":
        parameters = nodes * widths[-1]

    is_sparse = hasattr(graph.features, "nnz") and settings.feature_scaling != "standard"
    activations = max(4 * value * info.passes * sum(widths[1:]), 16 * widths[-1])
    per_node: float = activations + 16 * head + (6 if is_sparse else 18) * widths[0]
    if "care" in info.groups:  # it filters and averages the features themselves
        per_node += 16 * widths[0]
    if "subgraphs" in info.groups:
        per_node += _subgraph_bytes(graph, settings)
    snapshots = min(SNAPSHOT_BYTES, 2 * MAX_SNAPSHOTS * nodes * (widths[-1] + head))

    drawn = negatives_drawn(nodes, settings.negatives)
    similarities = nodes * (4 * drawn or 2 * nodes) if info.has("infonce") else 0
    tiles = min(similarities * value, KEPT_BYTES[device.type])
    tiles += 2 * value * min(similarities, tile_side(device) ** 2)

    edges, candidates = float(graph.num_edges), 0.0
    if info.has("structure") and settings.ggsl and settings.rewire:
        candidates = candidate_count(graph, settings.k if settings.higher_order else 1)
        edges = min(settings.delta * edges, candidates)
    links = 150 * (nodes + 2 * edges) + 64 * candidates
    return 16 * parameters + nodes * per_node + tiles + snapshots + links + 2**26


def memory_available(device: torch.device) -> float:
    """`$GCLVIZ_MEMORY_GB` if it is set, else what the device has free."""
    if limit := os.environ.get("GCLVIZ_MEMORY_GB"):
        try:
            return float(limit) * GB
        except ValueError:
            raise GclvizError(f"GCLVIZ_MEMORY_GB must be a number, not {limit!r}.") from None
    if device.type == "cuda":
        cached = torch.cuda.memory_reserved(device) - torch.cuda.memory_allocated(device)
        return torch.cuda.mem_get_info(device)[0] + cached
    return psutil.virtual_memory().available


def _smaller(info: MethodInfo, settings: Settings) -> Iterator[dict[str, Any]]:
    """Changes that need less and less memory, the mildest first."""
    sparser: dict[str, Any] = {}
    for name in ("k", "delta") if info.has("structure") else ():
        if getattr(settings, name) > (usual := getattr(Settings, name)):
            yield (sparser := sparser | {name: usual})
    hidden = settings.hidden
    while "hidden" in info.setting_names and max(hidden) > 16:
        hidden = tuple(max(1, width // 2) for width in hidden)
        narrows_head = "head" in info.groups and settings.head > hidden[-1]
        narrower = {"hidden": hidden} | ({"head": hidden[-1]} if narrows_head else {})
        yield narrower
        yield sparser | narrower


def find_memory(graph: Graph, info: MethodInfo, settings: Settings) -> None:
    """Cached results give way to a large run. One that is too large even so is refused."""
    needed, device = memory_needed(graph, info, settings), pick_device(settings.device)
    make_room(needed, memory_available(device))
    if needed <= (available := memory_available(device)):
        return
    advice = "No smaller model would fit: use a smaller graph."
    on_cpu = [{"device": "cpu"}] if device.type == "cuda" else []
    for change in [*_smaller(info, settings), *on_cpu]:
        smaller = replace(settings, **change)
        if memory_needed(graph, info, smaller) <= memory_available(pick_device(smaller.device)):
            advice = f"It would fit with {listed(change, ' and ')}."
            break
    raise GclvizError(
        f"This run needs about {size_text(needed)} of memory, and {size_text(available)} is free. "
        + advice
    )
