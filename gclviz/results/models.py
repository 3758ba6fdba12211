"""A finished run's model, rebuilt from its weights, and what is measured through it."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd
import torch

from gclviz.analysis.gradients import model_gradients
from gclviz.analysis.memo import make_room, memoised
from gclviz.errors import GclvizError
from gclviz.graphs.graph import Graph
from gclviz.graphs.loading import load
from gclviz.methods.base import Context, Method, build_method
from gclviz.methods.grace import negatives_drawn
from gclviz.registry import MethodInfo
from gclviz.settings import Settings

# Draws of the views: as many as about 3,000 nodes' worth of the most, within these limits.
MOST_DRAWS, FEWEST_DRAWS, _FULL_NODES = 48, 8, 3000
NEGATIVES = 512
_BYTES_PER_ACTIVATION = 20  # both views' values, and a backward pass through one


@dataclass(frozen=True, eq=False)
class TrainedModel:
    token: str
    graph: Graph
    info: MethodInfo
    settings: Settings
    weights: Mapping[str, np.ndarray]
    projected: bool  # whether the last epoch's loss read the head

    def build(self) -> Method:
        """On the views' device, wherever it was trained."""
        # It only embeds, so ReGCL need not list the pairs that training would choose among.
        settings = replace(self.settings, device="auto", precision="float32", rewire=False)
        method = build_method(self.info, self.graph, settings)
        method.load_state_dict({n: torch.from_numpy(v.copy()) for n, v in self.weights.items()})
        return method.requires_grad_(False)

    @property
    def default_draws(self) -> int:
        affordable = MOST_DRAWS * _FULL_NODES // self.graph.num_nodes
        return int(np.clip(affordable, FEWEST_DRAWS, MOST_DRAWS))


@memoised
def gradients_of(model: TrainedModel, tau: float, draws: int, seed: int) -> pd.DataFrame:
    make_room(_BYTES_PER_ACTIVATION * model.graph.num_nodes * sum(model.settings.hidden))
    negatives = negatives_drawn(model.graph.num_nodes, NEGATIVES)
    return model_gradients(model.build(), model.projected, tau, draws, negatives, seed)


class Embedder(torch.nn.Module):
    """A trained encoder, frozen, with its run's feature scaling and smoothing."""

    def __init__(self, model: TrainedModel) -> None:
        super().__init__()
        self.method, self.graph = model.build(), model.graph

    def forward(self, graph: Any, edge_index: Any = None, edge_weight: Any = None) -> torch.Tensor:
        """A row per node of anything that `load` takes, or of `x` and `edge_index` as in PyG."""
        if edge_index is not None:
            from torch_geometric.data import Data

            graph = Data(x=graph, edge_index=edge_index, edge_weight=edge_weight)
        graph, trained, method = load(graph), self.graph, self.method
        is_same_size = graph.num_nodes == trained.num_nodes
        # Another graph's spectral features would lie along other axes.
        x = trained.x if graph.features is None and is_same_size else graph.features
        if x is None or x.shape[1] != trained.x.shape[1]:
            raise GclvizError(f"The model reads {trained.x.shape[1]:,} features for each node.")
        if method.settings.encoder == "lookup" and not is_same_size:
            raise GclvizError("A lookup table embeds only the nodes that it was trained on.")
        graph = replace(graph, features=x, relative_weights=trained.relative_weights)
        view = Context(graph, method.settings).exact
        return method.readout(method.embed(view), view)
