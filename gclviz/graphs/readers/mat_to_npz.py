"""A script: a MATLAB file on standard input, and its arrays as an .npz on standard output.

It runs in a process of its own, since a damaged file can crash SciPy's reader. Its arguments are
the most cells of a dense array and the most rows or columns of a sparse one.
"""

import io
import math
import sys
from typing import Any

import numpy as np
import scipy.io
import scipy.sparse as sp


def converted(data: bytes, most_cells: int, longest_side: int) -> bytes:
    if scipy.io.matlab.matfile_version(io.BytesIO(data))[0] == 2:
        raise ValueError("it is of version 7.3. Save it again with save(..., '-v7')")
    for name, shape, kind in scipy.io.whosmat(io.BytesIO(data)):
        is_sparse = kind in ("sparse", "logical")  # the second may be either
        if max(shape) > longest_side if is_sparse else math.prod(shape) > most_cells:
            raise ValueError(f"{name} is too large, with the shape {shape}")
    arrays: dict[str, Any] = {}
    for name, value in scipy.io.loadmat(io.BytesIO(data), squeeze_me=True).items():
        if sp.issparse(value):
            matrix = sp.csr_array(value)
            parts = ("data", "indices", "indptr", "shape")
            arrays |= {f"{name}_{part}": getattr(matrix, part) for part in parts}
        elif not name.startswith("__"):
            array = np.asarray(value)
            is_text = array.dtype == object and all(isinstance(cell, str) for cell in array.flat)
            # A struct or a cell array keeps only its name, so that a note can tell of it.
            arrays[name] = array.astype(str) if is_text else 0 if array.dtype.hasobject else array
    stream = io.BytesIO()
    np.savez(stream, allow_pickle=False, **arrays)
    return stream.getvalue()


if __name__ == "__main__":
    sys.stdout.buffer.write(converted(sys.stdin.buffer.read(), *map(int, sys.argv[1:])))
