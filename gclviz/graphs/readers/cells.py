"""One column of a table. Every format arrives as text, so that all are read by the same rules."""

import re
import unicodedata
from collections.abc import Iterable
from contextlib import suppress
from functools import cached_property
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

TEXT = pa.large_string()
MISSING = ("", "na", "n/a", "nan", "null", "none", "<na>", "?", "-", "#n/a", "#div/0!", "#value!")
_MISSING = pa.array(MISSING, TEXT)
_PLAIN = r"^[+-]?((\d+\.?\d*|\.\d+)(e[+-]?\d+)?|inf|infinity)$"
_DECIMAL_POINT = r"^[+-]?[1-9]\d{0,2}([, ']\d{3})+(\.\d+)?$"
_DECIMAL_COMMA = r"^[+-]?([1-9]\d{0,2}([. ']\d{3})+|\d+)(,\d+)?(e[+-]?\d+)?$"
_MONTH = r"(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*\.?"
_DATE = rf"^(\d{{1,4}}[-/. ](\d\d?|{_MONTH})[-/. ]|{_MONTH} \d\d?,? )\d{{1,4}}([ T]\d\d?:.*)?$"
_MAY_BE_RESPELLED = r"[^\x00-\x9f\xa1-\x{2ff}]"  # Latin letters, whole, need no work
_SURELY_DECIMAL_COMMA = r"^-?(0,\d+|\d+,(\d\d?|\d{4,}))$"
_SPACES = str.maketrans("\u00a0\u202f", "  ", "\u200b\ufeff")


def is_number(text: str) -> bool:
    return any(re.match(form, text.lower()) for form in (_PLAIN, _DECIMAL_POINT, _DECIMAL_COMMA))


def is_figure(text: str) -> bool:
    """A number or a date: what a header is not."""
    return is_number(text) or bool(re.match(_DATE, text, re.IGNORECASE))


def natural_order(values: pa.Array) -> np.ndarray:
    """The order that puts whole numbers first, by size, and then the rest by alphabet."""
    length = pc.if_else(pc.ascii_is_decimal(values), pc.binary_length(values), 2**31)
    keys = pa.table({"length": length, "text": values})
    return pc.sort_indices(keys, [("length", "ascending"), ("text", "ascending")]).to_numpy()


def flags(array: pa.Array) -> np.ndarray:
    return array.to_numpy(zero_copy_only=False)


def clean(values: Any) -> pa.Array:
    """Text without padding or nulls, with one spelling for each accented letter."""
    if isinstance(values, pa.ChunkedArray):
        values = values.combine_chunks()
    text = values.cast(TEXT)
    text = text.fill_null("") if text.null_count else text
    is_ascii = pc.all(pc.string_is_ascii(text)).as_py() is not False
    if not is_ascii and pc.any(pc.match_substring_regex(text, _MAY_BE_RESPELLED)).as_py():
        encoded = text.dictionary_encode()
        spelled = (unicodedata.normalize("NFC", cell) for cell in encoded.dictionary.to_pylist())
        text = pa.array([cell.translate(_SPACES) for cell in spelled], TEXT).take(encoded.indices)
    return pc.utf8_trim_whitespace(text)


def as_text(values: Iterable[Any]) -> pa.Array:
    """Python values as Arrow would spell them: a whole float has no point."""
    whole = (int(v) if isinstance(v, float) and v.is_integer() else v for v in values)
    return clean(pa.array(["" if value is None else str(value) for value in whole], TEXT))


class Cells:
    """Work is done on the distinct `values`, and spread to the rows through `codes`."""

    def __init__(self, text: pa.Array, decimal_comma: bool = False) -> None:
        self.text = text
        self.decimal_comma = decimal_comma  # what 1,234 means where no other cell tells

    def __len__(self) -> int:
        return len(self.text)

    def __getitem__(self, row: int | np.integer) -> str:
        return self.text[int(row)].as_py()

    @cached_property
    def _encoded(self) -> pa.DictionaryArray:
        return self.text.dictionary_encode()

    @cached_property
    def values(self) -> pa.Array:
        return self._encoded.dictionary

    @cached_property
    def codes(self) -> np.ndarray:
        return self._encoded.indices.to_numpy()

    @cached_property
    def missing_values(self) -> np.ndarray:
        missing = flags(pc.is_in(pc.ascii_lower(self.values), _MISSING))
        # Among EU and AS, or DE and ZA, NA is a place.
        if missing.any() and not missing.all():
            codes = flags(pc.match_substring_regex(self.values, "^[A-Z]{2}$"))
            return missing & ~codes if (codes | missing).all() else missing
        return missing

    @property
    def missing(self) -> np.ndarray:
        return self.missing_values[self.codes]

    @cached_property
    def filled(self) -> int:
        return len(self) - int(np.count_nonzero(self.missing))

    @cached_property
    def distinct(self) -> int:
        return int(np.count_nonzero(~self.missing_values))

    @cached_property
    def _parsed(self) -> tuple[np.ndarray, np.ndarray | None]:
        """Each value's number, and which of them would differ under the other decimal sign."""
        if len(self) and is_number(self.values[0].as_py()):
            with suppress(pa.ArrowInvalid):  # the quick way, for a column that is all of one form
                text = self.values
                commas = pc.any(pc.match_substring_regex(text[:100], _SURELY_DECIMAL_COMMA))
                if commas.as_py() and not pc.any(pc.match_substring(text, ".")).as_py():
                    text = pc.replace_substring(text, ",", ".")
                return text.cast(pa.float64()).to_numpy(), None
        text = pc.ascii_lower(self.values)
        text = pc.replace_substring_regex(text, r"^true$", "1")
        text = pc.replace_substring_regex(text, r"^false$", "0")
        text = pc.replace_substring(text, "−", "-")
        plain = _parse(text, _PLAIN)
        if not pc.any(pc.match_substring_regex(text, r"\d[, ']\d")).as_py():
            return plain, None
        point = np.where(np.isnan(plain), _parse(text, _DECIMAL_POINT, "[, ']"), plain)
        comma = _parse(text, _DECIMAL_COMMA, "[. ']")
        lead = np.isnan(point).sum() - np.isnan(comma).sum()
        if lead > 0 or (lead == 0 and self.decimal_comma):
            return comma, None
        return point, None if lead else np.abs(point - comma) > 0

    @property
    def numbers(self) -> np.ndarray:
        """A number per row; NaN where it is missing or is no number."""
        return self._parsed[0][self.codes]

    @property
    def ambiguous(self) -> np.ndarray:
        """The rows that say something like 1,234, where nothing tells what the comma means."""
        differs = self._parsed[1]
        return np.zeros(len(self), bool) if differs is None else differs[self.codes]

    @cached_property
    def is_numeric(self) -> bool:
        """Numbers, perhaps with a few stray words, which are then mistakes and not categories."""
        parsed = ~np.isnan(self._parsed[0])
        mostly = np.count_nonzero(parsed[self.codes]) >= 0.75 * self.filled > 0
        return bool(mostly and parsed.sum() >= 0.6 * self.distinct)

    @cached_property
    def is_dates(self) -> bool:
        known = self.values.filter(~self.missing_values)
        dated = pc.match_substring_regex(known[:100], _DATE, ignore_case=True)
        return bool(pc.all(dated).as_py())

    @cached_property
    def is_binary(self) -> bool:
        known = self._parsed[0][~self.missing_values]
        return bool(((known == 0) | (known == 1)).all())

    @cached_property
    def is_fractional(self) -> bool:
        known = self._parsed[0][np.isfinite(self._parsed[0])]
        return self.is_numeric and bool((known % 1).any())


def _parse(text: pa.Array, form: str, grouping: str = "") -> np.ndarray:
    text = pc.if_else(pc.match_substring_regex(text, form), text, "nan")
    if grouping:
        text = pc.replace_substring(pc.replace_substring_regex(text, grouping, ""), ",", ".")
    return text.cast(pa.float64()).to_numpy()
