"""`gclviz --host`: visitors' data stays apart, unless the host publishes theirs."""

import random
import re
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import gclviz
from benchmarks.driver import GCLVIZ, serve
from benchmarks.student import attending
from tests.browser.proxy import nginx
from tests.browser.test_own_data import upload
from tests.browser.test_saving import download
from tests.samples import eventually


def train_on_upload(visitor, path):
    note = "x" * 150_000  # which takes the file past nginx's own limit
    rows = (f"{path.stem}{n},{path.stem}{n + 1},{note}\n" for n in range(9))
    path.write_text("source,target,note\n" + "".join(rows))
    visitor.open("/data")
    upload(visitor, "Bring your own graph", path)
    visitor.press("Use this graph")
    visitor.wait_for("no run yet")
    visitor.press("Train")
    visitor.wait_for("There is no score")
    visitor.go("Conflict", "graph")
    return visitor.page.url.removeprefix(visitor.url)


def test_visitors_stay_apart_and_the_host_can_publish_through_a_proxy_or_not(visit, tmp_path):
    options = ["--host", "127.0.0.1", "--base-path", "/gcl"]
    with serve(tmp_path / "room", GCLVIZ, options) as room, nginx(tmp_path, room.url) as port:
        server = replace(room, url=f"{room.url}/gcl")
        proxy = replace(room, url=f"http://class.localhost:{port}/gcl")
        teacher, ann, bob = visit(proxy), visit(proxy), visit(server)
        eventually(lambda: "Behind a proxy" in server.log.read_text())
        printed = server.log.read_text()
        assert f"For the class:  {server.url}/learn" in printed
        assert bob.context.request.get(f"{server.url}/gclviz/host?key=guess").status == 403
        own_link = re.search(r"For you alone:  (\S+)", printed)[1]
        assert own_link == server.url + re.search(r"its address:  (\S+)", printed)[1]
        teacher.page.goto(own_link.replace(server.url, proxy.url))
        anns_link = train_on_upload(ann, tmp_path / "diary.csv")
        teachers_link = train_on_upload(teacher, tmp_path / "lecture.csv")

        for other, link in ((bob, anns_link), (bob, teachers_link), (teacher, anns_link)):
            other.open(link)
            other.wait_for("is someone else's")
            assert "diary" not in other.text()
        bob.open(f"/data?graph={tmp_path / 'diary.csv'}")
        bob.wait_for("There is no graph")
        bob.open("/runs")
        bob.wait_for("There is no run yet")
        ann.open("/runs")
        assert "Publish" not in ann.text()
        file = download(ann, ann.page.get_by_role("button", name="The run").click)
        assert gclviz.open_run(file.path()).graph.names[0] == "diary0"
        ann.open(anns_link, "graph")

        teacher.open("/runs")
        teacher.press("Publish")
        teacher.wait_for("Unpublish")
        bob.open(teachers_link, "graph")
        bob.go("Runs")
        assert bob.page.get_by_role("button", name="Delete").is_disabled()
        assert bob.page.get_by_role("textbox", name="Name", exact=True).is_disabled()
        teacher.press("Delete")
        teacher.press("Delete it")
        bob.open(teachers_link)
        bob.wait_for("is someone else's")


def test_thirty_visitors_share_one_first_run_and_all_get_their_lesson(tmp_path):
    def attend(number):
        with attending(server.url) as student:
            student.open("")
            eventually(
                lambda: student.wait(1) or any(e.HasField("metric") for e in student.elements), 180
            )
            student.open("learn")
            student.move_a_control(random.Random(number))
            charts = {each.bidi_component.json for each in student.elements}
        return student.errors, charts

    with serve(tmp_path, GCLVIZ, ["--host", "127.0.0.1"]) as server, ThreadPoolExecutor(30) as room:
        errors, charts = zip(*room.map(attend, range(30)), strict=True)
    assert not any(errors) and len(set.union(*charts)) > 2
    assert len(list((tmp_path / "runs").iterdir())) == 1
    assert len(list((tmp_path / "owners").iterdir())) == 30
    assert "Traceback" not in server.log.read_text()
