"""What a suite is made of.

A suite is a module in this package with `cases(graphs, device) -> list[Case]`. `graphs` is what
`--graphs` named, or empty for the suite's own choice. It may also have
`derived(rows) -> Iterable[Row]`, for figures that compare cases, and `GRID = True`, to print a
column per graph. Its docstring's first line describes it.
"""

import sys
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import psutil

GB = 2**30


@dataclass(frozen=True)
class Target:
    """Upper limits. All that are given must hold."""

    seconds: float | None = None
    yardsticks: float | None = None
    gb: float | None = None
    ratio: float | None = None


@dataclass
class Row:
    what: str
    seconds: float | None = None
    gb: float | None = None  # peak memory
    ratio: float | None = None
    target: Target | None = None
    note: str = ""
    graph: str = ""  # the case's, unless it is given
    failed: bool = False


@dataclass(frozen=True)
class Case:
    """`measure(graph, *arguments)` yields rows. It runs in a fresh process, so it must pickle."""

    measure: Callable[..., Iterable[Row]]
    graph: str
    arguments: tuple[Any, ...] = ()


def among(cases: Iterable[Case], graphs: Sequence[str]) -> list[Case]:
    return [case for case in cases if not graphs or case.graph in graphs]


def peak_gb(pid: int | None = None) -> float:
    """The most resident memory that a process has held. Default: this one."""
    process = psutil.Process(pid)
    if sys.platform == "linux":
        status = Path(f"/proc/{process.pid}/status").read_text()
        return int(status.partition("VmHWM:")[2].partition("kB")[0] or 0) * 1024 / GB
    if sys.platform == "darwin" and pid is None:
        import resource

        return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / GB
    memory = process.memory_info()
    return getattr(memory, "peak_wset", memory.rss) / GB


@contextmanager
def timed(what: str, target: Target | None = None) -> Iterator[Row]:
    """A row that gets the block's seconds, unless the block sets them, and its peak memory.

    The peak is the whole process's, or the card's if CUDA is in use. Only Linux can restart it for
    each block: elsewhere it is the highest so far.
    """
    torch = sys.modules.get("torch")
    with suppress(OSError):
        Path("/proc/self/clear_refs").write_text("5")
    if torch and torch.cuda.is_initialized():
        torch.cuda.reset_peak_memory_stats()
    row, started = Row(what, target=target), time.perf_counter()
    yield row
    if torch and torch.cuda.is_initialized():
        torch.cuda.synchronize()
        row.gb = torch.cuda.max_memory_reserved() / GB
    else:
        row.gb = peak_gb()
    row.seconds = time.perf_counter() - started if row.seconds is None else row.seconds


def once(what: str, work: Callable[[], object], target: Target | None = None) -> Row:
    with timed(what, target) as row:
        work()
    return row
