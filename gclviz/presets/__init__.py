"""The presets: what differs from the defaults in settings.py, by method, task and graph.

In each TOML file here, [METHOD.default] holds a method's general settings, [METHOD.anomaly] those
for that task, [METHOD.huge] those above HUGE_NODES, [METHOD.long-rows] those for feature rows
longer than LONG_ROWS, and [METHOD.GRAPH] those on a known graph. They apply in that order. A
sub-table named after an encoder applies when that encoder is in use. `like` names another entry,
whose tables apply just before the method's own. A method ignores the settings that it lacks. One
that has no entry in tuned.toml keeps its `quick` settings there.

A label-free method that detects anomalies or is fine-tuned then takes `supervised`'s tables too, so
that every method which trains on labels is compared on one encoder. One with an encoder of its own
does not.
"""

import tomllib
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from gclviz.graphs.graph import Graph

HUGE_NODES = 400_000
LONG_ROWS = 10
_FILES = {"quick": ("paper", "quick"), "paper": ("paper",), "tuned": ("tuned",)}
# By nodes, edges, feature columns and the sum of squared degrees. So a graph is known however it
# was loaded, and in whatever order its nodes come.
_KNOWN_GRAPHS = {
    (600, 1455, 400, 22922): "generated",
    (2708, 5278, 1433, 115158): "cora",
    (3327, 4552, 3703, 62940): "citeseer",
    (19717, 44324, 500, 1487332): "pubmed",
    (7650, 119081, 745, 24511348): "photo",
    (13752, 245861, 767, 85556682): "computers",
    (18333, 81894, 6805, 2983718): "cs",
    (9227, 18257, 0, 1353052): "dci-wiki",
    (10984, 78516, 0, 35257490): "dci-reddit",
    (7040, 24186, 0, 2593200): "dci-alpha",
    (33027, 52156, 0, 4357584): "dci-amazon",
}


def known_as(graph: "Graph") -> str:
    """The graph's name in the presets, or nothing."""
    return _KNOWN_GRAPHS.get(graph.signature, "")


@cache
def _entries(file: str) -> dict[str, Any]:
    return tomllib.loads(Path(__file__).with_name(f"{file}.toml").read_text(encoding="utf-8"))


def _family(file: str, method: str) -> list[dict[str, Any]]:
    family = [_entries(file).get(method, {})]
    while "like" in family[0]:
        family.insert(0, _entries(file)[family[0]["like"]])
    return family


def tables(preset: str, method: str, task: str, graph: "Graph") -> list[dict[str, Any]]:
    """Those that apply, the weakest first."""
    is_tuned = method in _entries("tuned")
    size = "huge" if graph.num_nodes > HUGE_NODES else ""
    rows = "long-rows" if graph.row_length > LONG_ROWS else ""
    return [
        member[key]
        for file in _FILES["quick" if preset == "tuned" and not is_tuned else preset]
        for key in ("default", task, size, rows, known_as(graph))
        for member in _family(file, method)
        if key in member
    ]


def provenance(method: str, graph: "Graph") -> str:
    """Where a method's `paper` preset comes from, and where its authors gave none."""
    entry = {key: value for member in _family("paper", method) for key, value in member.items()}
    if "source" not in entry:
        return "No paper gives settings for this method."
    sentences = [f"The settings are from {entry['source']}."]
    if known_as(graph) not in entry.get("graphs", ()):
        sentences.append("The authors gave none for this graph, so their general ones stand in.")
    return " ".join([*sentences, entry.get("differs", "")]).strip()
