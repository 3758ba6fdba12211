"""What a visitor has chosen. It lasts from page to page, and the URL holds what a page reads."""

import time
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any, TypeVar

import streamlit as st

from gclviz import settings
from gclviz.errors import GclvizError

_T = TypeVar("_T")
_ECHO_SECONDS = 0.5  # for this long, a browser may still report the URL from before the last write


@dataclass
class _State:
    values: dict[str, str] = field(default_factory=dict)
    read: dict[str, None] = field(default_factory=dict)  # in this rerun, in order
    written: dict[str, str] = field(default_factory=dict)
    written_at: float = -_ECHO_SECONDS
    touched: bool = False  # by a control, since the last rerun
    page: str | None = None  # of the last rerun, if it came to its end
    drawn: set[str] = field(default_factory=set)  # controls, in this rerun
    on_screen: set[str] = field(default_factory=set)  # controls that the browser has already


def _state() -> _State:
    return st.session_state.setdefault("params", _State())


def read_url(page: str) -> None:
    """A link, a reload or the back button wins over what was chosen before."""
    state, url = _state(), st.query_params.to_dict()
    state.on_screen = state.drawn if state.page == page else set()
    state.read, state.drawn, state.page = {}, set(), None
    is_stale = state.touched or time.monotonic() - state.written_at < _ECHO_SECONDS
    if url and url != state.written and not is_stale:
        forget(*state.written)
        state.values |= url


def write_url(page: str) -> None:
    state = _state()
    state.page, state.touched = page, False
    state.written = {name: state.values[name] for name in state.read if name in state.values}
    if state.written != st.query_params.to_dict():
        state.written_at = time.monotonic()
        st.query_params.from_dict(state.written)


def get(name: str, default: str = "") -> str:
    _state().read[name] = None
    return _state().values.get(name, default)


def put(name: str, value: object) -> None:
    _state().values[name] = value if isinstance(value, str) else settings.as_text(value)


def forget(*names: str) -> None:
    for name in names:
        _state().values.pop(name, None)


def setting(name: str, default: Any = None) -> Any:
    """One of a run's settings. What the URL has wrong is taken as not given."""
    with suppress(GclvizError):
        return settings.parse(name, get(name)) if get(name) else default
    return default


def number(name: str, default: _T, low: float, high: float) -> _T:
    with suppress(ValueError):
        value: Any = type(default)(get(name))  # type: ignore[call-arg]
        if low <= value <= high:
            return value
    return default


def among(name: str, options: Sequence[_T], default: _T | None = None) -> _T:
    chosen = get(name).lower()
    found = (option for option in options if settings.as_text(option) == chosen)
    return next(found, options[0] if default is None else default)


def shown(
    widget: Callable[..., Any],
    name: str,
    value: Any,
    *arguments: Any,
    on_change: Callable[[Any], None] | None = None,
    **options: Any,
) -> Any:
    """Draw a widget that stands at `value`. A change goes under `name`, or to `on_change`."""
    key = f"control-{name}"

    def changed() -> None:
        _state().touched = True
        if (new := st.session_state[key]) is not None:
            on_change(new) if on_change else put(name, new)

    # Setting it needlessly would snap back a slider that is being dragged, or wipe what is typed.
    if key not in _state().on_screen or st.session_state.get(key) != value:
        st.session_state[key] = value
    _state().drawn.add(key)
    return widget(*arguments, key=key, on_change=changed, **options)


def choice(
    widget: Callable[..., Any],
    label: str,
    name: str,
    options: Sequence[_T],
    default: _T | None = None,
    **more: Any,
) -> _T:
    value = among(name, options, default)
    shown(widget, name, value, label, options, **more)
    return value


def tabs(name: str, labels: Sequence[str]) -> tuple[str, Any]:
    """The open tab's label and container. The others are left empty, and so cost nothing."""
    label = among(name, labels)
    return label, shown(st.tabs, name, label, labels)[labels.index(label)]
