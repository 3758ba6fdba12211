"""Which of a graph's two classes is the anomalous one."""

import re
from dataclasses import replace

import numpy as np

from gclviz.errors import GclvizError
from gclviz.formatting import count
from gclviz.graphs.graph import UNLABELLED, Graph
from gclviz.settings import suggest

_BAD = re.compile(
    r"(anomal|abnormal|fraud|spam|scam|suspic|malicious|outlier|cheat|attack|phish|vandal)\w*"
    r"|bad|banned|bots?|fake|illicit"
)
_GOOD = re.compile(r"normal|ok|okay|good|benign|legit|legitimate|licit|genuine|honest|clean|ham")
_NEGATIONS = {"no", "non", "not"}


def _suspicion(name: str) -> int:
    """1 for a name like "fraud", −1 for one like "ok" or "not fraud", and otherwise 0."""
    words = re.findall(r"[a-z]+", name.lower())
    sense = any(map(_BAD.fullmatch, words)) - any(map(_GOOD.fullmatch, words))
    return -sense if _NEGATIONS.intersection(words) else sense


def rarer_class(graph: Graph) -> int:
    assert graph.labels is not None
    counts = np.bincount(graph.labels[graph.labels >= 0], minlength=2)
    return int(counts[1] <= counts[0])


def anomaly_class(graph: Graph) -> int:
    """By their names where those tell, since checked cases are often mostly the bad ones."""
    if graph.anomalous is not None:
        return graph.anomalous
    first, second = map(_suspicion, graph.class_names)
    return rarer_class(graph) if first == second else int(second > first)


def likely_anomalous(graph: Graph) -> int:
    """Of the classes that can fill three folds: the most suspicious name, and then the rarest."""
    assert graph.labels is not None
    if graph.num_classes == 2:
        return anomaly_class(graph)
    sizes = np.bincount(graph.labels[graph.labels >= 0], minlength=graph.num_classes)
    ranks = [
        (size < 3, -_suspicion(name), size)
        for name, size in zip(graph.class_names, sizes, strict=True)
    ]
    return ranks.index(min(ranks))


def for_anomalies(graph: Graph, anomalous: str, presume_normal: bool = False) -> Graph:
    """The graph as one to find anomalies in: the class with this name, against all others.

    With `presume_normal`, every node without a label counts as normal too.
    """
    if graph.labels is None:
        raise GclvizError("Anomaly detection needs some labelled nodes, and this graph has none.")
    if (name := str(anomalous)) not in graph.class_names:
        raise GclvizError(f"There is no class {name!r}. {suggest(name, graph.class_names)}")
    is_bad = graph.labels == graph.class_names.index(name)
    labels = np.where((graph.labels >= 0) | presume_normal, is_bad, UNLABELLED).astype(np.int64)
    if not (labels == 0).any():
        raise GclvizError(f"Every labelled node is {name!r}. Presume that the others are normal.")
    others = [each for each in graph.class_names if each != name]
    normal = others[0] if len(others) == 1 else "Any other class"
    notes = [f"The anomalous class is “{name}”."]
    if presume_normal and (presumed := int((graph.labels < 0).sum())):
        normal = "Presumed normal"
        notes.append(f"Presumed that the {count(presumed, 'node')} without a label are normal.")
    return replace(
        graph,
        title=f"{graph.title}, looking for {name}",
        labels=labels,
        class_names=(normal, name),
        task="anomaly",
        anomalous=1,
        notes=(*graph.notes, *notes),
        name="",
        origin=None,
    )
