"""How does all this work?"""

import streamlit as st

from gclviz.ui.learn import controls, links
from gclviz.ui.learn import slides as slides

lesson, step = controls.open_step()
values = links.values_of(lesson)

left, right = st.columns([31, 69], gap="medium")
with left:
    controls.step_buttons(lesson, step)
with right:
    controls.controls(lesson, step, values)
    slide, complete = slides.slide_of(step, values)
    slides.pictures(lesson, step, slide)
with left:
    slides.words(lesson, step, slide.facts if complete else None)
    if step is lesson.steps[-1]:
        controls.hand_over(lesson, values)
