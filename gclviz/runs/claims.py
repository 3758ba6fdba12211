"""Who holds which run or graph. A claim is one small file, so no two writers ever share one."""

import json
import re
import time
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Literal

from gclviz.files import atomic_write, home

HOST = "host"  # the person at this machine: the command line, Python and their own browser
CLASS = "class"  # holds what the host has published
Kind = Literal["run", "graph"]


@dataclass(frozen=True)
class Claim:
    name: str  # what this owner calls it; empty for its own title
    keep: bool  # False for what can be recomputed, and so evicted
    made: float


def is_key(text: str) -> bool:
    """Run ids and graph fingerprints are hexadecimal, so one from a URL can never be a path."""
    return bool(re.fullmatch(r"[0-9a-f]{16,64}", text))


def _path(owner: str, kind: Kind, key: str) -> Path:
    return home() / "owners" / owner / f"{key}.{kind}.json"


def _read(path: Path) -> Claim | None:
    try:
        return Claim(**json.loads(path.read_bytes()))
    except FileNotFoundError:
        return None


def find(owner: str, kind: Kind, key: str) -> Claim | None:
    return _read(_path(owner, kind, key)) if is_key(key) else None


def claim(owner: str, kind: Kind, key: str, name: str | None = None, keep: bool = True) -> None:
    """A claim that exists keeps its name unless one is given, and never stops being kept."""
    before = find(owner, kind, key) or Claim("", keep, 0)
    after = Claim(before.name if name is None else name, keep or before.keep, time.time())
    with atomic_write(_path(owner, kind, key)) as file:
        file.write(json.dumps(asdict(after)).encode())


def release(owner: str, kind: Kind, key: str) -> None:
    if is_key(key):
        _path(owner, kind, key).unlink(missing_ok=True)


def held_by(owner: str, kind: Kind) -> dict[str, Claim]:
    """By key, newest first."""
    paths = (home() / "owners" / owner).glob(f"*.{kind}.json")
    found = {path.name.split(".")[0]: each for path in paths if (each := _read(path))}
    return dict(sorted(found.items(), key=lambda item: -item[1].made))


def holders(kind: Kind, key: str) -> dict[str, Claim]:
    """By owner."""
    paths = (home() / "owners").glob(f"*/{key}.{kind}.json")
    return {path.parent.name: each for path in paths if (each := _read(path))}


def guests() -> list[str]:
    """Every other owner that holds anything."""
    owners = {path.parent.name for path in (home() / "owners").glob("*/*.json")}
    return sorted(owners - {HOST, CLASS})
