"""How a page waits for background work: with progress, and a way to cancel."""

from collections.abc import Callable, Hashable
from dataclasses import dataclass, field
from typing import Any, TypeVar

import streamlit as st

from gclviz.analysis.memo import is_cached
from gclviz.runs import tasks
from gclviz.runs.queue import QUEUE
from gclviz.ui import visitors
from gclviz.ui.words import Halt, plain

_T = TypeVar("_T")
_QUIET_SECONDS = 0.8  # quicker work shows no progress
_POLL_SECONDS = 0.4


@dataclass(eq=False)
class _Waiting:
    """One browser tab's tasks, by label. A new task under a label replaces the one before."""

    held: dict[str, tuple[Hashable, tasks.Task[Any]]] = field(default_factory=dict)
    cancelled: set[Hashable] = field(default_factory=set)
    asked: set[str] = field(default_factory=set)  # in this rerun
    pending: list[str] = field(default_factory=list)
    conditions: list[Callable[[], bool]] = field(default_factory=list)
    place: Any = None


def _waiting() -> _Waiting:
    return st.session_state.setdefault("work", _Waiting())


def begin() -> None:
    waiting = _waiting()
    waiting.asked, waiting.pending, waiting.conditions = set(), [], []
    waiting.place = st.container(key="floating").empty()


def _task(label: str, lane: str, function: Callable[..., _T], *args: Any) -> tasks.Task[_T] | None:
    waiting, key = _waiting(), tasks.task_key(function, *args)
    waiting.asked.add(label)
    if key in waiting.cancelled:
        retry = {"on_click": waiting.cancelled.discard, "args": (key,)}
        st.button(f"{plain(label)} was cancelled. Try again", key=f"retry-{label}", **retry)  # type: ignore[arg-type]
        return None
    before, task = waiting.held.get(label, (None, None))
    if task is None or before != key or task.cancelled:
        _drop(label)
        task = tasks.start(id(waiting), lane, function, *args)
        waiting.held[label] = key, task
    return task


def _drop(label: str) -> None:
    if found := _waiting().held.pop(label, None):
        found[1].leave(id(_waiting()))


def _cancel(label: str) -> None:
    if found := _waiting().held.get(label):
        _waiting().cancelled.add(found[0])
        _drop(label)


def _progress_row(label: str) -> Any:
    bar, button = st.columns([3, 1], vertical_alignment="center")
    button.button("Cancel", key=f"cancel-{label}", type="tertiary", on_click=_cancel, args=(label,))
    return bar.empty()


def _tell(bar: Any, label: str, task: tasks.Task[Any]) -> None:
    task.hold(id(_waiting()))
    bar.progress(task.progress, plain(label) + ("…" if task.started else ": waiting its turn"))


def compute(label: str, function: Callable[..., _T], *args: Any) -> _T:
    """A result that the page cannot do without. Its old charts stay up in the meantime."""
    if is_cached(function, *args):
        return function(*args)
    if (task := _task(label, "view", function, *args)) is None:
        raise Halt
    if not task.done.wait(_QUIET_SECONDS):
        with _waiting().place.container():
            bar = _progress_row(label)
        while not task.done.wait(0.2):
            _tell(bar, label, task)
        _waiting().place.empty()
    _drop(label)  # so that a failure is not remembered, and a result is held only by the cache
    return task.result()


def eventually(
    label: str, function: Callable[..., _T], *args: Any, lane: str = "slow"
) -> _T | None:
    """None for now. The page reruns when the result is there."""
    if is_cached(function, *args):
        return function(*args)
    if (task := _task(label, lane, function, *args)) is None:
        return None
    if task.done.wait(0.02):
        return task.result()
    _waiting().pending.append(label)
    return None


def rerun_when(condition: Callable[[], bool]) -> None:
    _waiting().conditions.append(condition)


def end() -> None:
    """Let go of what the page no longer asks for, and watch the rest."""
    waiting = _waiting()
    for label in waiting.held.keys() - waiting.asked:
        _drop(label)
    if waiting.pending or waiting.conditions:
        with waiting.place.container():
            _watch()


@st.fragment(run_every=_POLL_SECONDS)
def _watch() -> None:
    waiting = _waiting()
    QUEUE.touch(visitors.owner())
    found = {label: waiting.held.get(label) for label in waiting.pending}
    if any(each is None or each[1].done.is_set() for each in found.values()):
        st.rerun()
    if any(condition() for condition in waiting.conditions):
        st.rerun()
    for label in found:
        _tell(_progress_row(label), label, waiting.held[label][1])
