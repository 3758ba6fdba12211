"""Graphs from Python objects. Each becomes named arrays, which are read as a file's would be."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np
import scipy.sparse as sp

from gclviz.errors import GclvizError
from gclviz.graphs.graph import UNLABELLED, Graph
from gclviz.graphs.readers.array_assembly import read_arrays
from gclviz.graphs.readers.arrays import Arrays, sorted_out
from gclviz.graphs.readers.cells import as_text
from gclviz.graphs.readers.columns import Choices, Label, Reading
from gclviz.graphs.readers.labels import part_of, roles_of_parts
from gclviz.graphs.readers.wording import some

_LABEL_KEYS = ("y", "label", "class", "club")


def read_object(source: Any, choices: Choices, label: Label) -> Reading:
    libraries = {kind.__module__.partition(".")[0] for kind in type(source).__mro__}
    notes: list[str] = []
    if "networkx" in libraries:
        title = source.name or "networkx graph"
        arrays, label = _of_networkx(source, choices, label, notes)
    elif hasattr(source, "edge_types") and "torch_geometric" in libraries:
        title, arrays = "PyG graph", _of_hetero(source, notes)
    elif hasattr(source, "to_dict") and "torch_geometric" in libraries:
        given = source.to_dict() | {"num_nodes": source.num_nodes}
        title, arrays = "PyG graph", sorted_out("The Data object", _arrays(given), notes)
    elif ("torch_geometric" in libraries and hasattr(source, "len")) or hasattr(
        source, "get_idx_split"
    ):
        return _of_dataset(source, choices, label)
    elif isinstance(source, Mapping):
        title, arrays = "Graph", sorted_out("The dict", _arrays(source), notes)
    elif (
        hasattr(source, "shape") or hasattr(source, "to_scipy") or isinstance(source, list | tuple)
    ):
        title, arrays = "Graph", sorted_out("The array", {"array": _array(source)}, notes)
    else:
        raise GclvizError(
            f"Cannot make a graph of a {type(source).__name__}. Pass a catalogue name, a file's "
            "path, a DataFrame of edges, a matrix, an edge_index, or a PyG or networkx graph."
        )
    return read_arrays(arrays, title, choices, label, notes)


def from_pyg(data: Any, **fields: Any) -> Graph:
    """For the catalogue, whose graphs need no account of how they were read."""
    return replace(read_object(data, {}, None).graph, notes=(), table=None, **fields)


def with_split(graph: Graph, split: Mapping[str, Any]) -> Graph:
    """`split` holds each part's mask or node numbers: by type, for a graph from `HeteroData`."""
    parts = {}
    for name, nodes in split.items():
        if isinstance(nodes, Mapping):
            called = (f"{kind} {n}" for kind, each in nodes.items() for n in _array(each))
            nodes = [graph.index_of.get(each, -1) for each in called]
        parts[str(name)] = _array(nodes)
    if len({part_of(name) for name in parts} - {None}) < 3:
        raise GclvizError(f"A split needs train, valid and test, but has {some(list(parts))}.")
    notes = list(graph.notes)
    roles = roles_of_parts(parts, graph.num_nodes, notes)
    return replace(graph, roles=roles, notes=tuple(notes), name="", origin=None)


def _array(value: Any) -> Any:
    """A NumPy array or a SciPy sparse one, which shares nothing with a tensor."""
    if hasattr(value, "to_scipy"):  # torch_sparse's SparseTensor
        return value.to_scipy(layout="coo")
    if sp.issparse(value):
        return value
    if not hasattr(value, "detach"):
        try:
            return np.asarray(value)
        except ValueError:  # lists of different lengths
            return np.array(None)
    tensor = value.detach().cpu()
    tensor = tensor.float() if tensor.is_floating_point() and tensor.itemsize < 4 else tensor
    if "sparse" in str(tensor.layout):
        entries = tensor.to_sparse_coo().coalesce()
        return sp.csr_array((entries.values().numpy(), entries.indices().numpy()), entries.shape)
    return np.array(tensor.numpy())


def _arrays(given: Mapping[Any, Any]) -> dict[str, Any]:
    return {str(key): _array(value) for key, value in given.items() if value is not None}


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


def _of_hetero(data: Any, notes: list[str]) -> Arrays:
    """Each type's features get columns of their own, which `to_homogeneous` would overlay."""
    stores = {kind: _arrays(data[kind].to_dict()) for kind in data.node_types}
    sizes = {kind: data[kind].num_nodes or 0 for kind in stores}
    starts = dict(zip(sizes, np.cumsum([0, *sizes.values()]), strict=False))
    links = {kind: _arrays(data[kind].to_dict()) for kind in data.edge_types}
    if not links or not all("edge_index" in store for store in links.values()):
        raise GclvizError("Each type of edge in a HeteroData needs an edge_index.")
    ends = [
        store.pop("edge_index") + np.array([[starts[a]], [starts[b]]])
        for (a, _, b), store in links.items()
    ]
    kinds = np.repeat(list(sizes), list(sizes.values()))
    given: dict[str, Any] = {"edge_index": np.hstack(ends), "num_nodes": len(kinds), "type": kinds}
    given["node_names"] = [f"{kind} {n}" for kind, size in sizes.items() for n in range(size)]
    if any("edge_weight" in store for store in links.values()):
        missing = (np.full(each.shape[1], np.nan) for each in ends)
        weights = (
            s.pop("edge_weight", none) for s, none in zip(links.values(), missing, strict=True)
        )
        given["edge_weight"] = np.concatenate([each.ravel() for each in weights])
    if any("x" in store for store in stores.values()):
        blocks = {k: s.pop("x", np.empty((sizes[k], 0))) for k, s in stores.items()}
        blocks = {k: sp.csr_array(x[:, None] if x.ndim == 1 else x) for k, x in blocks.items()}
        given["x"] = sp.block_diag(list(blocks.values()), format="csr")
        given["feature_names"] = [f"{k}[{n}]" for k, x in blocks.items() for n in range(x.shape[1])]
    for kind in [kind for kind in stores if "y" in stores[kind]][:1]:
        for key in [key for key in stores[kind] if key == "y" or key.endswith("_mask")]:
            own = stores[kind].pop(key)
            if own.shape[:1] != (sizes[kind],):
                raise GclvizError(f"{key} needs a row for each node of the type {kind!r}.")
            is_column = key == "y" and own.size == len(own)
            given[key] = np.full((len(kinds), *own.shape[1:]), np.nan if is_column else 0.0)
            given[key][kinds == kind] = own
    notes.append(f"Joined the node types {some(list(sizes), 8)}, kept in the column 'type'.")
    left = [(kind, store.keys() - {"num_nodes"}) for kind, store in (stores | links).items()]
    if unread := [f"{key} of {kind}" for kind, keys in left for key in sorted(keys)]:
        notes.append(f"Ignored {some(unread, 8)}.")
    return sorted_out("The HeteroData", _arrays(given), notes)


def _of_networkx(
    network: Any, choices: Choices, label: Label, notes: list[str]
) -> tuple[Arrays, Label]:
    nodes = list(network)
    index = {node: position for position, node in enumerate(nodes)}
    called = {} if nodes == list(range(len(nodes))) else {"node_names": tuple(map(str, nodes))}
    if len(set(map(str, nodes))) < len(nodes):
        raise GclvizError("Two nodes have the same name as text, such as 1 and '1'.")
    listed = list(network.edges(data=True))
    pairs = [(index[a], index[b]) for a, b, _ in listed]
    source, target = np.array(pairs, np.int64).reshape(-1, 2).T
    of_edges = _stacked([own for *_, own in listed], notes)
    of_nodes = _stacked(list(network.nodes.values()), notes)
    if label and label not in of_nodes:
        raise GclvizError(f"No node has the attribute {label!r}.")
    is_free = label is None and "label" not in choices.get("nodes", {}).values()
    for key in [label] if label else [key for key in _LABEL_KEYS if key in of_nodes and is_free]:
        if of_nodes[key].ndim > 1:
            break
        texts = as_text(of_nodes[key]).to_pylist()
        found = sorted(set(texts) - {"", "nan"}, key=lambda text: (len(text), text))
        if label or len(found) < len(nodes):  # one value per node is a name, not a class
            code = {text: position for position, text in enumerate(found)}
            of_nodes[key] = np.array([code.get(text, UNLABELLED) for text in texts])
            label, called["class_names"] = key, tuple(found)
            break
        label = False
    arrays = Arrays(
        "The networkx graph",
        len(nodes),
        source,
        target,
        of_edges,
        of_nodes,
        called,
        network.is_directed(),
    )
    return arrays, label


def _stacked(records: list[Mapping[Any, Any]], notes: list[str]) -> dict[str, np.ndarray]:
    """An array for each attribute that is a value or a vector. NaN stands for a missing number."""
    arrays, unread = {}, []
    for key in dict.fromkeys(key for record in records for key in record):
        values = [record.get(key) for record in records]
        rows = {
            n: _array(v).ravel()
            for n, v in enumerate(values)
            if v is not None and not sp.issparse(v)
        }
        widths, kinds = (
            {len(row) for row in rows.values()},
            {row.dtype.kind for row in rows.values()},
        )
        if len(widths) == 1 and kinds <= set("biuf") and (widths != {1} or kinds != {"b"}):
            whole = len(rows) == len(values)
            array = np.stack(list(rows.values()))
            if not whole:
                array, known = np.full((len(values), array.shape[1]), np.nan), array
                array[list(rows)] = known
            arrays[str(key)] = array[:, 0] if widths == {1} else array
        elif widths == {1} and not any(isinstance(v, Mapping | set) for v in values):
            array = np.array(
                [rows[n].item() if n in rows else None for n in range(len(values))], object
            )
            arrays[str(key)] = (
                array.astype(bool) if kinds == {"b"} and len(rows) == len(values) else array
            )
        elif key in ("x", "weight"):
            raise GclvizError(f"Every {key} must be the same number of numbers.")
        else:
            unread.append(str(key))
    if unread:
        notes.append(
            f"Ignored the attributes {some(unread, 8)}: not values, nor vectors of one length."
        )
    return arrays
