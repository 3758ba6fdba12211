"""Options that several commands share."""

import argparse
from collections.abc import Collection
from typing import TYPE_CHECKING, Any

from gclviz.errors import GclvizError
from gclviz.registry import METHODS
from gclviz.settings import SPECS, parse

if TYPE_CHECKING:
    from gclviz.graphs.readers import Reading


def add_graph(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("graph", help="a catalogue name such as cora, or a graph file")
    parser.add_argument("--nodes", metavar="PATH", help="a node table, beside an edge table")
    parser.add_argument("--label", metavar="COLUMN", help="the column of classes; '' for none")
    for kind, roles in (("edge", "source, target, weight"), ("node", "id, label, feature, split")):
        parser.add_argument(
            f"--{kind}-column",
            metavar="NAME=ROLE",
            action="append",
            default=[],
            help=f"give a column a role: {roles} or ignore",
        )


def chosen_graph(arguments: argparse.Namespace) -> "Reading":
    """The graph that `add_graph`'s options name, with the roles of its columns."""
    from gclviz.graphs.loading import read
    from gclviz.graphs.readers import advising

    given = {"edges": arguments.edge_column, "nodes": arguments.node_column}
    columns = {kind: dict(t.rpartition("=")[::2] for t in texts) for kind, texts in given.items()}
    if any("" in roles for roles in columns.values()):
        raise GclvizError("A column's role is given as NAME=ROLE, such as calls=weight.")
    with advising("shell"):
        return read(arguments.graph, arguments.nodes, arguments.label, columns)


def add_settings(parser: argparse.ArgumentParser, names: Collection[str] | None = None) -> None:
    """An option per setting. `chosen_settings` reads them back."""
    group = parser.add_argument_group("settings (defaults depend on the method and the graph)")
    for name in SPECS if names is None else names:
        spec = SPECS[name]
        users = [info.name for info in METHODS.values() if name in info.setting_names]
        only = f" For {', '.join(users)}." if len(users) < len(METHODS) / 2 else ""
        shapes = {bool: "true|false", tuple: "A,B", int: "N", float: "X"}
        group.add_argument(
            f"--{name.replace('_', '-')}",
            metavar="|".join(spec.choices) or shapes[type(spec.default)],
            help=(spec.help + only).replace("%", "%%"),
        )


def chosen_settings(arguments: argparse.Namespace) -> dict[str, Any]:
    given = {name: getattr(arguments, name, None) for name in SPECS}
    return {name: parse(name, text) for name, text in given.items() if text is not None}
