"""What the colour of a node stands for."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from gclviz.analysis.clusters import Clusters
from gclviz.figures.style import (
    AMOUNT,
    CLASS_COLOURS,
    CLUSTER_COLOURS,
    GREY,
    HEAT,
    KMEANS_COLOURS,
    cycled,
    short,
)
from gclviz.graphs.graph import Graph
from gclviz.graphs.lookup import columns_of
from gclviz.graphs.node_table import is_numbers, numbers_of


@dataclass(frozen=True, eq=False)
class Groups:
    title: str
    codes: np.ndarray  # −1 takes the last name
    names: list[str]
    colours: list[str]
    backdrop: int | None = None  # the code that is drawn first, under the others


@dataclass(frozen=True, eq=False)
class Scale:
    title: str
    values: np.ndarray
    colours: list[Any]
    limits: tuple[float, float] | None = None

    @property
    def span(self) -> tuple[float, float]:
        """A few hubs would otherwise take the whole scale."""
        if self.limits:
            return self.limits
        known = self.values[~np.isnan(self.values)]
        low, high = (
            np.quantile(known[:: 1 + len(known) // 20_000], [0.01, 0.99]) if len(known) else (0, 1)
        )
        return float(low), float(max(high, low + 1e-6 * abs(low), low + 1e-12))


Colouring = Groups | Scale


def by_class(graph: Graph) -> Groups:
    if graph.labels is None:
        return Groups("node", np.zeros(graph.num_nodes, int), ["Node"], [CLASS_COLOURS[0]])
    colours = [*cycled(CLASS_COLOURS, graph.num_classes), GREY]
    return Groups(
        "class", graph.labels, [*graph.class_names, "No label"], colours, graph.num_classes
    )


def by_cluster(clusters: Clusters) -> Groups:
    """K-means has names and colours of its own, so that it cannot pass for the model's clusters."""
    count = len(clusters.prototypes)
    noun, palette = ("Cluster", CLUSTER_COLOURS) if clusters.own else ("K-means", KMEANS_COLOURS)
    title = "the model's cluster" if clusters.own else "k-means cluster"
    names = [f"{noun} {number}" for number in range(count)]
    return Groups(title, clusters.assignment, names, cycled(palette, count))


def by_heat(title: str, values: Any, limits: tuple[float, float] | None = None) -> Scale:
    return Scale(title, np.asarray(values), HEAT, limits)


def by_amount(title: str, values: Any, limits: tuple[float, float] | None = None) -> Scale:
    return Scale(title, np.asarray(values), AMOUNT, limits)


def by_error(graph: Graph, predictions: np.ndarray, train: np.ndarray) -> Groups:
    assert graph.labels is not None
    codes = np.where(graph.labels < 0, 3, predictions != graph.labels)
    codes[train] = 2
    names = ["Right", "Wrong", "Training node", "No label"]
    colours = [str(HEAT[0][1]), str(HEAT[-1][1]), GREY, "#c4c9d2"]
    return Groups("probe error", codes, names, colours, backdrop=3)


def by_column(graph: Graph, name: str) -> Colouring:
    """Numbers on a scale. Text by its commonest values, one colour each."""
    column, title = columns_of(graph)[name], short(name, 40)
    if is_numbers(column) and column.nunique() > 2:
        return by_amount(title, numbers_of(column))
    counts = column.value_counts()
    common = counts.index[: len(CLASS_COLOURS) - 2]
    codes = np.where(column.isna(), -1, common.get_indexer(column) % (len(common) + 1))
    names = [*map(str, common), f"{len(counts) - len(common):,} others", "No value"]
    colours = [*CLASS_COLOURS[: len(common)], "#c4c9d2", GREY]
    return Groups(title, codes, names, colours, backdrop=len(common))


def by_confidence(clusters: Clusters, kappa: float) -> Scale:
    chances = clusters.soft(kappa)
    return by_amount("largest p(c | v)", chances.max(axis=1), (1 / chances.shape[1], 1))
