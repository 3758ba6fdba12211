"""A run as one HTML file that needs no network."""

from html import escape
from typing import Any

import pandas as pd

from gclviz.export import commands
from gclviz.figures.gallery import Subject, build, figures_of
from gclviz.figures.style import to_json
from gclviz.files import ASSETS, plotly_script
from gclviz.runs.run import Run
from gclviz.settings import as_text

_HOTSPOTS = 20


def report_html(run: Run, **view: Any) -> str:
    """`view` takes tau, delta, k and clusters."""
    subject, graph = Subject(run, **view), run.graph
    facts = (
        f"{graph.title}: {graph.num_nodes:,} nodes, {graph.num_edges:,} edges. {graph.credit}",
        run.info.summary + " It saw training labels." * run.saw_labels,
        *_caveats(run, subject),
        *run.notes,
        *graph.notes,
    )
    parts = [f"<h1>{escape(run.title)}</h1>", *(f"<p>{escape(fact)}</p>" for fact in facts)]
    # A figure is data in an attribute, where no name inside it can end a script.
    figures = (escape(to_json(build(subject, name))) for name in figures_of(run))
    parts += ["<main>", *(f'<div data-figure="{each}"></div>' for each in figures), "</main>"]
    if graph.num_edges:
        top = run.conflict(subject.tau).nlargest(_HOTSPOTS, "total").reset_index()
        parts += ["<h2>Hotspots</h2>", _table(top)]
    settings = {name: as_text(getattr(run.settings, name)) for name in run.info.setting_names}
    for title, values in (
        ("Metrics", run.metrics),
        ("Settings", settings),
        ("Versions", run.versions),
    ):
        rows = pd.DataFrame(list(values.items()), columns=["name", "value"], dtype=object)
        parts += [f"<h2>{title}</h2>", _table(rows)]
    lines = filter(None, (commands.python_lines(run), commands.shell_line(run)))
    parts += ["<h2>To reproduce it</h2>", *(f"<pre>{escape(each)}</pre>" for each in lines)]
    style, bridge = ((ASSETS / name).read_text("utf-8") for name in ("report.css", "chart.js"))
    return f"""<!doctype html>
<html lang="en"><meta charset="utf-8"><title>{escape(run.title)}</title>
<style>{(ASSETS / "chart.css").read_text("utf-8")}{style}</style>
<body>{"".join(parts)}
<script>{plotly_script().read_text("utf-8")}</script>
<script type="module">{bridge}
window.gclvizPlotly = Promise.resolve(window.Plotly);
for (const place of document.querySelectorAll("[data-figure]"))
  new Chart(place).update({{ figure: place.dataset.figure, height: "420px" }});
</script></body></html>"""


def _caveats(run: Run, subject: Subject) -> list[str]:
    shown = {n: getattr(subject, n) or run.default(n) for n in ("tau", "delta", "k", "clusters")}
    notes = ["Shown at " + ", ".join(f"{name} = {value:g}" for name, value in shown.items()) + "."]
    notes += [
        f"What-if: the run was trained with {name} = {trained:g}."
        for name, trained in run.trained_with.items()
        if shown.get(name, trained) != trained
    ]
    if not run.met_infonce():
        notes.append("Conflict is a lens here: what InfoNCE would meet at these embeddings.")
    if "delta" not in run.trained_with:
        notes.append("This run learned no edges. Those shown are what GGSL would choose.")
    if run.graph.num_edges and run.measure(subject.tau).estimated:
        notes.append("Conflict is estimated from a sample of the negatives.")
    return notes


def _table(frame: pd.DataFrame) -> str:
    return frame.to_html(index=False, border=0, float_format="{:.4g}".format, escape=True)
