"""Bring a graph, explore it under its own names, and take the results away."""

import io

import networkx as nx
import numpy as np
import pandas as pd
import pytest

import gclviz
from benchmarks.driver import GCLVIZ, serve
from gclviz.results import showing
from gclviz.storage import owners, store
from tests.samples import TINY, random_graph

AWKWARD = ["<b>x</b>", "=1+1", "$a$", ":smile:", "*y*"]
NAMES = [*AWKWARD, *(f"n{number}" for number in range(29))]


@pytest.fixture
def files(tmp_path):
    club = nx.karate_club_graph()
    edges = pd.DataFrame([(NAMES[a], NAMES[b]) for a, b in club.edges], columns=["From", "To"])
    clubs = [club.nodes[node]["club"] for node in club]
    nodes = pd.DataFrame(
        {"id": NAMES, "label": clubs, "team": ["a", "b", "c", "d"] * 8 + ["a"] * 2}
    )
    edges.to_csv(tmp_path / "my edges.csv", sep=";", index=False)
    nodes.to_csv(tmp_path / "nodes.csv", index=False)
    return tmp_path / "my edges.csv", tmp_path / "nodes.csv"


def upload(visitor, label, path):
    box = visitor.page.locator('[data-testid="stFileUploader"]', has_text=label)
    box.locator("input").set_input_files(path)
    box.get_by_text(path.name).wait_for()
    visitor.page.wait_for_timeout(500)
    visitor.settle()


def downloaded(visitor, press):
    with visitor.page.expect_download() as download:
        press()
    return download.value.path().read_bytes()


def test_from_files_to_exports(visit, files, tmp_path):
    visitor = visit()
    visitor.open("/data")
    upload(visitor, "Bring your own graph", files[0])
    upload(visitor, "A node table", files[1])
    visitor.settle("balance")
    assert [visitor.metric(each) for each in ("Nodes", "Edges", "Classes")] == ["34", "78", "2"]
    visitor.choose("label", "ignore")
    visitor.choose("team", "label")
    assert visitor.metric("Classes") == "4"
    visitor.press("Use this graph")
    visitor.wait_for("no run yet")
    visitor.press("Train")
    visitor.wait_for("Test accuracy")

    visitor.go("Conflict", "graph")
    box = visitor.page.get_by_role("textbox", name="Selection")
    for name in AWKWARD:
        box.fill(name)
        box.press("Enter")
        visitor.wait_for(f"Push and pull on the neighbours of {name}")
        visitor.settle()
        assert visitor.page.locator(".st-key-card h4").inner_text().replace("\u2060", "") == name
    visitor.click_node("graph", 0)
    assert box.input_value() == "<b>x</b>"
    assert "<b>x</b>" in visitor.chart("graph").locator(".hovertext").text_content()

    button = visitor.chart("graph").locator('[data-title="Download as PNG"]')
    assert downloaded(visitor, button.click).startswith(b"\x89PNG")
    visitor.press("Export")
    table = downloaded(visitor, lambda: visitor.press("Conflict by node"))
    assert len(pd.read_csv(io.BytesIO(table))) == 34 and b"'=1+1" in table
    learned = nx.read_graphml(io.BytesIO(downloaded(visitor, lambda: visitor.press("GraphML"))))
    assert set(learned) == set(NAMES)
    assert "gclviz train 'my edges.csv' --nodes nodes.csv" in visitor.text()
    (tmp_path / "run.gclviz").write_bytes(downloaded(visitor, lambda: visitor.press("The run")))
    assert set(gclviz.open_run(tmp_path / "run.gclviz").graph.names) == set(NAMES)

    report = tmp_path / "report.html"
    report.write_bytes(downloaded(visitor, lambda: visitor.press("Report")))
    visitor.url = report.as_uri()  # so that any other request counts as a problem
    visitor.page.goto(visitor.url)
    visitor.page.wait_for_function("document.querySelectorAll('[data-paints]').length >= 10")
    assert "<b>x</b>" in visitor.text() and visitor.page.locator("td b").count() == 0


def test_a_bad_file_is_explained_and_given_embeddings_get_the_pages(visit, tmp_path):
    visitor = visit()
    visitor.open("/data?graph=les-miserables", "degrees")
    np.save(tmp_path / "z.npy", np.random.default_rng(0).normal(size=(77, 4)))
    upload(visitor, "Embeddings of this graph", tmp_path / "z.npy")
    visitor.press("Explore these embeddings")
    visitor.settle("graph")
    assert "A lens" in visitor.text() and "needs labels" in visitor.text()
    for page, chart in {"Edges": "edges", "Embeddings": "neighbours", "Clusters": "sizes"}.items():
        visitor.go(page, chart)
    visitor.go("Data", "degrees")
    (tmp_path / "graph.pkl").write_bytes(b"\x80\x04")
    upload(visitor, "Bring your own graph", tmp_path / "graph.pkl")
    visitor.wait_for("pickle.load")


def test_a_run_file_opens_from_the_shell_and_can_be_named_and_deleted(visit, tmp_path, monkeypatch):
    gclviz.train(random_graph(), **TINY).save(tmp_path / "run.gclviz")
    with serve(tmp_path / "laptop", GCLVIZ, [str(tmp_path / "run.gclviz")]) as server:
        visitor = visit(server)
        visitor.open("/conflict", "graph")
        assert "ReGCL on random" in visitor.text()
        visitor.go("Runs")
        name = visitor.page.get_by_role("textbox", name="Name", exact=True)
        name.fill("*Best* $run$")
        name.press("Enter")
        visitor.settle()
        visitor.press("Open")
        visitor.wait_for("*Best* $run$")
        visitor.go("Runs")
        visitor.press("Delete")
        monkeypatch.setenv("GCLVIZ_HOME", str(tmp_path / "laptop"))
        newer = gclviz.train(random_graph(), seed=1, **TINY)
        store.add_run(newer, owners.HOST)  # as a shell would, while the question is open
        visitor.press("Delete it")
        assert [each.id for each in store.runs_of(owners.HOST)] == [newer.id]
        visitor.press("Delete")
        visitor.press("Delete it")
        visitor.wait_for("There is no run yet")
        assert not list((tmp_path / "laptop" / "runs").iterdir())
        upload(visitor, "Open a run file", tmp_path / "run.gclviz")
        visitor.press("Open this file")
        visitor.settle("graph")


def test_show_opens_the_dashboard_on_a_run(browser):
    run = gclviz.train(random_graph(), "grace", **TINY)
    try:
        page = browser.new_page()
        page.goto(run.show(browser=False, block=False))
        page.wait_for_selector('[data-chart="graph"][data-paints]', timeout=90_000)
        assert "GRACE on random" in page.locator("body").inner_text()
        page.close()
    finally:
        for server in showing._servers.values():
            server.process.terminate()


def test_corrected_edge_columns_outlast_the_node_table(visit, tmp_path):
    edges, nodes = tmp_path / "links.csv", tmp_path / "people.csv"
    edges.write_text("source,target,weight\na,b,2\nb,c,3\nc,d,1\n")
    nodes.write_text("id,label\na,x\nb,x\nc,y\nd,y\n")
    visitor = visit()
    visitor.open("/data")
    upload(visitor, "Bring your own graph", edges)
    visitor.wait_for("Its edges are weighted")
    visitor.choose("weight", "ignore")
    upload(visitor, "A node table", nodes)
    visitor.settle("balance")
    assert visitor.metric("Classes") == "2"
    assert "Its edges are weighted" not in visitor.text()


def test_the_data_page_asks_what_a_file_does_not_tell(visit, tmp_path):
    loans = tmp_path / "loans.csv"
    loans.write_text(
        "year,reader,book\n2020,Zoe,Emma\n2021,Zoe,Dune\n2021,Bob,Emma\n2020,Al,Dune\n"
    )
    rows = np.random.default_rng(0).normal(size=(5, 3)).astype(np.float32)
    np.save(tmp_path / "z.npy", rows)
    visitor = visit()
    visitor.open("/data?graph=karate", "degrees")
    box = visitor.page.locator('[data-testid="stFileUploader"]', has_text="Embeddings")
    assert box.bounding_box()["y"] < 300
    upload(visitor, "Bring your own graph", loans)
    visitor.wait_for("set 'reader' to source and 'book' to target under Edge columns, below")
    assert "--edge-column" not in visitor.text() and "Use this graph" not in visitor.text()
    visitor.choose("reader", "source")
    visitor.choose("book", "target")
    assert (visitor.metric("Nodes"), visitor.metric("Edges")) == ("5", "4")

    upload(visitor, "Embeddings of this graph", tmp_path / "z.npy")
    visitor.wait_for("whose row is whose")
    assert "Explore these embeddings" not in visitor.text()
    visitor.page.get_by_text("as the edges first mention them").click()
    visitor.press("Explore these embeddings")
    visitor.settle("graph")
    visitor.press("Export")
    (tmp_path / "run.gclviz").write_bytes(downloaded(visitor, lambda: visitor.press("The run")))
    run = gclviz.open_run(tmp_path / "run.gclviz")
    as_listed = [run.graph.index_of[name] for name in ("Zoe", "Emma", "Dune", "Bob", "Al")]
    assert np.array_equal(run.embeddings[as_listed], rows)
