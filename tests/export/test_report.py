import html
import re
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

import gclviz
from gclviz.export.graph_files import graph_bytes
from gclviz.export.report import report_html
from gclviz.export.tables import table
from tests.samples import TINY, random_graph


@pytest.fixture(autouse=True)
def no_umap(monkeypatch):
    monkeypatch.setattr("gclviz.analysis.umap_process.embed", lambda *given, **_: given[2])


def section(page, title):
    return html.unescape(page.split(f"<h2>{title}")[1].split("<h2>")[0])


def test_a_detectors_exports_name_the_bad_class_and_its_report_the_suspects():
    labels = np.repeat([0, 1, -1], [18, 12, 10])  # the bad class is the commoner
    names = tuple(f"<n{n}>" for n in range(40))
    graph = replace(random_graph(), labels=labels, class_names=("fraud", "ok"), node_names=names)
    run = gclviz.from_embeddings(graph, graph.features, task="anomaly")
    note, page = "The anomalous class is “fraud”.", report_html(run)
    suspects, order = section(page, "Suspects"), np.argsort(-run.anomaly_scores)
    listed = [int(n) for n in re.findall(r"<n(\d+)>", suspects)]
    assert note in suspects and "<n1>" not in page
    assert listed == [*order[labels[order] >= 0][:20], *order[labels[order] < 0]]
    assert note in gclviz.plot(run, "roc").layout.title.subtitle.text
    assert all(note in graph_bytes(run, format).decode() for format in ("graphml", "gexf"))
    for name in ("anomalies", "nodes"):
        assert set(table(run, name)["anomalous_class"]) == {"fraud"}


def test_a_report_holds_a_comparison(tmp_path):
    graph = random_graph()
    first, second = (gclviz.train(graph, method, **TINY) for method in ("grace", "dgi"))
    gclviz.save_report(first, tmp_path / "pair.html", against=second)
    part = section((tmp_path / "pair.html").read_text("utf-8"), "Compared with DGI")
    assert f"p = {gclviz.compare(first, second).attrs['p']:.2g}" in part and "Only A" in part

    done = gclviz.sweep(graph, ["grace", "dgi"], seeds=2, **TINY)
    for page in (report_html(first, done), report_html(done)):
        part = section(page, "Comparison on random")
        assert all(f"{100 * mean:.1f} ±" in part for mean in done.summary()["test"])
        assert "paired by seed" in part and f": {done.best().name}." in part
    with pytest.raises(gclviz.GclvizError, match="a run or a sweep"):
        report_html(first, "dgi")


def test_the_guides_examples_run(tmp_path, monkeypatch):
    guide = (Path(__file__).parents[2] / "docs" / "figures.md").read_text("utf-8")
    monkeypatch.chdir(tmp_path)
    exec("".join(re.findall(r"```python\n(.*?)```", guide, re.DOTALL)), {})
    written = {path.name for path in tmp_path.glob("*.*")}
    assert written == {"hotspots.pdf", "loss.svg", "pair.html", "seeds.html", "sweep.html"}
