"""What a first visitor does, in the order that they do it."""

import re

import pytest

from benchmarks.driver import serve
from gclviz.results.view import RunView

SMALL = "/?graph=generated:nodes=150&method=regcl&hidden=16&head=16"
ZOOM = "plot.layout.xaxis.range"
COLOURS = "Array.from(plot.data.find((trace) => trace.marker.colorscale).marker.color)"


def trained(visitor, link=f"{SMALL}&epochs=8"):
    visitor.open(link)
    visitor.press("Train")
    visitor.wait_for("Raw-feature baseline")
    visitor.settle()
    return visitor


def test_the_first_visit_trains_without_a_click_and_a_deep_link_works_cold(visit, tmp_path):
    with serve(tmp_path / "cold") as server:
        visitor = visit(server)
        visitor.open("/conflict", "graph")
        visitor.go("Train", "live")
        visitor.wait_for("Test accuracy")
        assert "Generated, not real" in visitor.text() and "Trained on " in visitor.text()
        score = float(visitor.metric("Test accuracy").rstrip("%"))
        assert score > float(visitor.metric("Raw-feature baseline").rstrip("%"))
        visitor.context.close()
    with serve(tmp_path / "cold") as server:
        visitor = visit(server)
        visitor.open("/train", "live")
        assert "not found" not in visitor.text()
        assert float(visitor.metric("Test accuracy").rstrip("%")) == score


def test_sliders_repaint_and_keep_zoom_and_selection_through_pages_and_a_reload(visit):
    visitor = trained(visit())
    visitor.go("Conflict", "graph")
    visitor.click_node("graph", 7)
    visitor.wait_for("Push and pull on the neighbours of node 7")
    whole = visitor.plot("graph", ZOOM)
    visitor.drag("graph", (0.2, 0.2), (0.6, 0.7))
    zoomed, colours = visitor.plot("graph", ZOOM), visitor.plot("graph", COLOURS)
    assert zoomed != whole and "What-if" not in visitor.text()

    visitor.slide("τ", ["graph", "embedding"], "ArrowLeft")
    assert visitor.plot("graph", ZOOM) == pytest.approx(zoomed)
    assert visitor.plot("graph", COLOURS) != colours
    assert "What-if, not a trained result" in visitor.text()
    visitor.chart("graph").locator(".gcl-canvas").dblclick(position={"x": 12, "y": 14})
    visitor.settle()
    assert visitor.plot("graph", ZOOM) == pytest.approx(whole, rel=0.1)

    visitor.go("Edges", "edges")
    visitor.wait_for("Learned edges of node 7")

    def learned():
        return sum(int(visitor.metric(each).replace(",", "")) for each in ("Kept", "Added"))

    before = learned()
    visitor.slide("δ", ["edges"])
    assert learned() > before
    while visitor.page.get_by_role("slider", name="k, hops").get_attribute("aria-valuetext") != "1":
        visitor.slide("k, hops", ["edges"], "ArrowLeft")
    assert visitor.metric("Added") == "0"

    visitor.page.reload()
    visitor.wait_for("Learned edges of node 7")
    assert visitor.metric("Added") == "0" and "What-if" in visitor.text()

    visitor.go("Clusters", "prototypes")
    visitor.slide("Clusters", ["prototypes", "sizes"])
    assert visitor.plot("prototypes", "plot.layout.annotations.length") == 6
    assert visitor.page.get_by_role("combobox", name="Graph").input_value().startswith("Generated")

    visitor.go("Edges", "edges")
    visitor.press("Retrain with these")
    visitor.wait_for("Raw-feature baseline")
    visitor.go("Edges", "edges")
    assert visitor.metric("Added") == "0" and "What-if" not in visitor.text()


# How far the first edge's end is from the nearest node, in pixels.
EDGE_TO_NODE = """{
  const path = plot.parentElement.querySelector(".gcl-edges path");
  const end = path.getPointAtLength(0).matrixTransform(path.getScreenCTM());
  const { xaxis, yaxis } = plot._fullLayout, box = plot.getBoundingClientRect();
  const pixel = (axis, value, from, length) =>
    axis._offset + from + length * (value - axis.range[0]) / (axis.range[1] - axis.range[0]);
  const trace = plot.data.find((each) => each.meta === "nodes");
  return Math.min(...Array.from(trace.x, (x, i) => Math.hypot(
    pixel(xaxis, x, box.left, xaxis._length) - end.x,
    pixel(yaxis, trace.y[i], box.top + yaxis._length, -yaxis._length) - end.y,
  )));
}"""


def test_a_large_maps_edges_stay_on_their_nodes_and_are_not_drawn_again(visit):
    visitor = trained(visit(), SMALL.replace("150", "400") + "&epochs=2")
    visitor.go("Conflict", "graph")
    path = visitor.chart("graph").locator(".gcl-edges path").element_handle()
    visitor.slide("τ", ["graph"])
    assert path.evaluate("(path) => path.isConnected")
    assert visitor.plot("graph", EDGE_TO_NODE) < 0.5

    visitor.drag("graph", (0.2, 0.2), (0.7, 0.7))
    assert visitor.plot("graph", EDGE_TO_NODE) < 0.5
    visitor.chart("graph").locator('[data-title="Pan"]').click()
    zoomed, mouse = visitor.plot("graph", ZOOM), visitor.page.mouse
    box = visitor.chart("graph").bounding_box()
    mouse.move(box["x"] + 200, box["y"] + 200)
    mouse.down()
    mouse.move(box["x"] + 260, box["y"] + 230, steps=2)
    assert visitor.plot("graph", "plot._fullLayout.xaxis.range") != zoomed
    assert visitor.plot("graph", EDGE_TO_NODE) < 0.5


def test_lasso_search_and_table_all_select(visit):
    visitor = trained(visit())
    visitor.go("Conflict", "graph")
    box = visitor.page.get_by_role("textbox", name="Selection")
    visitor.chart("graph").hover()
    visitor.chart("graph").locator('[data-title="Lasso Select"]').click()
    visitor.drag("graph", (0.1, 0.1), (0.5, 0.1), (0.5, 0.9), (0.1, 0.9))
    count = int(re.match(r"\d+", box.get_attribute("placeholder")).group())
    assert 1 < count < 150 and len(visitor.plot("embedding", COLOURS)) == count

    box.fill("42")
    box.press("Enter")
    visitor.wait_for("neighbours of node 42")
    visitor.press("Clear selection")
    table = visitor.page.locator('[data-testid="stDataFrame"]')
    table.hover(position={"x": 50, "y": 80})
    table.click(position={"x": 60, "y": 80}, delay=100)
    visitor.page.wait_for_url(re.compile("node="))
    visitor.wait_for(f"neighbours of node {visitor.page.url.split('node=')[1].split('&')[0]}")


def test_pause_step_resume_and_stop(visit):
    visitor = visit()
    visitor.open(f"{SMALL}&epochs=100000")
    visitor.press("Train")
    visitor.settle("loss")
    visitor.press("embedding")  # a control inside the part of the page that polls
    visitor.wait_for("PCA of the embeddings")
    visitor.press("Pause")
    visitor.wait_for("Paused")
    visitor.page.wait_for_timeout(1200)
    epoch = int(re.search(r"Paused, epoch (\d+)", visitor.text()).group(1))
    visitor.press("Step")
    visitor.wait_for(f"Paused, epoch {epoch + 1} ")
    visitor.page.reload()
    visitor.wait_for(f"Paused, epoch {epoch + 1} ")
    visitor.press("Resume")
    visitor.wait_for("Pre-training, epoch")
    visitor.press("Stop")
    visitor.wait_for("Stopped at epoch")
    assert visitor.metric("Test accuracy").endswith("%")


def test_umap_arrives_and_plays_over_the_epochs(visit):
    visitor = trained(visit())
    visitor.go("Embeddings", "embedding")
    visitor.wait_for("UMAP of the embeddings, by class")
    titles = {"cluster": "k-means cluster", "conflict": f"{RunView.column} conflict"}
    for colour in ("cluster", "conflict", "degree", "probe error"):
        visitor.press(colour)
        visitor.wait_for(f"UMAP of the embeddings, by {titles.get(colour, colour)}")
    visitor.press("playback")
    visitor.wait_for("UMAP of the embeddings over training")
    last = visitor.plot("embedding", "plot.data[0].x[0]")
    visitor.chart("embedding").get_by_role("slider").fill("0")
    visitor.wait_for("Epoch 0")
    assert visitor.plot("embedding", "plot.data[0].x[0]") != last
    visitor.press("Play")
    visitor.chart("embedding").get_by_text("Epoch 8").wait_for()


def test_a_models_own_prototypes_and_every_cluster_view(visit):
    link = "/?graph=generated:nodes=150&method=clusterscl&epochs=4&finetune_epochs=3&hidden=8"
    visitor = trained(visit(), link)
    visitor.go("Clusters", "prototypes")
    assert "own prototypes" in visitor.text() and "Saw labels" in visitor.text()
    for tab, chart in {
        "Movement": "moved",
        "CDA": "cda",
        "Spread": "spread",
        "Soft": "soft",
    }.items():
        visitor.press(tab)
        visitor.settle(chart)
    chances = visitor.plot("soft", "Array.from(plot.data[0].y)")
    visitor.slide("κ", ["soft"])
    assert sum(chances) == pytest.approx(1, abs=1e-4)
    assert visitor.plot("soft", "Math.max(...plot.data[0].y)") < max(chances)
    visitor.slide("Clusters", ["prototypes"])
    assert "K-means, not the model's" in visitor.text() and "Retrain with these" in visitor.text()
    visitor.press("Count")
    visitor.settle("along-count")
    visitor.press("Members")
    visitor.wait_for("Most ambiguous")


def test_mistakes_get_a_message_and_earlier_runs_stay_usable(visit):
    visitor = trained(visit())
    good = visitor.page.url
    visitor.open(f"{SMALL}&learning_rate=1e30")
    visitor.press("Train")
    visitor.wait_for("Training diverged")
    visitor.open("/conflict?graph=no-such-graph")
    visitor.wait_for("There is no graph")
    visitor.open("/edges?graph=karate&run=0123456789abcdef&tau=-1&k=x&node=nobody&epoch=7.5")
    visitor.wait_for("is someone else's")
    visitor.page.goto(good)
    visitor.wait_for("Test accuracy")


def test_an_export_and_a_learned_graph_say_what_they_are(visit):
    visitor = trained(visit(), f"{SMALL}&epochs=3".replace("regcl", "grace"))
    visitor.press("Settings")
    visitor.wait_for("Learning rate")
    visitor.page.keyboard.press("Escape")
    visitor.go("Conflict", "graph")
    assert "What-if" not in visitor.text()
    visitor.press("learned")
    assert "What-if, not a trained result" in visitor.text()
    visitor.press("Export")
    visitor.wait_for("conflict on the learned graph")
    visitor.page.keyboard.press("Escape")
    visitor.go("Train", "live")
    visitor.click_node("live", 3)
    visitor.page.wait_for_url(re.compile("node="))
    visitor.press("Export")
    visitor.wait_for("conflict on the original graph")
