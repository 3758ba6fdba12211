"""Train graph contrastive models and see what they do. docs/python.md describes these names."""

import importlib
import os
from pathlib import Path
from typing import TYPE_CHECKING, Any

from gclviz.errors import GclvizError

if TYPE_CHECKING:
    from gclviz.analysis.conflict import conflict_weights
    from gclviz.figures.gallery import plot
    from gclviz.graphs.graph import Graph
    from gclviz.graphs.loading import load
    from gclviz.runs.api import from_embeddings, train
    from gclviz.runs.archive import open_run
    from gclviz.runs.run import Run
    from gclviz.runs.sweep import sweep

__version__ = "0.1.0"
__all__ = [
    "GclvizError",
    "Graph",
    "Run",
    "conflict_weights",
    "from_embeddings",
    "load",
    "open_run",
    "plot",
    "sweep",
    "train",
]

# torch reads this before its first tensor. Huge pages spare a large graph most of its page faults.
if Path("/sys/kernel/mm/transparent_hugepage").exists():
    os.environ.setdefault("THP_MEM_ALLOC_ENABLE", "1")
# OpenMP reads this when torch is imported. By default its idle threads spin for so long that one
# busy core, such as a browser's, makes training many times slower.
if "OMP_WAIT_POLICY" not in os.environ:
    os.environ.setdefault("GOMP_SPINCOUNT", "1000")

# Imported on first use, so that `gclviz --help` does not wait for torch.
_HOMES = {
    "conflict_weights": "analysis.conflict",
    "plot": "figures.gallery",
    "Graph": "graphs.graph",
    "load": "graphs.loading",
    "from_embeddings": "runs.api",
    "train": "runs.api",
    "open_run": "runs.archive",
    "Run": "runs.run",
    "sweep": "runs.sweep",
}


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'gclviz' has no attribute {name!r}")
    return getattr(importlib.import_module(f"gclviz.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return __all__
