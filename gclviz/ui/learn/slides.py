"""One step of a lesson on the page: its pictures and equation, and its words."""

from collections.abc import Mapping

import streamlit as st

from gclviz.errors import GclvizError
from gclviz.figures.latex import with_breaks
from gclviz.lessons import markup, text, training
from gclviz.lessons.course import LESSONS
from gclviz.lessons.drawing import waiting
from gclviz.lessons.step import Lesson, Slide, Step, Values, arguments, call
from gclviz.ui.learn import links
from gclviz.ui.state import visitors, work
from gclviz.ui.text import plain, terms
from gclviz.ui.widgets.chart import chart

_FIRST_LOOK_SECONDS = 0.1


def slide_of(step: Step, values: Values) -> tuple[Slide, bool]:
    """What there is to show by now, and whether that is all. It never waits for training."""
    runs = None
    if step.trains is not None:
        groups = call(step.trains, values)
        if (runs := work.result_of("Training", training.Training(groups))) is None:
            runs = training.so_far(groups, work.so_far("Training", _FIRST_LOOK_SECONDS))
            shown = runs.token
            work.rerun_when(lambda: training.so_far(groups, work.so_far("Training")).token != shown)
        if not runs.recordings:
            return Slide([waiting("Waiting to train…") for _ in step.widths], "", {}), False
    slide = work.compute("Drawing", step.draw, *arguments(step.draw, {**values, "runs": runs}))
    return slide, runs is None or runs.complete


def pictures(lesson: Lesson, step: Step, slide: Slide) -> None:
    def clicked(nodes: list[int]) -> None:
        if step.click and nodes:
            links.change(lesson, step.click(links.values_of(lesson), nodes[0]))

    with st.container(key="learn-slide"):
        for number, (column, figure) in enumerate(
            zip(st.columns(step.widths, gap="medium"), slide.figures, strict=True)
        ):
            with column:
                key = f"{lesson.key}-{step.key}-{number}"
                chart(key, figure, "var(--chart)", clicked if step.click else None)
    with st.container(key="learn-equation"):
        st.latex(with_breaks(slide.equation))


def _parts(words: text.Text, step: Step, facts: Mapping[str, str] | None) -> dict[str, str]:
    return {part: markup.filled(words.steps[step.key][part], facts, terms()) for part in text.PARTS}


def words(lesson: Lesson, step: Step, facts: Mapping[str, str] | None) -> None:
    """`facts` is None while they are still being measured."""
    found = text.text_of(lesson.key)
    try:
        parts = _parts(found, step, facts)
    except GclvizError as error:
        found = text.refused(lesson.key, f"In [{step.key}]: {error}")
        parts = _parts(found, step, facts)
    with st.container(key="learn-words"):
        title = parts["title"].replace("\n", " ")
        st.markdown(f"### {title}", unsafe_allow_html=True, anchors=False)
        st.markdown(parts["text"], unsafe_allow_html=True)
        # A key for each step, so that the next answer starts hidden.
        with st.container(key=f"learn-predict-{lesson.key}-{step.key}", gap="xsmall"):
            st.markdown(f"**Predict, then try.** {parts['predict']}", unsafe_allow_html=True)
            with st.expander("Reveal", key=f"reveal-{lesson.key}-{step.key}"):
                answer = (
                    "The answer comes when training ends." if facts is None else parts["reveal"]
                )
                st.markdown(answer, unsafe_allow_html=True)
        if facts is None:
            with st.container(key="learn-training"):
                st.caption("Training. The picture follows as it goes.")
        # The names of other files are the host's own business.
        for problem in filter(
            None, [found.problem, *(text.strays(LESSONS) if visitors.is_host() else ())]
        ):
            st.warning(plain(problem), icon=":material/edit_note:")
