"""What the training loop expects of a method."""

import importlib
from collections.abc import Iterator, Mapping
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, ClassVar

import numpy as np
import torch
from torch import Generator, Tensor, nn

from gclviz.errors import GclvizError
from gclviz.graphs.features import scaled
from gclviz.graphs.graph import Graph
from gclviz.nn.encoders import Custom, Encoder, GeniePath, Lookup, Stack
from gclviz.nn.inputs import Features, View, adjacency_of
from gclviz.nn.layers import widened
from gclviz.nn.lending import seeded_globally
from gclviz.nn.principal import turn_to_principal
from gclviz.ops.dense import unit
from gclviz.ops.device import pick_device, pick_dtype
from gclviz.ops.sampling import seeded
from gclviz.registry import MethodInfo
from gclviz.settings import Settings


@dataclass(eq=False)
class Context:
    """Everything that a method may read. It holds the run's one random stream."""

    graph: Graph  # without its labels: a method gets the training ones through `Method.learn_from`
    settings: Settings
    code: Mapping[str, Any] = field(default_factory=dict)  # the user's, as in `MethodInfo`
    classes: int = 0  # how many there are

    def __post_init__(self) -> None:
        self.device = pick_device(self.settings.device)
        self.dtype = pick_dtype(self.settings.precision, self.device)
        self.generator = seeded(self.settings.seed, self.device)
        matrix = scaled(self.graph.x, self.settings.feature_scaling)
        # The unaugmented graph in float32, from which every number that is shown comes.
        self.exact = View(
            Features.from_matrix(matrix, self.device),
            adjacency_of(self.graph, self.device),
            torch.arange(self.graph.num_edges, device=self.device),
        )

    @cached_property
    def whole(self) -> View:
        """The unaugmented graph in the format that training uses."""
        return View(self.exact.features.to(self.dtype), self.exact.graph, self.exact.kept_edges)

    def augment(self, view: View, generator: Generator) -> list[View]:
        if "augment" in self.code:
            return [view.through(self.code["augment"], generator) for _ in range(2)]
        rates = zip(self.settings.edge_drop, self.settings.feature_mask, strict=True)
        return [view.augmented(edges, features, generator) for edges, features in rates]

    def new_encoder(self) -> Encoder:
        if "encoder" in self.code:
            return Custom(self.code["encoder"], self.exact, self.generator)
        if self.settings.encoder == "lookup":
            return Lookup(self.graph.num_nodes, self.settings.hidden[-1], self.generator)
        if self.settings.encoder == "geniepath":
            return GeniePath(self.exact.features.width, self.settings, self.generator)
        stack = Stack(self.exact.features.width, self.settings, self.generator)
        if self.settings.principal_start:
            turn_to_principal(stack.convolutions[0].linear.weight, self.exact, self.settings.hops)
        return stack


def checked_loss(loss: Any) -> Tensor:
    if not (torch.is_tensor(loss) and loss.numel() == 1 and loss.requires_grad):
        raise GclvizError("A loss must be one number, as a tensor computed from the embeddings.")
    return loss.reshape(())


def build_method(info: MethodInfo, graph: Graph, settings: Settings) -> "Method":
    module, name = info.source.split(":")
    built_in = getattr(importlib.import_module(f"gclviz.methods.{module}"), name)
    context = Context(graph.unlabelled, settings, info.code, graph.num_classes)
    if "class" not in info.code:
        return built_in(context).eval()
    # Its own torch layers draw from the global generator. So that its encoder still starts as a
    # built-in method's does at this seed, they get a stream of their own.
    with seeded_globally(seeded(settings.seed, context.device)):
        return info.code["class"](context).to(context.device).eval()


class Method(nn.Module):
    """An encoder and a loss. Whatever changes in training must be a parameter or a buffer, so that
    a checkpoint holds it. As it stands, this is the supervised model: an encoder alone."""

    own_settings: ClassVar[Mapping[str, float]] = {}  # of a user's method, with their defaults

    def __init__(self, context: Context) -> None:
        super().__init__()
        self.context, self.settings, self.generator = context, context.settings, context.generator
        self.encoder = self.new_encoder()
        self.notes: list[str] = []  # what the user should know about how this run is computed

    def new_encoder(self) -> Encoder:
        return self.context.new_encoder()

    def learn_from(self, nodes: np.ndarray, labels: np.ndarray) -> None:
        """Called with the training nodes, and only on a method with the trait `labels`."""

    def views(self) -> list[View]:
        """Two augmented views, newly drawn."""
        return self.context.augment(self.context.whole, self.generator)

    def loss(self) -> Tensor:
        raise GclvizError(f"{type(self).__name__} needs a method `loss`.")

    def losses(self) -> Iterator[Tensor]:
        """One epoch: the optimiser steps after each."""
        with self.lending() if "class" in self.context.code else nullcontext():
            loss = self.loss()
        yield checked_loss(loss)

    def lending(self) -> AbstractContextManager[None]:
        """For users' code. The seed comes from the run's stream without moving it on, so that the
        views stay those of a built-in method at the same seed."""
        return seeded_globally(self.generator.clone_state())

    def label_loss(self, logits: Tensor, usual: Tensor) -> Tensor:
        """What fine-tuning descends, given every node's logits and their `usual` cross-entropy."""
        return usual

    def after_label_epoch(self) -> dict[str, float]:
        """Called without gradient after each epoch of fine-tuning. Returns values to log."""
        return {}

    def before_epoch(self, done: int) -> None:
        """Called without gradient, before each epoch and once more after the last."""

    def project(self, z: Tensor) -> Tensor:
        """Unit rows in the space where the loss compares nodes."""
        return unit(widened(z))

    def embed(self, view: View) -> Tensor:
        return self.encoder(view)

    def readout(self, z: Tensor, view: View | None = None) -> Tensor:
        """The embeddings that are scored and shown, from `embed`'s on the whole graph or `view`."""
        view, share = view or self.context.exact, self.settings.self_weight
        z = view.graph.smooth(z, self.settings.smoothing)
        if not share:
            return z
        none = view.kept_edges[:0]
        alone = self.embed(View(view.features, view.graph.subset(none), none))
        return torch.lerp(unit(z), unit(alone), share)

    def extras(self, z: Tensor) -> dict[str, Tensor]:
        """What else the pages can show while the method's own loss trains: `projection` (unit
        rows), `prototypes` in that space, and each node's cluster as `assignment`."""
        return {}
