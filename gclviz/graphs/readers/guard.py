"""The apostrophe that keeps a CSV cell text in a spreadsheet: put on by exports, off by readers."""

import pyarrow as pa
import pyarrow.compute as pc

_FORMULA = r"\s*[=+@].*|\s*-.*[^0-9].*"
_RESPELLED = r"-?0[0-9]+|[0-9]{16,}|[0-9]*\.[0-9]+|[0-9.]+[eE][+-]?[0-9]+"  # 007, 1.10, 1e3
# Text that already looks guarded is guarded again, so that taking one apostrophe off is exact.
_AT_RISK = f"'*(?:{_FORMULA}|{_RESPELLED})"


def guarded(text: pa.Array) -> pa.Array:
    return pc.replace_substring_regex(text, f"(?s)^({_AT_RISK})$", r"'\1")


def unguarded(text: pa.Array) -> pa.Array:
    if not pc.any(pc.starts_with(text, "'")).as_py():
        return text
    return pc.replace_substring_regex(text, f"(?s)^'({_AT_RISK})$", r"\1")
