"""Lets long loops tell whoever waits for them how far they are, and be cancelled there."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar

listener: ContextVar[Callable[[float], None] | None] = ContextVar("listener", default=None)


def report(fraction: float) -> None:
    """The listener may raise to stop the work."""
    if (tell := listener.get()) is not None:
        tell(fraction)


@contextmanager
def part(number: int, count: int) -> Iterator[None]:
    """What the block reports fills this one of `count` equal parts of the whole."""
    report(number / count)
    tell, reached = listener.get(), 0.0

    def scaled(fraction: float) -> None:
        nonlocal reached
        reached = max(reached, fraction)  # a block may hold several loops
        if tell is not None:
            tell((number + reached) / count)

    token = listener.set(scaled)
    try:
        yield
    finally:
        listener.reset(token)
