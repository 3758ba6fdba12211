"""`python -m benchmarks [SUITE ...] [--graphs ...]`. README.md here holds the current figures."""

import argparse
import importlib
import os
import platform
import shutil
import subprocess
import sys
import tempfile
from importlib.metadata import version
from pathlib import Path

import psutil

import gclviz
from benchmarks import tables
from benchmarks.graphs import MADE, REAL
from benchmarks.isolation import rows_of
from benchmarks.measure import GB

SUITES = ("engine", "features", "watching", "cli", "dashboard", "actions", "lessons", "classroom")
SHARED = Path(os.environ.get("GCLVIZ_TEST_DATA", Path(__file__).parents[2] / "shared"))


def time_yardstick(datasets: Path) -> float | None:
    script = SHARED / "bench" / "yardstick.py"
    if not script.exists():
        return None
    command = [sys.executable, "-W", "ignore", str(script), str(datasets)]
    return float(subprocess.run(command, stdout=subprocess.PIPE, check=True).stdout)


def describe_machine() -> str:
    info = Path("/proc/cpuinfo")
    listed = info.read_text().partition("model name")[2] if info.exists() else ""
    processor = listed.partition("\n")[0].strip("\t: ") or platform.processor()
    return (
        f"{processor}, {psutil.cpu_count()} cores, {psutil.virtual_memory().total / GB:.0f} GB, "
        f"{platform.system()}, Python {platform.python_version()}, torch {version('torch')}"
    )


def run_suite(name: str, arguments: argparse.Namespace, yardstick: float | None) -> str:
    suite = importlib.import_module(f"benchmarks.{name}")
    rows = []
    for case in suite.cases(arguments.graphs, arguments.device):
        if arguments.only in case.measure.__name__:
            for row in rows_of(case):
                print(f"{row.graph}: {row.what}, {row.seconds or 0:.2f} s", file=sys.stderr)
                rows.append(row)
    if hasattr(suite, "derived"):
        rows += suite.derived([row for row in rows if not row.failed])
    draw = tables.grid if getattr(suite, "GRID", False) else tables.listing
    about = (suite.__doc__ or "").partition("\n")[0]
    return f"### {name}\n\n{about}\n\n{draw(rows, yardstick)}"


def main() -> None:
    parser = argparse.ArgumentParser("python -m benchmarks", description="Time gclviz.")
    parser.add_argument("suites", nargs="*", metavar="SUITE", help=f"of {', '.join(SUITES)}")
    parser.add_argument(
        "--graphs", nargs="+", default=(), choices=(*MADE, *REAL, "generated", "karate")
    )
    parser.add_argument(
        "--only", default="", metavar="WORD", help="the cases with it in their name"
    )
    parser.add_argument("--device", default="cpu", choices=("cpu", "cuda", "mps"))
    arguments = parser.parse_args()
    if unknown := set(arguments.suites) - set(SUITES):
        parser.error(f"there is no suite {unknown.pop()!r}: choose from {', '.join(SUITES)}")

    with tempfile.TemporaryDirectory() as home:
        datasets = Path(home) / "datasets"
        for file in (SHARED / "datasets").glob("*/raw/*"):
            copy = datasets / file.relative_to(SHARED / "datasets")
            copy.parent.mkdir(parents=True, exist_ok=True)
            shutil.copyfile(file, copy)
        os.environ |= {"GCLVIZ_HOME": home, "GCLVIZ_DEVICE": arguments.device}
        if arguments.device != "cuda":  # or the yardstick would take the card
            os.environ["CUDA_VISIBLE_DEVICES"] = ""
        yardstick = time_yardstick(datasets)
        gclviz.tune_process()  # only now, so that the yardstick runs as it usually would
        unit = f"One yardstick took {yardstick:.3g} s." if yardstick else ""
        absent = f"No yardstick was found in {SHARED}: set GCLVIZ_TEST_DATA."
        print(f"{describe_machine()}, device {arguments.device}. {unit or absent}", flush=True)
        for name in arguments.suites or SUITES:
            print(f"\n{run_suite(name, arguments, yardstick)}", flush=True)


if __name__ == "__main__":
    main()
