"""The roles that columns take, and the user's say in them."""

import shlex
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass
from typing import Literal

from gclviz.errors import GclvizError
from gclviz.graphs.graph import Graph
from gclviz.graphs.readers import names
from gclviz.graphs.readers.wording import quoted, some

ROLES = {
    "edges": ("source", "target", "weight", "ignore"),
    "nodes": ("id", "label", "feature", "split", "ignore"),
}
type Choices = Mapping[str, Mapping[str, str]]  # table → column → role
type Label = str | Literal[False] | None
type Interface = Literal["python", "shell", "page"]

_interface: ContextVar[Interface] = ContextVar("interface", default="python")


@dataclass(frozen=True)
class Column:
    table: str  # a key of ROLES
    name: str
    role: str
    detail: str = ""  # how a feature was encoded, or why the column was ignored


@dataclass(frozen=True)
class Reading:
    graph: Graph
    columns: tuple[Column, ...]


class ColumnError(GclvizError):
    """A failure after the tables were parsed. A page can offer `columns` for another try."""

    def __init__(self, message: str, columns: Iterable[Column] = ()) -> None:
        super().__init__(message)
        self.columns = tuple(columns)


@contextmanager
def advising(interface: Interface) -> Iterator[None]:
    """Inside, a refusal says how to choose a role there, and not in Python."""
    token = _interface.set(interface)
    try:
        yield
    finally:
        _interface.reset(token)


def how_to(table: str, roles: Mapping[str, str]) -> str:
    """How the user gives columns these roles, as a command that can end a sentence."""
    if _interface.get() == "page":
        settings = " and ".join(f"{quoted(name)} to {role}" for name, role in roles.items())
        return f"set {settings} under {table[:-1].title()} columns, below"
    if _interface.get() == "shell":
        options = ([f"--{table[:-1]}-column", f"{name}={role}"] for name, role in roles.items())
        return "add " + " ".join(map(shlex.join, options))
    return f"pass columns={ {table: dict(roles)} }"


def checked_choices(choices: Choices | None) -> Choices:
    choices = choices or {}
    if choices.keys() - ROLES.keys() or not all(isinstance(c, Mapping) for c in choices.values()):
        raise GclvizError("columns= takes {'edges': {column: role}, 'nodes': {column: role}}.")
    return choices


def chosen_roles(
    table: str, columns: Iterable[str], choices: Choices, label: Label = None
) -> dict[str, str]:
    """The user's roles for one table, under the columns' own spelling."""
    present = list(columns)
    wanted = dict(choices.get(table, {}))
    if label is not None:
        wanted = {name: "ignore" if role == "label" else role for name, role in wanted.items()}
    chosen, exact = {}, set(present)
    for name, role in (wanted | ({label: "label"} if label else {})).items():
        alike = [name] if name in exact else names.among(present, [names.key(str(name))])
        if not alike:
            known = f"Choose from {some(present, 12)}." if present else "It has no node table."
            raise GclvizError(f"The graph's {table} have no column {quoted(str(name))}. {known}")
        if role not in ROLES[table]:
            raise GclvizError(f"A column of {table} is one of {some(ROLES[table], 5)}: not {role}.")
        chosen[alike[0]] = role
    for role in ("source", "target", "weight", "id", "label"):
        if len(holders := holding(chosen, role)) > 1:
            raise GclvizError(f"Only one column can be the {role}: {some(holders)} are chosen.")
    return chosen


def holding(roles: Mapping[str, str], role: str) -> list[str]:
    return [name for name, held in roles.items() if held == role]


def role_of(columns: Iterable[Column], role: str) -> str | None:
    """The name of the first column that has the role."""
    return next((column.name for column in columns if column.role == role), None)


def ignored_notes(columns: Iterable[Column]) -> list[str]:
    groups: dict[tuple[str, str], list[str]] = {}
    for column in columns:
        if column.role == "ignore":
            groups.setdefault((column.table, column.detail), []).append(column.name)
    return [
        f"Ignored {table[:-1]} column{'s' if len(group) > 1 else ''} {some(group, 8)}: {reason}."
        for (table, reason), group in groups.items()
    ]
