"""Further processes for a class's trainings. A tiny model holds the interpreter, so threads alone
would keep a whole class on one core."""

import os
from collections.abc import Callable
from queue import SimpleQueue
from threading import Lock
from typing import Any

import torch

from gclviz.child import Child, Tell
from gclviz.jobs.scheduler import THREADS
from gclviz.process import tune_process

_MOST_PROCESSES = 3  # each holds torch, and four cores keep up with thirty visitors
_here = Lock()
_idle: SimpleQueue[Child] = SimpleQueue()


def open_processes() -> None:
    """One for each further core. The lessons' lane gets a thread to wait on each."""
    for _ in range(min(_MOST_PROCESSES, (os.process_cpu_count() or 1) - 1)):
        child = Child("Training", _prepare)
        child.wait_until_ready()
        _idle.put(child)
        THREADS["lesson"] += 1


def call[T](function: Callable[..., T], *args: Any, tell: Tell) -> T:
    """`function(*args, tell=tell)`, in this process unless that is busy with another."""
    if _here.acquire(blocking=THREADS["lesson"] == 1):
        try:
            return function(*args, tell=tell)
        finally:
            _here.release()
    child = _idle.get()
    try:
        return child.call(function, *args, tell=tell)
    finally:
        _idle.put(child)


def _prepare() -> None:
    tune_process()  # for the allocator: the rest comes with the environment
    torch.set_num_threads(1)
