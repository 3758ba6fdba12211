"""`gclviz`: the dashboard."""

import argparse
import socket
from pathlib import Path

from gclviz.errors import GclvizError
from gclviz.settings import suggest

ROOM_UPLOAD_MB = 100


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("path", nargs="?", metavar="RUN_FILE", type=Path, help="a run to open")
    parser.add_argument(
        "--host",
        metavar="ADDRESS",
        help="serve a room at this address (0.0.0.0 for all), keeping visitors' data apart",
    )
    parser.add_argument("--port", type=int, help="default: 8501, or the next free one")
    parser.add_argument("--no-browser", action="store_true", help="do not open a browser")


def run(arguments: argparse.Namespace) -> None:
    if arguments.path:
        _take_in(arguments.path)
    import streamlit as st

    from gclviz.ui import server, shell, visitors

    options = server.configuration()
    if arguments.host:
        visitors.hosting, options["server.address"] = True, arguments.host
        options["server.maxUploadSize"] = ROOM_UPLOAD_MB
    options["server.port"] = _free_port(options["server.address"], arguments.port)
    if arguments.no_browser or arguments.host:
        options["server.headless"] = True
    # Streamlit's own greeting asks an outside service for this machine's public address.
    options["logger.hideWelcomeMessage"] = True
    for line in server.links(options["server.address"], options["server.port"]):
        print(line, flush=True)
    st.App(shell.main, **server.parts()).run(config=options)


def _take_in(path: Path) -> None:
    """The dashboard opens on the host's newest run, which this one then is."""
    if not path.exists():
        from gclviz.cli import COMMANDS

        raise GclvizError(f"{path} is neither a file nor a command. {suggest(str(path), COMMANDS)}")
    from gclviz.runs import claims, store

    with path.open("rb") as file:
        store.add_file(file, str(path), claims.HOST)


def _free_port(address: str, wanted: int | None) -> int:
    family = socket.AF_INET6 if ":" in address else socket.AF_INET
    for port in [wanted] if wanted else range(8501, 8601):
        try:
            socket.create_server((address, port), family=family).close()
            return port
        except (OSError, OverflowError) as error:
            reason = error
    raise GclvizError(f"Cannot listen on {address}, port {port}: {reason}")
