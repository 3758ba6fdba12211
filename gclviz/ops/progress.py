"""Lets long loops tell whoever waits for them how far they are, and be cancelled there."""

from collections.abc import Callable
from contextvars import ContextVar

listener: ContextVar[Callable[[float], None] | None] = ContextVar("listener", default=None)


def report(fraction: float) -> None:
    """The listener may raise to stop the work."""
    if (tell := listener.get()) is not None:
        tell(fraction)
