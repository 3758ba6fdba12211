"""PyG's `HeteroData` as the named arrays of one graph."""

from typing import Any

import numpy as np
import scipy.sparse as sp

from gclviz.errors import GclvizError
from gclviz.graphs.readers.arrays import Arrays, sorted_out
from gclviz.graphs.readers.tensors import as_arrays
from gclviz.graphs.readers.wording import some

_Stores = dict[Any, dict[str, Any]]  # type → name → array. What is read is taken out.


def of_hetero(data: Any, notes: list[str]) -> Arrays:
    of_nodes = {kind: as_arrays(data[kind].to_dict()) for kind in data.node_types}
    of_edges = {kind: as_arrays(data[kind].to_dict()) for kind in data.edge_types}
    sizes = {kind: data[kind].num_nodes or 0 for kind in of_nodes}
    kinds = np.repeat(list(sizes), list(sizes.values()))
    given = _edges(of_edges, sizes) | _features(of_nodes, sizes) | _labels(of_nodes, kinds)
    given["node_names"] = [f"{kind} {n}" for kind, size in sizes.items() for n in range(size)]
    given |= {"num_nodes": len(kinds), "type": kinds}
    notes.append(f"Joined the node types {some(list(sizes), 8)}, kept in the column 'type'.")
    left = [(key, kind) for kind, store in (of_nodes | of_edges).items() for key in store]
    if unread := [f"{key} of {kind}" for key, kind in left if key != "num_nodes"]:
        notes.append(f"Ignored {some(unread, 8)}.")
    return sorted_out("The HeteroData", as_arrays(given), notes)


def _edges(stores: _Stores, sizes: dict[str, int]) -> dict[str, Any]:
    starts = dict(zip(sizes, np.cumsum([0, *sizes.values()]), strict=False))
    ends, weights = [np.empty((2, 0), np.int64)], [np.empty(0)]
    for kind, store in stores.items():
        pairs, (a, _, b) = store.pop("edge_index", np.empty(0)), kind
        counts = np.array([[sizes.get(a, 0)], [sizes.get(b, 0)]])
        if pairs.shape[:-1] != (2,) or (pairs < 0).any() or (pairs >= counts).any():
            raise GclvizError(f"The edges {kind} need an edge_index among those types' nodes.")
        ends.append(pairs + np.array([[starts.get(a, 0)], [starts.get(b, 0)]]))
        weights.append(store.pop("edge_weight", np.full(pairs.shape[1], np.nan)).ravel())
    joined = np.concatenate(weights)
    return {
        "edge_index": np.hstack(ends),
        "edge_weight": None if np.isnan(joined).all() else joined,
    }


def _features(stores: _Stores, sizes: dict[str, int]) -> dict[str, Any]:
    """Each type's get columns of their own. `to_homogeneous` would lay them over each other."""
    blocks = {kind: store.pop("x", np.empty((sizes[kind], 0))) for kind, store in stores.items()}
    blocks = {kind: sp.csr_array(x[:, None] if x.ndim == 1 else x) for kind, x in blocks.items()}
    called = [f"{kind}[{n}]" for kind, x in blocks.items() for n in range(x.shape[1])]
    return {"x": sp.block_diag(blocks.values(), "csr"), "feature_names": called} if called else {}


def _labels(stores: _Stores, kinds: np.ndarray) -> dict[str, Any]:
    """`y` and the masks of the first type that has a `y`."""
    kind = next((kind for kind in stores if "y" in stores[kind]), None)
    given, members = {}, kinds == kind
    for key in [key for key in stores.get(kind, ()) if key == "y" or key.endswith("_mask")]:
        own = stores[kind].pop(key)
        if own.shape[:1] != (members.sum(),):
            raise GclvizError(f"{key} needs a row for each node of the type {kind!r}.")
        is_class = key == "y" and own.size == len(own)
        given[key] = np.full((len(kinds), *own.shape[1:]), np.nan if is_class else 0.0)
        given[key][members] = own
    return given
