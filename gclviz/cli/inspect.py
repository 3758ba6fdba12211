"""`gclviz inspect`."""

import argparse
import json
from itertools import groupby
from typing import Any

from gclviz.cli.options import add_graph, chosen_graph


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_graph(parser)
    parser.add_argument("--json", action="store_true", help="print the same as JSON")


def run(arguments: argparse.Namespace) -> None:
    from gclviz.graphs.summary import summarise

    reading = chosen_graph(arguments)
    summary = summarise(reading.graph, reading.columns)
    print(json.dumps(summary) if arguments.json else "\n".join(_lines(summary)))


def _lines(summary: dict[str, Any]) -> list[str]:
    from gclviz.graphs.readers.wording import some

    facts = {k: v for k, v in summary.items() if k not in ("title", "columns", "notes")}
    lines = [summary["title"]]
    lines += [f"  {name.replace('_', ' '):<15}{_shown(value)}" for name, value in facts.items()]
    lines += ["Columns"] if summary["columns"] else []
    for (kind, role, detail), alike in groupby(
        summary["columns"], lambda column: (column["table"], column["role"], column["detail"])
    ):
        names = some([column["name"] for column in alike], 4)
        lines.append(f"  {kind:<7}{role:<8}{names}{detail and f' ({detail})'}")
    lines += ["Notes"] if summary["notes"] else []
    return lines + [f"  {note}" for note in summary["notes"]]


def _shown(value: Any) -> str:
    if isinstance(value, bool):
        return "yes" if value else "no"
    if isinstance(value, dict) and value:
        return ", ".join(f"{name}: {_shown(part)}" for name, part in value.items())
    return f"{round(value, 3):,}" if isinstance(value, int | float) else "none"
