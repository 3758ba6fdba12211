"""Scripts that must be in force before Streamlit's own, and so go into the page itself."""

from collections.abc import AsyncIterable
from typing import cast

from starlette.datastructures import MutableHeaders
from starlette.middleware.base import BaseHTTPMiddleware, RequestResponseEndpoint
from starlette.requests import Request
from starlette.responses import Response, StreamingResponse
from starlette.types import Receive, Scope, Send

from gclviz.files import asset_text
from gclviz.ui.state.navigation import PAGES

_SCRIPTS = ("history.js", "load_plotly.js")


class WithFirstScripts(BaseHTTPMiddleware):
    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        is_page = scope.get("path", "-").rpartition("/")[2] in ("", *PAGES)
        await (super().__call__ if is_page else self.app)(scope, receive, send)

    async def dispatch(self, request: Request, call_next: RequestResponseEndpoint) -> Response:
        asked = MutableHeaders(scope=request.scope)
        for name in ("accept-encoding", "if-none-match", "if-modified-since"):
            del asked[name]  # so that the page comes whole, as plain text
        answer = cast(StreamingResponse, await call_next(request))
        if not answer.headers.get("content-type", "").startswith("text/html"):
            return answer
        page = b"".join([part async for part in cast(AsyncIterable[bytes], answer.body_iterator)])
        scripts = asset_text(*_SCRIPTS).encode()
        whole = Response(page.replace(b"</head>", b"<script>%b</script></head>" % scripts, 1))
        del answer.headers["content-length"]
        whole.status_code, whole.raw_headers = (
            answer.status_code,
            whole.raw_headers + answer.raw_headers,
        )
        return whole
