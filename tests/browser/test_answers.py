"""From a hotspot to an answer: the card, the search and a change."""

import re

import numpy as np
import pandas as pd

import gclviz
from gclviz.storage import store
from tests.samples import TINY

LIT = """plot.data.filter((trace) => trace.meta === "nodes").slice(1)
    .flatMap((trace) => Array.from(trace.customdata))"""


def stored(server, monkeypatch, graph, **settings):
    """A run that the server holds, trained here so that the test need not wait on its pages."""
    monkeypatch.setenv("GCLVIZ_HOME", str(server.log.parent))
    run = gclviz.train(graph, **TINY | settings)
    store.add_run(run, "host")
    return run


def search(visitor, words):
    box = visitor.page.get_by_role("textbox", name="Selection")
    box.fill(words)
    box.press("Enter")
    visitor.settle()


def card(visitor):
    return visitor.page.locator(".st-key-card").inner_text()


def test_a_node_and_a_group_are_described_and_a_change_is_tried(visit, server, monkeypatch):
    plain = gclviz.load("generated:nodes=100,seed=71")
    columns = {
        "name": [f"<b>*Ann* {n}" for n in range(100)],
        "town": np.where(plain.labels == 0, "Lima", "Quito"),
    }
    run = stored(server, monkeypatch, gclviz.load(plain, nodes=pd.DataFrame(columns)))
    visitor = visit()
    visitor.open(f"/conflict?run={run.id}", "graph")
    top = run.conflict()["excess"].idxmax()
    assert f"<b>*Ann* {top}, the top hotspot" in card(visitor)
    assert f"<b>*Ann* {top}" in visitor.chart("graph").inner_text()

    search(visitor, "Node 30")
    visitor.settle("course")
    assert run.graph.table["town"][30] in card(visitor) and "percentile" in card(visitor)
    visitor.page.get_by_text("The equations").click()
    visitor.wait_for("the neighbour at which most")
    search(visitor, "nobody")
    assert "node=30" in visitor.page.url

    search(visitor, "lima")
    visitor.wait_for("What sets these 20 nodes apart")
    assert re.search(r"town Lima\s+100%\s+0%", card(visitor))
    visitor.choose("Colour by a column", "town")
    assert "by town" in visitor.chart("embedding").inner_text()

    visitor.press("Try a change here")
    visitor.choose("Change", "Mask their features")
    visitor.press("Try it")
    visitor.settle("after")
    tried = gclviz.intervene(run, np.flatnonzero(plain.labels == 0), "mask-features", 3)
    verdict = tried.verdicts("nearby")[0].replace("*", "")
    assert verdict in visitor.text()
    visitor.page.reload()
    visitor.settle("after")
    visitor.press("Compare node by node")
    visitor.settle("run-b")
    assert "mask-features at 20 nodes" in visitor.chart("run-b").inner_text()
    visitor.page.go_back()
    visitor.wait_for(verdict)


def test_edges_filters_everything_and_counts_the_selection(visit, server, monkeypatch):
    run = stored(server, monkeypatch, "generated:nodes=100,seed=72")
    edges = run.edges()
    ends = edges.melt("status", ["source", "target"]).groupby(["value", "status"]).size().unstack()
    node = ends.dropna().index[0]
    visitor = visit()
    visitor.open(f"/edges?run={run.id}&node={node}", "rewired")
    for status, size in ends.loc[node].items():
        metric = visitor.page.locator('[data-testid="stMetric"]', has_text=status.title())
        assert f"{size:.0f} selected" in metric.inner_text()
    added = edges.query("status == 'added' and (source == @node or target == @node)")
    assert set(added["source"]) | set(added["target"]) <= set(visitor.plot("edges", LIT))
    visitor.press("dropped")
    assert set(visitor.plot("rewired", "plot.data.map((t) => t.name)")) == {"Dropped", None}
    visitor.wait_for(f"of the {ends.loc[node, 'dropped']:.0f} dropped edges")


def test_the_anomalous_class_is_chosen_and_the_rest_presumed_normal(visit, server, monkeypatch):
    labels = pd.DataFrame({"checked": ["fraud"] * 3 + [None] * 31})
    graph = gclviz.load("karate", nodes=labels, label="checked")
    monkeypatch.setenv("GCLVIZ_HOME", str(server.log.parent))
    store.add_graph(graph, "host")
    visitor = visit()
    visitor.open(f"/anomalies?graph={graph.fingerprint}")
    assert visitor.page.get_by_role("checkbox", name="31 nodes without a label").is_checked()
    visitor.press("Train DCI to find anomalies")
    visitor.wait_for("Export")
    visitor.press("Suspects")
    visitor.settle("suspect-graph")
    assert "Looks for “fraud”" in visitor.text()
