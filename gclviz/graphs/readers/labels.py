"""A node table's classes and split."""

import re
import unicodedata
from collections.abc import Mapping

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from gclviz.errors import GclvizError
from gclviz.formatting import count
from gclviz.graphs.graph import TEST, TRAIN, UNLABELLED, UNUSED, VALIDATION
from gclviz.graphs.readers import names
from gclviz.graphs.readers.cells import TEXT, Cells, natural_order
from gclviz.graphs.readers.columns import how_to
from gclviz.graphs.readers.tables import Table
from gclviz.graphs.readers.wording import quoted, some

_PARTS = dict.fromkeys(("train", "training"), TRAIN) | dict.fromkeys(("test", "testing"), TEST)
_PARTS |= dict.fromkeys(("val", "valid", "validation", "dev"), VALIDATION) | {"unused": UNUSED}


def categories(name: str, cells: Cells, notes: list[str]) -> tuple[np.ndarray, list[str]]:
    """Each row's category, or −1 where it has none, and the categories in their natural order."""
    # A column of whole numbers that has a gap comes out of pandas as 1.0, 2.0.
    texts = pc.replace_substring_regex(cells.values, r"^(-?\d+)\.0+$", r"\1").to_pylist()
    usual: dict[str, str] = {}
    for index in np.argsort(-np.bincount(cells.codes, minlength=len(texts)), kind="stable"):
        usual.setdefault(_folded(texts[index]), texts[index])
    merged = [usual[_folded(text)] for text in texts]
    if slips := [text for text, kept in zip(texts, merged, strict=True) if text != kept]:
        first = quoted(usual[_folded(slips[0])])
        notes.append(f"In column {quoted(name)}, read {some(slips)} as usually spelled: {first}.")
    spelled = Cells(pa.array(merged, TEXT))
    order = natural_order(spelled.values)
    order = order[~spelled.missing_values[order]]
    rank = np.full(len(spelled.values), UNLABELLED, np.int64)
    rank[order] = np.arange(len(order))
    return rank[spelled.codes][cells.codes], spelled.values.take(order).to_pylist()


def _folded(text: str) -> str:
    """Red, red and red. are one word. In a code as short as Aa or AA, case has a meaning."""
    return unicodedata.normalize("NFKC", text).casefold().rstrip(".") if len(text) > 2 else text


def read_labels(table: Table, name: str, notes: list[str]) -> tuple[np.ndarray, tuple[str, ...]]:
    cells = table.columns[name]
    if cells.is_fractional and cells.distinct > max(20, cells.filled / 2):
        raise GclvizError(
            f"Column {quoted(name)} of {table.name} holds measurements, not classes. Choose "
            "another label, or group the values first."
        )
    labels, classes = categories(name, cells, notes)
    markers = [text for text in cells.values.filter(cells.missing_values).to_pylist() if text]
    # Beside 0 and 1, −1 is the usual mark of no label. Beside 1 alone, it is a class.
    if classes[:1] == ["0"] and [text for text in classes if not text.isdecimal()] == ["-1"]:
        markers.append(classes.pop())
        labels[labels == len(classes)] = UNLABELLED
    notes.append(f"The label is column {quoted(name)}, with {len(classes):,} distinct values.")
    if unlabelled := int((labels < 0).sum()):
        marked = f" (empty or {some(markers)})" if markers else ""
        notes.append(f"Left {count(unlabelled, 'node')} without a label{marked}.")
    return labels, tuple(classes)


def is_split(cells: Cells) -> bool:
    return cells.distinct < 10 and any(names.key(v) in _PARTS for v in cells.values.to_pylist())


def read_split(table: Table, columns: list[str]) -> np.ndarray:
    """Roles from a column of train, val and test, or from a column of flags for each."""
    roles = np.full(len(table), UNUSED, np.int8)
    for name in columns:
        cells = table.columns[name]
        part = part_of(name)
        if part is not None and cells.is_binary:
            own = np.where(cells.numbers == 1, part, UNUSED)
        else:
            keys = [names.key(value) for value in cells.values.to_pylist()]
            unknown = ~np.isin(keys, list(_PARTS)) & ~cells.missing_values
            advice = f"Correct it, or {how_to('nodes', {name: 'ignore'})}."
            table.refuse(unknown[cells.codes], name, f"{{}} is not train, val or test. {advice}")
            own = np.array([_PARTS.get(key, UNUSED) for key in keys], np.int8)[cells.codes]
        twice = (own != UNUSED) & (roles != UNUSED)
        table.refuse(twice, name, "the node is in two parts of the split, which would leak labels.")
        roles = np.maximum(roles, own).astype(np.int8)
    return roles


def part_of(name: str) -> int | None:
    """The part of a split that an array is named after, as in train_mask, idx_val or valid."""
    part = _PARTS.get(re.sub(r"masks?|idx|index|indices", "", names.key(name)), UNUSED)
    return None if part == UNUSED else part


def roles_of_parts(parts: Mapping[str, np.ndarray], size: int, notes: list[str]) -> np.ndarray:
    """Roles from a mask or a list of nodes for each part. Of several splits, the first."""
    roles, splits = np.full(size, UNUSED, np.int8), 1
    for name, array in parts.items():
        part, is_numbers = (
            part_of(name),
            isinstance(array, np.ndarray) and array.dtype.kind in "biuf",
        )
        if part is None or not is_numbers:
            raise GclvizError(
                f"A split has nodes for train, val and test: {quoted(name)} has none."
            )
        if size in array.shape and np.isin(array, (0, 1)).all():
            # PyG keeps a column for each split, and Platonov et al. a row.
            by_rows = array.shape[0] != size or (array.shape[-1] == size and name.endswith("masks"))
            masks = (array.T if by_rows else array).reshape(size, -1)
            members, splits = np.flatnonzero(masks[:, 0]), max(splits, masks.shape[1])
        elif array.dtype.kind != "b" and np.isin(array, np.arange(size)).all():
            members = array.ravel().astype(np.int64)
        else:
            raise GclvizError(f"{name} is neither a mask of the {size:,} nodes nor a list of some.")
        if (roles[members] != UNUSED).any():
            raise GclvizError(
                f"{name} overlaps another part of the split, which would leak labels."
            )
        roles[members] = part
    first = f", the first of {splits}" if splits > 1 else ""
    notes.append(f"The split comes from {some(list(parts))}{first}.")
    return roles
