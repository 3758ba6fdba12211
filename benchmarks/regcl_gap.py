"""Which of the differences between ReGCL's paper and its authors' program changes the score?

`python -m benchmarks.regcl_gap regcl all-three --seeds 0`. Each trains on Cora under
`preset="paper"`, which takes minutes on a CPU. Nothing is chosen by what it prints.
"""

import argparse
from dataclasses import replace

import numpy as np
import torch
from torch import Tensor

import gclviz
from gclviz.contrast.sums import Summation
from gclviz.methods.base import Context
from gclviz.methods.regcl import ReGCL
from gclviz.nn.inputs import View
from gclviz.nn.layers import Linear
from gclviz.ops.adjacency import Adjacency
from gclviz.ops.dense import unit
from gclviz.runs.papers.authors import METRIC, best_test_probe


@gclviz.register
class AllPairs(ReGCL):
    """ReGCL, with edges learned as in the authors' program: from all pairs, and before the head."""

    name = "all-pairs"

    @torch.no_grad()
    def learn_structure(self, views: list[View], inputs: list[Tensor]) -> tuple[Adjacency, ...]:
        graphs = [view.graph for view in views]
        estimates = [unit(z.float()) for z in map(self.encoder.propagate, inputs, graphs)]
        learned = []
        for estimate, graph in zip(estimates, graphs, strict=True):
            chance = (estimates[0] @ estimate.T / self.settings.tau).softmax(1)
            term = chance * graph.scale[:, None] * graph.scale
            best = term.flatten().topk(2 * len(graph), sorted=False).indices
            ends = torch.stack(torch.unravel_index(best, term.shape)).sort(0).values.unique(dim=1)
            source, target = ends[:, ends[0] != ends[1]]  # a node with itself only uses up a place
            # So far out in the tail of all pairs, the sigmoid of every z-score is close to 1.
            learned.append(Adjacency(source, target, term.new_ones(len(source)), len(term)))
        return tuple(learned)


@gclviz.register
class Sparing(AllPairs):
    """With their α too. As a z-score among all pairs, it is close to 0 on the graph's own edges."""

    name = "sparing"

    def summation(self) -> Summation:
        return replace(super().summation(), spared=self.context.exact.graph)


@gclviz.register
class TorchHead(ReGCL):
    """ReGCL, with a head that starts as `torch.nn.Linear` does, as in the authors' program."""

    name = "torch-head"

    def __init__(self, context: Context) -> None:
        super().__init__(context)
        for layer in self.head.modules():
            if isinstance(layer, Linear):
                bound = len(layer.weight) ** -0.5
                for values in layer.parameters():
                    torch.nn.init.uniform_(values, -bound, bound, self.generator)


@gclviz.register
class AllThree(Sparing, TorchHead):
    """Their edges, their α and their head."""

    name = "all-three"


VARIANTS = {
    "regcl": ("regcl", {}),
    "all-pairs": ("all-pairs", {}),
    "sparing": ("sparing", {"gw_nce": False}),
    "torch-head": ("torch-head", {}),
    "all-three": ("all-three", {"gw_nce": False}),
}


def scores(variant: str, seed: int) -> tuple[float, float]:
    method, changes = VARIANTS[variant]
    run = gclviz.train("cora", method, preset="paper", seed=seed, **changes)  # type: ignore[arg-type]
    return run.metrics["test_accuracy"], best_test_probe(run)[METRIC]


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("variants", nargs="+", choices=VARIANTS)
    parser.add_argument("--seeds", type=int, nargs="+", default=[0, 1, 2])
    given = parser.parse_args()
    gclviz.tune_process()
    for variant in given.variants:
        ours, theirs = 100 * np.array([scores(variant, seed) for seed in given.seeds]).T
        print(f"{variant}: by gclviz's probe {ours.round(1)}, scored their way {theirs.round(1)}")
