"""The Learn page's bar, controls and hand-over: where the student is, and what they have set."""

from collections.abc import Mapping
from functools import cache, partial
from typing import Any

import streamlit as st

from gclviz.files import asset_text
from gclviz.lessons.course import LESSONS
from gclviz.lessons.step import SEED, Lesson, Step, Values, call
from gclviz.lessons.text import text_of
from gclviz.ui.learn.links import change, linked_step, name_of, values_of
from gclviz.ui.state import params, session
from gclviz.ui.state.navigation import go_to
from gclviz.ui.text import errors_shown, plain, terms
from gclviz.ui.widgets.scripts import script


@cache
def _style(presenting: bool) -> str:
    names = ["learn.css", "present.css"] if presenting else ["learn.css"]
    return f"<style>{asset_text(*names)}</style>"


def _move(lesson: str, number: int = 1) -> None:
    params.put("lesson", lesson)
    params.put("step", number)


def open_step() -> tuple[Lesson, Step]:
    """Draw the bar above the lesson, and return the step that the visitor is at."""
    lesson, number = linked_step()
    _move(lesson.key, number)  # so that the address names the step from the first visit on
    presenting = params.get("present").lower() in ("1", "true", "yes")
    st.html(_style(presenting))
    titles = {key: f"{at} · {plain(text_of(key).title)}" for at, key in enumerate(LESSONS, 1)}
    with st.container(key="learn-bar", horizontal=True, vertical_alignment="center", gap="xsmall"):
        params.shown(
            st.pills,
            "lesson",
            lesson.key,
            "Lesson",
            list(LESSONS),
            format_func=titles.__getitem__,
            on_change=_move,
            required=True,
            label_visibility="collapsed",
            width="stretch",
        )
        seed = values_of(lesson)["seed"]
        st.button(
            f"Seed {seed}",
            key="learn-seed",
            icon=":material/casino:",
            type="tertiary",
            help="Draw this lesson's graph and weights anew, from the next seed.",
            on_click=change,
            args=(lesson, {"seed": (seed + 1) % len(SEED.options)}),
        )
        st.space("xxsmall")
        st.button(
            "Exit" if presenting else "Present",
            key="learn-present",
            icon=":material/close_fullscreen:" if presenting else ":material/open_in_full:",
            type="tertiary",
            on_click=partial(params.forget, "present")
            if presenting
            else partial(params.put, "present", 1),
        )
    return lesson, lesson.steps[number - 1]


def step_buttons(lesson: Lesson, step: Step) -> None:
    """Back and Next run on through the lessons, and answer to a presenter's clicker."""
    course = [(each.key, at) for each in LESSONS.values() for at in range(1, len(each.steps) + 1)]
    number = lesson.steps.index(step) + 1
    here = course.index((lesson.key, number))
    with st.container(
        key="learn-steps", horizontal=True, vertical_alignment="center", gap="xsmall"
    ):
        numbers = list(range(1, len(lesson.steps) + 1))
        options = {"required": True, "label_visibility": "collapsed"}
        params.shown(
            st.segmented_control,
            f"{lesson.key}.step",
            number,
            "Step",
            numbers,
            on_change=partial(_move, lesson.key),
            **options,
        )
        st.space("stretch")
        script("clicker")
        for label, to in (("Back", here - 1), ("Next", here + 1)):
            st.button(
                label,
                key=f"learn-{label}",
                type="primary" if to > here else "secondary",
                disabled=not 0 <= to < len(course),
                on_click=_move,
                args=course[to % len(course)],
            )


def _stop(value: object) -> str:
    return f"{value:g}" if isinstance(value, float) else str(value)


def controls(lesson: Lesson, step: Step, values: Mapping[str, Any]) -> None:
    with st.container(key="learn-controls", horizontal=True, gap="large"):
        for name in step.controls:
            control, value = lesson.controls[name], values[name]
            options: dict[str, Any] = {"help": terms().get(control.term)}
            if control.kind == "several":
                widget: Any = st.multiselect
                value = list(value)
                options |= {"placeholder": "Click the graph, or pick"}
            elif control.kind == "buttons":
                widget, options = st.segmented_control, options | {"required": True}
            else:
                widget, options = st.select_slider, options | {"format_func": _stop}

            def changed(new: Any, name: str = name) -> None:
                change(lesson, {name: tuple(sorted(new)) if isinstance(new, list) else new})

            arguments = name_of(lesson, name), value, control.label, control.options
            params.shown(widget, *arguments, on_change=changed, width="stretch", **options)


def hand_over(lesson: Lesson, values: Values) -> None:
    """The same graph and settings, as runs of the visitor's own."""
    if st.button("Open this set-up in the dashboard", icon=":material/dashboard:", width="stretch"):
        with errors_shown():
            set_up = call(lesson.set_up, values)
            for plan in set_up.plans:
                session.train(plan.graph, plan.method, dict(plan.settings), keep=False)
            params.forget("node", "nodes", "on", "column")
            for name, value in set_up.view.items():
                params.put(name, value)
            go_to(set_up.page)
