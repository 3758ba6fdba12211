import re
from pathlib import Path

import pytest

from gclviz.figures.gallery import FIGURES
from gclviz.graphs.catalogue import CATALOGUE

ROOT = Path(__file__).parents[1]
PAGES = [
    ROOT / "README.md",
    ROOT / "benchmarks" / "README.md",
    *sorted((ROOT / "docs").glob("*.md")),
]


def text(name):
    return (ROOT / "docs" / name).read_text(encoding="utf-8")


def test_the_python_examples_run(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    names = {}
    for example in re.findall(r"```python\n(.*?)```", text("python.md"), re.DOTALL):
        exec(example, names)
    assert len(names["hotspots"]) == 5 and len(names["added"]) and names["figure"].data
    assert {path.name for path in tmp_path.glob("*.*")} == {"karate.gclviz", "conflict.html"}


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    links = re.findall(r"\]\((?!http|#)([^)#]+)", page.read_text(encoding="utf-8"))
    assert [link for link in links if not (page.parent / link).exists()] == []


def test_every_figure_and_graph_is_named():
    manual = text("python.md") + text("dashboard.md")
    assert [name for name in (*FIGURES, *CATALOGUE) if f"`{name}`" not in manual] == []


def test_the_examples_of_a_change_run():
    names = {}
    for example in re.findall(r"```python\n(.*?)```", text("changes.md"), re.DOTALL):
        exec(example, names)
    assert names["tried"].summary().loc["changed", "conflict_difference"] < 0
