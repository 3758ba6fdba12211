"""One sweep on each of several graphs, read as one."""

from collections.abc import Iterable
from typing import TYPE_CHECKING

import pandas as pd

from gclviz.errors import GclvizError

if TYPE_CHECKING:
    from gclviz.runs.sweep import Sweep


class Sweeps:
    """Its tables are a `Sweep`'s, with the graph's title before each row."""

    def __init__(self, sweeps: Iterable["Sweep"]) -> None:
        self.by_graph: dict[str, Sweep] = {}
        for each in {each.id: each for each in sweeps}.values():
            title, repeats = each.graph.title, 1
            while title in self.by_graph:
                title = f"{each.graph.title} ({(repeats := repeats + 1)})"
            self.by_graph[title] = each
        metrics = {each.metric for each in self.by_graph.values()}
        if not metrics:
            raise GclvizError("A sweep needs at least one graph.")
        if len(metrics) > 1:
            raise GclvizError("Accuracy and AUC cannot be compared. Sweep one task at a time.")
        (self.metric,) = metrics

    @classmethod
    def of(cls, source: "Sweep | Sweeps") -> "Sweeps":
        return source if isinstance(source, Sweeps) else cls([source])

    def __repr__(self) -> str:
        return f"Sweeps({', '.join(map(repr, self.by_graph.values()))})"

    def __getitem__(self, title: str) -> "Sweep":
        if title not in self.by_graph:
            raise GclvizError(f"There is no graph {title!r}, only {', '.join(self.by_graph)}.")
        return self.by_graph[title]

    def check(self) -> None:
        """So that the last graph's want of labels is not found after hours on the others."""
        for each in self.by_graph.values():
            each.check()

    def run(self, scheduler: str | None = None, *, fresh: bool = False) -> "Sweeps":
        self.check()
        for each in self.by_graph.values():
            each.run(scheduler, fresh=fresh)
        return self

    def _joined(self, part: str) -> pd.DataFrame:
        tables = {title: getattr(each, part)() for title, each in self.by_graph.items()}
        return pd.concat(tables, names=["graph"])

    def table(self) -> pd.DataFrame:
        return self._joined("table").reset_index("graph").reset_index(drop=True)

    def curves(self) -> pd.DataFrame:
        return self._joined("curves").reset_index("graph").reset_index(drop=True)

    def summary(self) -> pd.DataFrame:
        return self._joined("summary")

    def best(self) -> pd.DataFrame:
        """A row per graph, chosen on that graph's validation scores."""
        rows = {(title, (row := each.best()).name): row for title, each in self.by_graph.items()}
        return pd.DataFrame(rows).T.infer_objects().rename_axis(["graph", "configuration"])

    def difference(self, first: str, second: str, score: str = "test") -> pd.DataFrame:
        """A row per graph, with the fields of its `Difference`."""
        gaps = {
            title: each.difference(first, second, score) for title, each in self.by_graph.items()
        }
        rows = [vars(gap) | {"beyond_noise": gap.beyond_noise} for gap in gaps.values()]
        return pd.DataFrame(rows, pd.Index(list(gaps), name="graph"))
