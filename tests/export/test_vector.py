import io
import itertools
import xml.etree.ElementTree as ElementTree
from dataclasses import replace

import numpy as np
import pytest
from matplotlib import rc_context
from matplotlib.text import Text
from pypdf import PdfReader

import gclviz
from gclviz import GclvizError
from gclviz.analysis.layout import layout_of
from gclviz.export.vector import page
from gclviz.export.vector.files import figure_bytes, plain_figure
from gclviz.export.vector.notation import for_paper, number
from gclviz.figures import maps
from gclviz.figures.conflict import conflict_map
from gclviz.figures.gallery import build, figures_of
from gclviz.figures.scene import Scene
from gclviz.figures.style import axis, figure, line, named_ticks, text
from gclviz.figures.sweeps import error_bars
from gclviz.results.view import RunView
from tests.samples import TINY, random_graph

NAMES = ("<b>x</b>", "$a^$", "a\x1bb & c", *(f"A person called {n}" for n in range(37)))


@pytest.fixture(scope="module")
def view():
    return RunView.of(gclviz.train(replace(random_graph(), node_names=NAMES), **TINY))


@pytest.fixture(autouse=True)
def no_umap(monkeypatch):
    monkeypatch.setattr("gclviz.analysis.umap_process.embed", lambda *given, **_: given[2])


def drawn(spec, inches=3.3):
    """The sheet, once it is known that no text on it is cut off or touches another."""
    with rc_context(page.STYLE):
        sheet, left_out = page.laid_out(plain_figure(spec), inches, None, "A title", "Its notes.")
        painted, draw = [], Text.draw
        with pytest.MonkeyPatch.context() as patch:
            patch.setattr(Text, "draw", lambda *given: (painted.append(given[0]), draw(*given)))
            sheet.draw_without_rendering()
        texts = [each for each in dict.fromkeys(painted) if each.get_visible() and each.get_text()]
        boxes = [(each.get_text(), Text.get_window_extent(each).padded(-1.5)) for each in texts]
    for words, box in boxes:
        assert sheet.bbox.contains(*box.min) and sheet.bbox.contains(*box.max), words
    for (first, a), (second, b) in itertools.combinations(boxes, 2):
        assert not a.overlaps(b), (first, second)
    sheet.words, sheet.left_out = [words for words, _ in boxes], left_out
    return sheet


def named_map(view):
    xy = layout_of(view.graph)
    spec = conflict_map(Scene(view.graph), xy, view)
    names = [text(name) for name in NAMES]
    spec["data"][-1] = maps.labelled_points(xy, names, {}, mode="text")  # all, and all on top
    return spec


def test_every_figure_of_a_run_is_drawn_with_its_texts_apart(view):
    for name in figures_of(view.run):
        assert drawn(build(view, name)).axes[0].has_data(), name


@pytest.mark.parametrize(("columns", "points"), [(1, 237.6), (2, 504)])
def test_a_pdf_is_all_vectors_and_real_text_at_a_columns_width(view, columns, points):
    spec = named_map(view)
    assert "Click one" in spec["layout"]["title"]["subtitle"]["text"]
    (sheet,) = PdfReader(io.BytesIO(figure_bytes(spec, "pdf", columns))).pages
    words = sheet.extract_text()
    assert sheet.mediabox.width == pytest.approx(points) and not sheet.images
    assert {font["/Subtype"] for font in sheet["/Resources"]["/Font"].values()} == {"/Type0"}
    assert "hotspots" in words and "Click" not in words and "lasso" not in words
    assert "<b>x</b>" in words and "$a^$" in words


def test_an_svg_is_well_formed_and_the_same_each_time(view, tmp_path):
    plotted = gclviz.plot(view, "push-and-pull", node=NAMES[0])
    with rc_context({"font.size": 30}):
        gclviz.save_figure(plotted, tmp_path / "a.svg", caption=False)
    content = (tmp_path / "a.svg").read_bytes()
    assert content == figure_bytes(plotted, "svg", caption=False)
    root = ElementTree.fromstring(content)
    texts = ["".join(each.itertext()) for each in root.findall(".//{*}text")]
    assert any(each.startswith("Pull") for each in texts) and not root.findall(".//{*}image")
    assert not any("neighbours of" in each for each in texts)
    assert "neighbours of <b>x</b>" in root.findtext("{*}title")


def test_a_map_is_not_stretched_and_its_names_make_way_for_each_other(view):
    spec = named_map(view)
    spec["layout"]["yaxis"].pop("scaleanchor")  # as on a screen, for a large graph
    wide = drawn(spec, 7)
    across, up = np.diff(wide.axes[0].transData.transform([[0, 0], [1, 1]]), axis=0)[0]
    assert across == pytest.approx(up) and wide.left_out == 0 and set(NAMES[3:]) < set(wide.words)

    spec["layout"]["yaxis"]["scaleratio"] = 2  # as on a map of the far north
    across, up = np.diff(drawn(spec).axes[0].transData.transform([[0, 0], [1, 1]]), axis=0)[0]
    assert 2 * across == pytest.approx(up)

    spec["layout"]["annotations"] = [maps.tag([0, 0], f"Prototype {n}") for n in range(60)]
    assert drawn(spec).left_out
    assert "left out" in PdfReader(io.BytesIO(figure_bytes(spec))).pages[0].extract_text()


def test_marks_lie_at_the_figures_values_in_each_panel():
    second = {"xaxis": "x2", "yaxis": "y2"}
    bars = [{"type": "bar", "y": y, "texttemplate": "%{y:.1f}"} | second for y in ([1, 2], [3, -4])]
    curve = line([1, 10], [5, 7], "", "#000000", error_y=error_bars([1, 2], "#000000"))
    axes = {"xaxis": axis(type="log"), "xaxis2": named_ticks(["A long, long name"] * 2)}
    sheet = drawn(figure("", "", [curve, *bars], **axes))
    left, right = sheet.axes
    assert left.get_xscale() == "log" and left.lines[0].get_xydata().tolist() == [[1, 5], [10, 7]]
    assert np.array(left.collections[0].get_segments())[..., 1].tolist() == [[4, 6], [5, 9]]
    found = [(round(bar.get_center()[0], 3), bar.get_height()) for bar in right.patches]
    assert found == [(-0.2, 1), (0.8, 2), (0.2, 3), (1.2, -4)] and "−4.0" in sheet.words


def test_notes_and_numbers_are_spelled_for_paper():
    assert for_paper("Red is hot. Click one, or lasso many. Dotted: your δ.") == (
        "Red is hot. Dotted: the chosen δ."
    )
    cases = {(1234, "+,"): "+1,234", (0.0123456, ".2~g"): "0.012", (-0.5, ".2f"): "−0.50"}
    assert {case: number(*case) for case in cases} == cases


@pytest.mark.parametrize(
    ("given", "message"),
    [
        ({"path": "a.png"}, "pdf or svg, not 'png'"),
        ({"columns": 3}, "1 or 2 columns"),
        ({"height": 0}, "height must be"),
        ({"figure": "conflict"}, "not a figure"),
        ({"figure": {"data": [{"type": "pie"}]}}, "not this pie"),
    ],
)
def test_a_mistake_writes_nothing(given, message, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    with pytest.raises(GclvizError, match=message):
        gclviz.save_figure(**{"figure": figure("", "", []), "path": "a.pdf"} | given)
    assert not list(tmp_path.iterdir())
