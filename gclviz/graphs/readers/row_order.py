"""Whose row is whose, in embeddings that come without node ids."""

from collections.abc import Iterable
from typing import Any

import numpy as np
import pyarrow as pa

from gclviz.errors import GclvizError
from gclviz.graphs.features import unit_rows
from gclviz.graphs.graph import Graph
from gclviz.graphs.readers.cells import TEXT, natural_order
from gclviz.graphs.readers.wording import some

ORDERS = {
    "graph": "the graph's own order",
    "edges": "networkx's order, as the edges first mention them",
    "sorted": "sorted order",
    "text": "text order, with 10 before 2",
}
_EDGES, _SHUFFLES = 5000, 100  # are enough to tell
# In standard errors. On a small graph chance has a long upper tail, so the first is high.
_ABOVE_CHANCE, _AHEAD = 6, 3


class OrderError(GclvizError):
    """The rows may be in several orders, and the edges do not tell which."""


def likely_orders(graph: Graph) -> dict[str, np.ndarray]:
    """By its key in ORDERS, the node of each row, for each different order that a user may have."""
    orders = {"graph": np.arange(graph.num_nodes)}
    if not graph.name and (graph.node_names or graph.first_met is not None):
        others = {"edges": graph.first_met, "sorted": natural_order(pa.array(graph.names, TEXT))}
        if graph.first_met is not None:
            others["text"] = np.argsort(graph.names)
        for key, order in others.items():
            if order is not None and not any(np.array_equal(order, o) for o in orders.values()):
                orders[key] = order
    return orders


def described(graph: Graph, key: str, order: np.ndarray) -> str:
    return f"{ORDERS[key]} ({some(graph.names[order[:4]].tolist(), 4)}, …)"


def settled_order(rows: np.ndarray, graph: Graph, order: Any, notes: list[str]) -> Iterable[Any]:
    """The rows' node ids. `order` is those, a key of ORDERS, or None to check by the edges."""
    if order is not None and not isinstance(order, str):
        return order if hasattr(order, "tolist") else list(order)
    orders = likely_orders(graph)
    if order is not None and order not in orders:
        raise GclvizError(f"order= takes the rows' node ids or, here, {some(list(orders), 4)}.")
    if len(orders) == 1:
        if graph.node_names:
            notes.append(
                f"Took the rows for the nodes in {described(graph, 'graph', orders['graph'])}."
            )
        return graph.names
    key = order or _best_fit(rows, graph, orders)
    if key is None:
        options = ", or ".join(f"order={k!r} for {described(graph, k, orders[k])}" for k in orders)
        raise OrderError(
            f"The edges do not tell whose row is whose. Pass {options}, or the rows' node ids."
        )
    why = "as chosen" if order else "since linked nodes are most alike that way"
    notes.append(f"Took the rows for the nodes in {described(graph, key, orders[key])}, {why}.")
    return graph.names[orders[key]]


def in_node_order(rows: np.ndarray, graph: Graph, ids: Iterable[Any]) -> np.ndarray:
    return rows if ids is graph.names else rows[np.argsort(_nodes_called(ids, graph))]


def _nodes_called(ids: Iterable[Any], graph: Graph) -> np.ndarray:
    listed = ids.tolist() if hasattr(ids, "tolist") else ids
    nodes = np.array([graph.index_of.get(str(each), -1) for each in listed])
    if not np.array_equal(np.sort(nodes), np.arange(graph.num_nodes)):
        raise GclvizError(
            f"order= must name each of the {graph.num_nodes:,} nodes once, such as "
            f"{some(graph.names[:3].tolist())}."
        )
    return nodes


def _best_fit(rows: np.ndarray, graph: Graph, orders: dict[str, np.ndarray]) -> str | None:
    """The order under which linked nodes are most alike, if that is more than chance.

    Any but the graph's own must also be clearly better than each of the others.
    """
    if graph.num_edges < 2:
        return None
    rng = np.random.default_rng(0)
    edges = graph.edges[rng.permutation(graph.num_edges)[:_EDGES]]
    directions = unit_rows(rows - rows.mean(axis=0))

    def cosines(order: np.ndarray) -> np.ndarray:
        first, second = np.argsort(order)[edges.T]
        return np.einsum("ij,ij->i", directions[first], directions[second])

    alike = {key: cosines(order) for key, order in orders.items()}
    best = max(alike, key=lambda key: alike[key].mean())
    chance = [cosines(rng.permutation(graph.num_nodes)).mean() for _ in range(_SHUFFLES)]
    if alike[best].mean() <= np.mean(chance) + _ABOVE_CHANCE * np.std(chance, ddof=1):
        return None
    leads = [alike[best] - alike[key] for key in alike if best not in (key, "graph")]
    is_clear = all(each.mean() > _AHEAD * each.std(ddof=1) / len(each) ** 0.5 for each in leads)
    return best if is_clear else None
