import json
import shlex

import pytest

from gclviz.cli import main


@pytest.fixture
def command(tmp_path):
    (tmp_path / "e.csv").write_text("from,to,calls\na,b,2\nb,c,1\nc,c,1\nc,d,4\n")
    (tmp_path / "n.csv").write_text("id,team,age\na,x,3\nb,x,5\nc,y,4\nd,,9\nalone,y,1\n")
    return ["inspect", str(tmp_path / "e.csv"), "--nodes", str(tmp_path / "n.csv")]


def test_json(command, capsys):
    assert main([*command, "--label", "team", "--edge-column", "calls=weight", "--json"]) == 0
    summary = json.loads(capsys.readouterr().out)
    assert [summary[key] for key in ("nodes", "edges", "features", "classes")] == [5, 3, 1, 2]
    assert summary["degrees"] == {"min": 0, "median": 1, "mean": 1.2, "max": 2, "isolated": 1}
    assert summary["components"] == {"count": 2, "largest": 4}
    assert (summary["class_balance"], summary["unlabelled"]) == ({"x": 2, "y": 2}, 1)
    assert summary["homophily"] == 0.5 and summary["weighted"]
    assert "Dropped 1 self-loop." in summary["notes"]


def test_text(command, capsys):
    assert main(command) == 0
    lines = [" ".join(line.split()) for line in capsys.readouterr().out.splitlines()]
    assert {"nodes 5", "nodes feature 'age' (standardised)", "Dropped 1 self-loop."} <= set(lines)


@pytest.mark.parametrize(
    ("more", "message"), [(["--label", "x"], "no column 'x'"), (["--node-column", "x"], "NAME=")]
)
def test_a_mistake_is_a_message(command, capsys, more, message):
    assert main(command + more) == 1
    assert message in capsys.readouterr().err


def test_a_question_gives_the_options_that_answer_it(tmp_path, capsys):
    (tmp_path / "e.csv").write_text("year,reader,my book\n2020,Ann,Emma\n2021,Ann,Dune\n")
    assert main(["inspect", str(tmp_path / "e.csv")]) == 1
    answer = shlex.split(capsys.readouterr().err.partition(" add ")[2].strip().removesuffix("."))
    assert main(["inspect", str(tmp_path / "e.csv"), "--json", *answer]) == 0
    assert json.loads(capsys.readouterr().out)["nodes"] == 3
