"""What one node is, or what a group has in common, and how the model sees it."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from gclviz.analysis.memo import memoised
from gclviz.analysis.mistakes import UNTESTED, mistakes_of, predictions_of
from gclviz.analysis.snapshot import contrast_space
from gclviz.analysis.traits import Trait, top_words, traits_of
from gclviz.formatting import count
from gclviz.graphs.lookup import positions_of
from gclviz.ops.progress import part
from gclviz.results.run import Run
from gclviz.results.view import RunView

_STANDS_OUT = 0.9  # the percentile from which a measure is a reason
_SAMPLED_EDGES = 2000


def percentile(values: np.ndarray, node: int) -> float:
    """The share of the other nodes that are lower. A tie counts half."""
    ties = np.count_nonzero(values == values[node]) - 1
    return (np.count_nonzero(values < values[node]) + ties / 2) / max(1, len(values) - 1)


@dataclass(frozen=True, eq=False)
class Card:
    name: str
    attributes: dict[str, Any]  # the user's own columns
    words: list[str]
    known: dict[str, Any]  # class, split and prediction, where there are any
    neighbours: dict[str, int]  # by class, most first
    measures: pd.DataFrame  # a row for each, with its value and percentile
    why: str  # one sentence, which holds no text of the user's


def card_of(view: RunView, node: int) -> Card:
    graph, run = view.graph, view.run
    known = _predictions(run).iloc[node].drop("correct").dropna().to_dict()
    attributes = {} if graph.table is None else graph.table.iloc[[node]].to_dict("records")[0]
    classes = _predictions(run)["class"].iloc[graph.neighbours(node)].fillna("No label")
    measures = pd.DataFrame(
        {name: (v[node], percentile(v, node)) for name, v in _measures(view).items()},
        ["value", "percentile"],
    ).T
    return Card(
        graph.captions[node] if graph.is_named else f"Node {node}",
        {name: value for name, value in attributes.items() if not pd.isna(value)},
        top_words(graph, node),
        known,
        classes.value_counts().to_dict(),
        measures,
        _why(view, node, measures),
    )


@memoised
def _predictions(run: Run) -> pd.DataFrame:
    return predictions_of(run.protocol, run.results)


def _measures(view: RunView) -> dict[str, np.ndarray]:
    """Gradient conflict takes seconds, so it is here only where the view shows it anyway."""
    found = {"degree": view.graph.degrees}
    if "anomaly_scores" in view.run.results:
        found["anomaly score"] = view.run.anomaly_scores
    if not view.graph.num_edges:
        return found
    table = view.conflict().nodes
    found |= {name: table[name].to_numpy() for name in ("excess", "total")}
    return found | {"fragility": view.run.fragility(view.epoch), view.column: view.hotness()}


def _why(view: RunView, node: int, measures: pd.DataFrame) -> str:
    high = measures[measures["percentile"] >= _STANDS_OUT]
    if high.empty:
        return "Nothing makes it stand out: it is in the top tenth of none of these measures."
    # The measure that the page shows is the one that the reader is asking about.
    name = view.column if view.column in high.index else high["percentile"].idxmax()
    value, rank = high.loc[name]
    most = "any other node" if rank == 1 else f"{np.floor(1000 * rank) / 10:g}% of nodes"
    if name == "excess":
        return (
            f"It has {np.exp(value):.1f} times the conflict of nodes placed like it, more than "
            f"{most}: {_likeness(view, node)}."
        )
    if name == "gradient":
        return f"Its pull and push oppose each other more than those of {most}."
    if name == "fragility":
        return (
            f"The model is likelier to be wrong about it than about {most}{_mixture(view, node)}."
        )
    if name == "anomaly score":
        return f"It is more suspicious than {most}."
    if name == "degree":
        return f"It is a hub, with more neighbours than {most}."
    constant = percentile(view.conflict().uniform, node)
    return (
        f"Its {name} is higher than that of {most}, and with constant embeddings its total would "
        f"be higher than that of {constant:.0%}."
    )


def _likeness(view: RunView, node: int) -> str:
    """The push on a neighbour grows with how alike the two are."""
    h, graph = contrast_space(view.snapshot), view.graph
    if not graph.degrees[node]:
        return "it has no neighbour in the original graph"
    own = float((h[graph.neighbours(node).tolist()] @ h[node]).mean())
    source, target = graph.edges[:: 1 + graph.num_edges // _SAMPLED_EDGES].T.tolist()
    usual = float((h[source] * h[target]).sum(1).mean())
    return (
        f"its cosine with its {count(graph.degrees[node], 'neighbour')} is {own:.2f}, and that "
        f"along an average edge {usual:.2f}"
    )


def _mixture(view: RunView, node: int) -> str:
    graph = view.graph
    if graph.labels is None or graph.labels[node] < 0:
        return ""
    around = graph.labels[graph.neighbours(node)]
    if not len(around := around[around >= 0]):
        return ""
    same = np.count_nonzero(around == graph.labels[node])
    return f", and it shares its class with {same} of {count(len(around), 'labelled neighbour')}"


@memoised
def courses(run: Run) -> dict[str, np.ndarray]:
    """By measure, (snapshots, N): every node's percentile at each kept epoch, at training's τ."""
    ranks: dict[str, list[np.ndarray]] = {"excess": [], "total": [], "fragility": []}
    for done, snapshot in enumerate(run.snapshots):
        with part(done, len(run.snapshots)):
            table = run.measure(epoch=snapshot.epoch).nodes[["excess", "total"]]
            table = table.assign(fragility=run.fragility(snapshot.epoch)).rank(pct=True)
        for name, found in ranks.items():
            found.append(table[name].to_numpy(np.float16))
    return {name: np.stack(found) for name, found in ranks.items()}


@dataclass(frozen=True, eq=False)
class Group:
    traits: list[Trait]
    degrees: tuple[float, float]  # the medians of the group and of the rest
    wrong: tuple[int, int]  # of the test nodes in the group and in the rest
    tested: tuple[int, int]

    def table(self) -> pd.DataFrame:
        rows = [(each.source, each.value, each.group, each.rest) for each in self.traits]
        return pd.DataFrame(rows, columns=["source", "value", "group", "rest"])


def group_of(run: Run, chosen: Sequence[int]) -> Group:
    nodes = np.array(chosen, np.int64)
    graph, inside = run.graph, np.zeros(run.graph.num_nodes, bool)
    inside[nodes] = True
    mistakes = mistakes_of(run.protocol, run.results)
    ours, theirs = mistakes[inside], mistakes[~inside]
    rest = graph.degrees[~inside] if len(theirs) else np.nan
    return Group(
        traits_of(graph, nodes),
        (float(np.median(graph.degrees[inside])), float(np.median(rest))),
        (int((ours == 1).sum()), int((theirs == 1).sum())),
        (int((ours != UNTESTED).sum()), int((theirs != UNTESTED).sum())),
    )


def describe(run: Run, nodes: Iterable[Any]) -> pd.DataFrame:
    """What sets the nodes with these ids apart: a row per trait, with the share of the group and of
    the rest that has it, or their medians. The last rows are the degree and the test error."""
    group = group_of(run, positions_of(run.graph, nodes).tolist())
    table = group.table()
    table.loc[len(table)] = "degree", "median", *group.degrees
    if all(group.tested):
        table.loc[len(table)] = "test error", "share", *np.divide(group.wrong, group.tested)
    return table
