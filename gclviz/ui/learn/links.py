"""A lesson's address: what it asks for, and a word on whatever in it cannot be had."""

from collections.abc import Sequence
from typing import Any

import streamlit as st

from gclviz.errors import GclvizError
from gclviz.lessons.course import LESSONS
from gclviz.lessons.step import Lesson, Values
from gclviz.settings import suggest
from gclviz.ui.state import params
from gclviz.ui.text import plain


def name_of(lesson: Lesson, control: str) -> str:
    """Under the lesson's key, so that its τ is neither another lesson's nor the dashboard's."""
    return f"{lesson.key}.{control}"


def _tell(problem: object) -> None:
    st.toast(plain(f"In this link: {problem}"), icon=":material/link_off:", duration="long")


def _place(name: str, keys: Sequence[str]) -> int:
    """Of the lesson or the step that the address gives by its key, or by its number from 1."""
    asked = params.get(name, "1").strip().lower()
    for at, key in enumerate(keys):
        if asked in (key, str(at + 1)):
            return at
    _tell(f"there is no {name} {asked[:30]!r}. {suggest(asked, tuple(keys))}")
    return 0


def linked_step() -> tuple[Lesson, int]:
    """With the step's number, from 1."""
    lesson = list(LESSONS.values())[_place("lesson", list(LESSONS))]
    known = tuple(name_of(each, name) for each in LESSONS.values() for name in each.controls)
    for name in st.query_params:
        if name not in known and ("." in name or name in lesson.controls):
            _tell(f"there is no control {name[:40]!r}. {_nearest_control(lesson, name)}")
    return lesson, _place("step", [step.key for step in lesson.steps]) + 1


def _nearest_control(lesson: Lesson, name: str) -> str:
    own = tuple(name_of(lesson, control) for control in lesson.controls)
    return suggest(name_of(lesson, name.rpartition(".")[2]), own)


def change(lesson: Lesson, values: Values) -> None:
    for control, value in values.items():
        if value == lesson.controls[control].default:
            params.forget(name_of(lesson, control))
        else:
            params.put(name_of(lesson, control), value)


def values_of(lesson: Lesson) -> dict[str, Any]:
    values = lesson.defaults
    for name, control in lesson.controls.items():
        try:
            values[name] = control.read(params.get(name_of(lesson, name)))
        except GclvizError as error:
            _tell(f"{name_of(lesson, name)} {error}")
    change(lesson, values)  # so that the address says what is shown
    return values
