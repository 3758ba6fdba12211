"""The graphs that benchmarks run on. Nothing was tuned on those that are made here."""

from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

import gclviz

if TYPE_CHECKING:
    from gclviz.graphs.graph import Graph

FEATURES, STAR_LEAVES = 128, 50_000
# Repeated draws merge, so a mean degree of a little over 10 gives five edges a node.
_POWER_LAW = f"degree=10.05,features={FEATURES},seed=7"
GENERATED = {
    "2k": f"generated:nodes=2000,{_POWER_LAW}",
    "20k": f"generated:nodes=20000,{_POWER_LAW}",
    "200k": f"generated:nodes=200000,{_POWER_LAW}",
    "1m": f"generated:nodes=1000000,{_POWER_LAW}",
    "dense": f"generated:nodes=2000,degree=500,features={FEATURES},homophily=0.4,seed=7",
}
MADE = (*GENERATED, "star")
REAL = ("cora", "citeseer", "pubmed", "photo", "computers", "cs", "dci-wiki")


def source(name: str) -> str:
    """What `gclviz.load` and the command line take for a graph. The star is a file in the home."""
    if name != "star":
        return GENERATED.get(name, name)
    from gclviz.files import home

    path = home() / "star.npz"
    if not path.exists():
        _write_star(path)
    return str(path)


def build(name: str) -> "Graph":
    return gclviz.load(source(name))


def _write_star(path: Path) -> None:
    rng, nodes = np.random.default_rng(7), np.arange(STAR_LEAVES + 1)
    labels = nodes % 5
    features = rng.normal(size=(5, FEATURES))[labels] / 4 + rng.normal(size=(len(nodes), FEATURES))
    edges = np.stack([np.zeros(STAR_LEAVES, np.int64), nodes[1:]], axis=1)
    path.parent.mkdir(parents=True, exist_ok=True)
    np.savez(path, edges=edges, node_features=features.astype(np.float32), node_labels=labels)
