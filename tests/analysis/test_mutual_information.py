import numpy as np
import pytest
from sklearn.metrics import normalized_mutual_info_score

from gclviz.analysis.mutual_information import nmi


@pytest.mark.parametrize("counts", [(1, 1), (1, 4), (3, 3), (7, 2), (50, 9)])
def test_it_is_scikit_learns(counts):
    first, second = np.random.default_rng(0).integers(counts, size=(60, 2)).T
    for pair in ((first, second), (first, first), (first, first // 2)):
        assert nmi(*pair) == pytest.approx(normalized_mutual_info_score(*pair), abs=1e-12)
