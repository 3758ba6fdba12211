"""The generated tables in docs/. `python -m tests.test_reference_pages` renews them."""

import re
from pathlib import Path

import pandas as pd
import pytest

from gclviz.registry import METHODS
from gclviz.runs.papers import reported
from gclviz.runs.papers.tables import TABLES
from gclviz.settings import DEFAULTS, SPECS, as_text

DOCS = Path(__file__).parents[1] / "docs"


def values_of(name):
    spec, default = SPECS[name], getattr(DEFAULTS, name)
    if spec.choices or isinstance(default, bool):
        return ", ".join(spec.choices or ("true", "false"))
    span = f"{spec.low:g} to {spec.high:,}" if spec.high < float("inf") else f"≥ {spec.low:g}"
    return f"{spec.length or 'a list'}, each {span}" if isinstance(default, tuple) else span


def users_of(name):
    having = [key for key, info in METHODS.items() if name in info.setting_names]
    lacking = [key for key in METHODS if key not in having]
    if len(lacking) < len(having):
        return f"all but {', '.join(lacking)}" if lacking else "all"
    return ", ".join(having)


def settings_tables():
    lines = ["## Methods", "", "| Name | Method | What it does |", "|---|---|---|"]
    lines += [f"| `{key}` | {info.title} | {info.summary} |" for key, info in METHODS.items()]
    for users in dict.fromkeys(map(users_of, SPECS)):
        lines += ["", f"## For {users}", "", "| Setting | Base default | Values | Meaning |"]
        lines += ["|---|---|---|---|"] + [
            f"| `{name}` | {as_text(getattr(DEFAULTS, name))} | {values_of(name)} | {spec.help} |"
            for name, spec in SPECS.items()
            if users_of(name) == users
        ]
    return "\n".join(lines) + "\n"


def result_tables():
    parts = []
    for preset in SPECS["preset"].choices:
        cells = reported.shipped(preset)
        parts.append(f"## The `{preset}` preset\n")
        parts += [
            reported.as_markdown(name, cells, brief=True)
            for name in TABLES
            if name in set(cells["table"])
        ]
    return re.sub(r"-{4,}", "---", re.sub(" +", " ", "\n".join(parts)))


PAGES = {"settings.md": settings_tables, "results.md": result_tables}


def renewed(page):
    before, _, after = re.split(r"<!-- /?generated -->\n", (DOCS / page).read_text("utf-8"))
    return f"{before}<!-- generated -->\n{PAGES[page]()}<!-- /generated -->\n{after}"


@pytest.mark.parametrize("page", PAGES)
def test_the_page_is_in_step(page):
    assert (DOCS / page).read_text("utf-8") == renewed(page), __doc__


@pytest.mark.parametrize(
    "file", [reported.PUBLISHED, reported.MEASURED], ids=lambda path: path.name
)
def test_every_figure_has_a_cell_to_show_in(file):
    for table, row, graph in pd.read_csv(file)[reported.CELL].to_numpy():
        assert row in TABLES[table].rows and graph in TABLES[table].graphs


if __name__ == "__main__":
    for name in PAGES:
        (DOCS / name).write_text(renewed(name), "utf-8")
