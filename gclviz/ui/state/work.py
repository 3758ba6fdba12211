"""How a page waits for background work: with progress, and a way to cancel."""

from collections.abc import Callable, Hashable
from concurrent.futures import CancelledError
from dataclasses import dataclass, field
from functools import partial
from typing import Any

import streamlit as st

from gclviz.analysis.memo import is_cached
from gclviz.jobs.scheduler import JOBS, Call
from gclviz.ui.state import visitors
from gclviz.ui.text import Halt, plain

_QUIET_SECONDS = 0.8  # quicker work shows no progress
_POLL_SECONDS, _GLANCE_SECONDS = 0.4, 0.02


@dataclass(eq=False)
class _Waiting:
    """One browser tab's jobs, by label. A new job under a label replaces the one before."""

    held: dict[str, Call[Any]] = field(default_factory=dict)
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
    stay()


def stay() -> None:
    """Keep the visitor's jobs going. Whatever polls must call this."""
    JOBS.touch(visitors.owner(), id(_waiting()))


def _job[T](label: str, wanted: Call[T]) -> Call[T] | None:
    waiting = _waiting()
    waiting.asked.add(label)
    if wanted.key in waiting.cancelled:
        retry = partial(waiting.cancelled.discard, wanted.key)
        st.button(f"{plain(label)} was cancelled. Try again", key=f"retry-{label}", on_click=retry)
        return None
    held = waiting.held.get(label)
    if held is None or held.key != wanted.key or isinstance(held.error, CancelledError):
        _drop(label)
        held = waiting.held[label] = JOBS.submit(wanted, id(waiting))
    return held


def _drop(label: str) -> None:
    if found := _waiting().held.pop(label, None):
        JOBS.leave(found, id(_waiting()))


def _cancel(label: str) -> None:
    if found := _waiting().held.get(label):
        _waiting().cancelled.add(found.key)
        _drop(label)


def _progress_row(label: str) -> Any:
    bar, button = st.columns([3, 1], vertical_alignment="center")
    button.button("Cancel", key=f"cancel-{label}", type="tertiary", on_click=_cancel, args=(label,))
    return bar.empty()


def _tell(bar: Any, label: str, job: Call[Any]) -> None:
    stay()
    bar.progress(job.progress, plain(label) + ("…" if job.started else ": waiting its turn"))


def compute[T](label: str, function: Callable[..., T], *args: Any) -> T:
    """A result that the page cannot do without. Its old charts stay up in the meantime."""
    if is_cached(function, *args):
        return function(*args)
    if (job := _job(label, Call("view", function, *args))) is None:
        raise Halt
    if not job.done.wait(_QUIET_SECONDS):
        with _waiting().place.container():
            bar = _progress_row(label)
        while not job.done.wait(0.2):
            _tell(bar, label, job)
        _waiting().place.empty()
    _drop(label)  # so that a failure is not remembered, and a result is held only by the cache
    return job.result()


def eventually[T](
    label: str, function: Callable[..., T], *args: Any, patience: float = 0
) -> T | None:
    """None for now. The page reruns when the result is there.

    The rerun that starts the work waits `patience` seconds for it.
    """
    return result_of(label, Call("slow", function, *args), patience)


def result_of[T](label: str, wanted: Call[T], patience: float = 0) -> T | None:
    """As `eventually`, for a job of any kind."""
    if wanted.is_cached:
        return wanted.at_once()
    earlier = _waiting().held.get(label)
    if (job := _job(label, wanted)) is None:
        return None
    is_new = job is not earlier
    if job.done.wait(_GLANCE_SECONDS + (patience if is_new else 0)):
        return job.result()
    _waiting().pending.append(label)
    return None


def ahead(function: Callable[..., Any], *args: Any) -> None:
    """Begin what another page will want. It shows no progress, and outlasts this page."""
    if not is_cached(function, *args):
        JOBS.submit(Call("slow", function, *args), "ahead")


def so_far(label: str, patience: float = 0) -> Any:
    """What the job under `label` has published. It waits `patience` seconds for the first news."""
    job = _waiting().held.get(label)
    return job.partial if job and job.has_news.wait(patience) else None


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
    stay()
    found = {label: waiting.held.get(label) for label in waiting.pending}
    if any(each is None or each.done.is_set() for each in found.values()):
        st.rerun()
    if any(condition() for condition in waiting.conditions):
        st.rerun()
    for label in found:
        _tell(_progress_row(label), label, waiting.held[label])
