"""How much gclviz reads. Each limit is checked before the memory for it is taken."""

from gclviz.errors import GclvizError

LIMITS = {
    "bytes": 1_000_000_000,
    "bytes after decompression": 1_000_000_000,
    "bytes of markup": 300_000_000,  # XML, GML, JSON, Pajek: as objects, twenty times that
    "nodes": 2_000_000,
    "edges": 20_000_000,
    "rows": 20_000_000,
    "features": 50_000,
    "columns": 50_100,
    "cells": 200_000_000,
    "cells of a sheet": 20_000_000,  # the empty ones between those in use count too
}


def check(name: str, what: str, count: int) -> None:
    if count > LIMITS[what]:
        raise GclvizError(
            f"{name} is too large: it has {count:,} or more {what}, "
            f"and the limit is {LIMITS[what]:,}."
        )


def check_table(name: str, rows: int, columns: int) -> None:
    check(name, "rows", rows)
    check(name, "columns", columns)
    check(name, "cells", rows * columns)
