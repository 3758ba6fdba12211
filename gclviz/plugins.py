"""Users' own methods: `gclviz.register`, and the files that `--plugin` names."""

import math
import re
import runpy
import sys
import uuid
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from typing import Any

from gclviz.errors import GclvizError
from gclviz.registry import METHODS, MethodInfo, method_info, with_functions
from gclviz.settings import DEFAULTS, SPECS, Spec

_BUILT_IN = dict(METHODS)
# A method that starts from the bare `Method`: an encoder, two views, and a loss of its own.
_BARE = MethodInfo("", "", "base:Method", "training labels encoder views", "", like="grace")
_OWN_GROUP = "own"


def register[M: (type, str)](
    method: M,
    *,
    name: str | None = None,
    loss: Callable[..., Any] | None = None,
    augment: Callable[..., Any] | None = None,
    encoder: Callable[[int], Any] | None = None,
) -> M:
    """Add a method, which `train`, `sweep` and the dashboard then take by its name.

    `method` is a subclass of `gclviz.Method`, or a built-in method's name with functions to put in
    its place. docs/own-models.md is the guide. It returns `method`, and so works as a decorator.
    """
    base = method_info(method) if isinstance(method, str) else _of_class(method)
    title = name or getattr(method, "name", None) or getattr(method, "__name__", "")
    key = title.lower()
    if not re.fullmatch(r"[a-z][\w-]*", key):
        raise GclvizError(f"A method needs a name of letters, digits and dashes, not {title!r}.")
    if key in (*_BUILT_IN, "embeddings", "watched"):
        raise GclvizError(f"{key} is one of gclviz's own methods. Give yours another name.")
    info = with_functions(
        base, {"loss": loss, "augment": augment} | ({"encoder": encoder} if encoder else {})
    )[0]
    summary = info.summary if isinstance(method, type) else f"{info.title}."
    like, salt = base.like or base.name, uuid.uuid4().hex
    add(replace(info, name=key, title=title, summary=summary, like=like, salt=salt))
    return method


def _of_class(method: type) -> MethodInfo:
    """It takes the settings and presets of the nearest built-in method that it extends."""
    from gclviz.methods.base import Method

    if not (isinstance(method, type) and issubclass(method, Method)):
        raise GclvizError("register takes a subclass of gclviz.Method, or a method's name.")
    trained = {info.source: info for info in _BUILT_IN.values() if "training" in info.groups}
    sources = (
        f"{c.__module__.removeprefix('gclviz.methods.')}:{c.__name__}" for c in method.__mro__
    )
    base = next((trained[each] for each in sources if each in trained), _BARE)
    has_own_loss = any(
        "loss" in vars(c) for c in method.__mro__ if not c.__module__.startswith("gclviz.")
    )
    traits = [each for each in base.traits.split() if each != "infonce" or not has_own_loss]
    return replace(
        base,
        summary=(method.__doc__ or "Your own method.").strip().partition("\n")[0],
        traits=" ".join(traits),
        own_settings=dict(method.own_settings),
        code={"class": method},
    )


def add(info: MethodInfo) -> None:
    """Make a user's method, and its settings, known in this process."""
    SPECS.update({name: _spec(info, name, value) for name, value in info.own_settings.items()})
    METHODS[info.name] = info


def _spec(info: MethodInfo, name: str, default: Any) -> Spec:
    if name in vars(DEFAULTS) or name in ("loss", "augment") or not name.isidentifier():
        raise GclvizError(f"{name!r} cannot be the name of a new setting. It is taken, or no word.")
    if not isinstance(default, bool | int | float):
        raise GclvizError(f"The default of {name} must be a number or a bool, not {default!r}.")
    return Spec(_OWN_GROUP, name, f"A setting of {info.title}.", -math.inf, default=default)


def load_plugin(path: Path) -> None:
    """Run a Python file that calls `register`. Only the person who starts gclviz can name one."""
    if not path.is_file():
        raise GclvizError(f"The plugin {path} is not a file.")
    before = dict(METHODS)
    sys.path.append(str(path.resolve().parent))  # so that it can import its neighbours
    runpy.run_path(str(path), run_name=f"gclviz_plugin_{path.stem}")
    if before == METHODS:
        raise GclvizError(f"{path} registered no method. It must call gclviz.register.")
