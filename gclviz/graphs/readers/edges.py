"""The edge table: which columns are the ends and the weight, and what becomes of its rows."""

import numpy as np

from gclviz.errors import GclvizError
from gclviz.graphs.graph import undirected_pairs
from gclviz.graphs.readers import names
from gclviz.graphs.readers.columns import Column, holding, how_to, role_of
from gclviz.graphs.readers.tables import Table
from gclviz.graphs.readers.wording import count, some

_EARLIEST_TIMESTAMP = 1e8  # Unix time in 1973


def edge_columns(table: Table, chosen: dict[str, str], notes: list[str]) -> list[Column]:
    roles = dict(chosen)

    def assign(role: str, candidates: list[str]) -> bool:
        free = [name for name in candidates if name not in roles]
        if free and not holding(roles, role):
            roles[free[0]] = role
            return True
        return False

    assign("source", names.among(table.columns, names.SOURCE))
    assign("target", names.among(table.columns, names.TARGET))
    assign("weight", names.among(table.columns, names.WEIGHT))
    rest = [name for name in table.columns if not (table.has_header and name in table.unnamed)]
    if len(rest) > 2 and names.key(rest[0]) in ("id", "edgeid", "index"):
        rest = rest[1:]
    if not _is_matrix(table) or chosen:
        guessed = [assign(role, rest) for role in ("source", "target")]
        if any(guessed) and table.has_header:
            ends = some(holding(roles, "source") + holding(roles, "target"))
            notes.append(f"Took the columns {ends} of {table.name} for the ends of an edge.")

    maybe = names.among(rest, names.MAYBE_WEIGHT) if table.has_header else rest[2:3]
    doubts = {name: _doubt_as_weight(table, name) for name in maybe}
    assign("weight", [name for name in maybe if not doubts[name]])
    reasons = {name: doubts.get(name) or "edges carry only a weight" for name in table.columns}
    reasons |= dict.fromkeys(holding(chosen, "ignore"), "as chosen")
    roles = dict.fromkeys(table.columns, "ignore") | roles
    return [Column("edges", n, r, reasons[n] if r == "ignore" else "") for n, r in roles.items()]


def _is_matrix(table: Table) -> bool:
    square = len(table) > 4 and len(table.columns) - len(table) in (0, 1)
    return square and all(cells.is_numeric for cells in list(table.columns.values())[1:])


def _doubt_as_weight(table: Table, name: str) -> str:
    """Why a column that is not called a weight should not be taken for one."""
    cells = table.columns[name]
    if not cells.is_numeric:
        return "not numbers, so not weights"
    if np.nanmin(cells.numbers) < 0:
        return "some are negative, so they are not weights"
    return "these look like times" if np.nanmin(cells.numbers) > _EARLIEST_TIMESTAMP else ""


def end_columns(table: Table, columns: list[Column]) -> tuple[str, str]:
    source, target = role_of(columns, "source"), role_of(columns, "target")
    if source is not None and target is not None:
        return source, target
    if _is_matrix(table):
        raise GclvizError(
            f"{table.name} looks like an adjacency matrix. Save it with a row per edge, or as "
            "Matrix Market. If it has a row per edge, name two columns source and target."
        )
    role = "source" if source is None else "target"
    raise GclvizError(
        f"{table.name} has no {role} column: an edge needs two nodes, and the columns are "
        f"{some(list(table.columns), 8)}. Check the separator, or {how_to('edges', 'NAME', role)}"
    )


def edge_weights(table: Table, column: str | None, notes: list[str]) -> np.ndarray | None:
    if column is None:
        return None
    advice = f", or {how_to('edges', column, 'ignore')}"
    weights = table.numbers(column, advice)
    table.refuse(weights < 0, column, f"the weight {{}} is negative. Correct it{advice}.")
    if missing := np.isnan(weights).sum():
        notes.append(f"Gave the weight 1 to {count(missing, 'edge')} without one.")
    return np.nan_to_num(weights, nan=1).astype(np.float32)


def simple_edges(
    source: np.ndarray,
    target: np.ndarray,
    size: int,
    weights: np.ndarray | None,
    directed: bool,
    notes: list[str],
) -> tuple[np.ndarray, np.ndarray | None]:
    """`Graph.edges` and `Graph.weights`, with a note on each thing that was dropped or merged."""
    if weights is not None and not (kept := weights != 0).all():
        notes.append(f"Dropped {count((~kept).sum(), 'edge')} of weight 0.")
        source, target, weights = source[kept], target[kept], weights[kept]
    edges, weights = undirected_pairs(source, target, size, weights)
    apart = source != target
    merged, repeats = apart.sum() - len(edges), 0
    if merged:
        arcs = np.sort(source[apart].astype(np.int64) * size + target[apart])
        repeats = np.count_nonzero(arcs[1:] == arcs[:-1])
    done = "The file's directed edges were made" if directed else "Edges were read as"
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
