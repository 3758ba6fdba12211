"""Who has which comparison in training. They outlive a page, and the host's outlive its tab."""

import math
import threading
import time
from dataclasses import dataclass, field

from gclviz.errors import GclvizError
from gclviz.runs import tasks
from gclviz.runs.claims import HOST
from gclviz.runs.comparisons import Comparison

# One sweep trains at a time, so a guest's must end: in size, and in time.
GUEST_TRIALS, GUEST_SECONDS = 100, 600.0


@dataclass(eq=False)
class UnderWay:
    comparison: Comparison
    task: tasks.Task[None]
    began: float = field(default_factory=time.monotonic)


_lock = threading.Lock()
_held: dict[str, dict[str, UnderWay]] = {}  # by owner, then by the comparison's token


def start(owner: str, comparison: Comparison) -> None:
    """Train what is left of it, or join whoever already does."""
    others = under_way(owner).keys() - {comparison.token}
    if owner != HOST and others:
        raise GclvizError("You have another comparison under way. Let it finish, or cancel it.")
    if owner != HOST and comparison.size > GUEST_TRIALS:
        raise GclvizError(
            f"On a shared server, a comparison has at most {GUEST_TRIALS} trials, and this one has "
            f"{comparison.size}. Take fewer seeds."
        )
    task = tasks.start(owner, "sweep", comparison.run)
    if owner == HOST:
        task.hold(owner, math.inf)
    with _lock:
        # A guest who never comes back would keep their graphs in memory.
        for gone in [
            o for o, own in _held.items() if all(e.task.done.is_set() for e in own.values())
        ]:
            del _held[gone]
        _held.setdefault(owner, {})[comparison.token] = UnderWay(comparison, task)


def under_way(owner: str) -> dict[str, UnderWay]:
    """By token. Asking is what keeps a guest's comparison going."""
    with _lock:
        going = {k: each for k, each in _held.get(owner, {}).items() if not each.task.done.is_set()}
    for each in going.values() if owner != HOST else ():
        if not each.task.started:
            each.began = time.monotonic()
        left = each.began + GUEST_SECONDS - time.monotonic()
        each.task.hold(owner, min(left, tasks.ABANDONED_SECONDS))
    return going


def cancel(owner: str, token: str) -> None:
    """Finished trials stay, and so does anyone else's wait for the same work."""
    with _lock:
        found = _held.get(owner, {}).pop(token, None)
    if found:
        found.task.leave(owner)


def collect(owner: str) -> None:
    """Forget what has ended, and raise the error of one that ended badly."""
    with _lock:
        own = _held.get(owner, {})
        ended = [own.pop(token).task for token in list(own) if own[token].task.done.is_set()]
    for task in ended:
        if task.cancelled:  # not by its owner, who would no longer hold it
            raise GclvizError(
                f"On a shared server, a comparison stops after {GUEST_SECONDS / 60:g} minutes, or "
                "once its page is left. Its finished trials are kept, and you can train the rest."
            )
        task.result()
