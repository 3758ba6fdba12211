"""`run.show()`: the dashboard in another process, so that a notebook stays free."""

import atexit
import importlib.util
import json
import os
import secrets
import socket
import subprocess
import sys
import time
import webbrowser
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import urlencode

import numpy as np

from gclviz.errors import GclvizError
from gclviz.files import atomic_write, home
from gclviz.graphs.graph import Graph
from gclviz.process import KEY_VARIABLE

_START_SECONDS, _FRAME_HEIGHT = 120, 780


@dataclass(frozen=True)
class _Server:
    process: "subprocess.Popen[bytes]"
    base: str  # the path that it serves under, with a slash at each end
    key: str


_servers: dict[int, _Server] = {}


def show(
    run_id: str,
    port: int | None,
    browser: bool,
    block: bool | None,
    jupyter_base: str | None = None,
    page: str = "conflict",
) -> str:
    in_notebook = "ipykernel" in sys.modules
    jupyter_base = jupyter_base or (_jupyter_base() if in_notebook else None)
    alive = [each for each, server in _servers.items() if server.process.poll() is None]
    port = port or (alive[0] if alive else _free_port())
    if port not in alive:
        proxied = f"/{jupyter_base}/proxy/absolute/{port}/" if jupyter_base else "/"
        _start(port, "".join(f"/{part}" for part in proxied.split("/") if part) + "/")
    server = _servers[port]
    address = f"http://localhost:{port}{server.base}{page}?run={run_id}"
    if server.base != "/":  # relative to Jupyter, under whatever name the browser knows it by
        query = urlencode({"key": server.key, "page": page, "run": run_id})
        address = f"{server.base}gclviz/host?{query}"
    if in_notebook:
        from IPython.display import IFrame, display

        display(IFrame(address, "100%", _FRAME_HEIGHT))
        return address
    print(f"gclviz: {address}", file=sys.stderr)
    if browser:
        webbrowser.open(address)
    if block or (block is None and not hasattr(sys, "ps1")):  # a prompt sets ps1
        server.process.wait()
    return address


def _jupyter_base() -> str | None:
    """The base URL of the Jupyter server that runs this kernel, if that can proxy a port."""
    if importlib.util.find_spec("jupyter_server_proxy") is None:
        return None
    from jupyter_server.serverapp import list_running_servers

    parent = os.environ.get("JPY_PARENT_PID")
    bases = (each["base_url"] for each in list_running_servers() if str(each["pid"]) == parent)
    return next(bases, os.environ.get("JUPYTERHUB_SERVICE_PREFIX"))


def _free_port() -> int:
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return probe.getsockname()[1]


def _start(port: int, base: str) -> None:
    command = [sys.executable, "-m", "gclviz", "--port", str(port), "--no-browser"]
    key = secrets.token_urlsafe(16)
    process = subprocess.Popen(
        [*command, "--base-path", base],
        stdout=subprocess.DEVNULL,
        env=os.environ | {KEY_VARIABLE: key},
    )
    _servers[port] = _Server(process, base, key)
    atexit.register(process.terminate)
    deadline = time.monotonic() + _START_SECONDS
    while process.poll() is None and time.monotonic() < deadline:
        with socket.socket() as probe:
            if probe.connect_ex(("127.0.0.1", port)) == 0:
                return
        time.sleep(0.1)
    raise GclvizError(f"The dashboard did not start on port {port}.")


def _selection_path(graph: Graph) -> Path:
    return home() / "selections" / f"{graph.fingerprint}.json"


def share_selection(graph: Graph, nodes: np.ndarray) -> None:
    """The dashboard leaves the host's selection here, for `Run.selection`."""
    with suppress(OSError), atomic_write(_selection_path(graph)) as file:
        file.write(json.dumps(nodes.tolist()).encode())


def shared_selection(graph: Graph) -> np.ndarray:
    with suppress(OSError, ValueError):
        return np.array(json.loads(_selection_path(graph).read_bytes()), np.int64)
    return np.empty(0, np.int64)
