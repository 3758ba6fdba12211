"""The edge table: which columns are the ends and the weight, and what becomes of its rows."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from gclviz.errors import GclvizError
from gclviz.formatting import count
from gclviz.graphs.graph import undirected_pairs
from gclviz.graphs.readers import names
from gclviz.graphs.readers.cells import Cells, clean, flags
from gclviz.graphs.readers.columns import Column, ColumnError, holding, how_to, role_of
from gclviz.graphs.readers.ends import find_ends
from gclviz.graphs.readers.tables import Table
from gclviz.graphs.readers.wording import quoted, some

ONLY_WEIGHTS = "edges carry only a weight"
_EARLIEST_TIMESTAMP = 1e8  # Unix time in 1973


def edge_columns(table: Table, chosen: dict[str, str], notes: list[str]) -> list[Column]:
    roles, titles = dict(chosen), list(table.columns)

    def assign(role: str, candidates: list[str]) -> None:
        free = [name for name in candidates if name not in roles]
        if free and not holding(roles, role):
            roles[free[0]] = role

    def described(reasons: dict[str, str]) -> list[Column]:
        every = dict.fromkeys(titles, "ignore") | roles
        return [Column("edges", name, role, reasons.get(name, "")) for name, role in every.items()]

    assign("source", names.among(titles, names.SOURCE))
    assign("target", names.among(titles, names.TARGET))
    assign("weight", names.among(titles, names.WEIGHT))
    try:
        if not table.has_header:
            # A third column of numbers is the weight, which a row may lack.
            spare = titles[2 + all(table.columns[name].is_numeric for name in titles[2:3]) :]
            _refuse_ragged(table, [name for name in spare if name not in chosen])
        if not (holding(roles, "source") and holding(roles, "target")):
            ends = find_ends(table, roles)
            assign("source", ends)
            assign("target", ends)
            if table.has_header or len(titles) > 2:
                notes.append(f"Took the columns {some(ends)} of {table.name} for an edge's ends.")
    except GclvizError as error:
        raise ColumnError(str(error), described({})) from error

    after = max(titles.index(holding(roles, end)[0]) for end in ("source", "target")) + 1
    maybe = names.among(titles, names.MAYBE_WEIGHT) if table.has_header else titles[after:][:1]
    doubts = {name: _doubt_as_weight(table.columns[name]) for name in maybe}
    assign("weight", [name for name in maybe if not doubts[name]])
    reasons = {name: doubts.get(name) or ONLY_WEIGHTS for name in titles if name not in roles}
    return described(reasons | dict.fromkeys(holding(chosen, "ignore"), "as chosen"))


def _refuse_ragged(table: Table, spare: list[str]) -> None:
    """Without a header, cells that only some rows have may be half a name, or more neighbours."""
    for name in spare:
        filled = flags(pc.not_equal(table.columns[name].text, ""))
        table.refuse(
            filled & ~filled.all(),
            name,
            "{} is a cell more than other rows have. Give each edge its own row, and put quotes "
            "around names that hold the separator. If the column is spare, add a header. If a "
            "row lists a node's neighbours, end the file's name with .adjlist.",
        )


def _doubt_as_weight(cells: Cells) -> str:
    """Why a column that is not called a weight should not be taken for one."""
    if not cells.is_numeric:
        return "not numbers, so not weights"
    if np.nanmin(cells.numbers) < 0:
        return "some are negative, so they are not weights"
    return "these look like times" if np.nanmin(cells.numbers) > _EARLIEST_TIMESTAMP else ""


def edge_ends(table: Table, columns: list[Column], notes: list[str]) -> Cells:
    """The sources, and after them the targets."""
    titles = [str(role_of(columns, end)) for end in ("source", "target")]
    ends = [table.ids(name) for name in titles]
    if table.unit != "row" or not len(table):  # a graph file's ids are exact
        return Cells(pa.concat_arrays(ends))
    if all(_all_match(each, r"^\d\.\d{18}e\+0\d$") for each in ends):  # NumPy's savetxt
        ends = [clean(each.cast(pa.float64())) for each in ends]
    for own, other in ((0, 1), (1, 0)):
        # pandas writes 1.0 for 1 in a column that once had a gap.
        if _all_match(ends[own], r"^\d+\.0$") and _all_match(ends[other], r"^\d+$"):
            ends[own] = pc.utf8_slice_codeunits(ends[own], 0, -2)
            notes.append(f"Read ids such as 1.0 in {quoted(titles[own])} as 1, like the others.")
    two_kinds = names.key(titles[0]) in names.USER and names.key(titles[1]) in names.ITEM
    if two_kinds and pc.any(pc.is_in(*ends)).as_py():
        ends[1] = pc.utf8_replace_slice(ends[1], 0, 0, f"{titles[1]} ")
        notes.append(
            f"{some(titles)} share ids but are different things, so the second are called "
            f"{quoted(ends[1][0].as_py())} and so on."
        )
    return Cells(pa.concat_arrays(ends))


def _all_match(text: pa.Array, pattern: str) -> bool:
    return all(pc.all(pc.match_substring_regex(part, pattern)).as_py() for part in (text[:9], text))


def edge_weights(table: Table, column: str | None) -> np.ndarray | None:
    if column is None:
        return None
    advice = f", or {how_to('edges', {column: 'ignore'})}"
    weights = table.numbers(column, advice)
    table.refuse(weights < 0, column, f"the weight {{}} is negative. Correct it{advice}.")
    return weights


def _filled(weights: np.ndarray, notes: list[str]) -> np.ndarray:
    """A missing weight is a typical one, since any fixed number would depend on their unit."""
    if missing := np.isnan(weights).sum():
        usual = np.median(weights[weights > 0]) if (weights > 0).any() else 1
        notes.append(f"Gave the median weight, {usual:g}, to {count(missing, 'edge')} without one.")
        weights = np.where(np.isnan(weights), usual, weights)
    least = np.finfo(np.float32).tiny  # a p-value of 1e-60 is still an edge
    return np.where(weights > 0, weights.clip(least), weights)


def simple_edges(
    source: np.ndarray,
    target: np.ndarray,
    size: int,
    weights: np.ndarray | None,
    directed: bool | None,
    notes: list[str],
) -> tuple[np.ndarray, np.ndarray | None]:
    """`Graph.edges` and `Graph.weights`, with a note on each thing that was dropped or merged.

    Where `directed` is None, an edge that is listed in one direction only is a directed one.
    """
    weights = None if weights is None else _filled(weights, notes)
    if weights is not None and not (kept := weights != 0).all():
        notes.append(f"Dropped {count((~kept).sum(), 'edge')} of weight 0.")
        source, target, weights = source[kept], target[kept], weights[kept]
    edges, weights = undirected_pairs(source, target, size, weights)
    apart = source != target
    merged, repeats = apart.sum() - len(edges), 0
    if merged:
        arcs = np.sort(source[apart].astype(np.int64) * size + target[apart])
        repeats = int((arcs[1:] == arcs[:-1]).sum())
    directed = merged - repeats < len(edges) if directed is None else directed
    done = "The directed edges were made" if directed else "Edges were read as"
    both = f", merging {count(merged - repeats, 'pair')} listed in both directions"
    notes.append(f"{done} undirected{both if merged > repeats else ''}.")
    if repeats:
        notes.append(f"Merged {count(repeats, 'repeated edge')}.")
    if not apart.all():
        notes.append(f"Dropped {count((~apart).sum(), 'self-loop')}.")
    if weights is not None:
        largest = " Merged edges keep their largest weight." if merged else ""
        notes.append(f"Edge weights run from {weights.min():g} to {weights.max():g}.{largest}")
    if not len(edges):
        notes.append("The graph has no edges.")
    return edges, weights
