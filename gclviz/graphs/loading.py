"""`load`: one door for every way of naming a graph."""

import os
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import pandas as pd

from gclviz.errors import GclvizError
from gclviz.graphs import generated
from gclviz.graphs.catalogue import CATALOGUE, catalogue_key
from gclviz.graphs.convert import read_object, with_split
from gclviz.graphs.downloads import load_dataset
from gclviz.graphs.graph import Graph
from gclviz.graphs.readers.columns import Choices, Label, Reading, checked_choices
from gclviz.graphs.readers.formats import read_graph, with_table
from gclviz.settings import suggest


def load(
    source: Any,
    nodes: Any = None,
    label: Label = None,
    columns: Choices | None = None,
    split: Mapping[str, Any] | None = None,
) -> Graph:
    """A graph from a catalogue name, a file's path, a DataFrame, a matrix, PyG or networkx.

    `nodes` is a node table, `label` names the label's column (False for none), and `columns`
    overrides any column's role. `split` lists the nodes for "train", "valid" and "test", as OGB
    does. docs/files.md has the details.
    """
    graph = read(source, nodes, label, columns).graph
    return graph if split is None else with_split(graph, split)


def read(
    source: Any, nodes: Any = None, label: Label = None, columns: Choices | None = None
) -> Reading:
    """What `load` gives, with the role that each column took."""
    if _is_file(source) or isinstance(source, pd.DataFrame):
        return read_graph(source, nodes, label, columns)
    own_label = label if nodes is None else None
    if not isinstance(source, Graph | str):
        reading = read_object(source, checked_choices(columns), own_label)
    elif any((columns or {}).values()) or own_label is not None:
        raise GclvizError("A label and column roles go with a file, an object or a node table.")
    else:
        graph = load_named(source) if isinstance(source, str) else source
        is_old = not graph.relative_weights  # taken from a run of release 0.1
        reading = Reading(replace(graph, relative_weights=True) if is_old else graph, ())
    return reading if nodes is None else Reading(with_table(reading.graph, nodes, label), ())


def _is_file(source: Any) -> bool:
    """A catalogue name wins over a file called the same, which is then `./cora`."""
    if not isinstance(source, str):
        return isinstance(source, os.PathLike)
    if catalogue_key(source.partition(":")[0]) is not None:
        return False
    return any(sign in source for sign in "./\\") or (bool(source) and os.path.exists(source))  # noqa: PTH110


def load_named(name: str) -> Graph:
    """A catalogue graph. This never reads a path, so it is safe for a name from a URL."""
    key = catalogue_key(name.partition(":")[0])
    if key == generated.NAME:
        return generated.generate(generated.Recipe.from_name(name))
    if key is None or ":" in name:
        raise GclvizError(f"There is no graph {name!r}. {suggest(name.lower(), CATALOGUE)}")
    entry = CATALOGUE[key]
    if entry.folder:
        return load_dataset(key)
    import networkx as nx

    network = nx.karate_club_graph() if key == "karate" else nx.les_miserables_graph()
    graph = read_object(network, {}, None).graph
    return replace(graph, name=key, title=entry.title, credit=entry.credit, notes=())
