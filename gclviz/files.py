"""Where gclviz keeps things, and how it writes them."""

import os
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from importlib import resources
from pathlib import Path
from typing import BinaryIO

import platformdirs

_PACKAGE = Path(__file__).parent
# pages/, assets/ and .streamlit/ are inside the package in a wheel, and beside it in a checkout.
RESOURCES = _PACKAGE if (_PACKAGE / "pages").is_dir() else _PACKAGE.parent
ASSETS = RESOURCES / "assets"


def home() -> Path:
    """`$GCLVIZ_HOME`, or the platform's user data folder."""
    chosen = os.environ.get("GCLVIZ_HOME")
    return Path(chosen).expanduser() if chosen else platformdirs.user_data_path("gclviz", False)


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
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)


def plotly_script() -> Path:
    """plotly.js, as the installed plotly package ships it. Nothing comes from a CDN."""
    return Path(str(resources.files("plotly") / "package_data" / "plotly.min.js"))
