"""What the user knows about each node: a table of numbers and text, for showing, not training."""

import json
from collections.abc import Mapping

import numpy as np
import pandas as pd

_LATITUDE, _LONGITUDE = ("latitude", "lat"), ("longitude", "lon", "lng", "long")
_CAPTION = ("name", "title", "label")


def is_numbers(column: pd.Series) -> bool:
    """Every other column is text."""
    return pd.api.types.is_numeric_dtype(column)


def numbers_of(column: pd.Series) -> np.ndarray:
    return column.to_numpy(np.float64, na_value=np.nan)


def number_column(values: np.ndarray) -> pd.Series:
    """Whole numbers stay whole, so that a year is not shown as 1652.0."""
    known = values[~np.isnan(values)]
    is_whole = (np.abs(known) < 2**53).all() and not (known % 1).any()
    return pd.Series(values, dtype="Int64" if is_whole else "float64")


def to_arrays(table: pd.DataFrame) -> dict[str, np.ndarray]:
    """By position. Text is a code per node and a JSON list of the distinct values."""
    arrays = {}
    for position, (_, column) in enumerate(table.items()):
        if is_numbers(column):
            arrays[f"column_{position}"] = numbers_of(column)
            continue
        codes, values = column.factorize()
        listed = json.dumps(values.tolist()).encode()
        arrays[f"column_{position}"] = codes.astype(np.int32)
        arrays[f"column_{position}_values"] = np.frombuffer(listed, np.uint8)
    return arrays


def from_arrays(names: list[str], arrays: Mapping[str, np.ndarray]) -> pd.DataFrame:
    columns = {}
    for position, name in enumerate(names):
        stored = arrays[f"column_{position}"]
        if f"column_{position}_values" in arrays:
            values = json.loads(arrays[f"column_{position}_values"].tobytes())
            columns[name] = pd.Series(pd.Categorical.from_codes(stored, values)).astype("str")
        else:
            columns[name] = number_column(stored)
    return pd.DataFrame(columns)


def _called(table: pd.DataFrame, names: tuple[str, ...]) -> pd.Series | None:
    spelled = {column.lower(): column for column in table}
    return next((table[spelled[name]] for name in names if name in spelled), None)


def captions(table: pd.DataFrame) -> pd.Series | None:
    """The column that people would call the nodes by."""
    column = _called(table, _CAPTION)
    if column is None or is_numbers(column):
        return None
    return column if column.nunique() > column.count() / 2 else None


def positions(table: pd.DataFrame) -> np.ndarray | None:
    """Longitude and latitude, if the table has them for nearly every node.

    The rest are lined up underneath.
    """
    found = [_called(table, names) for names in (_LONGITUDE, _LATITUDE)]
    if any(column is None or not is_numbers(column) for column in found):
        return None
    xy = np.column_stack([numbers_of(column) for column in found])
    known = (np.abs(xy) <= (360, 90)).all(axis=1)
    if known.mean() < 0.9:
        return None
    low, high = xy[known].min(axis=0), xy[known].max(axis=0)
    xy[~known, 0] = np.linspace(low[0], high[0], np.count_nonzero(~known))
    xy[~known, 1] = low[1] - 0.08 * (high[1] - low[1])
    return xy
