"""A model's outputs at one epoch: all that the views need of it."""

import uuid
from dataclasses import dataclass, field, replace

import numpy as np
import torch
from torch import Tensor

from gclviz.analysis.memo import memoised
from gclviz.ops.dense import unit
from gclviz.ops.device import pick_device, to_tensor


@dataclass(frozen=True, eq=False)
class Snapshot:
    epoch: int  # counted through all stages
    stage: str
    embeddings: np.ndarray
    projection: np.ndarray | None = None  # where the loss compares nodes, if not the embeddings
    prototypes: np.ndarray | None = None  # in the projection's space
    assignment: np.ndarray | None = None  # each node's prototype
    token: str = field(default_factory=lambda: uuid.uuid4().hex)

    ARRAYS = ("embeddings", "projection", "prototypes", "assignment")

    def compressed(self) -> "Snapshot":
        """Unit rows in float16, at half the size. The views read only directions."""

        def half(rows: np.ndarray | None) -> np.ndarray | None:
            return rows if rows is None else unit(torch.from_numpy(rows)).half().numpy()

        return replace(
            self,
            embeddings=half(self.embeddings),  # type: ignore[arg-type]
            projection=half(self.projection),
            token=uuid.uuid4().hex,
        )


@memoised
def directions(snapshot: Snapshot) -> Tensor:
    """The embeddings as unit rows on the device."""
    return unit(to_tensor(snapshot.embeddings, pick_device()))


@memoised
def contrast_space(snapshot: Snapshot) -> Tensor:
    """The unit rows that the loss compares, on the device."""
    if snapshot.projection is None:
        return directions(snapshot)
    return unit(to_tensor(snapshot.projection, pick_device()))
