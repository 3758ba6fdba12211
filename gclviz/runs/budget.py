"""What a run will need, estimated before it starts.

The constants were fitted to measured runs. docs/speed.md sets estimates beside measurements.
"""

import math
import os
import time
from collections.abc import Iterator
from dataclasses import replace
from functools import cache
from typing import Any

import numpy as np
import psutil
import torch

from gclviz.analysis.probe import MAX_TRAINING_NODES
from gclviz.contrast.sums import KEPT_BYTES, tile_side
from gclviz.errors import GclvizError
from gclviz.graphs.graph import Graph
from gclviz.methods.supcon import MAX_BATCHES
from gclviz.ops.dense import inner_products
from gclviz.ops.device import pick_device, pick_dtype
from gclviz.registry import MethodInfo
from gclviz.runs.plan import plan_of
from gclviz.runs.recording import MAX_SNAPSHOTS, SNAPSHOT_BYTES, looks_per_stage
from gclviz.runs.run import Run
from gclviz.runs.workload import Workload
from gclviz.settings import Settings, as_text

GB = 2**30
# On one CPU core: seconds for each value gathered and streamed, per byte of it, and for each pair.
_GATHER, _STREAM, _PAIR = 1e-11, 1.6e-10, 8e-8
_STEP, _LOOK, _PROBE = 1.5e-3, 0.025, 5e-8  # fixed costs, and a probe's per weight and node
_GPU_CORES = 100  # a guess, from memory bandwidth
_CACHED_VALUES = 2**24  # larger arrays take twice as long a value


def memory_needed(graph: Graph, info: MethodInfo, settings: Settings) -> float:
    """Peak bytes of training and scoring, on top of the process and its graph."""
    load, device = Workload(graph, info, settings), pick_device(settings.device)
    value, widths = pick_dtype(settings.precision, device).itemsize, load.widths
    activations = max(4 * value * load.passes * sum(widths[1:]), 16 * widths[-1])
    per_node = activations + 16 * load.head + (6 if load.sparse_values else 18) * widths[0]
    tiles = min(load.similarities * value, KEPT_BYTES[device.type])
    tiles += 2 * value * min(load.similarities, tile_side(device) ** 2)
    snapshots = min(SNAPSHOT_BYTES, 2 * MAX_SNAPSHOTS * load.nodes * (widths[-1] + load.head))
    edges = 150 * load.entries + 64 * load.candidates * load.learns_edges
    return 16 * load.parameters + load.nodes * per_node + tiles + snapshots + edges + 2**26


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


@cache
def _product_seconds(device: torch.device, dtype: torch.dtype) -> float:
    """Of one multiply-add here. The best of a few tries, so that a busy moment does not count."""
    side = 512 if device.type == "cpu" else 4096
    square, best = torch.ones(side, side, dtype=dtype, device=device), math.inf
    for _ in range(8):
        started = time.perf_counter()
        float(inner_products(square, square)[0, 0])
        best = min(best, time.perf_counter() - started)
    return best / side**3


def seconds_needed(run: Run) -> float:
    """On an idle machine, if no stage stops early."""
    settings, protocol, device = run.settings, run.protocol, pick_device(run.settings.device)
    load, dtype = Workload(run.graph, run.info, settings), pick_dtype(settings.precision, device)
    cores = min(torch.get_num_threads(), 8) ** 0.6 if device.type == "cpu" else _GPU_CORES
    distance = 2 if load.nodes * max(load.widths[1:]) > _CACHED_VALUES else 1

    def seconds(amounts: np.ndarray, dtype: torch.dtype) -> float:
        moved = np.array([_GATHER, _STREAM]) * dtype.itemsize * distance
        return amounts[0] * _product_seconds(device, dtype) + amounts[1:] @ [*moved, _PAIR] / cores

    step, look = seconds(load.step(), dtype) + _STEP, seconds(load.look(), torch.float32) + _LOOK
    tuning = seconds((3 + bool(settings.dropout)) * load.encoding(), dtype) + _STEP
    tuning += step * (settings.scheme == "multitask")
    total = 3 * look
    for stage in plan_of(run):
        epochs = settings.finetune_epochs if stage.tunes else settings.epochs
        batches = 1 if stage.split is None else -(-len(stage.split.train) // settings.batch_size)
        total += epochs * (tuning if stage.tunes else step * min(batches, MAX_BATCHES))
        if stage.split is None or stage.split is protocol.splits[0]:
            total += min(epochs, looks_per_stage(run.graph)) * look
    for split in protocol.splits:  # the probe, and the two baselines'
        known = min(len(split.train), MAX_TRAINING_NODES)
        columns = min(known, load.widths[-1]) + 2 * min(known, load.widths[0])
        total += _PROBE * known * columns * run.graph.num_classes / cores
    return total


def _smaller(info: MethodInfo, settings: Settings) -> Iterator[dict[str, Any]]:
    """Changes that need less and less memory, the mildest first."""
    sparser: dict[str, Any] = {}
    for name in ("k", "delta") if info.has("structure") else ():
        if getattr(settings, name) > (usual := getattr(Settings, name)):
            yield (sparser := sparser | {name: usual})
    hidden = settings.hidden
    while "encoder" in info.groups and max(hidden) > 16:
        hidden = tuple(max(1, width // 2) for width in hidden)
        narrows_head = "head" in info.groups and settings.head > hidden[-1]
        narrower = {"hidden": hidden} | ({"head": hidden[-1]} if narrows_head else {})
        yield narrower
        yield sparser | narrower


def refuse_oversized(graph: Graph, info: MethodInfo, settings: Settings) -> None:
    needed, device = memory_needed(graph, info, settings), pick_device(settings.device)
    if needed <= (available := memory_available(device)):
        return
    advice = "No smaller model would fit: use a smaller graph."
    on_cpu = [{"device": "cpu"}] * (device.type == "cuda")
    for change in [*_smaller(info, settings), *on_cpu]:
        smaller = replace(settings, **change)
        if memory_needed(graph, info, smaller) <= memory_available(pick_device(smaller.device)):
            listed = " and ".join(f"{name}={as_text(value)}" for name, value in change.items())
            advice = f"It would fit with {listed}."
            break
    raise GclvizError(
        f"This run needs about {_size(needed)} of memory, and {_size(available)} is free. {advice}"
    )


def _size(size: float) -> str:
    return f"{size / GB:.1f} GB" if size >= GB else f"{round(size / 2**20, -1):.0f} MB"


def _duration(seconds: float) -> str:
    """No more exactly than it is known."""
    unit, length = ("s", 1) if seconds < 90 else ("min", 60) if seconds < 5400 else ("h", 3600)
    count = max(1, round(seconds / length))
    return f"{count if count < 15 else 5 * round(count / 5):,} {unit}"


def describe_needs(run: Run) -> str:
    """Raises for a run that cannot start for want of labels."""
    memory = _size(memory_needed(run.graph, run.info, run.settings))
    stops_early = run.settings.scheme != "frozen"
    return f"It needs about {memory} and {'up to ' * stops_early}{_duration(seconds_needed(run))}."
