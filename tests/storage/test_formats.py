"""Files that earlier releases wrote. Never write them again."""

import zipfile
from pathlib import Path

import numpy as np
import pytest

import gclviz
from gclviz.storage import recovery, store

HERE = Path(__file__).parent


def test_a_store_from_0_1_shows_what_it_showed_and_takes_new_runs(home):
    zipfile.ZipFile(HERE / "version-1-store.zip").extractall(home)
    (listed,) = store.runs_of("host")
    run = store.load(listed.id)
    assert run.graph.fingerprint == listed.fingerprint and run.graph.table is None
    # As release 0.1 printed them. The edges weigh 2 to 4.
    shown = [0.41992846, 0.41770357, 0.42598498]
    assert run.conflict()["total"][:3].tolist() == pytest.approx(shown, rel=1e-5)
    assert np.allclose(run.model()(run.graph), run.embeddings, atol=1e-5)
    tried = gclviz.intervene(run, ["né 1"], "cut-edges", seeds=1)
    assert {each.id for each in store.runs_of("host")} == {run.id, tried.changed_id}
    assert not list(recovery.damage_of("host"))


def test_a_version_2_file_opens_whole():
    run = gclviz.open_run(HERE / "version-2.gclviz")
    graph = run.graph
    assert graph.fingerprint == "2e1f27d3895f3c2d28706ba1"
    assert run.nodes().loc["né 1", ["class", "town", "age"]].tolist() == ["b", "Quito", 1]
    assert graph.table.isna().sum().tolist() == [4, 1] and graph.feature_names == ("u", "v", "w")
    assert graph.marks.nonzero()[0].tolist() == [graph.index_of["né 1"]]
