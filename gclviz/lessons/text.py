"""The lessons' words: assets/lessons/, under whatever a teacher's own folder overrides."""

import html
import os
import re
import tomllib
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import cache, lru_cache
from pathlib import Path
from typing import Any

from gclviz.errors import GclvizError
from gclviz.files import ASSETS, home
from gclviz.settings import suggest

PARTS = ("title", "text", "predict", "reveal")
_FACT = re.compile(r"\{\{\s*(\w+)\s*\}\}")  # {{name}}
_TERM = re.compile(r"\[\[(\w+)(?:\|([^\]]+))?\]\]")  # [[term]] or [[term|the words to show]]


@dataclass(frozen=True)
class Text:
    title: str
    steps: Mapping[str, Mapping[str, str]]  # each of PARTS, by the step's key
    problem: str = field(default="", compare=False)  # why a teacher's file was not used


def folder() -> Path:
    chosen = os.environ.get("GCLVIZ_LESSONS")
    return Path(chosen).expanduser() if chosen else home() / "lessons"


@cache
def built_in(lesson: str) -> Text:
    table = tomllib.loads((ASSETS / "lessons" / f"{lesson}.toml").read_text(encoding="utf-8"))
    return Text(table.pop("title"), table)


def text_of(lesson: str) -> Text:
    """An edit to the teacher's file shows at the next rerun."""
    path = folder() / f"{lesson}.toml"
    try:
        status = path.stat()
        return _overridden(lesson, path, status.st_mtime_ns, status.st_size)
    except FileNotFoundError:
        return built_in(lesson)
    except OSError as error:
        return refused(lesson, error.strerror or "It cannot be read")


def refused(lesson: str, why: object) -> Text:
    """The message names no folder, since students see it too."""
    problem = f"The teacher's {lesson}.toml was not used, so this is the built-in text. {why}"
    return replace(built_in(lesson), problem=problem)


@lru_cache(maxsize=32)
def _overridden(lesson: str, path: Path, _changed: int, _size: int) -> Text:
    try:
        return _merged(built_in(lesson), tomllib.loads(path.read_text(encoding="utf-8-sig")))
    except UnicodeDecodeError:
        return refused(lesson, "Save it as UTF-8.")
    except tomllib.TOMLDecodeError as error:
        return refused(lesson, f"It is not valid TOML: {error}.")
    except GclvizError as error:
        return refused(lesson, error)


def _merged(base: Text, table: dict[str, Any]) -> Text:
    title = table.pop("title", base.title)
    if not isinstance(title, str) or not title.strip():
        raise GclvizError("title must be text in quotes.")
    for step, parts in table.items():
        if step not in base.steps:
            raise GclvizError(f"There is no step {step!r}. {suggest(step, base.steps)}")
        if not isinstance(parts, dict):
            raise GclvizError(f"{step} must be a table, under the heading [{step}].")
        for part, words in parts.items():
            if part not in PARTS:
                raise GclvizError(f"[{step}] has no part {part!r}. {suggest(part, PARTS)}")
            if not isinstance(words, str):
                raise GclvizError(f"{part} in [{step}] must be text in quotes.")
    return Text(title, {key: {**parts, **table.get(key, {})} for key, parts in base.steps.items()})


def filled(words: str, facts: Mapping[str, str] | None, terms: Mapping[str, str]) -> str:
    """Markdown, in which only the terms are HTML. Without `facts`, each is left as a gap."""

    def fact(found: re.Match[str]) -> str:
        if facts is not None and found[1] not in facts:
            raise GclvizError(f"This step measures no {found[1]!r}. {suggest(found[1], facts)}")
        return "…" if facts is None else facts[found[1]]

    def term(found: re.Match[str]) -> str:
        if found[1] not in terms:
            raise GclvizError(f"There is no term {found[1]!r}. {suggest(found[1], terms)}")
        meaning = html.escape(terms[found[1]])
        return f'<abbr tabindex="0" title="{meaning}">{found[2] or found[1]}</abbr>'

    safe = words.strip().replace("<", "&lt;").replace(" = ", "\u00a0=\u00a0")
    return _TERM.sub(term, _FACT.sub(fact, safe))
