"""BGRL: Thakoor et al., "Large-Scale Representation Learning on Graphs via Bootstrapping", 2021.

https://arxiv.org/abs/2102.06514
"""

import math

import torch
from torch import Tensor, nn

from gclviz.methods.base import Context, Method
from gclviz.nn.layers import Linear, batch_norm


class BGRL(Method):
    """Predicts, from one view, what a slowly following copy of the encoder makes of the other."""

    def __init__(self, context: Context) -> None:
        super().__init__(context)
        width, generator = self.encoder.width, self.generator
        self.target = self.new_encoder().requires_grad_(False)
        # The paper's encoder has its own. With none, every node shares one direction, and
        # predicting that teaches nothing.
        has_own = self.settings.batch_norm and self.settings.encoder == "gcn"
        self.norm = nn.Identity() if has_own else batch_norm(width, generator, affine=False)
        self.predictor = nn.Sequential(
            Linear(width, width, generator), nn.ReLU(True), Linear(width, width, generator)
        )

    def before_epoch(self, done: int) -> None:
        """The target keeps the share `momentum` of itself, rising to 1 along a cosine."""
        remaining = (1 + math.cos(math.pi * min(1, done / self.settings.epochs))) / 2
        step = (1 - self.settings.momentum) * remaining if done else 1
        for target, online in zip(self.target.parameters(), self.encoder.parameters(), strict=True):
            target.lerp_(online, step)

    def loss(self) -> Tensor:
        views = self.context.augment(self.context.whole, self.generator)
        guesses = [self.project(self.predictor(self.norm(self.encoder(view)))) for view in views]
        with torch.no_grad():
            targets = [self.project(self.norm(self.target(view))) for view in views]
        return 2 - (guesses[0] * targets[1] + guesses[1] * targets[0]).sum(1).mean()
