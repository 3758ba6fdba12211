"""The export menu. A file is built only when its button is pressed."""

import io
import re
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Any

import streamlit as st

from gclviz.export import commands, tables
from gclviz.export.graph_files import GRAPH_FORMATS, graph_bytes
from gclviz.export.report import report_html
from gclviz.runs import archive
from gclviz.runs.run import Run
from gclviz.ui.sliders import SYMBOLS


def _stem(title: str) -> str:
    return re.sub(r"\W+", "-", title).strip("-").lower()[:80] or "run"


def _button(label: str, build: Callable[[], Any], name: str, mime: str, key: str = "") -> None:
    options = {
        "on_click": "ignore",
        "icon": ":material/download:",
        "key": f"download-{key or label}",
    }
    st.download_button(label, build, name, mime, **options)  # type: ignore[arg-type]


def run_file_button(load: Callable[[], Run], title: str, key: str = "") -> None:
    def build() -> io.BytesIO:
        run, file = load(), io.BytesIO()
        archive.write_run(run if title == run.title else replace(run, name=title), file)
        return file

    _button("The run", build, _stem(title) + archive.SUFFIX, "application/octet-stream", key)


def takeaway_menu(run: Run, title: str, view: dict[str, Any]) -> None:
    menu = st.popover("Export", icon=":material/download:", key="export", on_change="rerun")
    if not menu.open:
        return
    measured = {n: run.default(n) for n in ("tau", "delta", "k", "clusters")} | {"on": "original"}
    changed = [f"-{name}={value}" for name, value in view.items() if value != measured[name]]
    stem, measured = _stem(title) + "".join(changed), measured | view
    view = {name: value for name, value in measured.items() if name != "on"}
    values = ", ".join(f"{SYMBOLS[name]} = {value:g}" for name, value in view.items())
    with menu, st.container(width=520):
        st.caption(
            f"Of the final embeddings, at {values}, with conflict tables on the {measured['on']} "
            "graph. A chart's toolbar saves PNG and SVG."
        )
        kind = st.segmented_control(
            "Tables", list(tables.TABLE_FORMATS), default="csv", required=True
        )

        def table(name: str) -> bytes:
            return tables.table_bytes(tables.table(run, name, **measured), kind)

        with st.container(horizontal=True):
            for name, label in tables.tables_of(run).items():
                _button(
                    label, partial(table, name), f"{stem}-{name}.{kind}", tables.TABLE_FORMATS[kind]
                )
        st.markdown("The learned graph for Gephi, a report, and all of the run in one file")
        with st.container(horizontal=True):
            for ending, mime in GRAPH_FORMATS.items():
                build = partial(graph_bytes, run, ending, **measured)
                _button(
                    {"graphml": "GraphML"}.get(ending, ending.upper()),
                    build,
                    f"{stem}.{ending}",
                    mime,
                )
            report = partial(report_html, replace(run, name=title), **view)
            _button("Report", report, f"{stem}.html", "text/html")
            run_file_button(lambda: run, title)
        st.code(commands.python_lines(run), "python", wrap_lines=True)
        if line := commands.shell_line(run):
            st.code(line, "bash", wrap_lines=True)
