"""Train graph contrastive models and see what they do. docs/python.md describes these names."""

import importlib
from typing import TYPE_CHECKING, Any

from gclviz.errors import GclvizError
from gclviz.process import tune_process

if TYPE_CHECKING:
    from gclviz.analysis.conflict import conflict_weights
    from gclviz.analysis.gradients import gradient_conflict
    from gclviz.export.latex_tables import latex
    from gclviz.export.report import save_report
    from gclviz.export.vector.files import save_figure
    from gclviz.figures.gallery import plot
    from gclviz.graphs.anomaly_class import for_anomalies
    from gclviz.graphs.graph import Graph
    from gclviz.graphs.loading import load
    from gclviz.methods.base import Method
    from gclviz.methods.grace import Grace
    from gclviz.plugins import register
    from gclviz.results.edits import edit
    from gclviz.results.pairs import compare
    from gclviz.results.profiles import describe
    from gclviz.results.run import Run
    from gclviz.runs.interventions import intervene
    from gclviz.runs.sweep import sweep
    from gclviz.storage.run_file import open_run
    from gclviz.training.api import from_embeddings, train
    from gclviz.training.watch import watch

__version__ = "0.1.0"
__all__ = [
    "GclvizError",
    "Grace",
    "Graph",
    "Method",
    "Run",
    "compare",
    "conflict_weights",
    "describe",
    "edit",
    "for_anomalies",
    "from_embeddings",
    "gradient_conflict",
    "intervene",
    "latex",
    "load",
    "open_run",
    "plot",
    "register",
    "save_figure",
    "save_report",
    "sweep",
    "train",
    "tune_process",
    "watch",
]


# Imported on first use, so that `gclviz --help` does not wait for torch.
_HOMES = {
    "conflict_weights": "analysis.conflict",
    "gradient_conflict": "analysis.gradients",
    "plot": "figures.gallery",
    "latex": "export.latex_tables",
    "save_figure": "export.vector.files",
    "save_report": "export.report",
    "Graph": "graphs.graph",
    "for_anomalies": "graphs.anomaly_class",
    "load": "graphs.loading",
    "from_embeddings": "training.api",
    "train": "training.api",
    "open_run": "storage.run_file",
    "Run": "results.run",
    "sweep": "runs.sweep",
    "watch": "training.watch",
    "register": "plugins",
    "compare": "results.pairs",
    "describe": "results.profiles",
    "edit": "results.edits",
    "intervene": "runs.interventions",
    "Method": "methods.base",
    "Grace": "methods.grace",
}


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'gclviz' has no attribute {name!r}")
    return getattr(importlib.import_module(f"gclviz.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return __all__
