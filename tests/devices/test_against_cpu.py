"""`pytest -m gpu` runs these on a GPU. Without one, the CPU stands in and takes its branches."""

import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
import torch

from gclviz.contrast import push, sums
from tests.devices.workload import TRAININGS, VIEWS, CpuDraws, train, view


def real(name, present):
    absent = pytest.mark.skipif(not present, reason=f"there is no {name} device")
    return pytest.param(name, marks=[pytest.mark.gpu, absent])


@pytest.fixture(
    params=[
        "like-cuda",
        real("cuda", torch.cuda.is_available()),
        real("mps", torch.backends.mps.is_available()),
    ]
)
def on_both(request, use_device):
    def results(work):
        found = []
        for device in ("cpu", request.param):
            use_device(device)
            with CpuDraws():
                found.append(work())
        return found

    return results


def assert_near(got, wanted, tolerance, what=""):
    assert np.linalg.norm(np.subtract(got, wanted)) <= tolerance * np.linalg.norm(wanted), what


@pytest.mark.parametrize("case", TRAININGS)
def test_training(case, on_both):
    wanted, got = on_both(lambda: train(case))
    for name in wanted:
        assert_near(got[name], wanted[name], 3e-3, name)


@pytest.mark.parametrize("case", ["regcl", "regcl sampled"])
def test_training_in_many_tiles(case, on_both, monkeypatch):
    for kind in sums.TILE:
        monkeypatch.setitem(sums.TILE, kind, 64)
        monkeypatch.setitem(sums.KEPT_BYTES, kind, 20_000)
        monkeypatch.setitem(push._BLOCK_VALUES, kind, 4096)
    wanted, got = on_both(lambda: train(case))
    assert_near(got["gradients"], wanted["gradients"], 3e-3)


@pytest.mark.parametrize("case", ["grace", "grace sparse", "regcl sampled", "dci", "clusterscl"])
def test_bfloat16(case, on_both):
    formats = iter(["float32", "bfloat16"])
    wanted, got = on_both(lambda: train(case, precision=next(formats)))
    assert got["loss"] == pytest.approx(wanted["loss"], rel=0.03)


@pytest.mark.parametrize("on_both", ["like-mps"], indirect=True)
def test_the_branches_for_mps(on_both):
    wanted, got = on_both(lambda: train("regcl"))
    assert_near(got["gradients"], wanted["gradients"], 3e-3)


@pytest.mark.parametrize("name", VIEWS)
def test_views(name, on_both):
    wanted, got = on_both(lambda: view(name))
    np.testing.assert_allclose(got, wanted, rtol=2e-3, atol=2e-5)


def test_these_and_the_engine_benchmark_need_no_dashboard():
    code = """
import sys, pytest
sys.modules |= dict.fromkeys(["streamlit", "plotly", "umap", "playwright"])
import benchmarks.__main__, benchmarks.engine
sys.exit(pytest.main(["-m", "gpu", "-q", "--collect-only", "-p", "no:cacheprovider"]))
"""
    root = Path(__file__).parents[2]
    done = subprocess.run([sys.executable, "-c", code], cwd=root, capture_output=True, text=True)
    assert done.returncode == 0 and "test_training[cuda-regcl]" in done.stdout, done.stdout[-2000:]
