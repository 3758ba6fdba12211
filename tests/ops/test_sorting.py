import numpy as np
import pytest
import torch

from gclviz.ops.sampling import seeded, survivors
from gclviz.ops.sorting import descending, largest, sort_with_order
from tests.samples import CPU


@pytest.mark.parametrize("bound", [1, 50, 2**53, 2**62])
@pytest.mark.parametrize("size", [0, 1, 512, 1000])
def test_the_sort_is_a_stable_sort(bound, size):
    keys = np.random.default_rng(0).integers(bound, size=size)
    ordered, order = sort_with_order(torch.tensor(keys), bound)
    assert order.tolist() == np.argsort(keys, kind="stable").tolist()
    assert ordered.tolist() == sorted(keys)


def test_selection_breaks_ties_by_position():
    values = torch.tensor([0.5, 0.0, 2.0, 0.5, 1e-30, 0.5])

    for count in range(8):
        assert largest(values, count).tolist() == sorted([2, 0, 3, 5, 4, 1][:count])


def test_a_diverged_score_still_selects_the_count_asked_for():
    values = torch.tensor([1.0, torch.nan, torch.nan, 0.0])
    assert [len(largest(values, count)) for count in (1, 2, 3)] == [1, 2, 3]


def test_every_position_survives_equally_often():
    generator = seeded(0, CPU)
    kept = torch.stack([survivors(10, 0.3, generator) for _ in range(2000)])
    assert kept.shape == (2000, 7)
    assert (kept.flatten().bincount() / 2000).numpy() == pytest.approx(0.7, abs=0.04)


def test_descending_is_torchs_stable_order():
    drawn = torch.rand(500, generator=torch.Generator().manual_seed(0))
    values = torch.cat([drawn, drawn.round(decimals=1), drawn**60, torch.tensor([torch.nan])])
    assert torch.equal(descending(values), values.argsort(descending=True, stable=True))
