"""Who is the host. The server needs this before it has loaded torch."""

import hashlib
import ipaddress
import os
import secrets
from collections.abc import Mapping
from contextlib import suppress
from urllib.parse import urlsplit

from gclviz.files import atomic_write, home, writing_home
from gclviz.process import KEY_VARIABLE
from gclviz.storage.owners import HOST

_PROXY_HEADERS = ("Forwarded", "X-Forwarded-For", "X-Forwarded-Host", "X-Real-Ip")


def host_key() -> str:
    """The secret in the host's link. Deleting its file makes a new one."""
    path = home() / "host.key"
    if not path.exists() or not path.read_bytes().strip():
        with writing_home(), atomic_write(path) as file:
            file.write(secrets.token_urlsafe(16).encode())
        path.chmod(0o600)
    return path.read_text(encoding="utf-8").strip()


def is_host_key(token: str) -> bool:
    keys = filter(None, (os.environ.get(KEY_VARIABLE), host_key()))
    return any(secrets.compare_digest(token.encode(), key.encode()) for key in keys)


def is_loopback(address: str | None) -> bool:
    with suppress(ValueError):
        return address == "localhost" or ipaddress.ip_address(address or "").is_loopback
    return False


def is_direct(headers: Mapping[str, str]) -> bool:
    """Under another name, a request came through a proxy or tunnel, or from a rebound domain."""
    host = headers.get("Host", "")
    names = urlsplit(f"//{host}").hostname, urlsplit(headers.get("Origin", f"//{host}")).hostname
    return all(map(is_loopback, names)) and not any(name in headers for name in _PROXY_HEADERS)


def owner_of(token: str, headers: Mapping[str, str], is_room: bool) -> str:
    """Who sent a request, from its cookie's token and its headers."""
    if (is_direct(headers) and not is_room) or is_host_key(token):
        return HOST
    return hashlib.sha256(token.encode()).hexdigest()[:24]
