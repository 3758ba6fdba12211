"""A model's outputs at one epoch: all that the views need of it."""

import hashlib
import uuid
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np
import torch
from torch import Tensor

from gclviz.analysis.memo import memoised
from gclviz.ops.dense import unit
from gclviz.ops.device import pick_device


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

    @cached_property
    def digest(self) -> str:
        """The same in every process for the same embeddings."""
        content = hashlib.sha256(np.ascontiguousarray(self.embeddings).data)
        content.update(str(self.embeddings.shape).encode())
        return content.hexdigest()[:20]

    def compressed(self) -> "Snapshot":
        """Unit rows in float16, at half the size. The views read only directions."""

        def half(rows: np.ndarray | None) -> np.ndarray | None:
            if rows is None:
                return None
            result = np.empty(rows.shape, np.float16)
            for part, place in zip(*(_blocks(each) for each in (rows, result)), strict=True):
                place.copy_(unit(part))
            return result

        return replace(
            self,
            embeddings=half(self.embeddings),  # type: ignore[arg-type]
            projection=half(self.projection),
            token=uuid.uuid4().hex,
        )


def _blocks(rows: np.ndarray) -> tuple[Tensor, ...]:
    return torch.from_numpy(rows).split(4096)


def unit_rows(rows: np.ndarray, device: torch.device) -> Tensor:
    return unit(torch.as_tensor(rows, dtype=torch.float32, device=device))


@memoised
def directions(snapshot: Snapshot) -> Tensor:
    """The embeddings as unit rows on the device."""
    return unit_rows(snapshot.embeddings, pick_device())


@memoised
def contrast_space(snapshot: Snapshot) -> Tensor:
    """The unit rows that the loss compares, on the device."""
    if snapshot.projection is None:
        return directions(snapshot)
    return unit_rows(snapshot.projection, pick_device())
