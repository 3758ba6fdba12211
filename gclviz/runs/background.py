"""Comparisons that train in the background. They outlive the page that started them."""

import time

from gclviz.errors import GclvizError
from gclviz.jobs.scheduler import JOBS, Call
from gclviz.runs.comparisons import Comparison
from gclviz.runs.interventions import Intervention
from gclviz.storage.owners import HOST

# One sweep trains at a time, so a guest's must end: in size, and in time.
GUEST_TRIALS, GUEST_SECONDS = 100, 600.0


class ComparisonJob(Call[object]):
    def __init__(self, comparison: Comparison | Intervention, for_guests: bool) -> None:
        super().__init__("sweep", comparison.run, for_guests)
        self.comparison, self.for_guests = comparison, for_guests

    @property
    def trials_done(self) -> int:
        return int(self.progress * self.comparison.size + 1e-6)

    def step(self) -> bool:
        self._began = time.monotonic()
        return super().step()

    def report(self, fraction: float) -> None:
        super().report(fraction)
        if self.for_guests and time.monotonic() - self._began > GUEST_SECONDS:
            raise GclvizError(
                f"On a shared server, a comparison stops after {GUEST_SECONDS / 60:g} minutes. Its "
                "finished trials are kept, and you can train the rest."
            )


def start(owner: str, comparison: Comparison | Intervention) -> ComparisonJob:
    """Train what is left of it, or join whoever already does."""
    if owner != HOST and under_way(owner).keys() - {comparison.token}:
        raise GclvizError("You have another comparison under way. Let it finish, or cancel it.")
    if owner != HOST and comparison.size > GUEST_TRIALS:
        raise GclvizError(
            f"On a shared server, a comparison has at most {GUEST_TRIALS} trials, and this one has "
            f"{comparison.size}. Take fewer seeds."
        )
    return JOBS.submit(ComparisonJob(comparison, owner != HOST), owner)


def under_way(owner: str) -> dict[str, ComparisonJob]:
    """By the comparison's token."""
    held = JOBS.held_by(owner, ComparisonJob)
    return {job.comparison.token: job for job in held if not job.done.is_set()}


def collect(owner: str) -> None:
    """Raise, once, the error of a comparison that ended badly."""
    for job in JOBS.held_by(owner, ComparisonJob):
        if job.done.is_set():
            JOBS.leave(job, owner)
            job.result()
