"""What holds for every step: it draws at any stop and any moment, and its words are filled."""

import re
from concurrent.futures import CancelledError
from dataclasses import replace

import pytest

from gclviz import GclvizError, registry
from gclviz.figures.style import to_json
from gclviz.jobs.scheduler import JOBS
from gclviz.lessons import markup, text, toy, training
from gclviz.lessons.course import LESSONS
from gclviz.lessons.scores import leaders
from gclviz.lessons.step import call
from gclviz.training.api import new_run
from gclviz.ui.text import terms
from tests.lessons.helpers import finished_slide

STEPS = [
    pytest.param(lesson, step, id=f"{lesson.key}-{step.key}")
    for lesson in LESSONS.values()
    for step in lesson.steps
]
SLOW_TO_RETRAIN = ("effect", "seeds", "growing")


def assert_sound(slide, step):
    assert len(slide.figures) == len(step.widths)
    for figure in slide.figures:
        assert figure["layout"]["title"]["text"] and figure["layout"]["title"]["subtitle"]["text"]
        assert "NaN" not in re.sub(r'"bdata":"[^"]*"', "", to_json(figure))  # which is not JSON
    assert not re.search(r"\b(nan|inf)\b", slide.equation + str(slide.facts))


@pytest.mark.parametrize(("lesson", "step"), STEPS)
def test_a_step_fills_its_words_at_both_ends_of_its_controls(lesson, step):
    settings = [lesson.defaults]
    for end in () if step.key in SLOW_TO_RETRAIN else (0, -1):
        ends = {name: lesson.controls[name].options[end] for name in step.controls}
        ends |= {"edits": (ends["edits"],)} if "edits" in ends else {}
        settings.append(lesson.defaults | ends)
    slides = [finished_slide(step, values) for values in settings]
    for slide in slides:
        assert_sound(slide, step)
        for part in text.PARTS:
            words = text.built_in(lesson.key).steps[step.key][part]
            assert not re.search(r"\{\{|\[\[", markup.filled(words, slide.facts, terms()))
    if slides[1:]:
        assert slides[1].equation != slides[2].equation
    assert "{{" in text.built_in(lesson.key).steps[step.key]["reveal"]


@pytest.mark.parametrize(("lesson", "step"), [each for each in STEPS if each.values[1].trains])
def test_a_step_draws_while_each_of_its_groups_is_under_way(lesson, step):
    groups = call(step.trains, lesson.defaults)
    recordings, done = training.train(groups).recordings, 0
    for group in groups[:8]:
        begun = [
            replace(each, snapshots=each.snapshots[:1], finished=False)
            for each in recordings[done : done + len(group)]
        ]
        runs = training.Progress((*recordings[:done], *begun), False)
        assert_sound(call(step.draw, lesson.defaults | {"runs": runs}), step)
        done += len(group)


def test_a_graph_edited_down_to_no_edges_still_draws():
    values = LESSONS["forces"].defaults | {"edits": tuple(sorted(toy.EDGES))}
    for step in LESSONS["forces"].steps[:3]:
        assert_sound(finished_slide(step, values), step)


def test_no_preset_reaches_a_lesson(monkeypatch):
    plans = [plan for each in LESSONS.values() for plan in call(each.set_up, each.defaults).plans]
    before = [new_run(plan.graph, plan.method, dict(plan.settings)).id for plan in plans]
    tuned = {"default": {"hops": 5, "smoothing": 3, "epochs": 7, "patience": 3}}
    monkeypatch.setattr(
        registry.presets, "_entries", lambda _: dict.fromkeys(registry.METHODS, tuned)
    )
    assert [new_run(plan.graph, plan.method, dict(plan.settings)).id for plan in plans] == before


def test_training_can_be_watched_and_cancelled_and_begun_again(monkeypatch):
    lesson = LESSONS["race"]
    groups, seen = call(lesson.steps[1].trains, lesson.defaults | {"seed": 41}), []

    def watch(published):
        seen.append(training.so_far(groups, published).recordings[0].last.epoch)
        if seen[-1] >= 8:
            raise CancelledError

    with monkeypatch.context() as watching, pytest.raises(CancelledError):
        watching.setattr(training, "publish", watch)
        training.train(groups)
    assert sorted(set(seen)) == [0, 3, 6, 9]
    assert not training.so_far(groups, None).recordings
    assert training.train(groups).recordings[0].last.epoch == 24


def test_a_url_may_spell_a_value_in_any_plain_way():
    for lesson in LESSONS.values():
        for control in lesson.controls.values():
            for option in control.options if control.kind != "several" else ():
                texts = (f"{option:g}", f"{option:.2f}") if not isinstance(option, str) else ()
                for each in (*texts, str(option).upper()):
                    assert repr(control.read(each)) == repr(option)
    controls = LESSONS["forces"].controls
    assert controls["edits"].read("7-2, 0-1,0-1,") == ("0-1", "2-7")
    for name, wrong in (("tau", "0.123"), ("tau", "nan"), ("edits", "0-1,3-3"), ("seed", "100")):
        with pytest.raises(GclvizError, match="cannot be"):
            controls[name].read(wrong)


@pytest.mark.parametrize("lesson", LESSONS.values(), ids=list(LESSONS))
def test_what_a_click_changes_has_a_control_and_the_last_steps_are_handed_over(lesson):
    for step in lesson.steps:
        if step.click:
            first = step.click(lesson.defaults, 1)
            assert step.click(lesson.defaults | first, 2).keys() - {"held"} <= set(step.controls)
    for name in set(lesson.steps[-1].controls) - {"formula"}:  # which only the lesson can misprint
        control = lesson.controls[name]
        other = next(each for each in control.options if each != control.default)
        moved = lesson.defaults | {name: (other,) if control.kind == "several" else other}
        assert call(lesson.set_up, moved) != call(lesson.set_up, lesson.defaults), name


def test_a_tie_has_no_winner():
    assert leaders({"A": 0.9, "B": 0.7}, 2) == "A"
    assert leaders({"A": 0.901, "B": 0.899, "C": 0.9, "D": 0.8}, 2) == "A, B and C, in a tie"
    lesson = LESSONS["clusters"]
    # With one part, SupCon and GS-SupCon are the same model.
    facts = finished_slide(lesson.steps[-1], lesson.defaults | {"clusters": 1}).facts
    assert facts["supcon"] == facts["gs_supcon"]
    assert facts["most_apart"] not in ("SupCon", "GS-SupCon")


@pytest.mark.parametrize(
    ("fault", "warning"),
    [
        ("None", "nothing"),
        ("Narrow", "low rank"),
        ("Deep", "over smoothing"),
        ("Harsh", "views too strong"),
        ("Gentle", "views too weak"),
    ],
)
def test_each_fault_of_the_last_lesson_is_named(fault, warning):
    lesson = LESSONS["faults"]
    slide = finished_slide(lesson.steps[0], lesson.defaults | {"fault": fault})
    assert warning in slide.facts["warnings"]


def test_a_queue_shows_everyone_something_and_then_takes_the_shortest_first(monkeypatch):
    order = []
    monkeypatch.setattr(training, "_train_group", lambda group: order.append(group[0]) or ())
    with JOBS.changed:  # so that all are queued before any begins
        jobs = [
            JOBS.submit(training.Training(tuple((each,) for each in runs)), runs)
            for runs in ("abcd", "xyz", "q")
        ]
    assert all(job.result().complete for job in jobs)
    assert "".join(dict.fromkeys(order)) == "axqyzbcd"
