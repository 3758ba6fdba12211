"""The named arrays in an .npy, .npz or .mat file."""

import io
import math
import struct
import subprocess
import sys
import zlib
from pathlib import Path
from typing import IO, Any

import numpy as np
import scipy.sparse as sp
from numpy.lib import format as npy

from gclviz.errors import GclvizError
from gclviz.graphs.readers.arrays import Arrays, is_needed, sorted_out, within_limits
from gclviz.graphs.readers.limits import LIMITS, check
from gclviz.graphs.readers.sources import Upload, open_zip, parsing
from gclviz.graphs.readers.wording import some

ARRAY_SUFFIXES = {".npy", ".npz", ".mat"}
_CSR = ("data", "indices", "indptr", "shape")


def arrays_in(file: Upload, notes: list[str]) -> Arrays:
    if file.suffix == ".npy":
        return within_limits(sorted_out(file.name, {"array": read_npy(file)}, notes))
    with parsing(file.name, f"a {file.suffix} file"):
        arrays = _read_npz(_converted(file) if file.suffix == ".mat" else file, notes)
        return within_limits(sorted_out(file.name, arrays, notes))


def read_npy(file: Upload) -> np.ndarray:
    with parsing(file.name, "an .npy file"):
        array = _read_array(file.name, io.BytesIO(file.data))
    if array is None:
        raise GclvizError(f"{file.name} holds a pickle, which gclviz does not read. Save numbers.")
    return array


def _read_array(name: str, stream: IO[bytes]) -> np.ndarray | None:
    """The array in an .npy stream, or None where it is pickled. Its header is judged first."""
    old = npy.read_magic(stream) == (1, 0)
    shape, _, dtype = (npy.read_array_header_1_0 if old else npy.read_array_header_2_0)(stream)
    check(name, "bytes after decompression", math.prod(shape) * dtype.itemsize)
    check(name, "cells", math.prod(shape))
    stream.seek(0)
    return None if dtype.hasobject else npy.read_array(stream, allow_pickle=False)


def _read_npz(file: Upload, notes: list[str]) -> dict[str, Any]:
    arrays: dict[str, Any] = {}
    with open_zip(file) as archive:
        for member in archive.namelist():
            with archive.open(member) as stream:
                is_array = member.endswith(".npy")
                arrays[member.removesuffix(".npy")] = (
                    _read_array(file.name, stream) if is_array else None
                )
    unread = [key for key, array in arrays.items() if array is None]
    if needed := list(filter(is_needed, unread)):
        raise GclvizError(
            f"{file.name} holds {some(needed)} as a pickle, which gclviz does not read."
        )
    if unread:
        notes.append(f"Did not read {some(unread, 8)}: pickles are never opened.")
    arrays = {key: array for key, array in arrays.items() if array is not None}
    if arrays.keys() >= {"format", "shape", "data"}:  # from scipy.sparse.save_npz
        check(file.name, "nodes", int(arrays["shape"].max()))
        return {"array": _checked(sp.load_npz(io.BytesIO(file.data)))}
    for prefix in [key.removesuffix("_indptr") for key in arrays if key.endswith("_indptr")]:
        *parts, shape = (arrays.pop(f"{prefix}_{part}") for part in _CSR)
        check(file.name, "nodes", int(shape.max()))
        arrays[prefix] = _checked(sp.csr_array(tuple(parts), shape=tuple(shape)))
    return arrays


def _checked(matrix: Any) -> Any:
    """SciPy's compiled code trusts the indices."""
    if hasattr(matrix, "check_format"):
        matrix.check_format()
    return matrix


def _check_inflated(file: Upload) -> None:
    """After 128 bytes, each variable has a type, a length and its bytes. Type 15 is compressed."""
    tag, start, size = struct.Struct(">II" if file.data[126:128] == b"MI" else "<II"), 128, 0
    while start + tag.size <= len(file.data):
        kind, length = tag.unpack_from(file.data, start)
        start, inflater = start + tag.size + length, zlib.decompressobj()
        for at in range(start - length, min(start, len(file.data)), 4096) if kind == 15 else ():
            size += len(inflater.decompress(file.data[at : min(at + 4096, start)]))
            check(file.name, "bytes after decompression", size)


def _converted(file: Upload) -> Upload:
    if file.data.startswith(b"MATLAB 5"):
        _check_inflated(file)
    script = Path(__file__).with_name("mat_to_npz.py")
    limits = str(LIMITS["cells"]), str(LIMITS["nodes"])
    child = subprocess.run(
        [sys.executable, "-P", script, *limits], input=file.data, capture_output=True
    )
    if child.returncode:
        said = child.stderr.decode(errors="replace").strip().rpartition("\n")[2]
        raise ValueError(said.partition("Error: ")[2] or "it is damaged")
    return Upload(file.name, child.stdout)
