import os
from queue import SimpleQueue

import numpy as np

from gclviz.graphs.generated import Recipe
from gclviz.jobs.scheduler import THREADS
from gclviz.lessons import overflow, training


def test_a_second_training_is_watched_in_another_process_and_gives_the_same_run(monkeypatch):
    monkeypatch.setattr(os, "process_cpu_count", lambda: 2)
    monkeypatch.setattr(overflow, "_idle", SimpleQueue())
    monkeypatch.setitem(THREADS, "lesson", 1)
    overflow.open_processes()
    assert THREADS["lesson"] == 2

    group, frames = (training.plan(Recipe(nodes=120), "regcl", epochs=5),), []
    (here,) = overflow.call(training._train_here, group, tell=frames.append)
    assert len(frames) == 5
    frames.clear()
    monkeypatch.setattr(training, "Trainer", None)  # so that only another process can train
    with overflow._here:
        (there,) = overflow.call(training._train_here, group, tell=frames.append)
    assert frames and not frames[0][0].finished
    np.testing.assert_allclose(there.last.embeddings, here.last.embeddings, atol=1e-6)
    assert there.run.metrics["test_accuracy"] == here.run.metrics["test_accuracy"]
