from pathlib import Path

import networkx as nx
import pandas as pd
import pytest
from pypdf import PdfReader

import gclviz
from gclviz.cli import main
from tests.samples import TINY


@pytest.fixture(scope="module")
def run():
    return gclviz.train("karate", **TINY)


@pytest.fixture
def export(run, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    run.save("club.gclviz")
    return lambda line: main(["export", "club.gclviz", *line.split()])


def test_several_into_a_folder(export, run):
    options = "--out out --format parquet --graph-format gexf --delta 2 --clusters 5"
    assert export(f"clusters embeddings graph commands {options}") == 0
    assert pd.read_parquet("out/club-clusters.parquet")["cluster"].nunique() == 5
    stored = pd.read_parquet("out/club-embeddings.parquet").set_index("node")
    assert stored.to_numpy() == pytest.approx(run.embeddings, abs=1e-2)
    assert nx.read_gexf("out/club-graph.gexf").number_of_edges() == 2 * 78
    assert "gclviz train karate" in Path("out/club-commands.txt").read_text()


def test_by_default_all_that_the_run_has(export, monkeypatch):
    monkeypatch.setattr("gclviz.analysis.umap_process.embed", lambda *given, **_: given[2])
    assert export("--out out --tau 0.2") == 0
    tables = [f"{name}.csv" for name in ("conflict", "edges", "embeddings", "clusters", "history")]
    expected = {*tables, "nodes.csv", "graph.graphml", "report.html", "commands.txt"}
    assert {path.name.removeprefix("club-") for path in Path("out").iterdir()} == expected
    assert "with τ = 0.2" in Path("out/club-report.html").read_text("utf-8")


def test_one_into_a_file(export):
    assert export("conflict --out hot.csv --tau 0.1") == 0
    expected = gclviz.open_run("club.gclviz").conflict(0.1)["total"]
    assert pd.read_csv("hot.csv")["total"].tolist() == pytest.approx(expected.tolist())


def test_figures_and_latex_for_a_paper(export, run):
    assert export("nodes --figure loss conflict --columns 2 --format tex --out paper") == 0
    (sheet,) = PdfReader("paper/club-figure-conflict.pdf").pages
    assert sheet.mediabox.width == 504 and "by excess conflict" in sheet.extract_text()
    first = Path("paper/club-nodes.tex").read_text("utf-8").split("\\midrule\n")[1].split(" & ")[0]
    assert first.strip("$") == str(run.conflict()["excess"].idxmax())
    assert export("--figure loss --out loss.svg --no-caption") == 0
    assert ">Training loss</text>" not in Path("loss.svg").read_text("utf-8")


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("edges conflicts", "Did you mean 'conflict'"),
        ("anomalies", "no anomalies table"),
        ("graph --out g.csv", "graphml or gexf, not 'csv'"),
        ("edges graph --out g.csv", "is one file"),
        ("edges --figure roc", "needs anomaly scores"),
        ("--figure loss --out loss.csv", "pdf or svg, not 'csv'"),
        ("edges --tau 0", "tau must be"),
    ],
)
def test_a_mistake_writes_nothing(export, capsys, line, message):
    assert export(line) == 1
    assert message in capsys.readouterr().err
    assert not list(Path().glob("*.csv"))
