"""Loading torch and the rest in the background, while the browser loads its own share."""

import sys
import threading
from contextlib import suppress

from gclviz.errors import GclvizError
from gclviz.files import home
from gclviz.process import importing

# Two threads that import at once can each get the other's half-made modules, so all wait for this.
_loaded = threading.Event()
_loaded.set()


def wait() -> None:
    _loaded.wait()


def start(is_room: bool) -> None:
    _loaded.clear()
    threading.Thread(target=_load, args=(is_room,), name="loading").start()


def _load(is_room: bool) -> None:
    try:
        with importing():
            from gclviz.analysis.umap_process import UMAP_PROCESS

            # Starting it delays the first page by half a second, which only a run to map can repay.
            if (home() / "runs").is_dir():
                UMAP_PROCESS.start()
            import gclviz.ui.train.live  # noqa: F401
            from gclviz.jobs.scheduler import JOBS, Call
            from gclviz.storage.owners import HOST

        JOBS.submit(Call("slow", _warm_up, is_room), HOST)
    finally:
        _loaded.set()


def _warm_up(is_room: bool) -> None:
    from gclviz.analysis.umap_process import UMAP_PROCESS
    from gclviz.jobs.scheduler import JOBS
    from gclviz.storage.owners import HOST

    with suppress(GclvizError):  # the page that needs it will say so
        UMAP_PROCESS.wait_until_ready()
    if is_room:
        from gclviz.lessons import course, processes, training

        processes.start()
        for groups in course.default_trainings():  # one at a time, so that visitors go between
            JOBS.submit(training.Training(groups), HOST).result()


def stop() -> None:
    wait()
    from gclviz.jobs.scheduler import JOBS
    from gclviz.storage import recovery

    JOBS.close()
    for message in recovery.rescue_unsaved():
        print(message, file=sys.stderr)
