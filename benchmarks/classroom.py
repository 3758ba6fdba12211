"""Thirty visitors in the lessons, each moving a control every five seconds."""

import random
import statistics
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import partial

from benchmarks.measure import Case, Row, Target, peak_gb
from gclviz.files import home

STUDENTS, PAUSE_SECONDS = 30, 5.0
STEPS, MOVES = 7, 1  # opening a step counts as a move too


def cases(graphs: Sequence[str], device: str) -> list[Case]:
    return [] if graphs else [Case(room, "")]


def _attend(url: str, together: bool, number: int) -> list[tuple[float, float]]:
    """For each move, the seconds to the first answer and to the finished picture.

    Together, the class is on one step at a time. Otherwise each has a step and seed of their
    own, and no work is shared."""
    from benchmarks.student import attending
    from gclviz.lessons.course import LESSONS

    course = [(key, at) for key, each in LESSONS.items() for at in range(1, len(each.steps) + 1)]
    rng, answers = random.Random(number), []
    with attending(url) as student:
        student.wait(rng.uniform(0, PAUSE_SECONDS))
        for turn in range(STEPS):
            lesson, step = (
                course[turn * len(course) // STEPS + 1] if together else rng.choice(course)
            )
            link = f"lesson={lesson}&step={step}&{lesson}.seed={0 if together else number + 1}"
            for move in range(1 + MOVES):
                first = student.move_a_control(rng) if move else student.open("learn", link)
                answers.append((first, first + student.until_finished()))
                student.wait(PAUSE_SECONDS - answers[-1][1])
    if student.errors:
        raise RuntimeError(student.errors)
    return answers


def room(_: str) -> Iterator[Row]:
    from benchmarks.driver import GCLVIZ, serve

    with serve(home(), GCLVIZ, ["--host", "127.0.0.1"]) as server:
        for together, who in (
            (True, "all on one step"),
            (False, "each on their own step and seed"),
        ):
            with ThreadPoolExecutor(STUDENTS) as students:
                each = students.map(partial(_attend, server.url, together), range(STUDENTS))
                times = zip(*(pair for own in each for pair in own), strict=True)
            for what, limit, answers in zip(
                ("response", "finished picture"), (1, 5), times, strict=True
            ):
                yield Row(
                    f"95th percentile {what}, {who}",
                    statistics.quantiles(answers, n=20)[-1],
                    peak_gb(server.process.pid),
                    target=Target(seconds=limit),
                    note=f"median {statistics.median(answers):.2f} s, of {len(answers)}",
                )
