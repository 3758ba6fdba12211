"""A run or a sweep as one HTML file that needs no network."""

from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from os import PathLike
from pathlib import Path
from typing import Unpack

import numpy as np
import pandas as pd

from gclviz.analysis.anomalies import Detection
from gclviz.errors import GclvizError
from gclviz.export import commands, comparisons
from gclviz.export.html_page import code, figures, heading, page, paragraphs, rows
from gclviz.export.tables import table
from gclviz.figures.gallery import ON_UMAP, build, figures_of
from gclviz.figures.scene import highest
from gclviz.files import atomic_write
from gclviz.options import ViewOptions
from gclviz.results.bad_class import anomaly_note
from gclviz.results.findings import findings, who_chose_the_edges
from gclviz.results.run import Run
from gclviz.results.view import RunView, Topic
from gclviz.runs.across_graphs import Sweeps
from gclviz.runs.sweep import Sweep
from gclviz.settings import as_text

_TOP_NODES = 20


def save_report(
    source: Run | RunView | Sweep | Sweeps,
    path: str | PathLike[str],
    against: Run | Sweep | Sweeps | None = None,
    **view: Unpack[ViewOptions],
) -> None:
    """Write the report of a run or a sweep. A run's can hold a comparison `against` another run,
    or a sweep."""
    content = report_html(source, against, **view).encode()
    with atomic_write(Path(path).expanduser()) as file:
        file.write(content)


def report_html(
    run: Run | RunView | Sweep | Sweeps,
    against: Run | Sweep | Sweeps | None = None,
    **view: Unpack[ViewOptions],
) -> str:
    if isinstance(run, Sweep | Sweeps):
        if against is not None or view:
            raise GclvizError("Only a run's report takes a view, or something to compare with.")
        return page(f"A sweep on {', '.join(Sweeps.of(run).by_graph)}", comparisons.of_sweep(run))
    if not isinstance(against, Run | Sweep | Sweeps | None):
        raise GclvizError(f"against must be a run or a sweep, not a {type(against).__name__}.")
    shown = RunView.of(run, **view)
    # UMAP runs in a process of its own, and its figures come last, so the rest is done meanwhile.
    with ThreadPoolExecutor(1) as beside:
        beside.submit(shown.run.umap, shown.epoch)
        return page(shown.run.title, _of_run(shown, against))


def _of_run(shown: RunView, against: Run | Sweep | Sweeps | None) -> list[str]:
    parts, closing = (
        [*_facts(shown), *_suspects(shown)],
        [*_hotspots(shown), *_provenance(shown.run)],
    )
    if isinstance(against, Run):
        parts += comparisons.of_runs(shown, against)
    elif against is not None:
        parts += comparisons.of_sweep(against)
    health = shown.run.diagnose().sort_values("status", ascending=False, kind="stable")
    parts += [heading("Health"), rows(health[["status", "message"]].reset_index())]
    names = figures_of(shown.run)
    built = {name: build(shown, name) for name in sorted(names, key=ON_UMAP.__contains__)}
    return [*parts, heading("Figures"), figures(map(built.__getitem__, names)), *closing]


def _facts(view: RunView) -> Iterator[str]:
    run, graph = view.run, view.graph
    topics: tuple[Topic, ...] = ("conflict", "edges") if graph.num_edges else ()
    yield paragraphs(
        f"{graph.title}: {graph.num_nodes:,} nodes, {graph.num_edges:,} edges. {graph.credit}",
        f"{run.info.summary} It saw training labels." if run.saw_labels else run.info.summary,
        view.describe(),
        *map(str, view.caveats("method", "embeddings", "clusters", *topics)),
        *run.notes,
        *graph.notes,
    )


def _suspects(view: RunView) -> Iterator[str]:
    if not (note := anomaly_note(view.run)):
        return
    graph, found = view.graph, Detection(view.graph, view.run.results)
    scores = table(view, "anomalies").drop(columns="anomalous_class")
    if graph.captions is not graph.names:
        scores.insert(1, "name", graph.captions)
    yield heading("Suspects") + paragraphs(note)
    for title, about, among in (
        (
            "Labelled",
            "Each score is from the one fold that never saw the node's label.",
            found.tested,
        ),
        ("Unlabelled", "Each score is the mean of all folds.", np.flatnonzero(found.unlabelled)),
    ):
        if len(among):
            top = among[highest(found.scores[among], _TOP_NODES)]
            yield heading(f"{title} nodes: the top {len(top)} of {len(among):,}", 3)
            yield paragraphs(about) + rows(scores.iloc[top].dropna(axis=1, how="all"))


def _hotspots(view: RunView) -> Iterator[str]:
    if view.graph.num_edges:
        answers = [f"{question} {answer}" for question, answer in findings(view).items()]
        yield heading(f"Hotspots on the {view.on} graph, by {view.column}")
        yield paragraphs(
            *(line.replace("**", "") for line in (*answers, who_chose_the_edges(view)))
        )
        yield rows(table(view, "nodes").iloc[highest(view.hotness(), _TOP_NODES)])


def _provenance(run: Run) -> Iterator[str]:
    was_trained_here = run.info.source or run.info.code
    names = run.info.setting_names if was_trained_here else ("task", "split", *run.trained_with)
    settings = {name: as_text(getattr(run.settings, name)) for name in names}
    for title, values in (
        ("Metrics", run.metrics),
        ("Settings", settings),
        ("Versions", run.versions),
    ):
        yield heading(title)
        yield rows(pd.DataFrame(list(values.items()), columns=["name", "value"], dtype=object))
    yield heading("To reproduce it")
    yield from map(code, filter(None, (commands.python_lines(run), commands.shell_line(run))))
