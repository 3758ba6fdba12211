"""The lessons' words: assets/lessons/, under whatever a teacher's own folder overrides."""

import os
import tomllib
from collections.abc import Collection, Mapping
from dataclasses import dataclass, field, replace
from functools import cache, lru_cache
from pathlib import Path
from typing import Any

from gclviz.errors import GclvizError
from gclviz.files import asset_text, home
from gclviz.settings import suggest

PARTS = ("title", "text", "predict", "reveal")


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
    table = tomllib.loads(asset_text(f"lessons/{lesson}.toml"))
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


def strays(lessons: Collection[str]) -> list[str]:
    """A message for each file that looks meant for a lesson, but has no lesson's name."""
    names = tuple(f"{lesson}.toml" for lesson in lessons)
    try:
        found = sorted(path.name for path in folder().iterdir())
    except OSError:
        return ["GCLVIZ_LESSONS is not a folder that can be read."] * bool(
            os.environ.get("GCLVIZ_LESSONS")
        )
    return [
        f"The teacher's {name} is named for no lesson. {suggest(name.lower(), names)}"
        for name in found
        if name not in names
        and not name.startswith((".", "#"))
        and not name.endswith(("~", ".bak"))
        and (".toml" in name.lower() or name.lower().partition(".")[0] in lessons)
    ]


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
        hint = " Put text that has a backslash in 'single quotes'." * ("'\\'" in str(error))
        return refused(lesson, f"It is not valid TOML: {error}.{hint}")
    except GclvizError as error:
        return refused(lesson, error)


def _merged(base: Text, table: dict[str, Any]) -> Text:
    title = table.pop("title", base.title)
    if not isinstance(title, str) or not title.strip():
        raise GclvizError("title must be text in quotes.")
    if "{{" in title or "[[" in title:
        raise GclvizError("The lesson's own title is plain text, without values or terms.")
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
