"""The container that runs and graphs are stored in: an .npz with a JSON header and no pickle."""

import json
import zipfile
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import IO, Any

import numpy as np
import psutil

from gclviz.errors import GclvizError

VERSION = 2  # docs/runs.md describes it. Every later release must open every earlier version.
_HEADER = "gclviz.json"


class DamagedFile(GclvizError):
    pass


def write(file: IO[bytes], header: dict[str, Any], arrays: Mapping[str, np.ndarray]) -> None:
    with zipfile.ZipFile(file, "w") as archive:
        text = json.dumps({"version": VERSION} | header, default=lambda number: number.item())
        archive.writestr(_HEADER, text)
        for name, array in arrays.items():
            with archive.open(f"{name}.npy", "w", force_zip64=True) as member:
                np.save(member, array, allow_pickle=False)


@contextmanager
def opened(source: Any, name: str) -> Iterator[tuple[dict[str, Any], Mapping[str, np.ndarray]]]:
    """The header of a path or file, and arrays read on demand. A fault in the block is damage."""
    try:
        with np.lib.npyio.NpzFile(source, allow_pickle=False) as archive:
            if _HEADER not in archive:
                raise DamagedFile(f"{name} is not a gclviz run.")
            members: list[zipfile.ZipInfo] = archive.zip.infolist()  # type: ignore[union-attr]
            size = sum(member.file_size for member in members)
            if size > psutil.virtual_memory().total:
                raise GclvizError(
                    f"{name} holds {size / 2**30:,.0f} GB, more than the memory here."
                )
            header = json.loads(archive[_HEADER])  # type: ignore[arg-type]
            if header["version"] > VERSION:
                raise GclvizError(
                    f"{name} is in format {header['version']}, and this gclviz reads up to "
                    f"{VERSION}. Upgrade gclviz to open it."
                )
            yield header, archive
    except (GclvizError, MemoryError):
        raise
    except (FileNotFoundError, IsADirectoryError, PermissionError) as error:
        raise GclvizError(f"{name} cannot be opened: {error.strerror}.") from error
    except Exception as error:  # zipfile, numpy and json raise a dozen kinds on damaged input
        raise DamagedFile(
            f"{name} is cut short, damaged, or not a gclviz run. "
            "A graph's file goes to `gclviz train`, `gclviz.load` or the Data page."
        ) from error


def prefixed(prefix: str, arrays: Mapping[Any, Any]) -> dict[str, Any]:
    return {f"{prefix}/{name}": array for name, array in arrays.items()}


def section(prefix: str, arrays: Mapping[str, Any]) -> dict[str, Any]:
    """The inverse of `prefixed`. It reads no other array."""
    start = f"{prefix}/"
    return {name.removeprefix(start): arrays[name] for name in arrays if name.startswith(start)}
