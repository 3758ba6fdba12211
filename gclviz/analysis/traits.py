"""What sets a group of nodes apart from the rest, beyond what a random group would show."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import pandas as pd
import scipy.sparse as sp
from scipy.special import bdtrc, ndtr

from gclviz.analysis.clusters import Clusters
from gclviz.analysis.memo import memoised
from gclviz.graphs.graph import Graph
from gclviz.graphs.lookup import columns_of
from gclviz.graphs.node_table import is_numbers, numbers_of

CHANCE = 0.05  # that a random group shows any trait at all
_PER_SOURCE = 3  # traits from one column, and twice as many from the words
# In a large group anything is significant, so a trait must also be this strong.
_LEAST_SHARE, _LEAST_TIMES, _LEAST_SHIFT = 0.1, 1.5, 0.1


@dataclass(frozen=True)
class Trait:
    source: str  # a column's name, or "word"
    value: str  # what the group has more of, or "high" or "low" for a number
    group: float  # the share that has it, or the median
    rest: float
    strength: float  # the difference in shares, or in ranks on the same scale
    is_share: bool = True

    @property
    def words(self) -> str:
        return self.value if self.is_share else f"{self.value} {self.source}"


@dataclass(frozen=True, eq=False)
class _Flags:
    """Things that a node has or lacks."""

    source: str
    names: np.ndarray
    held: sp.csr_array  # (N, things), boolean
    totals: np.ndarray


@dataclass(frozen=True, eq=False)
class _Amounts:
    source: str
    values: np.ndarray
    ranks: np.ndarray  # from 0 to 1, and NaN where the value is


def _flags(source: str, names: np.ndarray, held: sp.csr_array) -> _Flags:
    return _Flags(source, names, held, held.sum(axis=0))


@memoised
def _words(graph: Graph) -> _Flags | None:
    """Features that most nodes lack, and that are not a column of the table again."""
    if graph.features is None:
        return None
    width, columns = graph.features.shape[1], () if graph.table is None else graph.table.columns
    names = np.array(graph.feature_names or [f"feature {each}" for each in range(width)], object)
    is_new = np.array([name.partition(" = ")[0] not in columns for name in names])
    is_rare = (graph.features != 0).sum(axis=0) <= graph.num_nodes / 2
    kept = np.flatnonzero(is_new & is_rare)
    return _flags("word", names[kept], sp.csr_array(graph.features[:, kept] > 0))


@memoised
def _sources(graph: Graph) -> list[_Flags | _Amounts]:
    found: list[_Flags | _Amounts] = []
    for name, column in columns_of(graph).items():
        if is_numbers(column):
            values = numbers_of(column)
            found.append(_Amounts(name, values, pd.Series(values).rank(pct=True).to_numpy()))
            continue
        codes, distinct = column.factorize()
        rows = np.flatnonzero(codes >= 0)
        entries = np.ones(len(rows), bool), (rows, codes[rows])
        held = sp.csr_array(entries, shape=(len(codes), len(distinct)))
        found.append(_flags(name, distinct.to_numpy(object), held))
    return found + ([words] if (words := _words(graph)) else [])


def _common(flags: _Flags, nodes: np.ndarray, chance: float) -> Iterator[Trait]:
    size, counts = flags.held.shape[0], flags.held[nodes].sum(axis=0)
    group, rest = counts / len(nodes), (flags.totals - counts) / (size - len(nodes))
    strong = np.flatnonzero((group >= _LEAST_SHARE) & (group >= _LEAST_TIMES * rest) & (counts > 1))
    tails = bdtrc(counts[strong] - 1, len(nodes), flags.totals[strong] / size)
    sure = strong[tails * np.count_nonzero(flags.totals > 1) < chance]
    most = _PER_SOURCE * (1 + (flags.source == "word"))
    for each in sure[np.argsort((rest - group)[sure], kind="stable")[:most]]:
        shares = group[each], rest[each]
        yield Trait(flags.source, flags.names[each], *shares, shares[0] - shares[1])


def _shifted(amounts: _Amounts, inside: np.ndarray, chance: float) -> Iterator[Trait]:
    """Mann and Whitney's test, by its normal limit."""
    known = ~np.isnan(amounts.ranks)
    ours, theirs = known & inside, known & ~inside
    sizes = np.array([ours.sum(), theirs.sum()])
    if sizes.min() < 2 or not (spread := amounts.ranks[known].std()):
        return
    shift = amounts.ranks[ours].mean() - amounts.ranks[theirs].mean()
    tails = 2 * ndtr(-abs(shift) / (spread * np.sqrt((1 / sizes).sum())))
    if tails < chance and abs(shift) >= _LEAST_SHIFT:
        group, rest = (float(np.median(amounts.values[part])) for part in (ours, theirs))
        yield Trait(amounts.source, "high" if shift > 0 else "low", group, rest, abs(shift), False)


def traits_of(graph: Graph, nodes: np.ndarray) -> list[Trait]:
    """Strongest first. Each has passed a test that is corrected for all that were tried."""
    inside = np.zeros(graph.num_nodes, bool)
    inside[nodes] = True
    if inside.all() or not inside.any():
        return []
    sources, found = _sources(graph), list[Trait]()
    for source in sources:
        if isinstance(source, _Flags):
            found += _common(source, nodes, CHANCE / len(sources))
        else:
            found += _shifted(source, inside, CHANCE / len(sources))
    return sorted(found, key=lambda trait: -trait.strength)


def cluster_words(clusters: Clusters, count: int = 3) -> list[list[str]]:
    """For each cluster, its strongest traits that have a name to read."""
    graph, words = clusters.graph, []
    for cluster in range(len(clusters.prototypes)):
        found = traits_of(graph, np.flatnonzero(clusters.assignment == cluster))
        named = [each for each in found if each.source != "word" or graph.feature_names]
        named.sort(key=lambda trait: not trait.is_share)
        words.append(list(dict.fromkeys(each.words for each in named))[:count])
    return words


def top_words(graph: Graph, node: int, count: int = 8) -> list[str]:
    """The node's features that the fewest other nodes have."""
    if (words := _words(graph)) is None:
        return []
    own = words.held[[node]].indices
    # Of one that no other node has, a model can make nothing.
    rarity = np.where(words.totals[own] > 1, np.log(graph.num_nodes / words.totals[own]), 0)
    return words.names[own[np.argsort(-rarity, kind="stable")[:count]]].tolist()
