"""Where a model is probably wrong, without reading a label or the number of classes."""

import numpy as np
import pandas as pd
import torch
import torch.nn.functional as F
from torch import Tensor

from gclviz.analysis.memo import memoised
from gclviz.analysis.projection import principal_components
from gclviz.analysis.snapshot import Snapshot, directions
from gclviz.graphs.features import scaled
from gclviz.graphs.graph import Graph
from gclviz.nn.inputs import Features, adjacency_of
from gclviz.ops.dense import unit
from gclviz.ops.device import to_numpy
from gclviz.ops.kmeans import kmeans
from gclviz.ops.progress import part
from gclviz.ops.sampling import seeded

COUNTS = (4, 5, 6, 8, 10, 12, 16)  # of the clusterings that vote
_COMPONENTS = 16
# Of each sign's z-score. Chosen on validation labels of Cora, CiteSeer and Photo.
_WEIGHTS = {"adrift": 2.0, "own features": 1.0, "nearby features": 1.0, "few edges": 0.5}


@memoised
def fragility(graph: Graph, snapshot: Snapshot) -> np.ndarray:
    """Each node's rank, from 0 to 1, on the weighted sum of `signs`."""
    found = signs(graph, snapshot)
    scores = ((found - found.mean()) / found.std().where(found.std() > 1e-6)).fillna(0)
    return (scores @ pd.Series(_WEIGHTS)).rank(pct=True).to_numpy()


def signs(graph: Graph, snapshot: Snapshot) -> pd.DataFrame:
    """Averaged over k-means clusterings of the embeddings, and higher where a node is fragile.

    adrift: its embedding reaches only a little way towards any cluster.
    own features: they point to another cluster than its own.
    nearby features: so do those within two hops.
    few edges: it has little to average over.
    """
    z = directions(snapshot)
    links, generator = adjacency_of(graph, z.device), seeded(0, z.device)
    points = unit(principal_components(z, _COMPONENTS))
    clusterings = []
    for done, count in enumerate(COUNTS):
        with part(done, len(COUNTS)):
            assigned = kmeans(points, min(count, len(z)), generator)[0]
        clusterings.append(F.one_hot(assigned, count).to(z.dtype))
    features = Features.from_matrix(scaled(graph.x, "tfidf"), z.device)
    leanings = _leanings(Features(z), clusterings), _leanings(features, clusterings)
    reach, totals = links.propagate(z.new_ones(len(z), 1), 2), z.new_zeros(3, len(z))
    for members, embedded, own in zip(clusterings, *leanings, strict=True):
        totals[0] -= embedded.amax(1)
        totals[1] += _rival_lead(own, members)
        totals[2] += _rival_lead(links.propagate(own, 2) / reach, members)
    columns = [*to_numpy(totals), 1 / np.sqrt(graph.degrees + 1)]
    return pd.DataFrame(dict(zip(_WEIGHTS, columns, strict=True)))


def _leanings(rows: Features, clusterings: list[Tensor]) -> list[Tensor]:
    """For each, (N, clusters): how far each centred row reaches towards each centre, in deviations.

    All of them share one pass over the rows.
    """
    shares = [members / members.sum(0).clamp(min=1) for members in clusterings]
    centres = rows.transposed_times(torch.cat([each - each.mean(0) for each in shares], 1))
    scores = rows.times(unit(centres.T).T)
    parts = (scores - scores.mean(0)).split(COUNTS, 1)
    return [each / each.std().clamp(min=1e-4) for each in parts]


def _rival_lead(scores: Tensor, members: Tensor) -> Tensor:
    """The best other cluster's score, less that of the node's own."""
    return scores.masked_fill(members > 0, -torch.inf).amax(1) - (scores * members).sum(1)
