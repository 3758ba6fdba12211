"""Downloads, against a server on loopback that misbehaves as real ones do."""

import hashlib
import io
import threading
import zipfile
from dataclasses import replace
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

import gclviz
from gclviz import GclvizError
from gclviz.graphs import downloads
from gclviz.graphs.catalogue import CATALOGUE


def _archive():
    """In the layout of SNAP's, with the folder's name as they spell it."""
    content = io.BytesIO()
    with zipfile.ZipFile(content, "w") as file:
        file.writestr("lasftm_asia/lastfm_asia_edges.csv", "node_1,node_2\n0,1\n1,2\n")
        file.writestr("lasftm_asia/lastfm_asia_target.csv", "id,target\n0,8\n1,3\n2,8\n")
        file.writestr("lasftm_asia/lastfm_asia_features.json", '{"2": [0, 4], "0": [], "1": [1]}')
    return content.getvalue()


ARCHIVE = _archive()


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        manner = self.path.split("/")[1]
        self.server.asked.append(manner)
        if manner == "moved":
            self.send_response(302)
            self.send_header("Location", self.path.replace("moved", "whole"))
            return self.end_headers()
        if manner == "gone":
            return self.send_error(404)
        body = b"<html>Account suspended</html>" if manner == "parked" else ARCHIVE
        self.send_response(200)
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body[:100] if manner in ("short", "hangs") else body)
        if manner == "hangs":
            self.server.over.wait(20)

    def log_message(self, *_):
        pass


@pytest.fixture
def served(monkeypatch):
    server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
    server.asked, server.over = [], threading.Event()
    threading.Thread(target=server.serve_forever, args=(0.01,)).start()

    def point(manner, key="lastfm-asia"):
        checksums = (hashlib.sha256(ARCHIVE).hexdigest(),) if key == "lastfm-asia" else ()
        url = f"http://127.0.0.1:{server.server_port}/{manner}"
        monkeypatch.setitem(CATALOGUE, key, replace(CATALOGUE[key], url=url, checksums=checksums))
        return server.asked

    yield point
    server.over.set()
    server.shutdown()
    server.server_close()


def test_a_redirect_is_followed_and_the_file_is_fetched_once(served):
    asked = served("moved")
    graph = gclviz.load("lastfm-asia")
    assert graph.edges.tolist() == [[0, 1], [1, 2]] and graph.labels.tolist() == [1, 0, 1]
    assert graph.x.tolist() == [[0, 0, 0, 0, 0], [0, 1, 0, 0, 0], [1, 0, 0, 0, 1]]
    assert gclviz.load("lastfm-asia").fingerprint == graph.fingerprint
    assert asked == ["moved", "whole"]


@pytest.mark.parametrize("key", ["lastfm-asia", "photo"])
@pytest.mark.parametrize(
    ("manner", "cause"), [("short", "IncompleteRead"), ("hangs", "timed out"), ("gone", "404")]
)
def test_a_bad_download_names_its_cause_and_leaves_nothing(
    served, home, monkeypatch, key, manner, cause
):
    monkeypatch.setattr(downloads, "PATIENCE", 0.5 if manner == "hangs" else 30)
    served(manner, key)
    with pytest.raises(GclvizError, match=f"could not be downloaded.*{cause}"):
        gclviz.load(key)
    assert not [path for path in home.rglob("*") if path.is_file()]


def test_a_page_in_place_of_the_file_is_refused_and_a_second_try_works(served):
    served("parked")
    with pytest.raises(GclvizError, match="checksum"):
        gclviz.load("lastfm-asia")
    served("whole")
    assert gclviz.load("lastfm-asia").num_nodes == 3
