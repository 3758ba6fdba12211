"""Who is at the other end of a browser: the host, or a guest known by a cookie."""

import secrets

import streamlit as st
from starlette.datastructures import MutableHeaders
from starlette.requests import HTTPConnection, Request
from starlette.responses import PlainTextResponse, RedirectResponse, Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from gclviz.storage.owners import HOST, is_key
from gclviz.ui.state.hosts import is_host_key, is_loopback, owner_of
from gclviz.ui.state.navigation import PAGES

COOKIE = "gclviz_visitor"
hosting = False  # set by --host, so that a room behind a proxy on this machine is still a room


def is_room() -> bool:
    return hosting or not is_loopback(st.get_option("server.address"))


def owner() -> str:
    if "owner" not in st.session_state:
        token = st.context.cookies.get(COOKIE) or secrets.token_urlsafe(16)
        st.session_state["owner"] = owner_of(token, st.context.headers, is_room())
    return st.session_state["owner"]


def is_host() -> bool:
    return owner() == HOST


def _cookie(token: str) -> str:
    return f"{COOKIE}={token}; Path=/; Max-Age=31536000; HttpOnly; SameSite=Lax"


async def admit_host(request: Request) -> Response:
    if not is_host_key(key := request.query_params.get("key", "")):
        return PlainTextResponse("This is not the host's link.", status_code=403)
    page, run = (request.query_params.get(name, "") for name in ("page", "run"))
    target = f"../{page}?run={run}" if page in PAGES and is_key(run) else "../"
    return RedirectResponse(target, headers={"set-cookie": _cookie(key)})


def with_cookie(app: ASGIApp) -> ASGIApp:
    """Middleware that gives a new browser its cookie, along with the page."""

    async def serve(scope: Scope, receive: Receive, send: Send) -> None:
        async def send_with_cookie(message: Message) -> None:
            if message["type"] == "http.response.start":
                headers = MutableHeaders(scope=message)
                if (
                    headers.get("content-type", "").startswith("text/html")
                    or message["status"] == 304
                ):
                    headers.append("set-cookie", _cookie(secrets.token_urlsafe(16)))
            await send(message)

        is_new = scope["type"] == "http" and COOKIE not in HTTPConnection(scope).cookies
        await app(scope, receive, send_with_cookie if is_new else send)

    return serve
