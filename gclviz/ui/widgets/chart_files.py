"""The Python end of assets/save.js: a chart, as it is on screen, as a file for a paper."""

import base64
import html
from typing import Any

from gclviz.errors import GclvizError
from gclviz.export.vector.files import FIGURE_FORMATS, figure_bytes, plain_figure
from gclviz.figures.style import Figure
from gclviz.ui.text import file_stem


def as_seen(figure: Figure, wanted: dict[str, Any]) -> Figure:
    spec = plain_figure(figure)
    layout = spec["layout"]
    for name, ends in wanted["ranges"].items():
        layout[name] = layout.get(name, {}) | {"range": ends, "autorange": False}
    for at in wanted["hidden"]:
        spec["data"][at]["visible"] = False
    if wanted["frame"] is not None:
        frame = spec["frames"][wanted["frame"]]
        spec["data"] = [a | b for a, b in zip(spec["data"], frame["data"], strict=True)]
        layout["title"]["text"] += f" ({frame['name']})"
    return spec


def answer(figure: Figure, wanted: dict[str, Any]) -> dict[str, Any]:
    format, columns = wanted["format"], wanted["columns"]
    try:
        content = figure_bytes(as_seen(figure, wanted), format, columns, None, wanted["caption"])
    except IndexError:  # a trace or a frame that a later rerun has taken away
        return {"id": wanted["id"], "error": "The chart has just changed. Try again."}
    except GclvizError as error:
        return {"id": wanted["id"], "error": str(error)}
    return {
        "id": wanted["id"],
        "name": f"{file_stem(html.unescape(figure['layout']['title']['text']))}.{format}",
        "type": FIGURE_FORMATS[format],
        "content": base64.b64encode(content).decode(),
    }
