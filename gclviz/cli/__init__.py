"""The `gclviz` command. Each command is a module with `add_arguments` and `run`, which imports
torch only inside `run`, so that `--help` is instant."""

import argparse
import importlib
import sys
from collections.abc import Sequence
from pathlib import Path

from gclviz import __version__, tune_process
from gclviz.errors import GclvizError
from gclviz.plugins import load_plugin

COMMANDS = {
    "train": "Train a model, and print its scores.",
    "sweep": "Train a grid of settings over several seeds, and compare them.",
    "reproduce": "Run the papers' tables again, and print published beside measured.",
    "diagnose": "Check a saved run for collapse, over-smoothing and other faults.",
    "inspect": "Show what is in a graph, and how its file was read.",
    "export": "Write a saved run's tables, learned graph and report.",
    "prepare": "Download graphs and warm everything up, ahead of a class.",
}


def _parser(command: str | None) -> argparse.ArgumentParser:
    if command:
        return argparse.ArgumentParser(
            f"gclviz {command}", description=COMMANDS[command], allow_abbrev=False
        )
    listing = "\n".join(f"  gclviz {name:<11}{about}" for name, about in COMMANDS.items())
    parser = argparse.ArgumentParser(
        "gclviz",
        description="Open the dashboard.",
        epilog=f"other commands, each with its own --help:\n{listing}",
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    parser.add_argument("--version", action="version", version=f"gclviz {__version__}")
    return parser


def main(argv: Sequence[str] | None = None) -> int:
    tune_process()
    words = list(sys.argv[1:] if argv is None else argv)
    command = words.pop(0) if words and words[0] in COMMANDS else None
    # A Windows pipe cannot encode τ. A stand-in character is better than a crash.
    sys.stdout.reconfigure(errors="backslashreplace")  # type: ignore[union-attr]
    module, parser = importlib.import_module(f"gclviz.cli.{command or 'serve'}"), _parser(command)
    plugins = argparse.ArgumentParser(add_help=False, allow_abbrev=False)
    for each in (plugins, parser):
        about = "a Python file that registers your own method"
        each.add_argument("--plugin", metavar="FILE", type=Path, action="append", help=about)
    try:
        # First, because a plugin's settings become options.
        for path in plugins.parse_known_args(words)[0].plugin or ():
            load_plugin(path)
        module.add_arguments(parser)
        module.run(parser.parse_args(words))
    except (GclvizError, OSError) as error:
        print(f"gclviz: {error}", file=sys.stderr)
        return 1
    except KeyboardInterrupt:
        return 130
    return 0
