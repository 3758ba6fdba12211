import os
from queue import SimpleQueue

import numpy as np

from gclviz.graphs.generated import Recipe
from gclviz.jobs.scheduler import THREADS
from gclviz.lessons import processes, training


def test_a_training_is_watched_in_another_process_and_gives_the_same_run(monkeypatch):
    group, frames = (training.plan(Recipe(nodes=120), "regcl", epochs=5),), []
    (here,) = processes.call(training._train_here, group, tell=frames.append)
    assert len(frames) == 5

    monkeypatch.setattr(os, "process_cpu_count", lambda: 2)
    monkeypatch.setattr(processes, "_idle", SimpleQueue())
    monkeypatch.setattr(processes, "_children", [])
    monkeypatch.setitem(THREADS, "lesson", 1)
    processes.start()
    assert THREADS["lesson"] == 2

    frames.clear()
    monkeypatch.setattr(training, "Trainer", None)  # so that only another process can train
    (there,) = processes.call(training._train_here, group, tell=frames.append)
    assert frames and not frames[0][0].finished
    np.testing.assert_allclose(there.last.embeddings, here.last.embeddings, atol=1e-6)
    assert there.run.metrics["test_accuracy"] == here.run.metrics["test_accuracy"]
