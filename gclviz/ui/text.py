"""Text for pages: terms that are defined once, and users' words kept as words."""

import re
import tomllib
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache

import streamlit as st

from gclviz.errors import GclvizError
from gclviz.files import asset_text
from gclviz.settings import SPECS


@cache
def terms() -> dict[str, str]:
    own = tomllib.loads(asset_text("terms.toml"))
    return {name: spec.help for name, spec in SPECS.items()} | own


def plain(text: object) -> str:
    """For any label or message, since Streamlit reads them all as Markdown with LaTeX."""
    escaped = re.sub(r"[!-/:-@\[-`{-~]", r"\\\g<0>", " ".join(str(text).split()))
    # Emoji, icons and bare links are found after escapes are undone. A word joiner hides them.
    return re.sub(r"(\\:(?=[a-z+\d]|\\[/+-])|www(?=\\\.)|\\@)", "\\1\u2060", escaped)


def file_stem(title: str) -> str:
    return re.sub(r"\W+", "-", title).strip("-").lower()[:80] or "gclviz"


@contextmanager
def errors_shown() -> Iterator[None]:
    """Show a refusal where it happened, and go on with the page."""
    try:
        yield
    except (GclvizError, OSError) as error:
        st.error(plain(error), icon=":material/error:")


class Halt(Exception):
    """Ends a page that has said why it cannot go on."""
