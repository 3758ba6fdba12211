"""Initial weights that keep what varies most in the features.

Random weights project the features at random, and a short training does not undo that noise.
"""

import torch
from torch import Tensor

from gclviz.nn.inputs import View

ITERATIONS = 2


@torch.no_grad()
def turn_to_principal(weight: Tensor, view: View, hops: int) -> None:
    """Make the columns of a random (F, D) weight span the leading directions of S^hops X.

    It is subspace iteration from the weight itself, so seeds still differ. Columns past the
    F-th stay as they are.
    """
    basis = weight[:, : len(weight)]
    for _ in range(ITERATIONS):
        spread = view.graph.propagate(view.features.times(basis), 2 * hops)
        # On the CPU, because MPS has no QR.
        basis = torch.linalg.qr(view.features.transposed_times(spread).cpu()).Q.to(weight.device)
    weight[:, : len(weight)] = basis
