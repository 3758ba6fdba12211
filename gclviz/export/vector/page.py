"""A figure's page: the caption, the panels and the legend, each given the room that it needs."""

import io
import threading
from collections.abc import Iterable
from typing import Any

import matplotlib
import numpy as np
from matplotlib import font_manager, ticker
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.colorbar import Colorbar
from matplotlib.figure import Figure as Sheet
from matplotlib.layout_engine import ConstrainedLayoutEngine

from gclviz.export.vector import labels, overlays, traces
from gclviz.export.vector.labels import DPI, PIXELS, height_of, width_of, wrapped
from gclviz.export.vector.notation import for_paper, number, title_of, words
from gclviz.export.vector.panel import Panel
from gclviz.figures.style import INK, Figure

FONT = 7.0  # points
_FAMILY = "DejaVu Sans"  # comes with matplotlib, and has the Greek letters
_MARGIN = 2.0
_NARROWEST_PANEL = 90.0
_MAP_HEIGHTS = 90, 320
STYLE: dict[Any, Any] = {
    "font.size": FONT,
    "text.parse_math": False,  # a name such as $a$ is a name
    "text.hinting": "none",
    "pdf.fonttype": 42,  # publishers refuse Type 3
    "svg.fonttype": "none",
    "svg.hashsalt": "gclviz",
    "axes.axisbelow": True,
    "axes.linewidth": 0.5,
    "axes.labelpad": 2.5,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "grid.color": "0.9",
    "grid.linewidth": 0.4,
    **dict.fromkeys(("text.color", "axes.labelcolor", "xtick.color", "ytick.color"), INK),
    **{f"{name}tick.major.{part}": 2 for name in "xy" for part in ("size", "pad")},
    **{f"{name}tick.major.width": 0.5 for name in "xy"},
}
_turn = threading.Lock()  # matplotlib's settings belong to the whole process


def printed(spec: Figure, format: str, inches: float, height: float | None, caption: bool) -> bytes:
    title = spec["layout"].get("title", {})
    subtitle = title.get("subtitle", {}).get("text", "")
    heading, notes = title_of(spec["layout"]), for_paper(words(subtitle))
    with _turn, matplotlib.rc_context():
        matplotlib.rcdefaults()  # a user's own style must not reach the file
        matplotlib.rcParams.update(STYLE | {"font.family": _families(spec)})
        texts = (heading, notes) if caption else ("", "")
        sheet, left_out = laid_out(spec, inches, height, *texts)
        if left_out:
            notes = f"{notes} Some labels are left out for lack of room.".strip()
            sheet = laid_out(spec, inches, height, heading, notes)[0] if caption else sheet
        # No date, so that the same figure is the same file.
        about = {"Subject": notes, "CreationDate": None}
        about = about if format == "pdf" else {"Description": notes, "Date": None}
        file = io.BytesIO()
        sheet.savefig(file, format=format, metadata=about | {"Title": heading, "Creator": "gclviz"})
    return file.getvalue()


def _families(spec: Figure) -> list[str]:
    """With any installed fonts that have the letters which the first lacks."""
    wanted = {ord(letter) for letter in set("".join(_strings(spec))) if letter.isprintable()}
    families: list[str] = []
    fonts = font_manager.fontManager.ttflist
    for font in sorted(
        fonts, key=lambda font: (font.name != _FAMILY, font.weight != 400, font.name)
    ):
        if font.name not in families and not font.name.startswith(("Last Resort", "cm", "STIX")):
            known = wanted.intersection(font_manager.get_font(font.fname).get_charmap())
            families += [font.name] if known or not families else []
            if not (wanted := wanted - known):
                break
    return [*families, "sans-serif"]


def _strings(value: Any) -> Iterable[str]:
    if isinstance(value, str):
        yield value
    elif isinstance(value, dict | list):
        for part in value.values() if isinstance(value, dict) else value:
            yield from _strings(part)


def laid_out(
    spec: Figure, inches: float, height: float | None, heading: str, notes: str
) -> tuple[Sheet, int]:
    """The finished drawing, and how many labels it had no room for."""
    width, sheet = 72 * inches, Sheet((inches, inches), DPI)
    FigureCanvasAgg(sheet)
    panels, rows, panel_width = _panels(sheet, spec, width)
    room = width - 2 * _MARGIN
    heading, notes = wrapped(heading, room, FONT + 1, "bold"), wrapped(notes, room, FONT - 0.5)
    top = height_of(heading, FONT + 1) + height_of(notes, FONT - 0.5) + 2 * _MARGIN
    bottom = _legend(sheet, panels, spec["layout"], room) + _MARGIN
    body = 72 * height if height else rows * max(_height(each, panel_width) for each in panels)

    def arrange() -> None:
        total = bottom + body + top
        sheet.set_size_inches(inches, total / 72)
        pads: dict[str, Any] = {"w_pad": _MARGIN / 72, "h_pad": _MARGIN / 72}
        ConstrainedLayoutEngine(rect=(0, bottom / total, 1, body / total), **pads).execute(sheet)

    arrange()
    before = _below_the_axes(panels)
    for panel in panels:
        panel.untangle()
    body += 0 if height else rows * (_below_the_axes(panels) - before)
    arrange()
    for panel in panels:
        panel.thin_ticks()
        panel.fit_cells()
        if panel.is_map:
            panel.equal_scales()
        panel.hide_covered()
    left_out = sum(labels.place(each.ax, each.labels, each.marks) for each in panels)
    y = bottom + body + top - _MARGIN
    for text, size, weight in ((heading, FONT + 1, "bold"), (notes, FONT - 0.5, "normal")):
        style: dict[str, Any] = {"size": size, "weight": weight, "va": "top", "linespacing": 1.15}
        sheet.text(_MARGIN / width, y / (bottom + body + top), text, **style)
        y -= height_of(text, size)
    return sheet, left_out


def _suffix(reference: str) -> str:
    """Of an axis's name: "2" for "x2" or "x2 domain", and nothing for the first."""
    digits = "".join(filter(str.isdigit, reference))
    return "" if digits == "1" else digits


def _panels(sheet: Sheet, spec: Figure, width: float) -> tuple[list[Panel], int, float]:
    """The drawn panels, how many rows they take, and the width of one. A row that would be too
    tight for this page is broken."""
    layout = spec["layout"]
    shown = [trace for trace in spec["data"] if trace.get("visible", True) is True]
    groups: dict[tuple[str, str], list[dict[str, Any]]] = {} if shown else {("", ""): []}
    for trace in shown:
        x, y = (_suffix(trace.get(f"{name}axis", name)) for name in "xy")
        groups.setdefault((x, y), []).append(trace)
    pairs = sorted(groups, key=lambda pair: [int(each or 1) for each in pair])
    stacked = len({tuple(layout.get(f"yaxis{y}", {}).get("domain", (0, 1))) for _, y in pairs})
    most = min(-(-len(pairs) // stacked), int(width // _NARROWEST_PANEL))
    rows = -(-len(pairs) // most)
    columns = -(-len(pairs) // rows)
    scale = float(np.interp(width / columns, [110, 240, 500], [0.36, 0.45, 0.62]))
    panels = {}
    for at, (x, y) in enumerate(pairs, 1):
        axes = {"x": layout.get(f"xaxis{x}", {}), "y": layout.get(f"yaxis{y}", {})}
        panels[x, y] = Panel(sheet.add_subplot(rows, columns, at), axes, scale, FONT)
        traces.draw(panels[x, y], groups[x, y], layout)
    for shape in layout.get("shapes", ()):
        overlays.draw_shape(*_homed(shape, panels))
    for note in layout.get("annotations", ()):
        overlays.draw_annotation(*_homed(note, panels), width / columns)
    for panel in panels.values():
        panel.finish(width / columns)
        _colour_bar(panel, width / columns)
    drawn = list(panels.values())
    for at, panel in enumerate(drawn):
        if at % columns:
            panel.share_words(drawn[at - 1])
    return drawn, rows, width / columns


def _homed(item: dict[str, Any], panels: dict[tuple[str, str], Panel]) -> tuple[Panel, dict]:
    """The panel of a shape or an annotation. One that is placed on the page goes to the nearest
    panel, and is given places within that."""
    on_page = [name for name in "xy" if item.get(f"{name}ref") == "paper"]

    def distance(pair: tuple[str, str]) -> float:
        total = 0.0
        for name, suffix in zip("xy", pair, strict=True):
            if name in on_page:
                low, high = panels[pair].axes[name].get("domain", (0, 1))
                at = item.get(name, item.get(f"{name}0", 0))
                total += max(low - at, at - high, 0)
            else:
                total += suffix != _suffix(item.get(f"{name}ref", name))
        return total

    panel, item = panels[min(panels, key=distance)], dict(item)
    for name in on_page:
        low, high = panel.axes[name].get("domain", (0, 1))
        for key in item.keys() & {name, f"{name}0", f"{name}1"}:
            item[key] = (item[key] - low) / (high - low)
    return panel, item


def _colour_bar(panel: Panel, width: float) -> None:
    for scale, spec in panel.colour_bars[:1]:
        place = panel.ax.inset_axes((1 + 5 / width, 0.1, 6 / width, 0.8))
        bar = Colorbar(place, scale)
        assert bar.solids is not None
        bar.solids.set(rasterized=False, edgecolor="face")
        bar.outline.set_visible(False)
        bar.set_label(title_of(spec))
        if "ticktext" in spec:
            bar.set_ticks(spec["tickvals"], labels=[words(each) for each in spec["ticktext"]])
        else:
            bar.locator = ticker.MaxNLocator(5, steps=[1, 2, 5, 10])
            bar.formatter = ticker.FuncFormatter(lambda v, _: number(round(v, 14) + 0, ","))


def _legend(sheet: Sheet, panels: list[Panel], layout: dict[str, Any], room: float) -> float:
    """Draw it at the foot, in as few rows as fit. Returns its height."""
    keys = {name: key for panel in panels for key, name in panel.keys}
    if not keys or not layout.get("showlegend", len(keys) > 1):
        return 0
    names = [wrapped(name, room - 20, FONT) for name in keys]
    widths = [width_of(name, FONT) + 2.9 * FONT for name in names]  # with its key, and the gap
    columns = next(
        count
        for count in range(len(names), 0, -1)
        if count == 1 or sum(map(max, np.array_split(widths, count))) - FONT <= room
    )
    columns = -(-len(names) // -(-len(names) // columns))  # no more than those rows need
    spacing = {"handlelength": 1.5, "handletextpad": 0.4, "columnspacing": 1, "labelspacing": 0.25}
    spacing |= {"borderpad": 0, "borderaxespad": _MARGIN / FONT}
    legend = sheet.legend(
        list(keys.values()), names, loc="lower center", ncols=columns, frameon=False, **spacing
    )
    return legend.get_window_extent().height / PIXELS + _MARGIN


def _height(panel: Panel, width: float) -> float:
    """In points. A map keeps its shape, and every named row gets a line."""
    if panel.is_map:
        across, up = panel.shape
        drawn = width - 36 * bool(panel.colour_bars)
        return float(np.clip(drawn * min(up / across, 1.15), *_MAP_HEIGHTS))
    usual = float(np.interp(width, [110, 240, 500], [115, 150, 210]))
    names = [each.get_text() for each in panel.ax.get_yticklabels()]
    if "ticktext" not in panel.axes["y"] and not panel.categories["y"]:
        return usual
    needed = 28 + len(names) * max((height_of(name, FONT) + 2 for name in names), default=0)
    return max(needed, usual if panel.colour_bars else min(usual, 40 + 22 * len(names)))


def _below_the_axes(panels: list[Panel]) -> float:
    boxes = (each.ax.xaxis.get_tightbbox() for each in panels)
    return max((box.height for box in boxes if box), default=0) / PIXELS
