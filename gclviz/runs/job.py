"""One run in training, saved to the store as it goes."""

import threading
import time

import numpy as np

from gclviz.runs import claims, store
from gclviz.runs.loop import Trainer
from gclviz.runs.run import Run

CHECKPOINT_SECONDS = 5.0
_SAVING_SHARE = 0.05  # of the time, at most: a large run is checkpointed less often


class Job:
    def __init__(self, run: Run, resume: bool = True) -> None:
        self.run, self.trainer = run.until(0), None  # a copy, since pages may hold `run`
        self.turn = threading.RLock()  # held while the model changes
        self._checkpoint: dict[str, np.ndarray] = {}
        stored = store.describe(run.id)
        self._has_saved = bool(stored and (stored.epoch or stored.status != "training"))
        if resume and self._has_saved:
            self.run, self._checkpoint = store.load_unfinished(run.id)
        self._due = time.monotonic() + CHECKPOINT_SECONDS

    trainer: Trainer | None

    @property
    def progress(self) -> float:
        return self.trainer.progress if self.trainer else 0

    def prepare(self) -> None:
        """Build the model. A setting that the graph cannot take is refused here."""
        if self.trainer is None and self.run.status == "training":
            trainer = Trainer(self.run)
            if self._checkpoint:
                trainer.restore(self._checkpoint)
            self.trainer, self._checkpoint = trainer, {}

    def step(self) -> bool:
        """False once the run is finished and stored."""
        with self.turn:
            self.prepare()
            if self.trainer is None:
                return False
            if self.trainer.step():
                if time.monotonic() > self._due:
                    self.checkpoint()
                return True
            self.trainer = None
            self._save()
            return False

    def observe(self) -> None:
        """Take a snapshot of this very epoch."""
        with self.turn:
            if self.trainer is not None:
                self.trainer.observe()

    def checkpoint(self) -> None:
        with self.turn:
            if self.trainer is not None and self.run.epoch:
                started = time.monotonic()
                self._save(self.trainer.checkpoint())
                self._has_saved, now = True, time.monotonic()
                self._due = now + max(CHECKPOINT_SECONDS, (now - started) / _SAVING_SHARE)

    def _save(self, checkpoint: dict[str, np.ndarray] | None = None) -> None:
        if claims.holders("run", self.run.id):  # or it was deleted while it trained
            store.save(self.run, checkpoint)

    def discard(self, owner: str) -> None:
        """After a failure: forget the run, unless some of its work was saved."""
        self.trainer = None
        if not self._has_saved:
            store.remove_run(self.run.id, owner)
