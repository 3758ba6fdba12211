"""`gclviz sweep`."""

import argparse
import json
import sys
from pathlib import Path
from typing import TYPE_CHECKING, Any

from gclviz.cli.export import add_figure_options
from gclviz.cli.options import add_graph, add_settings, chosen_graph, chosen_settings
from gclviz.errors import GclvizError
from gclviz.files import atomic_write
from gclviz.settings import SPECS, parse

if TYPE_CHECKING:
    from gclviz.runs.across_graphs import Sweeps
    from gclviz.runs.sweep import Sweep
    from gclviz.runs.trials import Record, Trial

_PRINTED = ["seeds", "validation", "validation_std", "test", "test_std", "nmi", "nmi_std"]
_PRINTED += ["untrained", "train_seconds"]


def add_trial_options(parser: argparse.ArgumentParser, seeds: int) -> None:
    parser.add_argument(
        "--seeds", type=int, default=seeds, metavar="N", help=f"0 to N - 1 (default {seeds})"
    )
    parser.add_argument("--scheduler", metavar="ADDRESS", help="run the trials on a Dask cluster")
    parser.add_argument("--fresh", action="store_true", help="train finished trials again too")


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_graph(parser)
    parser.add_argument("others", nargs="*", metavar="graph", help="more graphs, each swept alike")
    parser.add_argument(
        "--method", nargs="+", action="extend", metavar="NAME", help="one or more (default regcl)"
    )
    parser.add_argument(
        "--grid",
        nargs="+",
        action="extend",
        default=[],
        metavar="NAME=A,B",
        help="values to try, such as tau=0.2,0.5. Separate lists with /: hidden=256/512,256",
    )
    parser.add_argument(
        "--ablation", action="store_true", help="ReGCL whole, and without each of its parts"
    )
    add_trial_options(parser, seeds=3)
    parser.add_argument("--json", action="store_true", help="print the summary as JSON")
    parser.add_argument("--out", metavar="PATH", type=Path, help="write a row per trial as CSV")
    parser.add_argument("--latex", metavar="PATH", type=Path, help="write the scores as a table")
    parser.add_argument("--report", metavar="PATH", type=Path, help="write a report as HTML")
    parser.add_argument("--figure", metavar="PATH", type=Path, help="draw the scores as PDF or SVG")
    parser.add_argument(
        "--plot",
        choices=("scores", "along", "heat", "differences", "loss", "validation"),
        help="the figure (default: along the grid, or else scores)",
    )
    parser.add_argument(
        "--score", choices=("test", "validation", "nmi"), default="test", help="that it shows"
    )
    add_figure_options(parser, "default: 2 for several graphs")
    add_settings(parser, [name for name in SPECS if name != "seed"])


def parse_grid(axes: list[str]) -> dict[str, list[Any]]:
    grid: dict[str, list[Any]] = {}
    for axis in axes:
        name, equals, values = axis.partition("=")
        if not equals:
            raise GclvizError(f"--grid takes NAME=A,B, such as tau=0.2,0.5, not {axis!r}.")
        name, texts = name.replace("-", "_"), values.split("/" if "/" in values else ",")
        grid.setdefault(name, []).extend(parse(name, text) for text in texts if text)
    return grid


def run_aloud(plan: "Sweep", arguments: argparse.Namespace) -> int:
    """Run what is pending, with a line per trial on stderr. Returns how many trials failed."""
    pending, records = plan.trials if arguments.fresh else plan.pending(), []
    print(f"{plan.graph.title}: {len(plan.trials)} trials, {len(pending)} to run.", file=sys.stderr)

    def announce(trial: "Trial", record: "Record") -> None:
        records.append(record)
        score = record.get("metrics", {}).get(f"val_{plan.metric}")
        outcome = f"failed. {record.get('error')}" if score is None else f"validation {score:.3f}"
        place = f"{len(records)}/{len(pending)}"
        print(f"{place} {trial.label}, seed {trial.seed}: {outcome}", file=sys.stderr)

    try:
        plan.run(arguments.scheduler, announce, fresh=arguments.fresh)
    except KeyboardInterrupt:
        print("\nInterrupted. The same command, without --fresh, goes on.", file=sys.stderr)
        raise
    return sum("error" in record for record in records)


def _plans(arguments: argparse.Namespace) -> "Sweeps":
    fixed, grid = chosen_settings(arguments), parse_grid(arguments.grid)
    if arguments.ablation and (grid or arguments.method):
        raise GclvizError("--ablation has its own configurations, so it takes no method or grid.")
    if arguments.others and arguments.nodes:
        raise GclvizError("--nodes goes with one graph.")
    from gclviz.runs import studies
    from gclviz.runs.across_graphs import Sweeps
    from gclviz.runs.sweep import Sweep

    def plan(source: str) -> Sweep:
        graph = chosen_graph(argparse.Namespace(**vars(arguments) | {"graph": source})).graph
        if arguments.ablation:
            return studies.ablation(graph, arguments.seeds, **fixed)
        return Sweep.of_grid(graph, arguments.method or "regcl", grid, arguments.seeds, **fixed)

    return Sweeps(map(plan, [arguments.graph, *arguments.others]))


def _print_summary(plans: "Sweeps", as_json: bool) -> None:
    from gclviz.runs.sweep_words import choice_words

    records = []
    for title, plan in plans.by_graph.items():
        summary = plan.summary()
        best = plan.best().name if summary["seeds"].any() else None
        if as_json:
            marked = summary.assign(best=summary.index == best, graph=title).reset_index()
            records += json.loads(marked.to_json(orient="records"))
            continue
        shown = summary[_PRINTED].rename_axis(columns=title if len(plans.by_graph) > 1 else None)
        print(shown.rename_axis(None).to_string(float_format="{:.3f}".format, na_rep="-"))
        print(f"{choice_words(summary)}: {best}" if best else "No trial has finished.")
    if as_json:
        print(json.dumps(records))


def _write_files(plans: "Sweeps", arguments: argparse.Namespace) -> None:
    from gclviz.export.latex_tables import latex
    from gclviz.export.report import save_report
    from gclviz.export.tables import table_bytes
    from gclviz.export.vector.files import save_figure
    from gclviz.figures.sweep_gallery import build, usual_figure

    if arguments.out:
        with atomic_write(arguments.out) as file:
            table = (
                plans.table()
            )  # with the graph last, so that the other columns keep their places
            file.write(table_bytes(table[[*table.columns[1:], "graph"]]))
    if arguments.latex:
        with atomic_write(arguments.latex) as file:
            file.write(latex(plans).encode())
    if arguments.figure:
        figure = build(plans, arguments.plot or usual_figure(plans), arguments.score)
        columns = arguments.columns or min(2, len(plans.by_graph))
        save_figure(figure, arguments.figure, columns, caption=not arguments.no_caption)
    if arguments.report:
        save_report(plans, arguments.report)


def run(arguments: argparse.Namespace) -> None:
    plans = _plans(arguments)
    from gclviz.export.vector.files import check_figure_file

    plans.check()
    if arguments.figure:  # now, not after hours of training
        check_figure_file(arguments.figure.suffix[1:].lower(), 1)
    failed = sum(run_aloud(plan, arguments) for plan in plans.by_graph.values())
    _print_summary(plans, arguments.json)
    _write_files(plans, arguments)
    if failed:
        raise GclvizError(f"{failed} of the trials failed. The same command tries them again.")
