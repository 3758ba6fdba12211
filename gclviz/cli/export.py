"""`gclviz export`."""

import argparse
import sys
from pathlib import Path
from typing import IO, TYPE_CHECKING, Any

from gclviz.cli.options import add_settings, chosen_settings
from gclviz.errors import GclvizError
from gclviz.files import atomic_write
from gclviz.process import importing
from gclviz.settings import suggest

if TYPE_CHECKING:
    from gclviz.results.view import RunView

_FIGURE = "figure-"  # sets a figure apart from the table of its name


def add_figure_options(parser: argparse.ArgumentParser, usual: str) -> None:
    parser.add_argument(
        "--columns", type=int, choices=(1, 2), help=f"the width of a figure ({usual})"
    )
    parser.add_argument(
        "--no-caption", action="store_true", help="leave a figure's title and notes to the paper"
    )


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("run", metavar="RUN_FILE", type=Path, help="from `gclviz train --out`")
    parser.add_argument(
        "what",
        nargs="*",
        help="conflict, nodes, gradients, edges, embeddings, clusters, anomalies, history, graph, "
        "report, commands or figures (default: all that the run has, but gradients and figures, "
        "which take seconds)",
    )
    parser.add_argument(
        "--figure",
        nargs="+",
        action="extend",
        default=[],
        metavar="NAME",
        help="figures by name, such as conflict or embedding",
    )
    parser.add_argument(
        "--out",
        metavar="PATH",
        type=Path,
        default=Path(),
        help="a folder (default: this one) or, for one export, a file whose ending sets the format",
    )
    parser.add_argument(
        "--format", metavar="csv|parquet|tex", default="csv", help="of tables (default csv)"
    )
    parser.add_argument(
        "--graph-format",
        metavar="graphml|gexf",
        default="graphml",
        help="of the graph (default graphml)",
    )
    parser.add_argument(
        "--figure-format", metavar="pdf|svg", default="pdf", help="of figures (default pdf)"
    )
    add_figure_options(parser, "default 1")
    parser.add_argument(
        "--against", metavar="RUN_FILE", type=Path, help="a run that the report compares with"
    )
    parser.add_argument("--node", help="for the figures of one node (default: the top hotspot)")
    parser.add_argument(
        "--on",
        choices=("original", "learned", "augmented"),
        help="the graph that conflict is measured on (default original)",
    )
    parser.add_argument("--column", help="the measure that ranks the report's hotspots")
    parser.add_argument("--colour", help="the column of yours that colours the embedding and graph")
    parser.add_argument("--epoch", type=int, metavar="N", help="of a snapshot (default: the last)")
    add_settings(parser, ("tau", "delta", "k", "clusters"))


def run(arguments: argparse.Namespace) -> None:
    options = chosen_settings(arguments)
    options |= {
        name: getattr(arguments, name) for name in ("on", "column", "epoch", "node", "colour")
    }
    if {"report", "figures"} & set(arguments.what) or not (arguments.what or arguments.figure):
        from gclviz.analysis.umap_process import UMAP_PROCESS

        UMAP_PROCESS.start()  # it takes about as long as this process takes to import torch
    with importing():
        from gclviz.export.graph_files import GRAPH_FORMATS
        from gclviz.export.tables import TABLE_FORMATS, TABLES, tables_of
        from gclviz.export.vector.files import FIGURE_FORMATS
        from gclviz.figures.gallery import check_figure, figures_of
        from gclviz.results.view import RunView
        from gclviz.storage.run_file import open_run

    # What can be exported: the formats of each, and the one in use.
    known: dict[str, tuple[Any, str]] = dict.fromkeys(TABLES, (TABLE_FORMATS, arguments.format))
    known["graph"] = GRAPH_FORMATS, arguments.graph_format
    known |= {"report": (("html",), "html"), "commands": (("txt",), "txt")}
    opened, out = open_run(arguments.run), arguments.out
    present = [name for name in known if name not in TABLES or name in tables_of(opened)]
    asked = arguments.what or ([] if arguments.figure else present)
    wanted = [n for n in asked if n != "figures" and (n != "gradients" or arguments.what)]
    for name in figures_of(opened) if "figures" in asked else arguments.figure:
        check_figure(opened, name)
        wanted.append(_FIGURE + name)
        known[wanted[-1]] = FIGURE_FORMATS, arguments.figure_format
    one_file = bool(out.suffix) and not out.is_dir()
    if one_file and len(wanted) > 1:
        raise GclvizError(f"{out} is one file: name one thing to export, or give a folder.")
    paths = {}
    for name in wanted:
        if name not in known:
            raise GclvizError(f"There is no export {name!r}. {suggest(name, (*known, 'figures'))}")
        formats, usual = known[name]
        paths[name] = out if one_file else out / f"{arguments.run.stem}-{name}.{usual}"
        if (ending := _format(paths[name])) not in formats:
            raise GclvizError(f"{name} is written as {' or '.join(formats)}, not {ending!r}.")
    view = RunView.of(opened, **options)
    for name, path in paths.items():
        with atomic_write(path) as file:
            _write(file, view, name, _format(path), arguments)
        print(path)


def _format(path: Path) -> str:
    return path.suffix[1:].lower()


def _write(
    file: IO[bytes], view: "RunView", name: str, format: str, arguments: argparse.Namespace
) -> None:
    from gclviz.export import commands, graph_files, tables
    from gclviz.export.report import report_html
    from gclviz.export.vector.files import figure_bytes
    from gclviz.figures.gallery import build
    from gclviz.storage.run_file import open_run

    if name == "graph":
        graph_files.write_graph(file, view, format)
    elif name == "commands":
        parts = filter(None, (commands.python_lines(view.run), commands.shell_line(view.run)))
        file.write(("\n\n".join(parts) + "\n").encode())
    elif name == "report":
        file.write(report_html(view, arguments.against and open_run(arguments.against)).encode())
    elif name.startswith(_FIGURE):
        figure, columns = build(view, name.removeprefix(_FIGURE)), arguments.columns or 1
        file.write(figure_bytes(figure, format, columns, caption=not arguments.no_caption))
    else:
        table = tables.table_for(view, name, format)
        for caveat in table.attrs["caveats"]:
            print(f"{name}: {caveat}", file=sys.stderr)
        file.write(tables.table_bytes(table, format))
