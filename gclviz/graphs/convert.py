"""Graphs from Python objects. Each becomes named arrays, which are read as a file's would be."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import scipy.sparse as sp

from gclviz.errors import GclvizError
from gclviz.graphs.graph import Graph
from gclviz.graphs.readers.array_assembly import read_arrays
from gclviz.graphs.readers.arrays import sorted_out
from gclviz.graphs.readers.attributes import of_networkx
from gclviz.graphs.readers.columns import Choices, Label, Reading
from gclviz.graphs.readers.hetero import of_hetero
from gclviz.graphs.readers.labels import part_of, roles_of_parts
from gclviz.graphs.readers.tensors import as_array, as_arrays
from gclviz.graphs.readers.wording import some


def read_object(source: Any, choices: Choices, label: Label) -> Reading:
    # By name, so that no library is imported for an object that is not its own.
    kinds = {f"{k.__module__.partition('.')[0]}.{k.__name__}" for k in type(source).__mro__}
    if "torch_geometric.Dataset" in kinds or hasattr(source, "get_idx_split"):
        return _of_dataset(source, choices, label)
    notes: list[str] = []
    if "networkx.Graph" in kinds:
        title = source.name or "networkx graph"
        arrays, label = of_networkx(source, choices, label, notes)
    elif "torch_geometric.HeteroData" in kinds:
        title, arrays = "PyG graph", of_hetero(source, notes)
    elif "torch_geometric.BaseData" in kinds:
        given = source.to_dict() | {"num_nodes": source.num_nodes}
        title, arrays = "PyG graph", sorted_out("The Data object", as_arrays(given), notes)
    elif sp.issparse(source) or not isinstance(source, Mapping):
        if not as_array(source).ndim:
            raise GclvizError(
                f"Cannot make a graph of this {type(source).__name__}. Pass a catalogue name, a "
                "path, a DataFrame of edges, a matrix, an edge_index, or a PyG or networkx graph."
            )
        title, arrays = "Graph", sorted_out("The array", {"array": as_array(source)}, notes)
    else:
        title, arrays = "Graph", sorted_out("The dict", as_arrays(source), notes)
    return read_arrays(arrays, title, choices, label, notes)


def from_pyg(data: Any, **fields: Any) -> Graph:
    """For the catalogue, whose graphs need no account of how they were read."""
    return replace(read_object(data, {}, None).graph, notes=(), table=None, **fields)


def with_split(graph: Graph, split: Mapping[str, Any]) -> Graph:
    """`split` holds each part's mask or node numbers: by type, for a graph from `HeteroData`."""
    parts = {}
    for name, nodes in split.items():
        if isinstance(nodes, Mapping):
            called = (f"{kind} {n}" for kind, each in nodes.items() for n in as_array(each))
            nodes = [graph.index_of.get(each, -1) for each in called]
        parts[str(name)] = as_array(nodes)
    if len({part_of(name) for name in parts} - {None}) < 3:
        raise GclvizError(f"A split needs train, valid and test, but has {some(list(parts))}.")
    notes = list(graph.notes)
    roles = roles_of_parts(parts, graph.num_nodes, notes)
    return replace(graph, roles=roles, notes=tuple(notes), name="", origin=None)


def _of_dataset(dataset: Any, choices: Choices, label: Label) -> Reading:
    if len(dataset) != 1:
        raise GclvizError(f"This data set has {len(dataset):,} graphs. Pass one, as in dataset[0].")
    data = dataset[0]
    if isinstance(data, tuple) and isinstance(data[0], Mapping):  # OGB without PyG
        data = {**data[0], "y": data[1]}
    reading = read_object(data, choices, label)
    graph = replace(reading.graph, title=str(getattr(dataset, "name", type(dataset).__name__)))
    if hasattr(dataset, "get_idx_split"):
        graph = with_split(graph, dataset.get_idx_split())
    return replace(reading, graph=graph)
