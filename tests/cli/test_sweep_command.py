import json

import pandas as pd
import pytest
from pypdf import PdfReader

import gclviz
from gclviz.cli import main
from gclviz.cli.sweep import parse_grid
from gclviz.runs.papers import reported, tables
from gclviz.runs.papers.tables import PaperTable

SMALL = "generated:nodes=100"


def test_grid_syntax():
    grid = parse_grid(["tau=0.2,0.5", "hidden=8/16,8", "edge-drop=0.1,0.2/", "tau=1"])
    assert grid == {"tau": [0.2, 0.5, 1], "hidden": [(8,), (16, 8)], "edge_drop": [(0.1, 0.2)]}


def test_sweep_reports_a_failure_and_keeps_the_rest(tmp_path, capsys):
    words = f"sweep {SMALL} --method dgi raw --grid learning_rate=0.01,1e30 --seeds 2 --epochs 3"
    assert main([*words.split(), "--json", "--out", str(tmp_path / "trials.csv")]) == 1
    printed = capsys.readouterr()
    summary = pd.DataFrame(json.loads(printed.out))
    assert list(summary["failed"]) == [0, 2, 0] and "2 of the trials failed" in printed.err
    assert summary["best"].idxmax() == summary["validation"].idxmax()
    assert len(pd.read_csv(tmp_path / "trials.csv")) == 6
    main(words.split())
    assert "6 trials, 2 to run" in capsys.readouterr().err


def test_the_papers_ablation_over_several_graphs_is_one_command(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    words = f"sweep karate {SMALL} --ablation --seeds 1 --epochs 1 --hidden 8 --json"
    assert main([*words.split(), "--figure", "4.pdf", "--latex", "4.tex"]) == 0
    summary = pd.DataFrame(json.loads(capsys.readouterr().out))
    assert (
        summary.groupby("graph")["best"].sum().tolist() == [1, 1] and summary["nmi"].count() == 12
    )
    (sheet,) = PdfReader("4.pdf").pages
    for text in (sheet.extract_text(), (tmp_path / "4.tex").read_text("utf-8")):
        assert "Karate club" in text and all(label in text for label in tables.ABLATIONS)


def test_reproduce_prints_what_it_measured_and_marks_the_rest(monkeypatch, tmp_path, capsys):
    rows = {"DGI": ("dgi", {"epochs": 2}), "Raw features": ("raw", {}), "GCC": None}
    table = PaperTable("A table", "a paper", "accuracy", ("karate", "cora"), rows)
    monkeypatch.setitem(tables.TABLES, "regcl", table)
    out = tmp_path / "measured.csv"
    for method in ("raw", "dgi"):
        words = f"reproduce regcl --graph karate --seeds 2 --method {method} --out"
        assert main([*words.split(), str(out)]) == 0
    runs = [gclviz.train("karate", "dgi", epochs=2, seed=seed) for seed in range(2)]
    mean = sum(run.metrics["test_accuracy"] for run in runs) / 2
    line = [line for line in capsys.readouterr().out.splitlines() if line.startswith("| DGI")][-1]
    assert f"| {100 * mean:.1f} ± " in line and "n=2" in line and "not run (published 82.3)" in line
    cells = reported.results("regcl", reported.read_measured(out))
    assert list(cells["status"]) == ["measured", "not run"] * 2 + ["not implemented"] * 2


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ("sweep karate --grid tau", "NAME=A,B"),
        ("sweep karate --ablation --grid k=1,2", "no method or grid"),
        ("sweep karate --figure a.png", "pdf or svg"),
        ("sweep les-miserables", "too few labels"),
        ("reproduce anomly", "Did you mean 'anomaly'"),
        ("reproduce anomaly --graph karate", "no graph 'karate'"),
    ],
)
def test_a_mistake_is_one_message(words, message, capsys):
    assert main(words.split()) == 1
    assert message in capsys.readouterr().err
