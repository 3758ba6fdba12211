"""Options that several commands share."""

import argparse
from collections.abc import Collection
from typing import Any

from gclviz.registry import METHODS
from gclviz.settings import DEFAULTS, SPECS, parse


def add_graph(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("graph", help="a catalogue name such as cora, or a graph file")
    parser.add_argument("--nodes", metavar="PATH", help="a node table, beside an edge table")
    parser.add_argument("--label", metavar="COLUMN", help="the column that holds the classes")


def add_settings(parser: argparse.ArgumentParser, names: Collection[str] = tuple(SPECS)) -> None:
    """An option per setting. `chosen_settings` reads them back."""
    group = parser.add_argument_group("settings (defaults depend on the method and the graph)")
    for name in names:
        spec = SPECS[name]
        users = [info.name for info in METHODS.values() if name in info.setting_names]
        only = f" For {', '.join(users)}." if len(users) < len(METHODS) / 2 else ""
        shapes = {bool: "true|false", tuple: "A,B", int: "N", float: "X"}
        group.add_argument(
            f"--{name.replace('_', '-')}",
            metavar="|".join(spec.choices) or shapes[type(getattr(DEFAULTS, name))],
            help=(spec.help + only).replace("%", "%%"),
        )


def chosen_settings(arguments: argparse.Namespace) -> dict[str, Any]:
    given = {name: getattr(arguments, name, None) for name in SPECS}
    return {name: parse(name, text) for name, text in given.items() if text is not None}
