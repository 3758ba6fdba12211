"""Do hotspots matter? Each action at each measure's top nodes, against like-degree controls.

    python -m benchmarks.interventions cora citeseer airports

It goes on where it was stopped, and prints the tables of docs/changes.md.
"""

import argparse
import itertools
import sys
from typing import get_args

import gclviz

MEASURES = ("excess", "gradient", "fragility", "total")
TOP, SEEDS = 100, 3


def main() -> None:
    gclviz.tune_process()
    import pandas as pd

    from gclviz.figures.scene import highest
    from gclviz.results.edits import ACTIONS
    from gclviz.results.view import RunView
    from gclviz.runs.interventions import Scope

    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("graphs", nargs="+")
    runs = {name: gclviz.train(name) for name in parser.parse_args().graphs}
    cells = []
    for action, (name, run), measure in itertools.product(ACTIONS, runs.items(), MEASURES):
        nodes = highest(RunView.of(run, column=measure).hotness(), TOP)
        tried = gclviz.intervene(run, run.graph.ids[nodes], action, SEEDS)
        for scope, score in itertools.product(get_args(Scope), ("test", "conflict")):
            gaps = tried.differences(score, scope)
            beyond, level = gaps["beyond"], tried.conflict_before(scope)
            scale = 100 / (level if score == "conflict" else 1)
            text = f"{scale * gaps['changed'].mean:+.1f} / {scale * gaps['control'].mean:+.1f}"
            text = f"**{text}**" if beyond.beyond_noise else text
            cells.append((score, scope, name, action, measure, text.replace("-", "−")))
            print(*cells[-1], sep="\t", file=sys.stderr, flush=True)
    table = pd.DataFrame(cells, columns=["score", "scope", "graph", "action", "measure", "text"])
    for title, rows in table.groupby(["score", "scope"], sort=False):
        print(f"\n{title}\n\n| Graph | Action | {' | '.join(MEASURES)} |\n" + "|---" * 6 + "|")
        for (name, action), own in rows.groupby(["graph", "action"], sort=False):
            print(f"| {name} | `{action}` | {' | '.join(own['text'])} |")


if __name__ == "__main__":
    main()
