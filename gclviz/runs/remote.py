"""Trials on a Dask cluster. Workers only compute: the caller stores what they return."""

import time
import uuid
from collections.abc import Callable, Iterator, Sequence

from gclviz.errors import GclvizError
from gclviz.graphs.graph import Graph
from gclviz.runs.trials import Record, Trial, run_trial

CONNECT_SECONDS, POLL_SECONDS = 10, 0.1


def _rebuilt(parts: tuple) -> Graph:
    return Graph.from_arrays(*parts)


def run_remotely(
    graph: Graph, trials: Sequence[Trial], address: str, waiting: Callable[[], None]
) -> Iterator[tuple[Trial, Record]]:
    """Each trial with its record, as it finishes. `waiting` may raise, to give up on the rest."""
    try:
        import distributed
    except ImportError:
        raise GclvizError('A scheduler needs Dask: pip install "gclviz[dask]".') from None
    try:
        client = distributed.Client(address, timeout=CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError) as error:
        raise GclvizError(f"No Dask scheduler answered at {address}: {error}.") from None
    with client:
        # A task, not scattered data: the scheduler can make it again when a worker dies with it.
        shared = client.submit(_rebuilt, graph.to_arrays(), key=f"graph-{graph.fingerprint}")
        batch = uuid.uuid4().hex[:8]
        running = {
            client.submit(run_trial, shared, trial, key=f"trial-{trial.id}-{batch}"): trial
            for trial in trials
        }
        while running:
            waiting()
            time.sleep(POLL_SECONDS)
            for future in [future for future in running if future.done()]:
                if future.cancelled():
                    raise GclvizError(
                        f"The scheduler at {address} went away. Run the sweep again to resume it."
                    )
                try:
                    record = future.result()
                except Exception as error:  # the trial killed several workers, or never reached one
                    record = {"error": f"{type(error).__name__}: {error}"}
                yield running.pop(future), record
