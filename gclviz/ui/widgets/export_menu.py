"""The export menu. A file is built only when its button is pressed."""

import io
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Any

import streamlit as st

from gclviz.export import commands, tables
from gclviz.export.graph_files import GRAPH_FORMATS, graph_bytes
from gclviz.export.report import report_html
from gclviz.results.view import RunView
from gclviz.storage import run_file, store
from gclviz.ui.state.session import visible_runs
from gclviz.ui.text import file_stem
from gclviz.ui.widgets.scripts import script
from gclviz.ui.widgets.sidebar import run_labels

_TABLE_FORMATS = {"csv": "CSV", "parquet": "Parquet", "tex": "LaTeX"}


def download(label: str, build: Callable[[], Any], name: str, mime: str, key: str = "") -> None:
    options = {
        "on_click": "ignore",
        "icon": ":material/download:",
        "key": f"download-{key or label}",
    }
    st.download_button(label, build, name, mime, **options)  # type: ignore[arg-type]


def run_file_button(run_id: str, title: str, key: str = "") -> None:
    def build() -> io.BytesIO:
        run, file = store.load(run_id), io.BytesIO()
        (run if title == run.title else replace(run, name=title)).write(file)
        return file

    download("The run", build, file_stem(title) + run_file.SUFFIX, "application/octet-stream", key)
    script("typed_first")


def _rival(view: RunView) -> store.RunInfo | None:
    """Draw the picker of a run that the report compares this one with."""
    alike = [each for each in visible_runs() if each.content == view.graph.content_key]
    others = {
        each.id: each for each in alike if each.id != view.run.id and each.status != "training"
    }
    if not others:
        return None
    labels = run_labels(alike)
    about = "In the report, compare with"
    chosen = st.selectbox(about, others, None, labels.__getitem__, placeholder="No other run")
    return others.get(chosen or "")


def export_menu(view: RunView, title: str) -> None:
    menu = st.popover("Export", icon=":material/download:", key="export", on_change="rerun")
    if not menu.open:
        return
    run = view.run
    stem = file_stem(title) + "".join(f"-{name}={value}" for name, value in view.departures.items())
    with menu, st.container(width=520):
        st.caption(f"{view.describe()} A chart's toolbar saves it as PDF, SVG or PNG.")
        kind = st.segmented_control(
            "Tables",
            list(_TABLE_FORMATS),
            default="csv",
            format_func=_TABLE_FORMATS.__getitem__,
            required=True,
        )

        def table(name: str) -> bytes:
            return tables.table_bytes(tables.table_for(view, name, kind), kind)

        if kind == "tex":
            st.caption(
                f"A long table is cut to {tables.PRINTED_ROWS} rows, with the highest nodes first."
            )
        with st.container(horizontal=True):
            for name, label in tables.tables_of(run).items():
                if name == "embeddings" and kind == "tex":
                    continue
                if name == "gradients" and "gradient" not in view.measures:
                    continue
                download(
                    label, partial(table, name), f"{stem}-{name}.{kind}", tables.TABLE_FORMATS[kind]
                )
        st.markdown("The learned graph for Gephi, a report, and all of the run in one file")
        other = _rival(view)

        def report() -> str:
            named = replace(view, run=replace(run, name=title))
            return report_html(
                named, replace(store.load(other.id), name=other.name) if other else None
            )

        with st.container(horizontal=True):
            for ending, mime in GRAPH_FORMATS.items():
                build = partial(graph_bytes, view, ending)
                download(
                    {"graphml": "GraphML"}.get(ending, ending.upper()),
                    build,
                    f"{stem}.{ending}",
                    mime,
                )
            download("Report", report, f"{stem}.html", "text/html")
            run_file_button(run.id, title)
        st.code(commands.python_lines(run), "python", wrap_lines=True)
        if line := commands.shell_line(run):
            st.code(line, "bash", wrap_lines=True)
