"""How `auto` adapts to a graph: validation nodes choose its parts, and how far each is smoothed."""

from collections.abc import Callable

import numpy as np
import torch
from scipy.special import softmax

from gclviz.analysis.evaluation import Protocol
from gclviz.analysis.probe import fit_probe, thinned
from gclviz.graphs.splits import Split
from gclviz.nn.inputs import View
from gclviz.nn.mixture import PARTS, Mix, Mixture
from gclviz.ops.dense import unit
from gclviz.ops.device import to_numpy, to_tensor
from gclviz.ops.progress import report

HOPS = (0, 2, 4, 8, 16, 32)
PAIRS = (("principal", "contrast"), ("plain", "infomax"))
FEATURES_ALONE = {"plain": 0}
MOST_NODES = 2000  # to train a trial's probe on, and as many to judge it on
_SHARPNESS = np.geomspace(0.2, 10, 18)


def brier(logits: np.ndarray, labels: np.ndarray) -> np.ndarray:
    """Each node's squared error in its chances, at the temperature that makes the mean least.

    On a few hundred nodes it ranks embeddings with less noise than accuracy does.
    """
    centred = logits - logits.mean(axis=1, keepdims=True)
    chances = softmax(_SHARPNESS[:, None, None] * centred / (centred.std() + 1e-12), axis=2)
    chances[:, np.arange(len(labels)), labels] -= 1
    errors = np.square(chances).sum(axis=2)
    return errors[errors.mean(axis=1).argmin()]


@torch.no_grad()
def _smoothed(encoder: Mixture, view: View, nodes: np.ndarray) -> dict[tuple[str, int], np.ndarray]:
    """Each part at each of `HOPS`, for these nodes."""
    h, rows, found = encoder.transform(view.features), to_tensor(nodes, view.kept_edges.device), {}
    for done, name in enumerate(PARTS):
        total = own = encoder.part(h, name)
        for hops in range(max(HOPS) + 1):
            report(done / len(PARTS))
            total = view.graph.propagate(total).add_(own) if hops else own
            if hops in HOPS:
                found[name, hops] = to_numpy(unit(total[rows]))
    return found


def best_mix(errors: Callable[[Mix], np.ndarray]) -> Mix:
    """The best pair of parts and reach, or the features alone. Then one part may go unsmoothed.

    The menu is short because a longer one fits the noise of a few hundred validation nodes.
    """

    def least(mixes: list[Mix]) -> tuple[Mix, np.ndarray]:
        return min(((mix, errors(mix)) for mix in mixes), key=lambda each: each[1].mean())

    menu = [dict.fromkeys(pair, hops) for pair in PAIRS for hops in HOPS if hops]
    best, error = least([FEATURES_ALONE, *menu])
    if best == FEATURES_ALONE:
        return best
    with_own, other = least([best | {name: 0} for name in PARTS])
    gain = error - other
    return with_own if gain.mean() > gain.std() / len(gain) ** 0.5 else best


def choose_mix(encoder: Mixture, view: View, protocol: Protocol) -> Mix:
    (split,) = protocol.splits
    labels = protocol.known_labels(split)
    train, validation = (thinned(n, labels, MOST_NODES) for n in (split.train, split.validation))
    nodes = np.concatenate([train, validation])
    places = np.arange(len(nodes))
    within = Split(split.name, places[: len(train)], places[len(train) :], places[:0])
    blocks = _smoothed(encoder, view, nodes)

    def errors(mix: Mix) -> np.ndarray:
        report(1)
        logits = fit_probe(np.hstack([blocks[each] for each in mix.items()]), labels[nodes], within)
        return brier(logits[within.validation], labels[validation])

    return best_mix(errors)


def in_words(mix: Mix) -> str:
    return ", ".join(f"{name} over {hops} hops" for name, hops in mix.items())
