"""Settings of the whole process that speed training up. Importing gclviz changes none of them."""

import gc
import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

# Holds a host's key that ends with its server. A notebook saves its links, so they take this one.
KEY_VARIABLE = "GCLVIZ_SHOW_KEY"


def tune_process() -> None:
    """Call this before torch is imported. The dashboard, the command and the benchmarks do."""
    # Huge pages spare a large graph most of its page faults.
    if Path("/sys/kernel/mm/transparent_hugepage").exists():
        os.environ.setdefault("THP_MEM_ALLOC_ENABLE", "1")
    # By default OpenMP's idle threads spin for so long that one busy core, such as a browser's,
    # makes training many times slower.
    if "OMP_WAIT_POLICY" not in os.environ:
        os.environ.setdefault("GOMP_SPINCOUNT", "1000")
    # glibc gives each step's freed tiles back to the system, and faulting them in again costs a
    # small graph a quarter of its time. Once it has freed a block of just under 32 MB, it keeps up
    # to 64 MB: see the dynamic M_MMAP_THRESHOLD in mallopt(3). This block is never touched.
    bytes(2**25 - 2**14)


@contextmanager
def importing() -> Iterator[None]:
    """Round the import of torch, in a process that is gclviz's own. The libraries' millions of
    objects are never garbage, so no collection looks at them, not even the one at exit."""
    gc.disable()
    try:
        yield
    finally:
        gc.freeze()
        gc.enable()
