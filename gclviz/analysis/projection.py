"""Two-dimensional maps of embeddings: PCA at once, UMAP a little later."""

import numpy as np
import torch
from torch import Tensor

from gclviz.analysis import umap_process
from gclviz.analysis.kept_maps import kept, map_path
from gclviz.analysis.memo import memoised
from gclviz.analysis.snapshot import Snapshot, directions
from gclviz.ops.device import to_numpy, to_tensor
from gclviz.ops.neighbours import nearly_nearest
from gclviz.ops.progress import part
from gclviz.ops.sampling import permutation, seeded, uniform

UMAP_NEIGHBOURS = 15
UMAP_MIN_NODES = 8
UMAP_FIT_NODES = 20_000  # the other nodes are placed among their nearest fitted ones
_PCA_FIT_NODES = 4000


def principal_components(points: Tensor, count: int) -> Tensor:
    """Coordinates on the leading axes, found by subspace iteration on a sample of the rows."""
    sample = points[:: -(-len(points) // _PCA_FIT_NODES)]
    centre = sample.mean(0)
    sample = sample - centre
    axes = uniform((points.shape[1], min(count + 6, *sample.shape)), seeded(0, points.device)) - 0.5
    for _ in range(4):
        # The factorisations are tiny, and MPS has neither.
        axes = torch.linalg.qr((sample.T @ (sample @ axes)).cpu()).Q.to(points.device)
    scores = (sample @ axes).cpu()
    axes = axes @ torch.linalg.eigh(scores.T @ scores).eigenvectors.flip(1)[:, :count].to(axes)
    coordinates = points @ axes - centre @ axes
    return torch.nn.functional.pad(coordinates, (0, count - coordinates.shape[1]))


def aligned(xy: np.ndarray, reference: np.ndarray | None = None) -> np.ndarray:
    """Centred, at unit spread, and turned or mirrored to lie as close to `reference` as it can."""
    xy = xy - xy.mean(axis=0)
    xy /= max(float(np.sqrt((xy**2).sum(axis=1).mean())), 1e-9)
    if reference is not None:
        left, _, right = np.linalg.svd(xy.T @ reference)
        xy = xy @ (left @ right)
    return xy.astype(np.float32)


def pca_map(points: Tensor, reference: np.ndarray | None = None) -> np.ndarray:
    return aligned(to_numpy(principal_components(points, 2)), reference)


@memoised
def pca_of(snapshot: Snapshot) -> np.ndarray:
    return pca_map(directions(snapshot))


def _umap_key(snapshot: Snapshot, later: Snapshot | None) -> str:
    return f"umap-{snapshot.digest}" + (f"-{later.digest}" if later else "")


def has_umap(snapshot: Snapshot, later: Snapshot | None = None) -> bool:
    """Whether `umap_of` need only read it."""
    return map_path(_umap_key(snapshot, later)).exists()


@memoised
def umap_of(snapshot: Snapshot, later: Snapshot | None = None) -> np.ndarray:
    """Starting from the map of a `later` snapshot is quicker, and keeps nodes in their places."""
    size = len(snapshot.embeddings)
    return kept(_umap_key(snapshot, later), size, lambda: _fitted_umap(snapshot, later))


def _fitted_umap(snapshot: Snapshot, later: Snapshot | None) -> np.ndarray:
    points = directions(snapshot)
    if len(points) < UMAP_MIN_NODES:
        return pca_of(snapshot)
    start = pca_of(snapshot) if later is None else umap_of(later)
    fitted = permutation(len(points), seeded(0, points.device))[:UMAP_FIT_NODES].sort().values
    with part(0, 3):
        count = min(UMAP_NEIGHBOURS, len(fitted) - 1)
        similarity, neighbours = nearly_nearest(points[fitted], count)
    xy = umap_process.embed(
        to_numpy(neighbours),
        to_numpy((1 - similarity).clamp(min=0)),
        start[to_numpy(fitted)],
        epochs=200 if later is None else 80,
    )
    if len(fitted) < len(points):
        reduced = principal_components(points, 32)
        with part(2, 3):
            among = nearly_nearest(reduced[fitted], 3, reduced)[1]
        placed = to_tensor(xy, points.device)[among].median(1).values
        xy = to_numpy(placed.index_copy_(0, fitted, to_tensor(xy, points.device)))
    return aligned(xy, start)


@memoised
def umap_along(*snapshots: Snapshot) -> dict[int, np.ndarray]:
    """By epoch. Every map starts from the last one."""
    maps = {snapshots[-1].epoch: umap_of(snapshots[-1])}
    for snapshot in snapshots[:-1]:
        with part(len(maps), len(snapshots)):
            maps[snapshot.epoch] = umap_of(snapshot, snapshots[-1])
    return maps
