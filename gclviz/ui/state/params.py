"""Controls whose values last from page to page, and are kept in the URL."""

from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any

import streamlit as st
from streamlit.runtime.scriptrunner import get_script_run_ctx
from streamlit.runtime.scriptrunner_utils.script_run_context import ThreadState

from gclviz import settings
from gclviz.errors import GclvizError
from gclviz.ui.state.url import UrlState


@dataclass
class _State:
    url: UrlState = field(default_factory=UrlState)
    page: str | None = None  # of the last rerun, if it came to its end
    drawn: set[str] = field(default_factory=set)  # controls, in this rerun
    on_screen: set[str] = field(default_factory=set)  # controls that the browser has already
    moved_from: dict[str, Any] = field(default_factory=dict)  # the browser may not know of it yet


def _state() -> _State:
    return st.session_state.setdefault("params", _State())


def read_url(page: str) -> None:
    state = _state()
    state.on_screen = state.drawn if state.page == page else set()
    state.drawn, state.page = set(), None
    if not _is_behind():
        state.moved_from = {}
    state.url.begin(st.query_params.to_dict(), _went_back())


def _went_back() -> bool:
    context = get_script_run_ctx()
    return context is not None and context.is_history_navigation


def _is_behind() -> bool:
    """Whether the browser asked for this rerun before it had the last one's answer."""
    return not _went_back() and _state().url.was_replaced(st.query_params.to_dict())


def _is_echo(key: str) -> bool:
    """Every request reports every control. If the server has just moved one, as a click on a map
    fills the Selection box, a request that was already on its way looks like moving it back."""
    context = get_script_run_ctx()
    fragments = context.fragment_ids_this_run if context else None
    if fragments and ThreadState.get().fragment_id not in fragments:
        return True  # a real change would have rerun the part of the page that holds the control
    return _is_behind() and (key, st.session_state[key]) in _state().moved_from.items()


def write_url(page: str) -> None:
    _state().page = page
    if (url := _state().url.end(st.query_params.to_dict())) is not None:
        st.query_params.from_dict(url)


def get(name: str, default: str = "") -> str:
    return _state().url.get(name, default)


def peek(name: str) -> str:
    """Without putting it into this page's URL."""
    return _state().url.values.get(name, "")


def put(name: str, value: object) -> None:
    _state().url.values[name] = value if isinstance(value, str) else settings.as_text(value)
    if value == "":
        forget(name)


def forget(*names: str) -> None:
    _state().url.forget(*names)


def setting(name: str, default: Any = None) -> Any:
    """One of a run's settings. What the URL has wrong is taken as not given."""
    with suppress(GclvizError):
        return settings.parse(name, get(name)) if get(name) else default
    return default


def number[T](name: str, default: T, low: float, high: float) -> T:
    with suppress(ValueError):
        value: Any = type(default)(get(name))  # type: ignore[call-arg]
        if low <= value <= high:
            return value
    return default


def among[T](name: str, options: Sequence[T], default: T | None = None) -> T:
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
        if _is_echo(key):
            st.session_state[key] = value
            return
        _state().url.touched = True
        if (new := st.session_state[key]) is not None:
            on_change(new) if on_change else put(name, new)

    # Setting it needlessly would snap back a slider that is being dragged, or wipe what is typed.
    if key not in _state().on_screen or st.session_state.get(key) != value:
        _state().moved_from[key] = st.session_state.get(key)
        st.session_state[key] = value
    _state().drawn.add(key)
    return widget(
        *arguments, key=key, on_change=changed, **options, **_default(widget, value, arguments)
    )


def _default(widget: Callable[..., Any], value: Any, arguments: Sequence[Any]) -> dict[str, Any]:
    """The browser loads each kind of control when it first needs it. One that arrives after a
    second rerun reports its default as the visitor's choice, so that must be where it stands."""
    if widget == st.selectbox:
        return {"index": list(arguments[1]).index(value)} if value in arguments[1] else {}
    if widget in (st.select_slider, st.number_input, st.text_input, st.toggle):
        return {"value": value}
    return {"default": value} if widget == st.multiselect else {}


def choice[T](
    widget: Callable[..., Any],
    label: str,
    name: str,
    options: Sequence[T],
    default: T | None = None,
    **more: Any,
) -> T:
    value = among(name, options, default)
    shown(widget, name, value, label, options, **more)
    return value


def tabs(name: str, labels: Mapping[str, str]) -> tuple[str, Any]:
    """The open tab's key and container. The others are left empty, and so cost nothing."""
    key, keys = among(name, list(labels)), {label: key for key, label in labels.items()}
    places = shown(st.tabs, name, labels[key], list(keys), on_change=lambda to: put(name, keys[to]))
    return key, places[list(labels).index(key)]
