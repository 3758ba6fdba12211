"""Where gclviz keeps things, and how it writes them."""

import os
import time
import uuid
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import cache
from importlib import resources
from pathlib import Path
from typing import BinaryIO

import platformdirs

from gclviz.errors import GclvizError

_PACKAGE = Path(__file__).parent
# pages/, assets/ and .streamlit/ are inside the package in a wheel, and beside it in a checkout.
RESOURCES = _PACKAGE if (_PACKAGE / "pages").is_dir() else _PACKAGE.parent
ASSETS = RESOURCES / "assets"


@cache
def asset_text(*names: str) -> str:
    """These files of assets/, one after the other."""
    return "".join((ASSETS / name).read_text(encoding="utf-8") for name in names)


def home() -> Path:
    """`$GCLVIZ_HOME`, or the platform's user data folder."""
    return _home(os.environ.get("GCLVIZ_HOME"))


@cache
def _home(chosen: str | None) -> Path:
    return Path(chosen).expanduser() if chosen else platformdirs.user_data_path("gclviz", False)


def inbox() -> Path:
    """Where `run.show()` leaves a run file, for the dashboard to take into its store."""
    return home() / "inbox"


@contextmanager
def atomic_write(path: Path) -> Iterator[BinaryIO]:
    """Yield a file that replaces `path` only once it is whole and on disk."""
    path.parent.mkdir(parents=True, exist_ok=True)
    partial = path.with_name(f".{uuid.uuid4().hex}.partial")
    try:
        with partial.open("wb") as file:
            yield file
            file.flush()
            os.fsync(file.fileno())
        for pause in (0.05, 0.2, 0.5, 1):
            with suppress(PermissionError):  # Windows refuses for as long as anyone reads `path`
                partial.replace(path)
                return
            time.sleep(pause)
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)


def home_trouble(error: OSError) -> str:
    return (
        f"gclviz cannot write to {home()}: {error.strerror or error}. Make room there, or set "
        "GCLVIZ_HOME to another folder."
    )


@contextmanager
def writing_home() -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise GclvizError(home_trouble(error)) from error


def plotly_script() -> Path:
    """plotly.js, as the installed plotly package ships it. Nothing comes from a CDN."""
    return Path(str(resources.files("plotly") / "package_data" / "plotly.min.js"))
