"""Every step of the lessons in Chromium, on a server that has computed none of them before."""

import statistics
import tempfile
from collections.abc import Iterator, Sequence
from pathlib import Path

from playwright.sync_api import Locator

from benchmarks.driver import PATIENCE_MS, Visitor, chromium, serve
from benchmarks.measure import Case, Row, Target
from gclviz.lessons.course import LESSONS
from gclviz.lessons.step import Lesson, Step

_TARGETS = {
    "slider to paint": ("Slowest control to paint", 0.3),
    "to movement": ("Slowest training step to show movement", 1),
    "to end": ("Slowest training step to finish", 5),
}
# From the next key press: when the step's last chart is painted, when the picture next changes
# after that, and when its training is over.
_WATCH = """([key, patience]) => {
  const chart = () => document.querySelector(`[data-chart="${key}"]`);
  const paints = () => chart()?.dataset.paints;
  const frame = () => document.querySelector(".gcl-player:not([hidden]) input")?.value;
  const all = () => [...document.querySelectorAll(".gcl-chart")].map((c) => c.dataset.paints);
  const shown = () => `${all()} ${frame()}`;
  const before = paints(), times = {};
  let began, first;
  // The clicker's script keeps Page Down to itself, and clicks Next.
  for (const kind of ["keydown", "click"])
    addEventListener(kind, () => (began ??= performance.now()), { once: true, capture: true });
  window.watched = new Promise((resolve, reject) => {
    setTimeout(() => reject(new Error(`${key} was not painted`)), patience);
    const look = () => {
      const seconds = (performance.now() - began) / 1000;
      if (began && paints() && paints() !== before) {
        times.paint ??= seconds;
        if (shown() !== (first ??= shown())) times.movement ??= seconds;
        const isTraining = document.querySelector(".st-key-learn-training");
        if (!isTraining) return resolve({ movement: seconds, ...times, end: seconds });
      }
      requestAnimationFrame(look);
    };
    look();
  });
}"""


def _timed(visitor: Visitor, lesson: Lesson, step: Step, key: str) -> dict[str, float]:
    chart = f"{lesson.key}-{step.key}-{len(step.widths) - 1}"
    visitor.page.evaluate(_WATCH, [chart, PATIENCE_MS])
    visitor.page.keyboard.press(key)
    times: dict[str, float] = visitor.page.evaluate("window.watched")
    visitor.settle()
    for player in visitor.page.get_by_role("button", name="Pause").all():
        player.dispatch_event("click")
    return times if step.trains else {"paint": times["paint"]}


def first_control(visitor: Visitor) -> tuple[Locator, str]:
    """And the key that changes it."""
    controls = visitor.page.locator(".st-key-learn-controls")
    if not controls.get_by_role("slider").count():
        return controls.get_by_role("radio").last, "Space"
    slider = controls.get_by_role("slider").first
    is_first = slider.input_value() == slider.get_attribute("min")
    return slider, "ArrowRight" if is_first else "ArrowLeft"


def timings() -> dict[str, float]:
    """Seconds, under names such as `race/seeds: slider to end`."""
    found: dict[str, float] = {}
    with chromium() as browser, tempfile.TemporaryDirectory() as home, serve(Path(home)) as server:
        visitor = Visitor(browser, server.url)
        visitor.open("/learn")
        course = [(lesson, step) for lesson in LESSONS.values() for step in lesson.steps]
        for number, (lesson, step) in enumerate(course):
            times = {"Next": _timed(visitor, lesson, step, "PageDown")} if number else {}
            control, key = first_control(visitor)
            control.focus()
            times["slider"] = _timed(visitor, lesson, step, key)
            control.blur()
            for action, each in times.items():
                found |= {f"{lesson.key}/{step.key}: {action} to {n}": s for n, s in each.items()}
    return found


def lessons(_: str) -> Iterator[Row]:
    found = timings()
    for ending, (what, seconds) in _TARGETS.items():
        times = {name: value for name, value in found.items() if name.endswith(ending)}
        note = f"{max(times, key=times.__getitem__).partition(':')[0]}; median of {len(times)}: "
        note += f"{statistics.median(times.values()):.2f} s"
        yield Row(what, max(times.values()), target=Target(seconds=seconds), note=note)


def cases(graphs: Sequence[str], device: str) -> list[Case]:
    return [] if graphs else [Case(lessons, "")]
