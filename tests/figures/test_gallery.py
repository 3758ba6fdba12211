import base64
import json

import networkx as nx
import numpy as np
import pytest

import gclviz
from gclviz.figures import scene
from gclviz.figures.colouring import by_class, by_heat
from gclviz.figures.gallery import figures_of
from gclviz.figures.style import to_json
from tests.samples import TINY, random_graph


@pytest.fixture(autouse=True)
def no_umap(monkeypatch):
    """Its own tests cover UMAP, which takes ten seconds to compile."""
    monkeypatch.setattr("gclviz.analysis.umap_process.embed", lambda *given, **_: given[2])


def awkward():
    names = ["<b>x</b>", "=1+1", "$a$"]
    return nx.Graph([names[:2], names[1:]])


@pytest.mark.parametrize("graph", [random_graph(), awkward()], ids=["labelled", "three nodes"])
def test_every_figure_is_plain_plotly_with_a_title_and_a_line_on_how_to_read_it(graph):
    run = gclviz.train(graph, **TINY)
    assert len(figures_of(run)) >= 8
    for name in figures_of(run):
        figure = gclviz.plot(run, name, tau=0.2)
        assert figure.data and figure.layout.title.text and figure.layout.title.subtitle.text
        assert "<b>x" not in str(figure.to_dict()) and "$a$" not in str(figure.to_dict())


def test_the_conflict_map_shows_the_tables_values():
    run = gclviz.train(random_graph(), **TINY)
    points, _ = gclviz.plot(run, "conflict", tau=0.2, column="lift").data
    assert np.allclose(points.marker.color, run.conflict(0.2)["lift"].to_numpy()[points.customdata])


def test_a_figure_that_needs_labels_says_so():
    with pytest.raises(gclviz.GclvizError, match="needs labels"):
        gclviz.plot(gclviz.train(awkward(), **TINY), "clusters-by-class")


def test_a_sample_says_so_and_holds_the_hotspots_and_the_selection():
    graph = gclviz.load("generated:nodes=20000")
    heat, chosen = np.random.default_rng(0).random(20_000), np.arange(0, 20_000, 997)
    sampled = scene.Scene(graph, chosen, heat)
    traces = sampled.traces(heat, heat, by_heat("heat", heat))
    drawn = np.concatenate([trace["customdata"] for trace in traces])
    assert len(drawn) < 10_000 and "of 20,000 nodes" in sampled.note
    assert np.isin([*np.argsort(heat)[-100:], *chosen], drawn).all()


def test_a_selection_greys_out_the_rest():
    graph, x = random_graph(), np.arange(40.0)
    grey, *lit, ring = scene.Scene(graph, np.array([5])).traces(x, x, by_class(graph))
    coloured = np.concatenate([trace["customdata"] for trace in lit])
    assert sorted(coloured) == sorted([5, *graph.neighbours(5)])
    assert len(grey["x"]) == 40 - len(coloured) and ring["customdata"].tolist() == [5]


def test_arrays_travel_as_typed_bytes():
    sent = json.loads(to_json({"x": np.array([0.5, np.nan]), "text": np.array(["a"], object)}))
    values = np.frombuffer(base64.b64decode(sent["x"]["bdata"]), "<f4")
    assert values[0] == 0.5 and np.isnan(values[1]) and sent["text"] == ["a"]
