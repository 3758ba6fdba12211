import html
from dataclasses import fields

import numpy as np
import pytest

import gclviz
from gclviz.export.report import report_html
from gclviz.export.tables import table
from gclviz.figures.colouring import by_cluster
from gclviz.options import SettingOptions, ViewOptions
from gclviz.results.view import RunView
from gclviz.settings import SPECS
from tests.samples import TINY, random_graph


@pytest.fixture(autouse=True)
def no_umap(monkeypatch):
    monkeypatch.setattr("gclviz.analysis.umap_process.embed", lambda *given, **_: given[2])


@pytest.fixture(scope="module")
def run():
    return gclviz.train(random_graph(), delta=1.0, **TINY)


def test_the_typed_keywords_are_the_fields():
    assert list(SettingOptions.__annotations__) == list(SPECS)
    assert list(ViewOptions.__annotations__) == [each.name for each in fields(RunView)[1:]]


def test_retraining_takes_every_slider_that_shaped_training(run):
    view = RunView.of(run, tau=0.77, delta=1.2, k=3, clusters=9)
    again = gclviz.train(run.graph, **TINY, **view.retraining)
    assert again.trained_with == {"tau": 0.77, "delta": 1.2, "k": 3}
    first_order = gclviz.train(run.graph, higher_order=False, **TINY)
    chosen = {"higher_order": False} | RunView.of(first_order, k=3).retraining
    assert gclviz.train(run.graph, **TINY, **chosen).trained_with["k"] == 3


def test_figures_tables_and_the_report_show_the_same_view(run):
    options = {"on": "learned", "epoch": 1, "delta": 0.5, "tau": 0.1}
    expected = run.conflict(**options)["lift"]
    assert not np.allclose(expected, run.conflict(**options | {"epoch": None})["lift"])
    view = RunView.of(run, column="lift", **options)
    assert np.array_equal(table(view, "conflict")["lift"], expected)
    points, _ = gclviz.plot(run, "conflict", column="lift", **options).data
    assert np.allclose(points.marker.color, expected.to_numpy()[points.customdata])
    hotspots = report_html(view).partition("Hotspots on the learned graph, by lift")[2]
    assert f"<td>{expected.idxmax()}</td>" in hotspots.split("<tr>")[1]
    assert f"<td>{expected.max():.4g}</td>" in hotspots.split("<tr>")[1]
    assert np.array_equal(table(view, "embeddings")["z0"], run.snapshot(1).embeddings[:, 0])


def test_edges_that_no_model_learned_say_so_everywhere(run):
    dgi = gclviz.train(random_graph(), "dgi", **TINY)

    def said(each):
        subtitle = gclviz.plot(each, "edges").layout.title.subtitle.text.replace("<br>", " ")
        texts = subtitle, str(table(each, "edges").attrs), html.unescape(report_html(each))
        return {"learned no edges" in text for text in texts}

    assert said(dgi) == {True} and said(run) == {False}


def test_k_means_cannot_pass_for_the_models_clusters():
    run = gclviz.train(random_graph(), "clusterscl", finetune_epochs=3, **TINY)
    own, later = (by_cluster(RunView.of(run, epoch=e).clustering()) for e in (None, run.epoch))
    assert np.array_equal(own.codes, run.snapshot(run.cluster_epoch).assignment)
    assert not set(own.names) & set(later.names) and not set(own.colours) & set(later.colours)


def test_a_wrong_option_is_named(run):
    with pytest.raises(gclviz.GclvizError, match="Did you mean 'epoch'"):
        gclviz.plot(run, "conflict", epochs=1)
