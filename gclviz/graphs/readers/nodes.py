"""The node table: which column is the id, the label, the split, a feature or of no use."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from gclviz.graphs.readers import names
from gclviz.graphs.readers.cells import Cells
from gclviz.graphs.readers.columns import Column, Label, holding
from gclviz.graphs.readers.features import encoding_of
from gclviz.graphs.readers.labels import is_split
from gclviz.graphs.readers.tables import Table

_DRAWING = {"x", "y", "z", "r", "g", "b", "size", "color", "shapetype"}
_FEW = 20  # below this many rows or values, a coincidence is likelier than a pattern


def id_column(table: Table, ids: pa.Array) -> str | None:
    """The column that holds the most of `ids`. One named like an id needs only half of them."""

    def share(name: str) -> float:
        return pc.mean(pc.is_in(ids, table.columns[name].values)).as_py() or 0

    first = list(table.columns)[:_FEW]
    called = names.among(table.columns, names.ID)
    called += [name for name in first if names.last_word(name) == "id"]
    unique = [name for name in first if len(table.columns[name].values) > 0.9 * len(table)]
    unique = [name for name in unique if names.key(name) not in names.LABEL]
    shares = {name: share(name) for name in dict.fromkeys([*called, *unique])}
    for candidates in (called, list(shares)):
        best = max(candidates, key=shares.__getitem__, default=None)
        if best is not None and shares[best] > (0.5 if candidates is called else 0):
            return best
    return called[0] if called else None


def name_column(table: Table) -> str:
    """In a graph file whose ids only count the nodes, the attribute that names them."""
    if pc.all(pc.match_substring_regex(table.columns["id"].text, r"^[n-]?\d+$")).as_py():
        for name in names.among(table.columns, ("name", "label")):
            cells = table.columns[name]
            distinct = len(cells.values) == len(table) and "" not in cells.values.to_pylist()
            distinct |= not cells.is_numeric and cells.distinct >= 0.75 * len(table)
            if distinct and (name == "name" or not cells.is_fractional):
                return name
    return "id"


def node_columns(table: Table, chosen: dict[str, str], label: Label) -> list[Column]:
    """Every column's role. `chosen` holds the user's, and the id."""
    ids = next((table.columns[name] for name in holding(chosen, "id")), None)
    free = [name for name in table.columns if chosen.get(name) != "id"]
    unused = _drawing(table)
    roles = dict.fromkeys(table.columns, "feature")
    usual = _usual_label(table, [name for name in free if name not in unused], ids)
    if usual is not None:
        wanted = label is None and not holding(chosen, "label")
        roles[usual] = "label" if wanted else "ignore"
        unused[usual] = "looks like a label"
    splits = [name for name in names.among(free, names.SPLIT) if is_split(table.columns[name])]
    masks = names.among(free, names.MASKS)
    for name in splits + masks:
        own = name in (splits[:1] or masks) and not holding(chosen, "split")
        roles[name], unused[name] = "split" if own else "ignore", "looks like a split"
    roles |= chosen
    unused |= dict.fromkeys(holding(chosen, "ignore"), "as chosen")
    secrets = {n: role for n, role in roles.items() if role in ("id", "label", "split")}

    columns = []
    for name, role in roles.items():
        reason = unused.get(name, "") if role == "ignore" else ""
        if role == "feature":
            reason = _leak(table, name, secrets)
            if not reason and name not in chosen:
                reason = unused.get(name) or _useless(table, name)
        columns.append(Column("nodes", name, "ignore" if reason else role, reason))
    return columns


def _drawing(table: Table) -> dict[str, str]:
    """Gephi and yEd store positions and colours as if they were attributes."""
    placed = table.unit == "node" and {"x", "y"} <= table.columns.keys()
    if not placed or ("size" not in table.columns and _has_classes(table.columns["y"])):
        return {}
    return {name: "part of a drawing" for name in table.columns if names.key(name) in _DRAWING}


def _has_classes(cells: Cells) -> bool:
    few = 0 < cells.distinct <= max(_FEW, cells.filled / 2)
    return few and not cells.is_fractional


def _usual_label(table: Table, free: list[str], ids: Cells | None) -> str | None:
    candidates = names.among(free, names.LABEL + names.MAYBE_LABEL)
    if not table.has_header and free:
        # The last column, as in LINQS files, unless it is one more word of a bag of words.
        bag = len(free) > 1 and all(table.columns[name].is_binary for name in free[-2:])
        candidates = [] if bag else free[-1:]
    for name in candidates:
        cells = table.columns[name]
        if not _has_classes(cells) or (ids and cells.text.equals(ids.text)):
            continue
        # With a value for each node, Gephi's Label is a name, and y or value is a measurement.
        key, repeats = names.key(name), cells.distinct < len(table)
        if repeats or (key in names.LABEL and (key != "label" or cells.is_numeric)):
            return name
    return None


def _leak(table: Table, name: str, secrets: dict[str, str]) -> str:
    """Whether the column is the id, label or split again, in the same words or in others."""
    cells = table.columns[name]
    for other, role in secrets.items():
        secret = table.columns[other]
        if cells.text.equals(secret.text):
            return f"repeats the {role}"
        if role == "id" and cells.is_numeric and cells.distinct == len(table):
            if np.array_equal(cells.numbers, secret.numbers):
                return "repeats the id"
        elif role != "id" and 1 < secret.distinct <= secret.filled / 2:
            # A one-hot copy is told from a good feature by its name, such as label_red.
            is_flag = cells.distinct == 2 and _is_named_after(name, other, secret)
            is_copy = secret.distinct <= min(cells.distinct, secret.filled / 3)
            if is_flag or is_copy:
                known = ~secret.missing
                own, theirs = cells.codes[known].astype(np.int64), secret.codes[known]
                follows = len(np.unique(own * len(secret.values) + theirs)) == secret.distinct
                if follows and len(np.unique(own)) == (2 if is_flag else secret.distinct):
                    return f"repeats the {role}"
    return ""


def _is_named_after(name: str, column: str, cells: Cells) -> bool:
    key = names.key(name).removeprefix("is")
    return key.startswith(names.key(column)) or key in map(names.key, cells.values[:99].to_pylist())


def _useless(table: Table, name: str) -> str:
    cells, key = table.columns[name], names.key(name)
    if not cells.filled:
        return "empty"
    if key in names.LABEL:
        classes = _has_classes(cells) and cells.distinct < len(table)
        return "looks like a label" if classes else "names or values, not classes"
    if not cells.is_numeric and cells.is_dates:
        return "dates"
    unique = cells.distinct > 0.9 * cells.filled
    index = table.has_header and name in table.unnamed
    if unique and (index or key in names.ID or names.last_word(name) in ("id", "name", "url")):
        return "identifies a node"
    # A bag of words keeps its width, even where no node has one of the words.
    if len(cells.values) == 1 and not (cells.is_binary and len(table.columns) > _FEW):
        return "the same for every node"
    return "" if encoding_of(name, cells) else "nearly every node has its own value"
