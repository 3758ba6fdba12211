import socket
from types import SimpleNamespace

import pytest
from streamlit import config

from gclviz.ui.app import server
from gclviz.ui.state import hosts


def test_by_default_it_is_private_and_silent():
    options = server.configuration()
    assert hosts.is_loopback(options["server.address"])
    assert options["browser.gatherUsageStats"] is False
    assert server.links("127.0.0.1", 8501) == [("gclviz is at", "http://127.0.0.1:8501")]


def test_a_room_on_every_address_prints_those_that_a_class_can_reach(monkeypatch):
    def card(address):
        return [SimpleNamespace(family=socket.AF_INET, address=address)]

    cards = {"lo": card("127.0.0.1"), "wifi": card("192.0.2.7")}
    monkeypatch.setattr(server.psutil, "net_if_addrs", lambda: cards)
    assert [link for _, link in server.links("0.0.0.0", 8502)] == [
        "http://192.0.2.7:8502/learn",
        f"http://192.0.2.7:8502/gclviz/host?key={hosts.host_key()}",
    ]


def test_links_hold_the_base_path():
    assert server.links("127.0.0.1", 1, "/a/b/") == [("gclviz is at", "http://127.0.0.1:1/a/b")]
    assert server.links("192.0.2.7", 1, "a")[-1][1].startswith("http://192.0.2.7:1/a/gclviz/host?")


@pytest.mark.parametrize(
    ("address", "given", "expected"),
    [("127.0.0.1", 1024, 1024), ("192.0.2.7", 1024, 100), ("192.0.2.7", 300, 300)],
)
def test_a_room_limits_uploads_however_it_was_started(monkeypatch, address, given, expected):
    for name, value in (("server.address", address), ("server.maxUploadSize", given)):
        monkeypatch.setattr(config.get_config_options()[name], "_get_val_func", lambda v=value: v)
    server._limit_uploads()
    assert config.get_option("server.maxUploadSize") == expected


def test_there_is_room_for_the_files_of_the_sessions_that_streamlit_keeps():
    resource = pytest.importorskip("resource")
    before = resource.getrlimit(resource.RLIMIT_NOFILE)
    try:
        resource.setrlimit(resource.RLIMIT_NOFILE, (256, before[1]))
        server._allow_open_files()
        assert resource.getrlimit(resource.RLIMIT_NOFILE)[0] == min(4096, before[1])
    finally:
        resource.setrlimit(resource.RLIMIT_NOFILE, before)
