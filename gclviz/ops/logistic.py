"""Multinomial logistic regression, for several penalties at once.

scikit-learn's would bring a second thread pool, which fights torch's for the cores: a live probe
then costs more than the epoch that it measures.
"""

import torch
import torch.nn.functional as F
from torch import Tensor


def logistic_regression(
    x: Tensor, labels: Tensor, classes: int, penalties: tuple[float, ...], steps: int
) -> tuple[Tensor, Tensor]:
    """Minimise mean cross-entropy + penalty ‖W‖² / 2 for centred `x` of shape (N, D).

    Returns weights (penalties, D, classes) and offsets (penalties, 1, classes). The method is
    Nesterov's, with each principal axis stepped by Böhning's bound on the Hessian.
    """
    count = len(x)
    wide = x.shape[1] > count  # then the rows span the only directions that matter
    gram = ((x @ x.T if wide else x.T @ x) / count).numpy(force=True)
    # On the host: in float32, which is all that MPS has, this fails on many dead columns.
    values, vectors = torch.linalg.eigh(torch.from_numpy(gram.astype(float)))
    variances = values.to(x.dtype).to(x.device).clamp(min=0)
    axes = vectors.to(x.dtype).to(x.device)
    if wide:
        axes = x.T @ axes * torch.where(variances > 1e-7, (variances * count).rsqrt(), 0)
    # The last column is the offset's, which has no penalty.
    design = F.pad(x @ axes, (0, 1), value=1)
    penalty = F.pad(x.new_tensor(penalties)[:, None, None].expand(-1, 1, len(variances)), (0, 1))
    rate = 1 / (F.pad(variances, (0, 1), value=1) / 2 + penalty)
    # Nodes come last: a softmax over a short last axis is several times slower.
    columns, target = design.T.contiguous(), F.one_hot(labels, classes).T.to(x.dtype).contiguous()

    design = design / count
    weights = ahead = x.new_zeros(len(penalties), classes, design.shape[1])
    for step in range(steps):
        errors = (ahead @ columns).softmax(1).sub_(target)
        gradient = (errors @ design).addcmul_(penalty, ahead)
        previous, weights = weights, torch.addcmul(ahead, rate, gradient, value=-1)
        ahead = torch.lerp(weights, previous, -step / (step + 3))
    weights = weights.mT
    return axes @ weights[:, :-1], weights[:, -1:]
