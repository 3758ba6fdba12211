"""What the sidebar shows is what is retrained and exported, and damage costs no page."""

import html

import pandas as pd

from benchmarks.driver import serve


def trained(visit, seed, more="", on=None):
    visitor = visit(on)
    visitor.open(f"/?graph=generated:nodes=120,seed={seed}&epochs=4&hidden=16{more}")
    visitor.press("Train")
    visitor.wait_for("Test accuracy")
    return visitor


def downloaded(visitor, label):
    with visitor.page.expect_download() as caught:
        visitor.press(label)
    return caught.value


def test_retrain_takes_the_sliders_of_every_page(visit):
    visitor = trained(visit, 71, "&tau=0.4&delta=1.0")
    visitor.go("Edges", "edges")
    visitor.slide("δ", ["edges"])
    visitor.slide("k, hops", ["edges"])
    visitor.go("Conflict", "graph")
    visitor.slide("τ", ["graph"])
    visitor.wait_for("τ = 0.5, δ = 1.1, k = 3")
    visitor.press("Retrain with these")
    visitor.wait_for("Test accuracy")
    visitor.press("Export")
    visitor.wait_for("with τ = 0.5, δ = 1.1, k = 3")
    assert "What-if" not in visitor.text()


def test_exports_follow_the_graph_and_the_epoch(visit):
    visitor = trained(visit, 72)
    visitor.go("Conflict", "graph")
    visitor.press("learned")
    visitor.press("lift")
    visitor.slide("Epoch", ["graph"], "ArrowLeft")
    shown = visitor.plot(
        "graph", "Math.max(...plot._fullData.findLast((t) => t.customdata).marker.color)"
    )
    visitor.press("Export")
    table = downloaded(visitor, "Conflict by node")
    assert "on=learned" in table.suggested_filename and "epoch=3" in table.suggested_filename
    assert abs(pd.read_csv(table.path())["lift"].max() - shown) < 1e-4
    report = html.unescape(downloaded(visitor, "Report").path().read_text("utf-8"))
    assert "Hotspots on the learned graph, by lift" in report and "At epoch 3" in report


def test_a_damaged_file_is_named_and_can_be_deleted(visit, tmp_path):
    with serve(tmp_path) as server:
        visitor = trained(visit, 73, on=server)
        empty = tmp_path / "owners" / "host" / f"{'ab' * 8}.run.json"
        empty.touch()
        (graph,) = (tmp_path / "graphs").iterdir()
        graph.write_bytes(graph.read_bytes()[:100])
        visitor.go("Runs")
        visitor.wait_for(empty.name)
        visitor.wait_for(graph.name)
        visitor.go("Train")
        visitor.open("/?graph=generated:nodes=120,seed=73&epochs=2&hidden=16")
        visitor.press("Train")
        visitor.wait_for("Test accuracy")
        visitor.go("Runs")
        assert graph.name not in visitor.text()
        visitor.press("Delete")
        visitor.press("Delete this file")
        assert not empty.exists() and empty.name not in visitor.text()
