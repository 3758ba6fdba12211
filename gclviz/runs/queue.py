"""The process's one training queue. Identical work is done once, and each owner has their own
pause button."""

import logging
import math
import threading
import time
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass, field

from gclviz.errors import GclvizError
from gclviz.runs import claims, store
from gclviz.runs.api import stopped_at
from gclviz.runs.budget import refuse_oversized
from gclviz.runs.job import Job
from gclviz.runs.run import Run

MAX_ACTIVE = 3  # these take turns, an epoch at a time
MAX_PER_GUEST = 4
ABANDONED_SECONDS = 120.0  # a hidden tab asks only once a minute
_log = logging.getLogger(__name__)


@dataclass
class _Watch:
    until: float = math.inf  # the epoch that this owner has paused at
    seen: float = field(default_factory=time.monotonic)


@dataclass(eq=False)
class _Entry:
    job: Job
    watches: dict[str, _Watch] = field(default_factory=dict)
    seconds: float = 0  # of work so far
    error: str = ""

    @property
    def wanted(self) -> bool:
        return not self.error and any(w.until > self.job.run.epoch for w in self.watches.values())


@dataclass(frozen=True)
class Standing:
    """A job, as one owner sees it."""

    run: Run
    epoch: int
    progress: float
    paused: bool
    place: int  # in the queue; 0 once it is training
    error: str


class Queue:
    def __init__(self) -> None:
        self._entries: dict[str, _Entry] = {}  # in order of arrival
        self._changed = threading.Condition()
        self._worker: threading.Thread | None = None

    def submit(self, run: Run, owner: str, keep: bool = True) -> None:
        """Train `run` for `owner`, or join the same work, or go on from its checkpoint."""
        stored = store.describe(run.id)
        if stored and stored.status != "training":
            store.add_run(run, owner, keep)
            return
        refuse_oversized(run.graph, run.info, run.settings)
        store.make_room()
        with self._changed:
            own = [key for key, e in self._entries.items() if owner in e.watches and not e.error]
            if owner != claims.HOST and len(own) >= MAX_PER_GUEST and run.id not in own:
                raise GclvizError(
                    f"You have {len(own)} runs under way. Let one finish, or stop it."
                )
            store.add_run(run, owner, keep)
            if run.id not in self._entries or self._entries[run.id].error:
                self._entries[run.id] = _Entry(Job(run))
            self._entries[run.id].watches[owner] = _Watch()
            if self._worker is None:
                self._worker = threading.Thread(target=self._work, name="training", daemon=True)
                self._worker.start()
            self._changed.notify()

    def standing(self, run_id: str, owner: str) -> Standing | None:
        """None unless `owner` has this run in the queue."""
        with self._changed:
            entry = self._entries.get(run_id)
            if entry is None or (watch := entry.watches.get(owner)) is None:
                return None
            waiting, run = self._in_order()[MAX_ACTIVE:], entry.job.run
            return Standing(
                run,
                int(min(watch.until, run.epoch)),
                entry.job.progress,
                watch.until < math.inf,
                waiting.index(entry) + 1 if entry in waiting else 0,
                entry.error,
            )

    def touch(self, owner: str) -> None:
        """The owner is still there."""
        with self._changed:
            for entry in self._entries.values():
                if owner in entry.watches:
                    entry.watches[owner].seen = time.monotonic()

    def pause(self, run_id: str, owner: str) -> None:
        """Hold after one more epoch. So pausing again is a step."""
        self._move(run_id, owner, lambda until, epoch: min(until, epoch) + 1)

    def resume(self, run_id: str, owner: str) -> None:
        self._move(run_id, owner, lambda until, epoch: math.inf)

    def _move(self, run_id: str, owner: str, to: Callable[[float, int], float]) -> _Entry | None:
        with self._changed:
            entry = self._entries.get(run_id)
            if entry is None or (watch := entry.watches.get(owner)) is None:
                return None
            watch.until = to(watch.until, entry.job.run.epoch)
            self._changed.notify()
            return entry

    def stop(self, run_id: str, owner: str) -> Run | None:
        """Swap the owner's run for one that ends here. None if it had not begun."""
        entry = self._move(run_id, owner, min)
        if entry is None:  # it has just finished
            return store.load(run_id) if claims.find(owner, "run", run_id) else None
        with self._changed:
            run, alone, until = entry.job.run, not entry.wanted, entry.watches[owner].until
        if alone:
            entry.job.observe()  # waits for the epoch under way
        if run.status != "training":
            return run
        stopped = stopped_at(run, int(until) + alone) if run.snapshots else None
        if stopped is not None:
            store.add_run(stopped, owner)
        self.remove(run_id, owner)
        return stopped

    def remove(self, run_id: str, owner: str) -> None:
        """Delete the owner's run, in training or not. Anyone else's claim on it stands."""
        with self._changed:
            if entry := self._entries.get(run_id):
                entry.watches.pop(owner, None)
                self._changed.notify()
        store.remove_run(run_id, owner)

    def remove_guests(self) -> None:
        """Delete all that guests hold, as after a class."""
        for guest in claims.guests():
            for run_id in claims.held_by(guest, "run"):
                self.remove(run_id, guest)
            for fingerprint in claims.held_by(guest, "graph"):
                store.remove_graph(fingerprint, guest)

    def close(self) -> None:
        """Checkpoint every job, and end the worker."""
        with self._changed:
            worker = self._worker
            for entry in self._entries.values():
                entry.watches.clear()
            self._changed.notify()
        if worker is not None:
            worker.join()

    def _in_order(self) -> list[_Entry]:
        """Work that has begun, then everyone's first job, then everyone's second."""
        earlier: Counter[str] = Counter()
        ranks = {}
        for entry in (each for each in self._entries.values() if each.wanted):
            ranks[entry] = min(earlier[owner] for owner in entry.watches), not entry.seconds
            earlier.update(entry.watches.keys())
        return sorted(ranks, key=ranks.__getitem__)

    def _drop_abandoned(self) -> list[_Entry]:
        """The host's jobs outlive their tab. A guest's stop, and can be resumed."""
        cutoff = time.monotonic() - ABANDONED_SECONDS
        for entry in self._entries.values():
            for owner, watch in list(entry.watches.items()):
                if watch.seen < cutoff and (owner != claims.HOST or entry.error):
                    del entry.watches[owner]
        return [entry for entry in self._entries.values() if not entry.watches]

    def _work(self) -> None:
        while True:
            with self._changed:
                if not self._entries:
                    self._worker = None
                    return
                dropped, active = self._drop_abandoned(), self._in_order()[:MAX_ACTIVE]
                if not dropped and not active:
                    self._changed.wait(1)
                    continue
            # The job that has had the least time goes next, so a long one never holds up a short.
            entry = dropped[0] if dropped else min(active, key=lambda each: each.seconds)
            going = self._advance(entry, train=not dropped)
            with self._changed:
                if not going or not entry.watches:
                    self._entries = {k: e for k, e in self._entries.items() if e is not entry}

    def _advance(self, entry: _Entry, train: bool) -> bool:
        job, started = entry.job, time.monotonic()
        try:
            if train and not job.step():
                return False
            with self._changed:
                paused = any(w.until <= job.run.epoch for w in entry.watches.values())
                idle = not entry.wanted
            if paused and idle:
                job.observe()
            if idle:
                job.checkpoint()
        except Exception as error:  # one job's failure must not end the worker
            if not isinstance(error, GclvizError):
                _log.exception("Training failed")
            entry.error = str(error) or type(error).__name__
            for owner in list(entry.watches):
                job.discard(owner)
        entry.seconds += time.monotonic() - started
        return True


QUEUE = Queue()
