"""Which two columns hold an edge's ends, where their names do not tell.

The ends are the two that have the most values in common. If that is unclear, the user is asked.
"""

from itertools import combinations

import numpy as np
import pyarrow.compute as pc

from gclviz.errors import GclvizError
from gclviz.graphs.readers import names
from gclviz.graphs.readers.cells import Cells
from gclviz.graphs.readers.columns import holding, how_to
from gclviz.graphs.readers.tables import Table
from gclviz.graphs.readers.wording import some

_COMPARED = 12  # columns
_BY_CHANCE = 5  # so many values any two columns of small numbers have in common

_Shared = dict[tuple[str, str], int]


def find_ends(table: Table, roles: dict[str, str]) -> list[str]:
    """Both ends, of which `roles` may hold one already."""
    given = holding(roles, "source") + holding(roles, "target")
    free = [name for name in table.columns if name in given or name not in roles]
    free = [name for name in free if not (table.has_header and name in table.unnamed)]
    if len(free) > 2 and names.key(free[0]) in ("id", "edgeid", "index") and free[0] not in given:
        free = free[1:]
    if len(free) < 2:
        raise GclvizError(
            f"{table.name} has no target column: an edge needs two nodes, and the columns are "
            f"{some(list(table.columns), 8)}. Check the separator."
        )
    fit = [
        name for name in free[:_COMPARED] if name in given or _may_be_ids(table.columns[name], name)
    ]
    if len(free) == 2 and (len(fit) == 2 or _in_common(table, (free[0], free[1]), True)):
        return free
    pairs = [pair for pair in combinations(fit, 2) if set(given) <= set(pair)]
    shared = {pair: _in_common(table, pair, pair == pairs[0]) for pair in pairs}
    if (free[0], free[1]) in shared and _lead_as_usual(table, free, shared):
        return free[:2]
    ranked = sorted(shared, key=shared.__getitem__, reverse=True)
    if ranked and _is_clear(table, fit, ranked, shared):
        return list(ranked[0])
    why = "several pairs of columns have values in common"
    if sum(map(bool, shared.values())) < 2:
        why = "no two columns have enough values in common to be sure that they hold the ends"
    candidates = fit if len(fit) > 1 else free
    likeliest = sorted(candidates, key=lambda n: (n not in given, table.columns[n].is_numeric))
    pair = ranked[0] if any(shared.values()) else likeliest
    example = dict(zip(pair, ("source", "target"), strict=False))
    raise GclvizError(
        f"Which columns of {table.name} hold the two nodes of an edge? It may be any two of "
        f"{some(candidates, 8)}: {why}. To choose, for example, {how_to('edges', example)}."
    )


def _may_be_ids(cells: Cells, name: str) -> bool:
    is_date = not cells.is_numeric and cells.is_dates
    return not (is_date or cells.is_fractional or names.key(name) in names.MAYBE_WEIGHT)


def _counts_rows(cells: Cells) -> bool:
    return cells.is_numeric and bool((np.diff(cells.numbers) == 1).all())


def _in_common(table: Table, pair: tuple[str, str], leads: bool) -> int:
    """How many values the two share, or 0 where that is likely to be chance."""
    first, second = (table.columns[name] for name in pair)
    if (pc.mean(pc.equal(first.text, second.text)).as_py() or 0) > 0.9:
        return 0  # a column and its copy
    known = first.values.filter(~first.missing_values)
    common = pc.sum(pc.is_in(known, second.values)).as_py() or 0
    if not (first.is_numeric and second.is_numeric):
        return common
    # Ids, counts and row numbers all start near 0, so numbers need more evidence than words do.
    if not leads and (common <= _BY_CHANCE or _counts_rows(first) or _counts_rows(second)):
        return 0
    return common if 4 * common > first.distinct + second.distinct else 0


def _lead_as_usual(table: Table, free: list[str], shared: _Shared) -> bool:
    """The first two are named as a pair, or are followed by numbers as in a bare edge list."""
    if table.has_header:
        return names.are_a_pair(free[0], free[1]) and names.key(free[2])[-1:] not in ("3", "c")
    first, second, *rest = (table.columns[name] for name in free)
    if len(rest) > 3 or first.is_numeric != second.is_numeric:
        return False
    if not all(cells.is_numeric for cells in rest):
        return False
    # Unless the first is something else, such as a year or the edge's own number.
    like_ids = first.is_numeric and not rest[0].is_fractional and rest[0].distinct > _BY_CHANCE
    if like_ids and _counts_rows(first) and not _counts_rows(second):
        return False
    are_apart = not pc.any(pc.is_in(first.values, second.values)).as_py()
    if like_ids and are_apart and rest[0].distinct > min(first.distinct, second.distinct):
        return False
    return max(shared.values()) <= 2 * shared[free[0], free[1]]


def _is_clear(table: Table, fit: list[str], ranked: list[tuple[str, str]], shared: _Shared) -> bool:
    best, common = ranked[0], shared[ranked[0]]
    ends = [table.columns[name] for name in best]
    if len(fit) == 2 and not common:  # two kinds of node, unless one says the same in every row
        return all(cells.distinct > 1 for cells in ends) and ends[0].distinct < len(table)
    if common <= 2 * max((shared[pair] for pair in ranked[1:]), default=0):
        return False
    # Flags of a bipartite table have values in common too, but fewer than its nodes have values.
    nodes = sum(cells.distinct for cells in ends) - common
    larger = [n for n in fit if n not in best and nodes < table.columns[n].distinct < len(table)]
    if len(larger) > 1:
        return False
    is_passed_over = larger and fit.index(larger[0]) < fit.index(best[1])
    if not all(cells.is_numeric for cells in ends):
        return common > _BY_CHANCE or not is_passed_over
    if len(fit) > 2 and (is_passed_over or common <= _BY_CHANCE or any(map(_counts_rows, ends))):
        return False
    return list(best) == fit[:2] or 2 * common > nodes
