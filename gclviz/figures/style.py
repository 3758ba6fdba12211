"""What all figures share. A figure is plotly's own JSON as a dict, because building
`go.Figure` objects would take much of a slider's time."""

import base64
import html
import json
from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np

type Figure = dict[str, Any]
type Trace = dict[str, Any]

# The chart bridge swaps these two for the theme's text and background colours.
INK, PAPER = "#1f2431", "#fffffe"
GREY, FAINT = "#8a93a3", "rgba(138,147,163,0.25)"
BLUE, ORANGE = "#2b7bba", "#e8590c"
PULL, PUSH = BLUE, ORANGE
STATUS_COLOURS = {"kept": GREY, "added": "#009e88", "dropped": "#cc3d8f"}
# From the colour-blind safe schemes of Okabe and Ito, and of Paul Tol.
CLASS_COLOURS = (
    *("#0072b2", "#e69f00", "#009e73", "#cc79a7", "#56b4e9", "#d55e00", "#d4c41c", "#7a5fd0"),
    *("#882255", "#999933", "#44aa99", "#8c564b"),
)
CLUSTER_COLOURS = (
    *("#6f5bd8", "#44bb99", "#ee8866", "#aa4499", "#77aadd", "#bbcc33", "#cc6677", "#117733"),
    *("#ddbb55", "#33bbee", "#ffaabb", "#997700"),
)
KMEANS_COLOURS = CLUSTER_COLOURS[6:] + CLUSTER_COLOURS[:6]
HEAT = [[0, "#8fb8de"], [0.45, "#f2c14e"], [0.75, ORANGE], [1, "#b5123e"]]  # trouble of any kind
AMOUNT = [[0, "#c9dceb"], [0.5, "#4f9bcb"], [1, "#2d3f9e"]]  # any other quantity


def text(words: object) -> str:
    """Users' words, safe from plotly's markup and from a notebook's MathJax."""
    return html.escape(str(words), quote=False).replace("$", "&#36;")


def short(words: object, length: int = 24) -> str:
    whole = str(words)
    return text(whole if len(whole) <= length else whole[: length - 1] + "…")


def cycled(palette: Sequence[str], count: int) -> list[str]:
    return [palette[index % len(palette)] for index in range(count)]


def axis(title: str = "", **options: Any) -> dict[str, Any]:
    return {
        "title": {"text": title, "standoff": 6},
        "automargin": True,
        "zeroline": False,
    } | options


def log_axis(title: str, highest: float) -> dict[str, Any]:
    return axis(title, type="log", dtick="D2" if highest < 500 else 1, minorloglabels="complete")


def named_ticks(names: Iterable[object], **options: Any) -> dict[str, Any]:
    """An axis with a name at 0, 1, 2 and so on. Names as values would merge, or turn into dates."""
    labels = [short(name) for name in names]
    return axis(tickvals=list(range(len(labels))), ticktext=labels, showgrid=False, **options)


def line(x: Any, y: Any, name: str, colour: str, **options: Any) -> Trace:
    style = {"color": colour, "width": 2} | options.pop("line", {})
    trace = {"type": "scatter", "mode": "lines", "x": x, "y": y, "name": name, "line": style}
    return trace | options


def rule(along: str, at: float, label: str = "") -> dict[str, Any]:
    """A dotted line across the plot, where `along` ("x" or "y") equals `at`."""
    other = "y" if along == "x" else "x"
    return {
        "type": "line",
        f"{along}0": at,
        f"{along}1": at,
        f"{other}ref": "paper",
        f"{other}0": 0,
        f"{other}1": 1,
        "line": {"color": GREY, "width": 1.5, "dash": "dot"},
        "label": {"text": label, "textposition": "end", "font": {"color": GREY, "size": 11}},
    }


def figure(title: str, how: str, traces: list[Trace], **layout: Any) -> Figure:
    """`title` states what it shows, and `how` is one line on how to read it."""
    base = {
        "title": {"text": title, "subtitle": {"text": how}},
        "legend": {"orientation": "h", "yref": "container", "y": 0, "yanchor": "bottom", "x": 0},
        "hovermode": "closest",
    }
    return {"data": traces, "layout": base | layout}


def to_json(spec: Figure) -> str:
    return json.dumps(spec, default=_encoded, ensure_ascii=False, separators=(",", ":"))


def _encoded(value: Any) -> Any:
    """Numbers travel as plotly's base64 typed arrays, which neither side has to parse."""
    array = np.asarray(value)
    if array.ndim != 1 or array.dtype.kind not in "fiu":
        return array.tolist()
    kind = "f4" if array.dtype.kind == "f" else "i4"
    return {"dtype": kind, "bdata": base64.b64encode(array.astype(f"<{kind}").tobytes()).decode()}


def colourbar(title: str) -> dict[str, Any]:
    return {"title": {"text": title, "side": "right"}, "thickness": 10, "outlinewidth": 0}
