"""What a lesson is made of."""

import inspect
from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cache
from typing import Any

from gclviz.errors import GclvizError
from gclviz.figures.style import Figure
from gclviz.lessons.training import Groups, Plan
from gclviz.settings import SPECS, as_text

Values = Mapping[str, Any]  # where a lesson's controls stand, by name


@dataclass(frozen=True)
class Control:
    """A few stops, so that a class asks for the same results again and again."""

    label: str
    options: tuple[Any, ...]
    default: Any
    term: str = ""  # whose definition is its help
    kind: str = "slider"  # or "buttons", or "several" for any number of the options

    def read(self, text: str) -> Any:
        """The value in a URL, however a person would write it: 2 for 2.0, or 9-0 for 0-9."""
        if not text.strip():
            return self.default
        if self.kind != "several":
            return self._option(text)
        pairs = ("-".join(sorted(pair.strip().split("-"))) for pair in text.split(","))
        return tuple(sorted({self._option(pair) for pair in pairs if pair}))

    def _option(self, text: str) -> Any:
        wanted: str | float = text.strip().lower()
        with suppress(ValueError):
            wanted = float(text)
        for option in self.options:
            if wanted in (option, as_text(option)):
                return option
        names = [f"{each:g}" if isinstance(each, float) else str(each) for each in self.options]
        stops = ", ".join(names if len(names) <= 10 else [*names[:2], "…", names[-1]])
        raise GclvizError(f"cannot be {text[:30]!r}. It takes {stops}.")


def setting(name: str, options: tuple[Any, ...], default: Any) -> Control:
    return Control(SPECS[name].label, options, default, name)


SEED = Control("Seed", tuple(range(100)), 0)
TAU = setting("tau", (0.05, 0.1, 0.2, 0.3, 0.5, 1.0, 2.0), 0.5)


@dataclass(frozen=True, eq=False)
class Slide:
    """All that a step shows beside its words."""

    figures: list[Figure]  # side by side
    equation: str  # LaTeX
    facts: dict[str, str]  # measured, to fill the step's text


@dataclass(frozen=True)
class Step:
    """`draw` and `trains` name the controls that they read as their parameters. A step that trains
    gets its `Progress` as `runs`, and is drawn again as that grows."""

    key: str
    draw: Callable[..., Slide]
    controls: tuple[str, ...]  # those that it shows
    trains: Callable[..., Groups] | None = None
    click: Callable[[Values, int], Values] | None = None  # what a click on a node changes
    widths: tuple[int, ...] = (1, 1)  # of its figures


@dataclass(frozen=True)
class SetUp:
    """A lesson's runs, and where the dashboard opens on the last of them."""

    plans: tuple[Plan, ...]
    page: str
    view: Values = field(default_factory=dict)


@dataclass(frozen=True)
class Lesson:
    key: str
    controls: Mapping[str, Control]
    steps: tuple[Step, ...]
    set_up: Callable[..., SetUp]

    @property
    def defaults(self) -> dict[str, Any]:
        return {name: control.default for name, control in self.controls.items()}


@cache
def _parameters(function: Callable[..., Any]) -> tuple[str, ...]:
    return tuple(inspect.signature(function).parameters)


def arguments(function: Callable[..., Any], values: Values) -> tuple[Any, ...]:
    """Only what `function` reads, so that no other control spoils its cache."""
    return tuple(values[name] for name in _parameters(function))


def call[T](function: Callable[..., T], values: Values) -> T:
    return function(*arguments(function, values))


def choosing(name: str) -> Callable[[Values, int], Values]:
    """For `Step.click`: the clicked node becomes the value of the control `name`."""
    return lambda values, node: {name: node}
