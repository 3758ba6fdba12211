"""Back, zooms, playback, fingers and narrow windows."""

import re

import pytest

from tests.browser.test_answers import search, stored
from tests.browser.test_main_path import COLOURS, SMALL, ZOOM

CUT_OFF = """[...document.querySelectorAll(
    '[data-testid=stMain] :is(.katex-html, [data-testid=stMetricValue] > div, table)')]
  .filter((each) => {
    const { right } = (each.lastElementChild ?? each).getBoundingClientRect();
    return right > innerWidth || each.scrollWidth > each.parentElement.clientWidth + 2;
  }).map((each) => each.textContent)"""


@pytest.fixture
def run(server, monkeypatch):
    return stored(server, monkeypatch, "generated:nodes=100,seed=73", epochs=6)


def back(visitor, words):
    visitor.page.wait_for_timeout(500)  # as long as the quickest hand takes
    visitor.page.go_back()
    visitor.wait_for(words)
    visitor.settle()


def click_cell(visitor, row, x=90, height=30):
    table = visitor.page.locator('[data-testid="stDataFrame"]').first
    table.click(position={"x": x, "y": 35 + height * (row + 0.5)})
    visitor.settle()


def test_each_step_is_one_press_of_back(visit, run):
    visitor = visit()
    visitor.open(f"/?run={run.id}", "live")
    entries = visitor.page.evaluate("history.length")
    visitor.go("Conflict", "graph")
    click_cell(visitor, 0)
    chosen = visitor.page.url
    visitor.press("Clear selection")
    click_cell(visitor, 0)
    assert visitor.page.url == chosen and "node=" in chosen
    visitor.go("Clusters", "prototypes")
    visitor.press("Members")
    assert "cluster=" in visitor.page.url
    assert visitor.page.evaluate("history.length") == entries + 6 == 8
    back(visitor, "Cluster sizes")
    back(visitor, "Where are the hotspots?")
    assert visitor.page.url == chosen
    back(visitor, "the top hotspot")

    visitor.open(f"{SMALL}&epochs=90000&seed=9")
    visitor.press("Train")
    visitor.go("Conflict", "graph")
    visitor.go("Train", "live")
    visitor.press("Stop")
    visitor.wait_for("Stopped early")
    back(visitor, "Where are the hotspots?")
    assert "Stopped early" in visitor.text() and "deleted" not in visitor.text()


def test_a_page_follows_training(visit):
    visitor = visit()
    visitor.open(f"{SMALL}&epochs=90000&seed=10")
    visitor.press("Train")
    visitor.go("Conflict", "graph")
    visitor.wait_for("Unfinished, at epoch 0")
    other = visit()
    other.open(visitor.page.url.removeprefix(visitor.url).replace("conflict", ""), "live")
    other.press("Pause")  # which takes a snapshot
    visitor.page.get_by_text("Unfinished, at epoch 0").wait_for(state="detached")
    other.press("Stop")


def test_a_zoom_ends_with_its_data_and_playback_keeps_its_place(visit, run, server, monkeypatch):
    other = stored(server, monkeypatch, "generated:nodes=100,seed=74", epochs=6)
    visitor = visit(viewport={"width": 1280, "height": 2000})
    visitor.open(f"/?run={run.id}", "loss")
    whole = visitor.plot("loss", ZOOM)
    visitor.drag("loss", (0.4, 0.25), (0.9, 0.6))
    assert visitor.plot("loss", ZOOM) != whole
    visitor.choose("Graph", other.graph.name.partition(",")[2])
    assert visitor.plot("loss", ZOOM) == pytest.approx(whole, rel=0.01)

    visitor.go("Conflict", "degree")
    visitor.drag("degree", (0.3, 0.2), (0.7, 0.5))
    assert not visitor.plot("degree", "plot.layout.yaxis.autorange")
    visitor.press("lift")
    assert visitor.plot("degree", "plot.layout.yaxis.autorange")

    visitor.go("Embeddings", "embedding")
    visitor.press("playback")
    player = visitor.chart("embedding").locator("output")
    visitor.chart("embedding").get_by_role("button", name="Step").click()
    search(visitor, "5")
    assert player.inner_text() == "Epoch 0"
    assert visitor.page.get_by_role("slider", name="Epoch").count() == 1


def test_a_phone_and_a_small_laptop_show_every_number_and_a_tap_counts_once(visit, run):
    phone = visit(viewport={"width": 390, "height": 800}, has_touch=True, is_mobile=True)
    phone.open(f"/?run={run.id}", "live")
    for label in ("Test accuracy", "Raw-feature baseline"):
        assert phone.page.locator(".st-key-scores").get_by_text(label).is_visible()
    scores = "document.querySelector('.st-key-scores')"
    assert phone.page.evaluate(f"{scores}.scrollHeight <= {scores}.clientHeight + 2")
    phone.open(f"/conflict?run={run.id}", "graph")
    phone.click_node("graph", 7, tap=True)
    phone.settle("course")
    assert "node=7" in phone.page.url
    laptop = visit(viewport={"width": 1024, "height": 700})
    laptop.open(f"/conflict?run={run.id}", "graph")
    for visitor in (phone, laptop):
        visitor.page.get_by_text("The equations").click()
        visitor.page.wait_for_selector(".katex-html")
        assert visitor.page.evaluate(CUT_OFF) == []


def test_runs_are_picked_by_name_dated_and_their_graphs_renamed(
    visit, server, monkeypatch, tmp_path
):
    for folder, last in (("a", "d,a"), ("b", "d,b")):
        (tmp_path / folder).mkdir()
        (tmp_path / folder / "calls.csv").write_text(f"source,target\na,b\nb,c\nc,d\n{last}\n")
    older, newer = (stored(server, monkeypatch, tmp_path / f / "calls.csv") for f in "ab")
    visitor = visit()
    visitor.open(f"/runs?run={newer.id}")
    click_cell(visitor, 1, x=60, height=35)
    assert older.id in visitor.page.url
    visitor.press("Delete")  # with the pointer fresh from the table, whose toolbar is showing
    visitor.wait_for("cannot be undone")
    visitor.page.keyboard.press("Escape")
    box = visitor.page.get_by_role("textbox", name="Its graph's name")
    box.fill("May's calls")
    box.press("Enter")
    visitor.settle()
    assert "saved" in visitor.page.locator("[role=grid]").text_content()
    visitor.press("Open")
    visitor.settle("graph")
    assert visitor.page.get_by_role("combobox", name="Graph").input_value() == "May's calls"


def test_a_map_follows_the_thumb_with_real_values_before_it_is_let_go(visit, run):
    visitor = visit()
    visitor.open(f"/conflict?run={run.id}", "graph")
    visitor.hold_slider("τ", 0.02)
    visitor.page.wait_for_selector('[data-chart="graph"][data-ahead="τ = 0.02"]')
    visitor.settle()
    expected = sorted(run.conflict(0.02)["excess"])
    assert sorted(visitor.plot("graph", COLOURS)) == pytest.approx(expected, abs=1e-4)
    assert "tau=" not in visitor.page.url and visitor.page.locator(".gcl-dragging").count()
    visitor.page.mouse.up()
    visitor.wait_for("Retrain with these")
    visitor.page.wait_for_selector('[data-chart="graph"][data-ahead=""]')
    visitor.page.wait_for_selector(".gcl-dragging", state="detached")
    assert sorted(visitor.plot("graph", COLOURS)) == pytest.approx(expected, abs=1e-4)
    assert visitor.page.request.get(f"{visitor.url}/gclviz/figure/guess?tau=0.1").status == 404
    back(visitor, "Where are the hotspots?")
    trained = sorted(run.conflict()["excess"])
    assert sorted(visitor.plot("graph", COLOURS)) == pytest.approx(trained, abs=1e-4)


def test_the_clusters_sizes_follow_the_thumb_with_the_map(visit, run):
    visitor = visit()
    visitor.open(f"/clusters?run={run.id}", "sizes")
    visitor.hold_slider("Clusters", 0.01)
    visitor.page.wait_for_selector('[data-chart="sizes"][data-ahead$="= 2"]')
    visitor.settle()
    sizes = visitor.plot("sizes", "plot.data.flatMap((bars) => Array.from(bars.y))")
    assert sorted(sizes) == sorted(run.clusters(2).nodes["cluster"].value_counts())


def test_a_picker_that_loads_late_does_not_take_a_lessons_set_up_elsewhere(visit):
    visitor, held = visit(), []
    visitor.page.route("**/Selectbox.*.js", lambda route: held.append(route))
    visitor.open("/learn?lesson=clusters&step=5&clusters.clusters=12&clusters.seed=3")
    visitor.press("Open this set-up in the dashboard")
    visitor.wait_for("UMAP of the")  # so the page has been drawn more than once
    address = re.search(r"graph=.*&run=\w+", visitor.page.url)[0]
    for route in held:
        route.continue_()
    visitor.page.get_by_role("combobox", name="Graph").wait_for()
    visitor.press("Spread")
    assert held and address in visitor.page.url


# Keeps what the browser asks of the server, so that a request can be made to arrive late.
KEEP_REQUESTS = """{
  const send = WebSocket.prototype.send;
  WebSocket.prototype.send = function (bytes) {
    (window.requests ??= []).push(Array.from(new Uint8Array(bytes)));
    window.sendAgain = (numbers) => send.call(this, new Uint8Array(numbers));
    send.call(this, bytes);
  };
}"""


@pytest.mark.parametrize("kind", ["poll", "rerun"])
def test_a_request_that_crossed_a_lasso_does_not_undo_it(visit, run, kind):
    visitor = visit()
    visitor.page.add_init_script(KEEP_REQUESTS)
    visitor.open(f"/conflict?run={run.id}&node=7", "graph")
    visitor.wait_for("UMAP of the")
    visitor.chart("course").wait_for()  # so that the only poll left is one that lasts
    visitor.settle()
    visitor.page.evaluate("window.requests = []")
    if kind == "rerun":
        visitor.rerun()
    earlier = visitor.page.wait_for_function("window.requests[0]").json_value()
    visitor.chart("graph").hover()
    visitor.chart("graph").locator('[data-title="Lasso Select"]').click()
    visitor.drag("graph", (0.1, 0.1), (0.5, 0.1), (0.5, 0.9), (0.1, 0.9))
    chosen = visitor.page.url
    visitor.page.evaluate("sendAgain", earlier)  # in it, the Selection box still says 7
    visitor.settle()
    visitor.rerun()
    assert visitor.page.url == chosen and "nodes=" in chosen
