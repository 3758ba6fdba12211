"""A comparison as part of a report: of two runs node by node, or of a sweep's trials."""

from collections.abc import Iterator

import pandas as pd

from gclviz.analysis.layout import layout_of
from gclviz.analysis.mistakes import UNTESTED, mistakes_of, outcomes
from gclviz.export.html_page import figures, heading, paragraphs, rows
from gclviz.figures import mistakes, sweep_gallery, sweeps
from gclviz.figures.maps import graph_map
from gclviz.figures.scene import Scene
from gclviz.results.pairs import compare, on_equal_terms
from gclviz.results.run import Run
from gclviz.results.view import RunView
from gclviz.runs.across_graphs import Sweeps
from gclviz.runs.summaries import best_of, paired_difference, summarise
from gclviz.runs.sweep import Sweep
from gclviz.runs.sweep_words import choice_words, scores_as_text, verdict_words


def of_runs(view: RunView, other: Run) -> Iterator[str]:
    table, pair = compare(view.run, other, view.tau), on_equal_terms(view.run, other)
    yield heading(f"Compared with {other.title}")
    yield paragraphs(
        f"A is this run, and B the other. Conflict is on the original graph, at τ = {view.tau:g}.",
        "" if pair[0] is view.run else "Both are scored by the same linear probe on A's split.",
    )
    yield rows(table.reset_index().assign(run=[f"A: {view.run.title}", f"B: {other.title}"]))
    column = "excess" if view.column in ("gradient", "fragility") else view.column
    first, second = (RunView.of(run, tau=view.tau, column=column).hotness() for run in pair)
    colourings = [mistakes.by_change(column, first - second)]
    who = outcomes(*(mistakes_of(run.protocol, run.results) for run in pair))
    if (who != UNTESTED).any():
        colourings.append(mistakes.by_outcome(who))  # type: ignore[arg-type]
        yield paragraphs(
            "only_right counts the test nodes that the other run has wrong. Equally good models "
            f"would split them so unevenly with p = {table.attrs['p']:.2g} (McNemar). That is one "
            "seed each: a sweep weighs seed noise."
        )
    scene = Scene(view.graph, importance=abs(first - second), selectable=False)
    maps = (
        graph_map(scene, layout_of(view.graph), each, f"The graph, by {each.title}", "A's edges.")
        for each in colourings
    )
    yield figures([*maps, mistakes.change_histogram(column, first - second)])


def of_sweep(done: Sweep | Sweeps) -> Iterator[str]:
    for title, sweep in Sweeps.of(done).by_graph.items():
        yield heading(f"Comparison on {title}")
        yield from of_trials(sweep.table(), sweep.metric)
        along = ["along"] if sweep_gallery.usual_figure(sweep) == "along" else []
        curves = ["validation", "loss"] if len(sweep.curves()) else []
        yield figures(sweep_gallery.build(sweep, name) for name in along + curves)


def of_trials(trials: pd.DataFrame, metric: str) -> Iterator[str]:
    """`trials` is a sweep's table. Each configuration is held against the best on validation."""
    summary = summarise(trials, [])
    best = str(best_of(summary).name)
    gaps = {
        label: paired_difference(trials, label, best, "test")
        for label in summary.index
        if label != best
    }
    yield rows(scores_as_text(summary, metric).assign(seeds=summary["seeds"]).reset_index())
    yield paragraphs(
        f"{choice_words(summary)}: {best}. Test scores choose nothing.",
        f"Scored on: {'; '.join(trials['scored_on'].dropna().unique())}.",
        *(verdict_words(label, best, gap, metric, "") for label, gap in gaps.items()),
        "Each interval stands alone: among many, one in twenty misses by chance." if gaps else "",
    )
    specs = [sweeps.scores(trials, metric)]
    specs += [sweeps.differences(gaps, best, metric)] if gaps else []
    specs += [sweeps.scores(trials, metric, "nmi")] if trials["nmi"].notna().any() else []
    yield figures(specs)
