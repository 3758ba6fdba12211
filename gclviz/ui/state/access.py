"""What each visitor may open. Nothing here needs Streamlit."""

import shutil
import time
from collections import Counter
from contextlib import suppress

from gclviz.analysis.memo import memoised
from gclviz.errors import GclvizError
from gclviz.graphs import generated
from gclviz.graphs.loading import load_named
from gclviz.jobs import training
from gclviz.jobs.scheduler import JOBS
from gclviz.results.identity import run_id
from gclviz.runs.background import ComparisonJob
from gclviz.runs.trials import guests_folder
from gclviz.storage import owners, store
from gclviz.storage.owners import HOST
from gclviz.training.watch import conclude_orphans

GUEST_NODES, GUEST_EDGES = 50_000, 500_000  # of a generated graph


named_graph = memoised(load_named)


def visible_runs(owner: str) -> list[store.RunInfo]:
    """The visitor's own, newest first, and then the published ones."""
    if owner == HOST:
        store.empty_inbox()
    own = store.runs_of(owner)
    if conclude_orphans(own):
        own = store.runs_of(owner)
    held = {each.id for each in own}
    return own + [each for each in store.runs_of(owners.CLASS) if each.id not in held]


def own_graphs(owner: str, runs: list[store.RunInfo]) -> dict[str, str]:
    """The titles of the graphs from outside the catalogue, by fingerprint."""
    titles = {each.fingerprint: each.graph_title for each in runs if not each.graph_name}
    for key, held in owners.held_by(owner, "graph").items():
        if title := store.graph_title(key):
            titles[key] = held.name or title
    counts = Counter(titles.values())
    return {
        key: _dated(key, title) if counts[title] > 1 else title for key, title in titles.items()
    }


def _dated(fingerprint: str, title: str) -> str:
    """Files of one name are told apart by when each was read."""
    with suppress(OSError):
        read = time.localtime(store.graph_path(fingerprint).stat().st_mtime)
        return f"{title} ({time.strftime('%d %b, %H:%M:%S', read)})"
    return title


def check_graph(owner: str, key: str, runs: list[store.RunInfo]) -> None:
    """Refuse a fingerprint or a catalogue name that the owner of `runs` may not open."""
    if owners.is_key(key) and key not in own_graphs(owner, runs):
        raise GclvizError("That graph was deleted, is damaged, or is someone else's. Pick another.")
    if ":" in key and owner != HOST:
        recipe = generated.Recipe.from_name(key)
        if recipe.nodes > GUEST_NODES or recipe.nodes * recipe.degree > 2 * GUEST_EDGES:
            raise GclvizError(
                f"On a shared server, a generated graph has at most {GUEST_NODES:,} nodes and "
                f"{GUEST_EDGES:,} edges."
            )


def adopt_linked(owner: str, identity: str) -> bool:
    """Take up the run in someone's link, if anyone could have trained it from the catalogue."""
    info = store.describe(identity)
    if info is None or not info.graph_name:
        return False
    check_graph(owner, info.graph_name, [])
    run = store.load(identity)
    if identity != run_id(named_graph(info.graph_name), run.method, run.settings):
        return False
    training.submit(run, owner, keep=False)
    return True


def guests() -> set[str]:
    """Those who hold anything, stored or under way."""
    return {*owners.guests(), *map(str, JOBS.waiters(ComparisonJob))} - {HOST}


def has_guests_data() -> bool:
    return bool(guests()) or guests_folder().exists()


def clear_guests() -> None:
    """Stop and delete all that guests hold, as after a class."""
    stopping = []
    for guest in guests():
        for job in JOBS.held_by(guest, ComparisonJob):
            JOBS.leave(job, guest)
            stopping.append(job)
        for identity in owners.held_by(guest, "run"):
            training.remove(identity, guest)
        for fingerprint in owners.held_by(guest, "graph"):
            store.remove_graph(fingerprint, guest)
    for job in stopping:
        if job.is_running:  # its last trial may yet be written
            job.done.wait()
    with suppress(FileNotFoundError):
        shutil.rmtree(guests_folder())
