"""The search behind `auto`'s settings: each is moved both ways from the preset, on each graph.

`python -m benchmarks.auto_search cora citeseer --seeds 2`. Test labels are removed first. What is
printed is accuracy on labelled nodes that neither the probe nor the choice of the mix has seen.
"""

import argparse
from dataclasses import replace

import numpy as np
import pandas as pd

import gclviz
from gclviz.graphs.graph import TEST, TRAIN, UNLABELLED, VALIDATION, Graph
from gclviz.graphs.splits import make_split

GRID = {
    "epochs": [25, 100],
    "learning_rate": [3e-4, 6e-4, 3e-3],
    "tau": [0.8, 2.5],
    "cluster_weight": [0.1, 1],
    "edge_drop": [0.3, 0.7],
    "feature_mask": [0.2, 0.6],
    "negatives": [256],
    "width": [64, 192],
}


def without_test_labels(graph: Graph) -> Graph:
    """Unused labelled nodes stand in for the test nodes, or else half of the validation nodes."""
    split = make_split(graph)
    assert split is not None and graph.labels is not None
    labels, roles = graph.labels.copy(), np.full(graph.num_nodes, TEST, np.int8)
    labels[split.test] = UNLABELLED
    has_unused = (labels >= 0).sum() > len(split.train) + len(split.validation)
    roles[split.train], roles[split.validation[:: 1 if has_unused else 2]] = TRAIN, VALIDATION
    return replace(graph, labels=labels, roles=roles)


def search(graph: Graph, names: list[str], seeds: int) -> pd.Series:
    grids = [{}, *({name: GRID[name]} for name in names)]
    held_out = without_test_labels(graph)
    return pd.concat(
        gclviz.sweep(held_out, "auto", grid, seeds).summary()["test"] for grid in grids
    )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("graphs", nargs="+")
    parser.add_argument("--vary", nargs="*", choices=GRID, default=list(GRID))
    parser.add_argument("--seeds", type=int, default=2)
    given = parser.parse_args()
    columns = {name: search(gclviz.load(name), given.vary, given.seeds) for name in given.graphs}
    print((100 * pd.DataFrame(columns)).round(1).to_string())
