"""Gradient conflict: where InfoNCE's pull and push oppose each other, through a real encoder.

With s = a · b / τ on unit rows and P held constant, the gradient of GRACE's loss is the sum of

    pull = −mean_i (1 − P(i, positive)) ∇s(i, positive)
    push = +mean_i Σ_{j negative} P(i, j) ∇s(i, j)

A negative cosine between the two is conflict, as in https://arxiv.org/abs/2001.06782.
"""

from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import replace

import numpy as np
import pandas as pd
import torch
from torch import Generator, Tensor, nn

from gclviz.contrast.infonce import InfoNCE
from gclviz.contrast.sums import Summation
from gclviz.errors import GclvizError
from gclviz.methods.base import Method
from gclviz.methods.grace import negatives_drawn
from gclviz.nn.encoders import Encoder
from gclviz.nn.inputs import View
from gclviz.nn.layers import widened
from gclviz.ops.dense import unit
from gclviz.ops.progress import part
from gclviz.ops.sampling import integers, permutation, seeded, uniform
from gclviz.settings import checked

COLUMNS = ("pull", "push", "cosine")
_NEGLIGIBLE = 1e-5  # of the other force: what rounding leaves of a gradient that is 0


def _at_views(
    u: Tensor, v: Tensor, tau: float, negatives: int, generator: Generator
) -> list[tuple[Tensor, ...]]:
    """Pull and push, each at u and at v. `negatives` is 0 for the exact sums."""
    # The loss gets a graph of its own, so that the caller's is only read.
    leaves = [widened(each.detach()).requires_grad_() for each in (u, v)]
    sample = permutation(len(u), generator)[:negatives] if negatives else None
    infonce = InfoNCE(unit(leaves[0]), unit(leaves[1]), tau, how=Summation(sample=sample))
    miss = (infonce.miss(0) + infonce.miss(1)).detach()
    pushed = infonce.negatives(0) / infonce.totals[0].detach()
    pushed = pushed + infonce.negatives(1) / infonce.totals[1].detach()
    losses = -(miss * infonce.positive_logit).mean() / 2, pushed.mean() / 2
    return [torch.autograd.grad(loss, leaves, retain_graph=True) for loss in losses]


def _forces(
    u: Tensor, v: Tensor, wrt: Sequence[Tensor], tau: float, negatives: int, generator: Generator
) -> list[Tensor]:
    """Pull and push, each (N, columns of all of `wrt`)."""
    forces = []
    for at_u, at_v in _at_views(u, v, tau, negatives, generator):
        # As one number, because passing the gradients themselves has torch import sympy.
        along = (u * at_u.to(u.dtype)).sum() + (v * at_v.to(v.dtype)).sum()
        found = torch.autograd.grad(along, wrt, retain_graph=True, allow_unused=True)
        if any(each is None for each in found):
            raise GclvizError("u and v were not computed from wrt, or not while it required grad.")
        forces.append(widened(torch.cat([each.flatten(1) for each in found], 1)))
    return forces


def _table(pull: Tensor, push: Tensor, estimated: bool) -> pd.DataFrame:
    pulls, pushes = (
        each.cpu().numpy().astype(float) for each in (pull.norm(dim=1), push.norm(dim=1))
    )
    scaled = (each / each.abs().amax(1, keepdim=True).clamp(min=1e-36) for each in (pull, push))
    cosine = torch.mul(*map(unit, scaled)).sum(1).cpu().numpy().astype(float)
    both_act = np.minimum(pulls, pushes) > _NEGLIGIBLE * np.maximum(pulls, pushes)
    table = pd.DataFrame({"pull": pulls, "push": pushes, "cosine": np.where(both_act, cosine, 0)})
    table.attrs["estimated"] = estimated
    return table.rename_axis("node")


def gradient_conflict(u: Tensor, v: Tensor, wrt: Tensor, tau: float) -> pd.DataFrame:
    """The lengths of pull and push at each row of `wrt`, and their cosine, for one pair of views.

    `u` and `v` are the (N, D) views that your loss compares, and `wrt` a tensor with a row per node
    that both were computed from. Call it before `backward`. It leaves your graph, every `.grad` and
    the random streams as they were. Above 10,000 nodes the negatives are sampled, and
    `.attrs["estimated"]` says so.
    """
    if not all(torch.is_tensor(each) and each.requires_grad for each in (u, v, wrt)):
        raise GclvizError(
            "u, v and wrt must be tensors that require grad. For features, call "
            "x.requires_grad_() before computing the views."
        )
    if u.ndim != 2 or u.shape != v.shape or wrt.ndim < 2 or len(wrt) != len(u):
        shapes = ", ".join(str(tuple(each.shape)) for each in (u, v, wrt))
        raise GclvizError(f"u and v must both be (N, D), and wrt have N rows, not {shapes}.")
    negatives = negatives_drawn(len(u), -1)
    with torch.enable_grad(), _grads_kept(u, v, wrt):
        try:
            forces = _forces(u, v, [wrt], checked("tau", tau), negatives, seeded(0, u.device))
        except RuntimeError as error:
            if "through the graph a second time" not in str(error):
                raise
            raise GclvizError(
                "Call gradient_conflict before backward, which frees the graph."
            ) from None
    return _table(forces[0], forces[1], bool(negatives))


@contextmanager
def _grads_kept(*tensors: Tensor) -> Iterator[None]:
    """After `retain_grad()`, a tensor collects the gradient of any pass through it."""

    kept = [(each, each.grad) for each in tensors if each.retains_grad]
    for each, _ in kept:
        each.grad = None
    try:
        yield
    finally:
        for each, grad in kept:
            each.grad = grad


def _stratified(size: int, drop: float, draws: int, generator: Generator) -> Iterator[Tensor]:
    """A mask of survivors for each draw. In any one draw the items fall independently, and over all
    of them each falls equally often, which takes much of the noise out of an average."""
    start = uniform(size, generator)
    strides = [stride for stride in range(1, draws + 1) if np.gcd(stride, draws) == 1]
    step = start.new_tensor(strides)[integers(len(strides), size, generator)] / draws
    for draw in range(draws):
        yield (start + draw * step).frac() >= drop


def drawn_views(method: Method, draws: int, generator: Generator) -> Iterator[tuple[View, ...]]:
    whole, settings = method.context.exact, method.settings
    if "augment" in method.context.code:
        return (tuple(method.context.augment(whole, generator)) for _ in range(draws))

    def one_side(edge_drop: float, feature_mask: float) -> Iterator[View]:
        edges = _stratified(len(whole.graph), edge_drop, draws, generator)
        columns = _stratified(whole.features.width, feature_mask, draws, generator)
        for has_edge, has_column in zip(edges, columns, strict=True):
            kept, features = (
                has_edge.nonzero()[:, 0],
                replace(whole.features, column_mask=has_column),
            )
            yield View(features, whole.graph.subset(kept), kept)

    return zip(*map(one_side, settings.edge_drop, settings.feature_mask), strict=True)


def model_gradients(
    method: Method,
    projected: bool,
    tau: float,
    draws: int,
    negatives: int,
    seed: int,
    on_draw: Callable[[Tensor, Tensor], None] | None = None,
) -> pd.DataFrame:
    """At the first layer's messages, with both gradients averaged over draws of the views.

    `projected` says whether the loss reads the head. The run's random stream is left alone.
    """
    generator = seeded(seed, method.context.device)
    nudges: dict[nn.Module, Tensor] = {}  # zeros that are added to an encoder's messages

    def nudge(module: nn.Module, _: object, messages: Tensor) -> Tensor:
        if module not in nudges:
            nudges[module] = messages.new_zeros(()).expand_as(messages).requires_grad_()
        return messages + nudges[module]

    # A function, so that one draw's activations are freed before the next one's are made.
    def forces_on(views: tuple[View, ...]) -> list[Tensor]:
        u, v = (method.project(z) if projected else z for z in map(method.embed, views))
        if on_draw is not None:
            on_draw(u, v)
        return _forces(u, v, list(nudges.values()), tau, negatives, generator)

    sums: list[Tensor] = []
    with ExitStack() as hooks, torch.enable_grad():
        for encoder in (each for each in method.modules() if isinstance(each, Encoder)):
            hooks.enter_context(encoder.messages.register_forward_hook(nudge))
        for draw, views in enumerate(drawn_views(method, draws, generator)):
            with part(draw, draws):
                sums = list(map(Tensor.add_, forces_on(views), sums)) if sums else forces_on(views)
    table = _table(sums[0] / draws, sums[1] / draws, bool(negatives))
    table.attrs["draws"] = draws
    return table
