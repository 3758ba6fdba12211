"""Who holds which run or graph. Each holding is one small file, so no two writers share one."""

import json
import os
import re
import time
from contextlib import suppress
from dataclasses import asdict, dataclass
from functools import lru_cache
from pathlib import Path
from typing import Literal

from gclviz.files import atomic_write, home

HOST = "host"  # the person at this machine: the command line, Python and their own browser
CLASS = "class"  # holds what the host has published
Kind = Literal["run", "graph"]


@dataclass(frozen=True)
class Ownership:
    name: str  # what this owner calls it; empty for its own title
    keep: bool  # False for what can be recomputed, and so evicted
    made: float


# A damaged file's name still says who holds what, so only the owner's name for it is lost.
DAMAGED = Ownership("", True, 0)


def is_key(text: str) -> bool:
    """Run ids and graph fingerprints are hexadecimal, so one from a URL can never be a path."""
    return bool(re.fullmatch(r"[0-9a-f]{16,64}", text))


def path_of(owner: str, kind: Kind, key: str) -> Path:
    return home() / "owners" / owner / f"{key}.{kind}.json"


def _read(path: Path) -> Ownership | None:
    try:
        fields = json.loads(path.read_bytes())
        return Ownership(str(fields["name"]), bool(fields["keep"]), float(fields["made"]))
    except (FileNotFoundError, NotADirectoryError):
        return None
    except (OSError, ValueError, KeyError, TypeError):
        return DAMAGED


def find(owner: str, kind: Kind, key: str) -> Ownership | None:
    return _read(path_of(owner, kind, key)) if is_key(key) else None


def give(owner: str, kind: Kind, key: str, name: str | None = None, keep: bool = True) -> None:
    """What is held already keeps its name unless one is given, and never stops being kept."""
    before = find(owner, kind, key) or Ownership("", keep, 0)
    after = Ownership(before.name if name is None else name, keep or before.keep, time.time())
    with atomic_write(path_of(owner, kind, key)) as file:
        file.write(json.dumps(asdict(after)).encode())


def release(owner: str, kind: Kind, key: str) -> None:
    if is_key(key):
        path_of(owner, kind, key).unlink(missing_ok=True)


@lru_cache(4096)
def _read_version(path: str, *_version: int) -> Ownership | None:
    return _read(Path(path))


def held_by(owner: str, kind: Kind) -> dict[str, Ownership]:
    """By key, newest first. Every rerun asks, so only the files that have changed are read."""
    found = {}
    for entry in _entries(home() / "owners" / owner):
        key = entry.name.removesuffix(f".{kind}.json")
        with suppress(FileNotFoundError):  # it has just been released
            version = (stat := entry.stat()).st_ino, stat.st_mtime_ns, stat.st_size
            if is_key(key) and key != entry.name and (held := _read_version(entry.path, *version)):
                found[key] = held
    return dict(sorted(found.items(), key=lambda item: -item[1].made))


def _entries(folder: Path) -> list[os.DirEntry[str]]:
    with suppress(FileNotFoundError, NotADirectoryError), os.scandir(folder) as entries:
        return list(entries)
    return []


def holders(kind: Kind, key: str) -> dict[str, Ownership]:
    """By owner."""
    paths = (home() / "owners").glob(f"*/{key}.{kind}.json")
    return {path.parent.name: each for path in paths if (each := _read(path))}


def guests() -> list[str]:
    """Every other owner that holds anything."""
    owners = {path.parent.name for path in (home() / "owners").glob("*/*.json")}
    return sorted(owners - {HOST, CLASS})
