"""Plotly's ways of writing text, numbers and colours, in matplotlib's terms."""

import html
import re
from collections.abc import Mapping
from typing import Any

import numpy as np
from matplotlib.cm import ScalarMappable
from matplotlib.colors import LinearSegmentedColormap, Normalize, to_rgba

from gclviz.figures.style import AMOUNT, PAPER

Colour = tuple[float, float, float, float]

_TAG = re.compile(r"</?(?:a|b|i|em|span|strong|sub|sup)\b[^>]*>")
_SCRIPTS = {
    "sub": str.maketrans("0123456789+-", "₀₁₂₃₄₅₆₇₈₉₊₋"),
    "sup": str.maketrans("0123456789+-", "⁰¹²³⁴⁵⁶⁷⁸⁹⁺⁻"),
}
_CONTROL = re.compile(r"[\x00-\x1f\ud800-\udfff\ufffe\uffff]")  # which an SVG cannot hold
# A sentence that tells a reader what to do with the mouse.
_HINT = re.compile(r"(?:^|(?<=[.?!] ))(?:Now click|Click|Hover|Lasso|Drag|Press|Tap)\b[^.]*\. ?")
_YOURS = re.compile(r"\byour (?=τ|δ|κ|k\b|count)")
_D3 = re.compile(r"(\+?,?)(\.\d+)?(~?)([a-z%]?)")
_FIELD = re.compile(r"%\{(\w+)(?::([^}]*))?\}")


def words(markup: object) -> str:
    text = _CONTROL.sub(" ", str(markup)).replace("<br>", "\n")
    text = re.sub(r"<(su[bp])>(.*?)</\1>", lambda m: m[2].translate(_SCRIPTS[m[1]]), text)
    return html.unescape(_TAG.sub("", text))


def title_of(owner: Mapping[str, Any]) -> str:
    title = owner.get("title", "")
    return words(title.get("text", "") if isinstance(title, dict) else title)


def text_style(markup: object) -> dict[str, Any]:
    """The markup of a label that is bold, or of one colour, as a whole."""
    style: dict[str, Any] = {"weight": "bold"} if "<b>" in str(markup) else {}
    if found := re.match(r'<span style="color:([^";]+)', str(markup)):
        style["color"] = colour(found[1])
    return style


def for_paper(caption: str) -> str:
    """Without what only makes sense on a screen."""
    return _YOURS.sub("the chosen ", _HINT.sub("", " ".join(caption.split()))).strip()


def number(value: float, form: str = "") -> str:
    """`form` is d3's, which is nearly Python's."""
    parts = _D3.fullmatch(form)
    signs, digits, trimmed, kind = parts.groups("") if parts else ("",) * 4
    if kind not in ("f", "e", "%"):
        rounded = float(f"{value:{digits or '.6'}g}")
        text = f"{rounded:{signs}.12g}"
    else:
        text = f"{value:{signs}{digits}{kind}}"
        text = re.sub(r"(\.\d*?)0*(%?)$", r"\1\2", text).rstrip(".") if trimmed else text
    return re.sub(r"e([+-])0", r"e\1", text).replace("-", "−")


def filled(template: str, **values: Any) -> str:
    """A `texttemplate` at one point."""

    def field(found: re.Match[str]) -> str:
        value = values.get(found[1], "")
        return value if isinstance(value, str) else number(value, found[2] or "")

    return _FIELD.sub(field, template)


def colour(css: str) -> Colour:
    if found := re.fullmatch(r"rgba?\((.*)\)", css):
        red, green, blue, *alpha = map(float, found[1].split(","))
        return red / 255, green / 255, blue / 255, alpha[0] if alpha else 1.0
    return to_rgba("white" if css == PAPER else css)


def colour_scale(owner: Mapping[str, Any], values: np.ndarray, prefix: str) -> ScalarMappable:
    """`prefix` is that of the limits' names: "c" for a marker, and "z" for a heat map."""
    known = values[np.isfinite(values)]
    low, high = (known.min(), known.max()) if len(known) else (0, 1)
    if (middle := owner.get(f"{prefix}mid")) is not None:
        reach = max(middle - low, high - middle) or 1
        low, high = middle - reach, middle + reach
    stops = [(at, _on_white(colour(css))) for at, css in owner.get("colorscale", AMOUNT)]
    limits = Normalize(owner.get(f"{prefix}min", low), owner.get(f"{prefix}max", high))
    return ScalarMappable(limits, LinearSegmentedColormap.from_list("", stops))


def _on_white(rgba: Colour) -> tuple[float, ...]:
    """The cells of a colour bar overlap, which would show if they let light through."""
    return tuple(1 - rgba[3] * (1 - part) for part in rgba[:3])


def each(value: Any, count: int) -> list[Any]:
    """An attribute that is given once, or for every point."""
    return list(value) if isinstance(value, list | np.ndarray) else [value] * count
