"""`gclviz diagnose`."""

import argparse
import textwrap
from pathlib import Path

from gclviz.process import importing


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("run", metavar="RUN_FILE", type=Path, help="from `run.save` or `--out`")
    parser.add_argument("--json", action="store_true", help="print the checks as JSON")


def run(arguments: argparse.Namespace) -> None:
    with importing():
        from gclviz.storage.run_file import open_run

    table = open_run(arguments.run).diagnose()
    if arguments.json:
        print(table.to_json(orient="index"))
        return
    for status in ("warn", "ok", "unknown"):
        for check, message in table.loc[table["status"] == status, "message"].items():
            lead = f"{status:<9}{check:<18}"
            print(
                textwrap.fill(message, 100, initial_indent=lead, subsequent_indent=" " * len(lead))
            )
