"""The parts of a report, and the page that holds them. Every text is escaped here."""

from collections.abc import Iterable
from html import escape

import pandas as pd

from gclviz.figures.style import Figure, to_json
from gclviz.files import asset_text, plotly_script


def heading(words: str, level: int = 2) -> str:
    return f"<h{level}>{escape(words)}</h{level}>"


def paragraphs(*lines: str) -> str:
    return "".join(f"<p>{escape(line)}</p>" for line in lines if line)


def code(text: str) -> str:
    return f"<pre>{escape(text)}</pre>"


def rows(frame: pd.DataFrame) -> str:
    table = frame.to_html(index=False, border=0, float_format="{:.4g}".format, na_rep="–")
    return f'<div class="scrolls">{table}</div>'


def figures(specs: Iterable[Figure]) -> str:
    # A figure is data in an attribute, where no name inside it can end a script.
    places = (f'<div data-figure="{escape(to_json(each))}"></div>' for each in specs)
    return f'<section class="figures">{"".join(places)}</section>'


def page(title: str, parts: Iterable[str]) -> str:
    style, bridge = asset_text("chart.css", "report.css"), asset_text("edge_layer.js", "chart.js")
    return f"""<!doctype html>
<html lang="en"><meta charset="utf-8"><title>{escape(title)}</title>
<meta name="viewport" content="width=device-width, initial-scale=1">
<style>{style}</style>
<body>{heading(title, 1)}{"".join(parts)}
<script>{plotly_script().read_text("utf-8")}</script>
<script type="module">{bridge}
window.gclvizLoadPlotly = async () => window.Plotly;
for (const place of document.querySelectorAll("[data-figure]"))
  new Chart(place).update({{ figure: place.dataset.figure, height: "420px" }});
</script></body></html>"""
