"""Runs that train in the background, an epoch a step. Each owner has their own pause button."""

import math
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass

import numpy as np

from gclviz.container import section
from gclviz.errors import GclvizError
from gclviz.files import writing_home
from gclviz.jobs.scheduler import JOBS, MAX_ACTIVE, Job
from gclviz.results.run import Run
from gclviz.storage import disk, owners, store
from gclviz.training.api import stopped_at
from gclviz.training.checkpoints import CheckpointedTrainer
from gclviz.training.memory import find_memory

MAX_PER_GUEST = 4


class TrainingJob(Job):
    def __init__(self, run: Run) -> None:
        super().__init__(run.id, "training")
        self.work = CheckpointedTrainer(run)
        self.seconds_left: float | None = None

    @property
    def wanted(self) -> bool:
        return any(hold.until > self.work.run.epoch for hold in self.holds.values())

    def step(self) -> bool:
        going = self.work.step()
        if trainer := self.work.trainer:
            self.progress, self.seconds_left = trainer.progress, trainer.seconds_left
        return going

    def rest(self) -> None:
        if self.holds and self.work.trainer:  # paused, so someone looks at this very epoch
            self.work.trainer.observe()
        self.work.checkpoint()

    def failed(self) -> None:
        for owner in list(self.holds):
            self.work.discard(str(owner))


@dataclass(frozen=True)
class TrainingStatus:
    """A job, as one owner sees it."""

    run: Run
    epoch: int
    progress: float
    seconds_left: float | None
    paused: bool
    place: int  # in the queue; 0 once it is training
    error: str


def submit(run: Run, owner: str, keep: bool = True) -> None:
    """Train `run` for `owner`, or join the same work, or go on from its checkpoint."""
    stored = store.describe(run.id)
    if not stored or stored.status == "training":
        find_memory(run.graph, run.info, run.settings)
        with writing_home():
            disk.make_room()
        own = [job.key for job in JOBS.held_by(owner, TrainingJob) if job.error is None]
        if owner != owners.HOST and len(own) >= MAX_PER_GUEST and run.id not in own:
            raise GclvizError(f"You have {len(own)} runs under way. Let one finish, or stop it.")
    store.add_run(store.load_if_unsaved(run.id) or run, owner, keep)  # which replaces damaged files
    if (stored := store.describe(run.id)) and stored.status == "training":
        JOBS.submit(TrainingJob(run), owner)


def _job(run_id: str, owner: str) -> TrainingJob | None:
    return next((job for job in JOBS.held_by(owner, TrainingJob) if job.key == run_id), None)


def status(run_id: str, owner: str) -> TrainingStatus | None:
    """None unless `owner` has this run in the queue."""
    with JOBS.changed:
        if (job := _job(run_id, owner)) is None:
            return None
        run, until, queue = job.work.run, job.holds[owner].until, JOBS.in_order("training")
        waiting, turns = queue[MAX_ACTIVE:], len(queue[:MAX_ACTIVE])
        return TrainingStatus(
            run,
            int(min(until, run.epoch)),
            job.progress,
            job.seconds_left and job.seconds_left * turns,
            until < math.inf,
            waiting.index(job) + 1 if job in waiting else 0,
            "" if job.error is None else str(job.error) or type(job.error).__name__,
        )


def _move(run_id: str, owner: str, to: Callable[[float, int], float]) -> TrainingJob | None:
    with JOBS.changed:
        if job := _job(run_id, owner):
            job.holds[owner].until = to(job.holds[owner].until, job.work.run.epoch)
            JOBS.changed.notify_all()
        return job


def pause(run_id: str, owner: str) -> None:
    """Hold after one more epoch. So pausing again is a step."""
    _move(run_id, owner, lambda until, epoch: min(until, epoch) + 1)


def resume(run_id: str, owner: str) -> None:
    _move(run_id, owner, lambda until, epoch: math.inf)


def stop(run_id: str, owner: str) -> Run | None:
    """Swap the owner's run for one that ends here. None if it had not begun."""
    with JOBS.changed:
        if job := _move(run_id, owner, min):
            # Alone, the owner also gets the epoch under way, and its snapshot.
            epoch = int(job.holds[owner].until) + (not job.wanted)
            JOBS.changed.wait_for(lambda: job.wanted or job.is_resting or job.done.is_set())
    if job is None:  # it has just finished
        return store.load(run_id) if owners.find(owner, "run", run_id) else None
    run = job.work.run
    if run.status != "training":
        return run
    stopped = stopped_at(run, epoch, _weights_at(run, epoch)) if run.snapshots else None
    if stopped is not None:
        store.add_run(stopped, owner)
    remove(run_id, owner)
    return stopped


def _weights_at(run: Run, epoch: int) -> dict[str, np.ndarray] | None:
    """The checkpoint's, if it is of the last snapshot up to `epoch`."""
    with suppress(GclvizError):
        saved, checkpoint = store.load_unfinished(run.id)
        if saved.epoch == run.until(epoch).snapshot().epoch:
            return section("method", checkpoint)
    return None


def remove(run_id: str, owner: str) -> None:
    """Delete the owner's run, in training or not. Anyone else who holds it keeps it."""
    if job := _job(run_id, owner):
        JOBS.leave(job, owner)
    store.remove_run(run_id, owner)
