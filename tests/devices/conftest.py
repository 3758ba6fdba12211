import pytest
import torch

from gclviz.contrast import push, sums


@pytest.fixture
def use_device(monkeypatch):
    """Switches the engine to `cpu`, `cuda` or `mps`, or to `like-cuda` or `like-mps`: the CPU,
    taking every branch and block size that is written for that device."""

    def switch(name):
        kind = name.removeprefix("like-")
        monkeypatch.setenv("GCLVIZ_DEVICE", name if name == kind else "cpu")
        if name != kind:
            monkeypatch.setattr(torch.Tensor, "is_cpu", False, raising=False)
            monkeypatch.setattr(torch.Tensor, "is_mps", kind == "mps", raising=False)
            for sizes in (sums.TILE, push._BLOCK_VALUES):
                monkeypatch.setitem(sizes, "cpu", sizes[kind])

    return switch
