"""Finding nodes: by id, by what a person types, and in another graph."""

import hashlib
import json
import operator
import re
from collections.abc import Iterable
from contextlib import suppress
from typing import Any

import numpy as np
import pandas as pd

from gclviz.errors import GclvizError
from gclviz.graphs.graph import Graph
from gclviz.graphs.node_table import is_numbers, numbers_of

_COMPARISONS = {">=": operator.ge, "<=": operator.le, ">": operator.gt, "<": operator.lt}
_CONDITION = re.compile(r"(.+?)\s*(>=|<=|[<>=:])\s*(.+)")
_FEW = 5


def positions_of(graph: Graph, ids: Iterable[Any]) -> np.ndarray:
    """Sorted, without repeats. `ids` are as in `graph.ids`, or a mask with a flag per node."""
    listed = np.atleast_1d(np.array(list(ids) if isinstance(ids, set) else ids, object)).tolist()
    if len(listed) == graph.num_nodes and all(isinstance(each, bool) for each in listed):
        return np.flatnonzero(listed)
    if unknown := [each for each in listed if str(each) not in graph.index_of]:
        raise GclvizError(
            f"The graph has no node {unknown[0]!r}. Its ids are such as {graph.ids[:3].tolist()}."
        )
    return np.unique(np.array([graph.index_of[str(each)] for each in listed], np.int64))


def node_key(graph: Graph) -> str:
    """The same for graphs of the same nodes. Numbers alone say too little, so classes count."""
    labels = b"" if graph.node_names or graph.labels is None else graph.labels.tobytes()
    named = json.dumps([graph.num_nodes, sorted(graph.node_names)])
    return hashlib.sha256(named.encode() + labels).hexdigest()[:24]


def same_nodes(first: Graph, second: Graph) -> np.ndarray | None:
    """Where each of the first graph's nodes is in the second, or None if they have other nodes."""
    if first.num_nodes != second.num_nodes:
        return None
    if first.node_names or second.node_names:
        order = pd.Index(second.names).get_indexer(first.names)
        return order if (order >= 0).all() else None
    if first.labels is not None and second.labels is not None:
        both = (first.labels >= 0) & (second.labels >= 0)
        if (first.labels[both] != second.labels[both]).mean() > 0.25:  # past correcting a few
            return None
    return np.arange(first.num_nodes)


def columns_of(graph: Graph) -> dict[str, pd.Series]:
    """The class and the degree, and then the user's own columns, which win a shared name."""
    columns = {"degree": pd.Series(graph.degrees)}
    if graph.labels is not None:
        classes = np.array([*graph.class_names, None], object)[graph.labels]
        columns = {"class": pd.Series(classes, dtype="str")} | columns
    return columns | ({} if graph.table is None else dict(graph.table.items()))


def matching(graph: Graph, words: str) -> np.ndarray:
    """The nodes of the first of these that finds any: a name, as it is or as "Node 306"; a
    condition, as "country: Peru" or "degree > 20"; a whole cell; a word or part of a name; part
    of a cell; a feature's name."""
    for name in (words, re.sub(r"(?i)^node\s*#?", "", words)):
        if name in graph.index_of:
            return np.array([graph.index_of[name]])
    found = (np.flatnonzero(mask) for mask in _matches(graph, words.casefold()))
    return next((nodes for nodes in found if len(nodes)), np.empty(0, np.int64))


def _matches(graph: Graph, words: str) -> Iterable[Any]:
    columns = {name.casefold(): column for name, column in columns_of(graph).items()}
    if (condition := _CONDITION.fullmatch(words)) and condition[1] in columns:
        yield _meeting(columns[condition[1]], condition[2], condition[3])
        return
    names = pd.Series(graph.names, dtype="str").str.casefold()
    texts = [each.str.casefold() for each in columns.values() if not is_numbers(each)]
    yield names == words
    yield np.any([each == words for each in texts], axis=0)
    yield names.str.contains(rf"\b{re.escape(words)}\b")
    yield names.str.contains(words, regex=False)
    yield np.any([each.str.contains(words, regex=False) for each in texts], axis=0)
    yield np.any([_meeting(each, "=", words) for each in columns.values() if _is_id(each)], axis=0)
    for position, name in enumerate(graph.feature_names):
        if name.casefold() == words:
            yield graph.x[:, [position]].sum(axis=1) != 0


def _is_id(column: pd.Series) -> bool:
    return is_numbers(column) and column.nunique() > max(_FEW, column.count() / 2)


def _meeting(column: pd.Series, sign: str, value: str) -> Any:
    if is_numbers(column):
        with suppress(ValueError):
            return _COMPARISONS.get(sign, operator.eq)(numbers_of(column), float(value))
    if is_numbers(column) or sign in _COMPARISONS:
        return np.zeros(len(column), bool)
    text = column.str.casefold()
    return text == value if (text == value).any() else text.str.contains(value, regex=False)
