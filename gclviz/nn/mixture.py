"""The encoder of `auto`: four maps of a node's features, each smoothed over its own hops."""

from dataclasses import replace

import torch
from torch import Generator, Tensor, nn

from gclviz.nn.encoders import Encoder
from gclviz.nn.inputs import Features, View
from gclviz.nn.layers import glorot, widened, zeros
from gclviz.nn.principal import turn_to_principal
from gclviz.ops.adjacency import Adjacency
from gclviz.ops.dense import unit

Mix = dict[str, int]  # the parts in use, and over how many hops each is smoothed

PARTS = ("plain", "principal", "contrast", "infomax")
USUAL_MIX: Mix = dict.fromkeys(PARTS, 4)  # where no labels can choose
CONTRAST_HOPS, INFOMAX_HOPS = 2, 3
# The infomax part needs this many times the contrastive part's learning rate. Its parameters are
# stored that much smaller, which under Adam comes to the same.
GAIN = 4


def _rarity(features: Features) -> Tensor:
    """Inverse document frequencies, scaled to leave the rows as long as they were on average."""
    ones = features.values.new_ones((features.pattern or features.values).shape[0], 1)
    holders, mass = (
        replace(features, values=values).transposed_times(ones)[:, 0]
        for values in ((features.values != 0).float(), features.values.square())
    )
    rarity = ((1 + len(ones)) / (1 + holders)).log() + 1
    return rarity / (mass @ rarity.square() / mass.sum()).sqrt().nan_to_num(1)


class Mixture(Encoder):
    is_random, reads_weights = False, True

    def __init__(self, view: View, width: int, generator: Generator) -> None:
        super().__init__()
        self.width, self.rarity = width, nn.Buffer(_rarity(view.features))
        features = view.features
        by_column = self.rarity if features.pattern is None else self.rarity[features.pattern.col]
        weighed = replace(view, features=replace(features, values=features.values * by_column))

        def axes(of: View, count: int, hops: int) -> Tensor:
            weight = glorot(features.width, count, generator).detach()
            turn_to_principal(weight, of, hops)
            return weight

        fixed = min(2 * width, features.width)
        self.plain = nn.Buffer(axes(view, fixed, 0))
        self.principal = nn.Buffer(axes(weighed, fixed, CONTRAST_HOPS))
        self.contrast = nn.Parameter(axes(weighed, width, CONTRAST_HOPS))
        self.infomax = nn.Parameter(axes(weighed, width, INFOMAX_HOPS) / GAIN)
        self.bias, self.widths = zeros(width, generator), [fixed, fixed, width, width]
        self.hops = nn.Buffer(torch.zeros(len(PARTS), dtype=torch.long, device=generator.device))
        self.use(USUAL_MIX)

    def use(self, mix: Mix) -> None:
        self.hops.copy_(self.hops.new_tensor([mix.get(part, -1) for part in PARTS]))

    @property
    def mix(self) -> Mix:
        return {part: h for part, h in zip(PARTS, self.hops.tolist(), strict=True) if h >= 0}

    def _weighed(self, features: Features, weight: Tensor) -> Tensor:
        return features.times(weight * self.rarity[:, None])

    def _activated(self, h: Tensor) -> Tensor:
        return (GAIN * (widened(h) + self.bias)).relu()

    def for_contrast(self, view: View) -> Tensor:
        return view.graph.propagate(self._weighed(view.features, self.contrast), CONTRAST_HOPS)

    def for_infomax(self, view: View) -> Tensor:
        h = self._weighed(view.features, self.infomax)
        return self._activated(view.graph.propagate(h, INFOMAX_HOPS))

    def transform(self, features: Features) -> Tensor:
        weights = torch.cat([self.principal, self.contrast, self.infomax], 1)
        return torch.cat([features.times(self.plain), self._weighed(features, weights)], 1)

    def part(self, h: Tensor, name: str) -> Tensor:
        """Of `transform`'s result, as unit rows before any smoothing."""
        rows = widened(h.split(self.widths, 1)[PARTS.index(name)])
        rows = unit(self._activated(rows) if name == "infomax" else rows)
        # Centred, or smoothing would add up mostly what all nodes share. The plain part stays
        # the features as they are.
        return rows if name == "plain" else unit(rows - rows.mean(0))

    def propagate(self, h: Tensor, graph: Adjacency) -> Tensor:
        parts = [unit(graph.smooth(self.part(h, name), hops)) for name, hops in self.mix.items()]
        return torch.cat(parts, 1)
