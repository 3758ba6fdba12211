"""How does all this work?"""

import streamlit as st

from gclviz.ui import board as boards
from gclviz.ui import classroom

lesson, step = classroom.open_step()
values = classroom.values_of(lesson)

left, right = st.columns([31, 69], gap="medium")
with left:
    classroom.step_buttons(lesson, step)
with right:
    classroom.controls(lesson, step, values)
    board, complete = boards.board_of(step, values)
    boards.pictures(lesson, step, board)
with left:
    boards.words(lesson, step, board.facts if complete else None)
    if step is lesson.steps[-1]:
        classroom.hand_over(lesson, values)
