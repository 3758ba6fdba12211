"""ReGCL: Ji et al., "Rethinking Message Passing in Graph Contrastive Learning", AAAI 2024.

https://ojs.aaai.org/index.php/AAAI/article/view/28698
"""

from dataclasses import replace

import torch
from torch import Tensor

from gclviz.contrast.alpha import gw_nce
from gclviz.contrast.candidates import find_candidates
from gclviz.contrast.infonce import InfoNCE
from gclviz.contrast.structure import edge_scores, edge_terms
from gclviz.errors import GclvizError
from gclviz.methods.base import Context
from gclviz.methods.grace import Grace
from gclviz.nn.inputs import View
from gclviz.ops.adjacency import Adjacency
from gclviz.ops.sampling import survivors
from gclviz.ops.sorting import largest


class ReGCL(Grace):
    def __init__(self, context: Context) -> None:
        super().__init__(context)
        settings = self.settings
        hops = settings.k if settings.ggsl and settings.higher_order and settings.rewire else 1
        self.candidates = find_candidates(context.graph, hops, context.device)
        if self.candidates.cap:
            self.notes.append(self.candidates.cap_note)

    def loss(self) -> Tensor:
        views = self.views()
        inputs = [self.encoder.transform(view.features) for view in views]
        graphs = tuple(view.graph for view in views)
        if self.settings.ggsl:
            graphs = self.learn_structure(views, inputs)
        u, v = self.encode(inputs, graphs)
        if self.settings.gw_nce and "loss" not in self.context.code:
            sampler = self.generator if self.negatives else None
            return gw_nce(InfoNCE(u, v, self.settings.tau, graphs, self.summation()), sampler)
        return self.compare(u, v)

    def encode(self, inputs: list[Tensor], graphs: tuple[Adjacency, ...]) -> list[Tensor]:
        return [self.project(z) for z in map(self.encoder.propagate, inputs, graphs)]

    @torch.no_grad()
    def learn_structure(self, views: list[View], inputs: list[Tensor]) -> tuple[Adjacency, ...]:
        """GGSL. The gradient estimator is the encoder itself, run without gradient (θ ← Θ)."""
        u, v = self.encode(inputs, tuple(view.graph for view in views))
        how = replace(self.summation(), first_view_only=True)  # Eq. 12-13 have u as anchor
        estimate = InfoNCE(u, v, self.settings.tau, how=how)
        candidates, learned = self.candidates, []
        for index, (view, drop) in enumerate(zip(views, self.settings.edge_drop, strict=True)):
            if len(view.kept_edges) < len(view.graph):
                raise GclvizError("GGSL chooses the edges, so augment must add none. Use GRACE.")
            others = candidates.others[survivors(len(candidates.others), drop, self.generator)]
            offered = torch.cat([candidates.edges[view.kept_edges], others])
            terms = edge_terms(estimate, candidates, index, view.graph)
            scores = edge_scores([term.index_select(0, offered) for term in terms])
            budget = self.settings.delta if self.settings.rewire else 1
            best = largest(scores, round(budget * len(view.graph)))
            weights = scores[best] * candidates.pairs.weight[offered[best]]
            learned.append(candidates.pairs.subset(offered[best], weights.float()))
        return tuple(learned)
