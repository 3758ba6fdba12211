"""`gclviz`: the dashboard."""

import argparse
from pathlib import Path

from gclviz.errors import GclvizError
from gclviz.settings import suggest


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("path", nargs="?", metavar="RUN_FILE", type=Path, help="a run to open")
    parser.add_argument(
        "--host",
        metavar="ADDRESS",
        help="serve a room at this address (0.0.0.0 for all), keeping visitors' data apart",
    )
    parser.add_argument("--port", type=int, help="default: 8501, or the next free one")
    parser.add_argument("--base-path", metavar="PATH", help="serve under this path, for a proxy")
    parser.add_argument("--no-browser", action="store_true", help="do not open a browser")


def run(arguments: argparse.Namespace) -> None:
    if arguments.path:
        _take_in(arguments.path)
    import streamlit as st

    from gclviz.ui.app import server, shell
    from gclviz.ui.state import visitors

    options = server.configuration()
    if arguments.host:
        visitors.hosting, options["server.address"] = True, arguments.host
    if arguments.port is not None:
        if not 0 < arguments.port < 2**16:
            raise GclvizError(f"--port must be from 1 to 65535, not {arguments.port}.")
        options["server.port"] = arguments.port
    if arguments.base_path:
        options["server.baseUrlPath"] = arguments.base_path.strip("/")
    if arguments.no_browser:
        options["server.headless"] = True
    st.App(shell.main, **server.parts()).run(config=options)


def _take_in(path: Path) -> None:
    """The dashboard opens on the host's newest run, which this one then is."""
    if not path.exists():
        from gclviz.cli import COMMANDS

        raise GclvizError(f"{path} is neither a file nor a command. {suggest(str(path), COMMANDS)}")
    from gclviz.storage import owners, store

    with path.open("rb") as file:
        store.add_file(file, str(path), owners.HOST)
