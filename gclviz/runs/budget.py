"""What a run will need, estimated before it starts."""

import os
from dataclasses import replace

import psutil
import torch

from gclviz.contrast.candidates import PATH_BUDGET, PATHS_PER_ELEMENT
from gclviz.contrast.sums import KEPT_BYTES
from gclviz.errors import GclvizError
from gclviz.graphs.graph import Graph
from gclviz.nn.encoders import GAT_HEADS
from gclviz.ops.device import pick_device, pick_dtype
from gclviz.registry import MethodInfo
from gclviz.runs.run import Run
from gclviz.settings import Settings, as_text

GB = 2**30


def _widths(graph: Graph, info: MethodInfo, settings: Settings) -> list[int]:
    """Of the features and of each layer's output."""
    features = graph.features.shape[1] if graph.features is not None else 64
    if "encoder" not in info.groups:
        return [features, features]
    heads = GAT_HEADS if settings.encoder == "gat" else 1
    return [features, *(width * heads for width in settings.hidden[:-1]), settings.hidden[-1]]


def memory_needed(graph: Graph, info: MethodInfo, settings: Settings) -> float:
    """Peak bytes of training and scoring. docs/speed.md sets it beside measured peaks."""
    widths = _widths(graph, info, settings)
    value = pick_dtype(settings.precision, pick_device(settings.device)).itemsize
    head = settings.head * ("head" in info.groups)
    pairs = zip(widths, [*widths[1:], head], strict=True)
    parameters = sum(before * after for before, after in pairs) + head**2
    activations = graph.num_nodes * (6 * value * sum(widths[1:]) + (8 * value + 40) * head)
    scoring = graph.num_nodes * (20 * widths[-1] + 12 * widths[0])
    edges = 400 * (graph.num_nodes + graph.num_edges) * max(1, settings.delta)
    if info.has("structure") and settings.k > 1:
        size = max(PATH_BUDGET, PATHS_PER_ELEMENT * (graph.num_nodes + graph.num_edges))
        edges += 100 * min(size * (settings.k - 1), graph.num_nodes**2 / 2)
    return 24 * parameters + max(activations, scoring) + edges + KEPT_BYTES["cpu"]


def memory_available(device: torch.device) -> float:
    """`$GCLVIZ_MEMORY_GB` if it is set, else what the device has free."""
    if limit := os.environ.get("GCLVIZ_MEMORY_GB"):
        return float(limit) * GB
    if device.type == "cuda":
        cached = torch.cuda.memory_reserved(device) - torch.cuda.memory_allocated(device)
        return torch.cuda.mem_get_info(device)[0] + cached
    return psutil.virtual_memory().available


def refuse_oversized(graph: Graph, info: MethodInfo, settings: Settings) -> None:
    needed = memory_needed(graph, info, settings)
    available = memory_available(pick_device(settings.device))
    if needed <= available:
        return
    smaller, advice = settings, "No narrower model would fit: use a smaller graph."
    while "encoder" in info.groups and max(smaller.hidden) > 16:
        halved = tuple(max(1, width // 2) for width in smaller.hidden)
        smaller = replace(smaller, hidden=halved, head=min(smaller.head, halved[-1]))
        if memory_needed(graph, info, smaller) <= available:
            head = f" and head={smaller.head}" * ("head" in info.groups)
            advice = f"hidden={as_text(smaller.hidden)}{head} would fit."
            break
    raise GclvizError(
        f"This run needs about {needed / GB:.1f} GB of memory, and {available / GB:.1f} GB is "
        f"free. {advice}"
    )


def describe_needs(run: Run) -> str:
    return f"It needs about {memory_needed(run.graph, run.info, run.settings) / GB:.1f} GB."
