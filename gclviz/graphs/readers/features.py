"""Feature columns as numbers: scaled, one-hot or TF-IDF."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import scipy.sparse as sp

from gclviz.formatting import count
from gclviz.graphs.readers import names
from gclviz.graphs.readers.cells import Cells
from gclviz.graphs.readers.columns import how_to
from gclviz.graphs.readers.labels import categories
from gclviz.graphs.readers.limits import check, check_table
from gclviz.graphs.readers.tables import Table
from gclviz.graphs.readers.wording import some

MAX_CATEGORIES, MAX_WORDS = 1000, 2000
_Encoded = tuple[sp.csc_array, list[str], str]  # a column's features, their names, and how
_NUMBER = r"-?\d+\.?\d*([eE][+-]?\d+)?"
_NEXT = rf"([,\s]+{_NUMBER})"
_VECTOR = rf"^([\[(]\s*{_NUMBER}{_NEXT}+\s*[\])]|{_NUMBER}{_NEXT}{{4,}})$"
_SPARSE_SHARE = 0.1  # centring a column with fewer non-zeros than this would fill the matrix


def encoding_of(name: str, cells: Cells) -> str | None:
    """What kind of feature the column makes, or None where its values only tell nodes apart."""
    numbered_groups = names.last_word(name) in ("class", "cluster", "community", "category")
    if cells.is_numeric and not (numbered_groups and not cells.is_fractional):
        return "numbers"
    if _vectors(cells) is not None:
        return "vectors"
    repeated = cells.distinct <= cells.filled / 2
    if repeated and cells.distinct <= 50:
        return "categories"
    if pc.mean(pc.count_substring(cells.values, " ")).as_py() >= 1:
        return "text"
    return "categories" if repeated or cells.distinct < min(20, cells.filled) else None


def encode_features(
    table: Table, columns: list[str], size: int, notes: list[str]
) -> tuple[sp.csr_array | None, tuple[str, ...], dict[str, str]]:
    """The features, their names, and each column's encoding. Rows past the table's end are zero."""
    check(table.name, "features", len(columns))
    rows, values, heights, details = [], [], [], {}
    called: list[str] = []
    for name in columns:
        cells = table.columns[name]
        kind = encoding_of(name, cells)
        if kind == "numbers":
            numbers, details[name] = _scaled(table, name)
            rows.append(np.flatnonzero(numbers).astype(np.int32))
            values.append(numbers[rows[-1]].astype(np.float32))
            heights.append(np.array([len(rows[-1])]))
            called.append(name)
        else:
            encode = {"categories": _one_hot, "vectors": _spread}.get(kind or "", _tfidf)
            block, parts, details[name] = encode(name, cells, notes)
            called += parts
            rows.append(block.indices)
            values.append(block.data.astype(np.float32))
            heights.append(np.diff(block.indptr))
        check(table.name, "features", len(called))
    if gaps := [name for name in columns if table.columns[name].filled < len(table)]:
        missing = sum(len(table) - table.columns[name].filled for name in gaps)
        notes.append(filled_note(missing, gaps))
    if not called:
        return None, (), details
    offsets = np.concatenate([[0], *heights]).cumsum()
    entries = (np.concatenate(values), np.concatenate(rows), offsets)
    return sp.csc_array(entries, shape=(size, len(called))).tocsr(), tuple(called), details


def filled_note(missing: int, columns: list[str]) -> str:
    return (
        f"Filled {count(missing, 'missing value')} in {some(columns)}: a number with its "
        "column's mean (0 in a column of flags or mostly zeros), anything else with zeros."
    )


def without_gaps(matrix: np.ndarray) -> np.ndarray:
    """NaN filled by the rule for a table's columns, with the other numbers left as they are."""
    gaps = np.isnan(matrix)
    matrix, known = np.where(gaps, 0, matrix), (~gaps).sum(axis=0)
    is_flag = ((matrix == 0) | (matrix == 1)).all(axis=0)
    is_sparse = np.count_nonzero(matrix, axis=0) < _SPARSE_SHARE * known
    means = matrix.sum(axis=0, dtype=np.float64) / known.clip(1)
    return np.where(gaps & ~is_flag & ~is_sparse, means.astype(matrix.dtype), matrix)


def _scaled(table: Table, name: str) -> tuple[np.ndarray, str]:
    numbers = table.numbers(name, f", or {how_to('nodes', {name: 'ignore'})}")
    known = ~np.isnan(numbers)
    if table.columns[name].is_binary:
        return np.where(known, numbers, 0), "0 or 1, as it is"
    present = numbers[known]
    if np.count_nonzero(present) < _SPARSE_SHARE * len(present):
        return np.where(known, numbers / np.abs(present).max(), 0), "divided by its largest value"
    spread = present.std() if np.ptp(present) else np.inf
    return np.where(known, (numbers - present.mean()) / (spread or 1), 0), "standardised"


def _vectors(cells: Cells) -> pa.ListArray | None:
    """The distinct values as lists of one length, where all read like [0.1, 0.2] or 1,0,0,1."""
    known = cells.values.filter(~cells.missing_values)
    if not pc.all(pc.match_substring_regex(known, _VECTOR)).as_py():
        return None
    lists = pc.split_pattern_regex(pc.utf8_trim(known, "[]() \n"), r"[,\s]+")
    return lists if len(lists.value_lengths().unique()) == 1 else None


def _spread(name: str, cells: Cells, notes: list[str]) -> _Encoded:
    lists = _vectors(cells)
    assert lists is not None
    check_table(name, len(cells), width := len(lists[0]))
    distinct = np.zeros((len(cells.values), width))
    distinct[~cells.missing_values] = lists.flatten().cast("float64").to_numpy().reshape(-1, width)
    parts = [f"{name}[{position}]" for position in range(width)]
    return sp.csc_array(distinct[cells.codes]), parts, f"{width:,} numbers, as they are"


def _one_hot(name: str, cells: Cells, notes: list[str]) -> _Encoded:
    codes, found = categories(name, cells, notes)
    rows = np.flatnonzero(codes >= 0)
    block = sp.csc_array((np.ones(len(rows)), (rows, codes[rows])), (len(cells), len(found)))
    parts = [f"{name} = {value}" for value in found]
    if len(found) <= MAX_CATEGORIES:
        return block, parts, f"one-hot, {len(found):,} categories"
    commonest = np.sort(np.argsort(-np.diff(block.indptr), kind="stable")[:MAX_CATEGORIES])
    detail = f"one-hot, the {MAX_CATEGORIES:,} commonest of {len(found):,}"
    return block[:, commonest], [parts[each] for each in commonest], detail


def _tfidf(name: str, cells: Cells, notes: list[str]) -> _Encoded:
    from sklearn.feature_extraction.text import TfidfVectorizer

    texts = pc.if_else(cells.missing, "", cells.text).to_pylist()
    vectoriser = TfidfVectorizer(max_features=MAX_WORDS)
    try:
        block = vectoriser.fit_transform(texts)
    except ValueError:  # it found no word
        return _one_hot(name, cells, notes)
    words = vectoriser.get_feature_names_out().tolist()
    return sp.csc_array(block), words, f"TF-IDF, {count(len(words), 'word')}"
