"""A run scored as the programs of DCI's and ReGCL's authors score: by a maximum over test scores.

That overstates a model. It is here only to explain the published figures, and chooses nothing.
"""

import numpy as np
import torch
import torch.nn.functional as F

from gclviz.analysis.probe import auc
from gclviz.nn.adam import Adam
from gclviz.nn.layers import Linear
from gclviz.ops.sampling import seeded
from gclviz.results.run import Run

METRIC = "authors_score"
# Their program passes the encoder's learning rate to the probe. This is that of their README.
PROBE_EPOCHS, PROBE_RATE, PROBE_DECAY = 2000, 5e-4, 1e-4


def best_test_epoch(run: Run) -> dict[str, float]:
    """DCI's: the mean over folds of the best test AUC after any step of fine-tuning."""
    protocol, peaks = run.protocol, []
    for fold, split in enumerate(protocol.splits):
        by_epoch = run.results[f"test_logits/{fold}"]
        stepped = by_epoch[1:] if len(by_epoch) > 1 else by_epoch
        peaks.append(max(auc(logits, protocol.labels[split.test]) for logits in stepped))
    return {METRIC: float(np.mean(peaks))}


def best_test_probe(run: Run) -> dict[str, float]:
    """ReGCL's: the best test accuracy of a linear probe, among the epochs of the probe that tie or
    beat its best validation accuracy so far."""
    split, labels = run.protocol.splits[0], torch.tensor(run.protocol.labels)
    train, validation, test = (
        (torch.tensor(run.embeddings[nodes]), labels[nodes])
        for nodes in (split.train, split.validation, split.test)
    )
    generator = seeded(run.settings.seed, torch.device("cpu"))
    probe = Linear(run.embeddings.shape[1], run.graph.num_classes, generator)
    optimizer = Adam(probe, PROBE_RATE, PROBE_DECAY)

    @torch.no_grad()
    def accuracy(z: torch.Tensor, classes: torch.Tensor) -> float:
        return float((probe(z).argmax(1) == classes).float().mean())

    record = peak = 0.0
    for _ in range(PROBE_EPOCHS):
        F.cross_entropy(probe(train[0]), train[1]).backward()
        optimizer.step()
        if (score := accuracy(*validation)) >= record:
            record, peak = score, max(peak, accuracy(*test))
    return {METRIC: peak}
