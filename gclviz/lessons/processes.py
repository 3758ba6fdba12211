"""Processes for a class's trainings. A tiny model holds the interpreter, so threads would keep a
whole class on one core, and its pages waiting."""

import os
from collections.abc import Callable
from queue import SimpleQueue
from typing import Any

import torch

from gclviz.child import Child, Tell, give_way
from gclviz.jobs.scheduler import THREADS
from gclviz.process import tune_process

_MOST = 4  # each holds torch, and so many keep up with thirty visitors
_children: list[Child] = []
_idle: SimpleQueue[Child] = SimpleQueue()


def start() -> None:
    """One for each core. The lessons' lane gets a thread to wait on each."""
    for _ in range(min(_MOST, os.process_cpu_count() or 1)):
        child = Child("Training", _prepare)
        child.wait_until_ready()
        _idle.put(child)
        _children.append(child)
        THREADS["lesson"] = len(_children)


def call[T](function: Callable[..., T], *args: Any, tell: Tell) -> T:
    """`function(*args, tell=tell)`. Until one has started, in this process."""
    if not _children:
        return function(*args, tell=tell)
    child = _idle.get()
    try:
        return child.call(function, *args, tell=tell)
    finally:
        _idle.put(child)


def _prepare() -> None:
    give_way(10)
    tune_process()  # for the allocator: the rest comes with the environment
    torch.set_num_threads(1)
