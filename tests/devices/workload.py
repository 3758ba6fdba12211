"""The work that every device must do alike: each method's training, and each view."""

from functools import partial

import numpy as np
import torch
from torch.overrides import TorchFunctionMode

import gclviz
from gclviz.analysis import clusters, layout, memo, neighbours, projection, prototypes, spread
from gclviz.analysis.conflict import measure_conflict
from gclviz.analysis.rewiring import along_delta_and_k, whole_graph
from gclviz.analysis.snapshot import directions
from gclviz.graphs.generated import Recipe, generate
from gclviz.ops.device import to_numpy
from gclviz.ops.neighbours import nearest
from gclviz.registry import METHODS
from gclviz.training.api import new_run
from gclviz.training.loop import Trainer
from tests.samples import random_graph

# Random weights leave no ties among GGSL's scores, which devices may break differently.
DENSE_FEATURES = random_graph(90, 240)
SPARSE_FEATURES = generate(Recipe(nodes=90))
LARGE = random_graph(1300, 4000)  # enough for sampled sums, with a hub that is sampled too
_SMALL = {"hidden": (32, 8), "head": 8, "epochs": 2, "finetune_epochs": 2, "warmup": 0}
_SMALL |= {"width": 8, "walk_steps": 4}

TRAININGS = {name: (DENSE_FEATURES, name, {}) for name in METHODS} | {
    "regcl sampled": (LARGE, "regcl", {"negatives": 64}),
    "regcl without gw-nce": (DENSE_FEATURES, "regcl", {"gw_nce": False}),
    "grace sparse": (SPARSE_FEATURES, "grace", {"smoothing": 2, "self_weight": 0.3}),
    "dgi multitask": (SPARSE_FEATURES, "dgi", {"scheme": "multitask"}),
    **{
        f"grace {encoder}": (DENSE_FEATURES, "grace", {"encoder": encoder, "hidden": (8, 8)})
        for encoder in ("gat", "gin", "geniepath")
    },
}


def trainer_for(case, **more):
    graph, name, chosen = TRAININGS[case]
    settings = _SMALL | {"precision": "float32"} | chosen | more
    known = {key: v for key, v in settings.items() if key in METHODS[name].setting_names}
    return Trainer(new_run(graph, name, known))


def train(case, **more):
    """What the first step saw. Adam's first move is the gradient's sign, which rounding can flip,
    so later epochs are only required to end well."""
    memo.clear()
    trainer, gradients = trainer_for(case, **more), {}

    def keep_first(name, gradient):
        gradients.setdefault(name, to_numpy(gradient).flatten())

    for name, parameter in trainer.method.named_parameters():
        if parameter.requires_grad:
            parameter.register_hook(partial(keep_first, name))
    while trainer.step():
        pass
    run = trainer.run
    assert (
        np.isfinite(run.embeddings).all() and np.isfinite(run.conflict(on="augmented")).all().all()
    )
    seen = {"embeddings": run.snapshots[0].embeddings.astype(np.float32)}
    if run.rows:
        seen["gradients"] = np.concatenate([gradients[name] for name in sorted(gradients)])
        seen |= {"conflict": run.rows[0]["conflict"], "loss": run.rows[1]["loss"]}
    return seen


def _run(graph):
    rng = np.random.default_rng(0)
    centres = rng.normal(size=(3, 80)) * [[3], [2], [1]]
    return gclviz.from_embeddings(
        graph, centres[graph.labels] + rng.normal(size=(graph.num_nodes, 80))
    )


def _sampled_conflict(_):
    graph = generate(Recipe(nodes=1300, classes=3))
    h, whole = directions(_run(graph).snapshot()), whole_graph(graph)
    return measure_conflict(h, h, (whole, whole), 0.5, exact_nodes=0).nodes


def _given_views(run):
    h = directions(run.snapshot())
    ends = torch.as_tensor(run.graph.edges.T, device=h.device)
    return gclviz.conflict_weights(h, h.flip(0), ends, ends[:, ::2], 0.3).pairs


VIEWS = {
    "conflict": lambda run: run.conflict(0.3),
    "conflict at a low tau": lambda run: run.conflict(0.03)["lift"],
    "conflict on the learned graph": lambda run: run.conflict(0.3, on="learned"),
    "sampled conflict": _sampled_conflict,
    "conflict_weights": _given_views,
    "one node's pairs": lambda run: run.measure().around(0),
    "edges": lambda run: run.edges(1.5, 3).drop(columns="status").sort_values(["source", "target"]),
    "along delta and k": lambda run: along_delta_and_k(run.graph, run.snapshot(), 0.5),
    "clusters": lambda run: run.clusters(3).nodes,
    "soft assignments": lambda run: run.clusters(3).soft(0.2),
    "along the count": lambda run: clusters.along_count(run.graph, run.snapshot(), (2, 3)),
    "cda": lambda run: prototypes.augment(run.clusters(3), 1, 4).plane,
    "spread": lambda run: spread.class_spread(run.graph, run.snapshot(), run.snapshot()),
    "neighbours": lambda run: neighbours.neighbours_of(run.graph, run.snapshot(), 1)["similarity"],
    "neighbour search": lambda run: to_numpy(nearest(directions(run.snapshot()), 5)[0]),
    "pca": lambda run: abs(projection.pca_of(run.snapshot())),
    "layout": lambda run: np.isfinite(layout.layout_of(run.graph)),
}


def view(name):
    memo.clear()
    return np.asarray(VIEWS[name](_run(DENSE_FEATURES)), dtype=float)


class CpuDraws(TorchFunctionMode):
    """Every device has its own random numbers. Under this mode they all get the CPU's."""

    def __init__(self):
        super().__init__()
        self.twins = {}

    def __torch_function__(self, function, types, args=(), kwargs=None):
        kwargs = dict(kwargs or {})
        if (generator := kwargs.get("generator")) is None:
            return function(*args, **kwargs)
        fresh = generator, torch.Generator().manual_seed(generator.initial_seed())
        kwargs["generator"] = self.twins.setdefault(id(generator), fresh)[1]
        if "device" in kwargs:
            return function(*args, **kwargs | {"device": "cpu"}).to(kwargs["device"])
        return args[0].copy_(function(args[0].cpu(), *args[1:], **kwargs))
