"""What surrounds the pages: routes, cookies, start-up and shut-down."""

import os
import socket
import sys
import threading
import tomllib
import webbrowser
from collections.abc import AsyncIterator, Iterator
from contextlib import asynccontextmanager, suppress
from typing import Any

import psutil
import streamlit as st
from starlette.middleware import Middleware
from starlette.requests import Request
from starlette.responses import FileResponse, PlainTextResponse, RedirectResponse, Response
from starlette.routing import Route
from streamlit import config

from gclviz.errors import GclvizError
from gclviz.files import RESOURCES, plotly_script
from gclviz.ui.app import engine
from gclviz.ui.app.first_scripts import WithFirstScripts
from gclviz.ui.state import hosts, visitors
from gclviz.ui.state.navigation import PAGES

ROOM_UPLOAD_MB = 100
_OPEN_FILES = 4096


async def _plotly(request: Request) -> Response:
    return FileResponse(plotly_script(), headers={"cache-control": "max-age=86400"})


def _figure(request: Request) -> Response:
    engine.wait()
    from gclviz.ui.state.following import figure_at

    try:
        figure = figure_at(request.path_params["token"], request.query_params)
    except GclvizError as error:
        return PlainTextResponse(str(error), status_code=404)
    return Response(figure, media_type="application/json", headers={"cache-control": "no-store"})


async def _to_first_page(request: Request) -> Response:
    """Streamlit serves its default page only at the root, though every other is at its name."""
    return RedirectResponse(f"./?{request.url.query}")


def _limit_uploads() -> None:
    """In a room, however it was started, unless its host has chosen another size."""
    option = "server.maxUploadSize"
    if visitors.is_room() and st.get_option(option) == configuration()[option]:
        config.set_option(option, ROOM_UPLOAD_MB)


def _allow_open_files() -> None:
    """Streamlit keeps up to 128 closed sessions in case they reconnect, each with an event loop of
    three files. macOS starts a process with room for 256."""
    if sys.platform != "win32":
        import resource

        soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
        if 0 <= soft < _OPEN_FILES:
            allowed = _OPEN_FILES if hard == resource.RLIM_INFINITY else min(_OPEN_FILES, hard)
            resource.setrlimit(resource.RLIMIT_NOFILE, (allowed, hard))


@asynccontextmanager
async def _lifespan(app: st.App) -> AsyncIterator[None]:
    if os.environ.get("GCLVIZ_DEVICE") == "mps":  # see `pick_device`
        os.environ["GCLVIZ_DEVICE"] = "cpu"
        print("The pages use the CPU. To train on MPS, choose it under Settings on Train.")
    _limit_uploads()
    _allow_open_files()
    sys.setswitchinterval(0.001)  # or training waits 5 ms for the interpreter after each operation
    address, port, base = (st.get_option(f"server.{n}") for n in ("address", "port", "baseUrlPath"))
    shown = links(address or "0.0.0.0", port, base)
    print(*(f"{who}  {link}" for who, link in shown), sep="\n", flush=True)
    with suppress(GclvizError):  # a home that cannot be written has no key
        print(
            f"Behind a proxy, you are a guest until you add this to its address:  {_host_path()}",
            flush=True,
        )
    if not st.get_option("server.headless"):  # Streamlit opens no browser for an st.App
        threading.Thread(target=webbrowser.open, args=(shown[-1][1],), daemon=True).start()
    engine.start(visitors.is_room())
    yield
    engine.stop()


def _on_error(error: Exception) -> bool:
    st.error(
        "Something went wrong on this page. Your runs are safe. The server's log has the cause.",
        icon=":material/error:",
    )
    return True


def parts() -> dict[str, Any]:
    """The arguments of `st.App`."""
    return {
        "routes": [
            Route("/{base:path}gclviz/plotly.min.js", _plotly),
            Route("/{base:path}gclviz/figure/{token}", _figure),
            Route("/{base:path}gclviz/host", visitors.admit_host),
            Route(f"/{PAGES[0]}", _to_first_page),
            Route(f"/{{base:path}}/{PAGES[0]}", _to_first_page),
        ],
        "middleware": [Middleware(visitors.with_cookie), Middleware(WithFirstScripts)],
        "lifespan": _lifespan,
        "on_script_error": _on_error,
    }


def configuration() -> dict[str, Any]:
    """.streamlit/config.toml under dotted names, since an installed package has no such folder
    where Streamlit looks."""

    def flattened(table: dict[str, Any], prefix: str) -> Iterator[tuple[str, Any]]:
        for name, value in table.items():
            if isinstance(value, dict):
                yield from flattened(value, f"{prefix}{name}.")
            else:
                yield prefix + name, value

    text = (RESOURCES / ".streamlit" / "config.toml").read_text(encoding="utf-8")
    return dict(flattened(tomllib.loads(text), ""))


def links(address: str, port: int, base: str = "") -> list[tuple[str, str]]:
    """Captions and addresses of the dashboard. The last is the host's own."""
    names = [f"[{address}]" if ":" in address else address]
    if address in ("0.0.0.0", "::"):
        found = (each for card in psutil.net_if_addrs().values() for each in card)
        own = [each.address for each in found if each.family == socket.AF_INET]
        names = [name for name in own if not hosts.is_loopback(name)] or ["localhost"]
    roots = [f"http://{name}:{port}/{base.strip('/')}".rstrip("/") for name in names]
    if not visitors.hosting and hosts.is_loopback(address):
        return [("gclviz is at", roots[0])]
    for_class = [("For the class:", f"{root}/learn") for root in roots]
    return [*for_class, ("For you alone:", roots[0] + _host_path())]


def _host_path() -> str:
    return f"/gclviz/host?key={hosts.host_key()}"
