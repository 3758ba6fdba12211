"""A run's results as tables under the graph's own node names, and those as CSV or Parquet."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Unpack

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.csv
import pyarrow.parquet

from gclviz.errors import GclvizError
from gclviz.export.latex_tables import latex
from gclviz.figures.scene import highest
from gclviz.graphs.readers.guard import guarded
from gclviz.options import ViewOptions
from gclviz.results.bad_class import anomalous_class, anomaly_note
from gclviz.results.run import Run
from gclviz.results.view import RunView, Topic
from gclviz.settings import suggest

TABLE_FORMATS = {  # with their media types
    "csv": "text/csv",
    "parquet": "application/vnd.apache.parquet",
    "tex": "application/x-tex",
}
PRINTED_ROWS = 40  # about a page


@dataclass(frozen=True)
class TableKind:
    title: str
    build: Callable[[RunView], pd.DataFrame]
    lacks: Callable[[Run], str]  # why a run cannot give it, or nothing
    topics: tuple[Topic, ...] = ()  # whose caveats go with it
    rank: Callable[[RunView], np.ndarray] | None = None  # of its rows, where they are nodes


def class_column(run: Run) -> dict[str, np.ndarray]:
    """Each node's class by name, if the graph has labels."""
    graph = run.graph
    if graph.labels is None:
        return {}
    return {"class": np.array([*graph.class_names, None], object)[graph.labels]}


def _by_node(run: Run, values: pd.DataFrame) -> pd.DataFrame:
    table = pd.DataFrame({"node": run.graph.ids} | class_column(run))
    return pd.concat([table, values.reset_index(drop=True)], axis=1)


def _marked(table: pd.DataFrame) -> pd.DataFrame:
    """A file keeps no `attrs`, and a sampled sum must not pass for an exact one."""
    return table.assign(estimated=True) if table.attrs["estimated"] else table


def _with_bad_class(table: pd.DataFrame, run: Run) -> pd.DataFrame:
    """A detector's scores and predictions mean nothing without it."""
    if (name := anomalous_class(run)) is None:
        return table
    apart = table.rename(columns={"anomalous_class": "anomalous_class (yours)"})
    return apart.assign(anomalous_class=name)


def _conflict(view: RunView) -> pd.DataFrame:
    found = view.run.conflict(view.tau, on=view.on, delta=view.delta, k=view.k, epoch=view.epoch)
    return _by_node(view.run, _marked(found))


def _nodes(view: RunView) -> pd.DataFrame:
    return _with_bad_class(_marked(view.nodes()).reset_index(), view.run)


def _gradients(view: RunView) -> pd.DataFrame:
    return _by_node(view.run, _marked(view.gradients()))


def _edges(view: RunView) -> pd.DataFrame:
    return _marked(view.run.edges(view.delta, view.k, tau=view.tau, epoch=view.epoch))


def _embeddings(view: RunView) -> pd.DataFrame:
    values = pd.DataFrame(view.snapshot.embeddings.astype(np.float32)).add_prefix("z")
    return pd.concat([pd.DataFrame({"node": view.graph.ids}), values], axis=1)


def _clusters(view: RunView) -> pd.DataFrame:
    return _by_node(view.run, view.clustering().nodes)


def _anomalies(view: RunView) -> pd.DataFrame:
    scores = pd.DataFrame({"anomaly_score": view.run.anomaly_scores})
    return _with_bad_class(_by_node(view.run, scores), view.run)


def _lacks_embeddings(run: Run) -> str:
    return "" if run.snapshots else "it has no embeddings yet"


def _lacks_edges(run: Run) -> str:
    return _lacks_embeddings(run) if run.graph.num_edges else "its graph has no edges"


TABLES = {
    "conflict": TableKind(
        "Conflict by node", _conflict, _lacks_edges, ("conflict",), RunView.hotness
    ),
    "nodes": TableKind(
        "Nodes and predictions", _nodes, _lacks_edges, ("conflict",), RunView.hotness
    ),
    "gradients": TableKind(
        "Gradient conflict",
        _gradients,
        lambda run: "" if run.has_gradients else "it has no trained encoder",
        rank=lambda view: -view.gradients()["cosine"].to_numpy(),
    ),
    "edges": TableKind("Kept, added and dropped edges", _edges, _lacks_edges, ("edges",)),
    "embeddings": TableKind("Embeddings", _embeddings, _lacks_embeddings, ("embeddings",)),
    "clusters": TableKind("Clusters", _clusters, _lacks_embeddings, ("clusters",)),
    "anomalies": TableKind(
        "Anomaly scores",
        _anomalies,
        lambda run: "" if "anomaly_scores" in run.results else "it did not finish an anomaly task",
        rank=lambda view: view.run.anomaly_scores,
    ),
    "history": TableKind(
        "Training history",
        lambda view: view.run.history,
        lambda run: "" if run.rows else "it was not trained here",
    ),
}


def tables_of(run: Run) -> dict[str, str]:
    """The names and titles of the tables that this run can give."""
    return {name: kind.title for name, kind in TABLES.items() if not kind.lacks(run)}


def table(run: Run | RunView, name: str, **view: Unpack[ViewOptions]) -> pd.DataFrame:
    """One of `TABLES`, with what a reader must know about it in `.attrs["caveats"]`."""
    if name not in TABLES:
        raise GclvizError(f"There is no table {name!r}. {suggest(name, TABLES)}")
    kind, shown = TABLES[name], RunView.of(run, **view)
    if reason := kind.lacks(shown.run):
        raise GclvizError(f"This run has no {name} table: {reason}.")
    frame = kind.build(shown)
    frame.attrs["caveats"] = [str(each) for each in shown.caveats(*kind.topics)]
    frame.attrs["caveats"] += filter(None, [anomaly_note(shown.run)])
    return frame


def table_for(view: RunView, name: str, format: str) -> pd.DataFrame:
    """`table`, and for LaTeX only as much of it as a page holds: its highest nodes, its best edges,
    or evenly spaced epochs."""
    frame = table(view, name)
    if format != "tex":
        return frame
    if rank := TABLES[name].rank:
        kept, which = highest(rank(view), PRINTED_ROWS), "The top"
    elif name == "history":
        kept, which = np.unique(np.linspace(0, len(frame) - 1, PRINTED_ROWS, dtype=int)), "Just"
    else:
        kept, which = np.arange(min(len(frame), PRINTED_ROWS)), "The first"
    if len(kept) < len(frame):
        frame.attrs["caveats"].append(f"{which} {len(kept)} of {len(frame):,} rows.")
    return frame.iloc[kept]


def table_bytes(frame: pd.DataFrame, format: str = "csv") -> bytes:
    """Any table without its index, as the content of a file."""
    if format not in TABLE_FORMATS:
        raise GclvizError(f"A table is written as {' or '.join(TABLE_FORMATS)}, not {format!r}.")
    if format == "tex":
        return latex(frame.reset_index(drop=True)).encode()
    columns = {str(name): pa.array(column, from_pandas=True) for name, column in frame.items()}
    sink = pa.BufferOutputStream()
    if format == "parquet":
        # Floats rarely repeat, so a dictionary or compression only costs them time.
        others = [name for name, each in columns.items() if not pa.types.is_floating(each.type)]
        pyarrow.parquet.write_table(
            pa.table(columns),
            sink,
            use_dictionary=others,
            compression=dict.fromkeys(others, "snappy"),
        )
        return sink.getvalue().to_pybytes()
    texts = {n: c for n, c in columns.items() if c.type in (pa.string(), pa.large_string())}
    cells = pa.table(columns | {n: guarded(c) for n, c in texts.items()})
    header = guarded(pa.array(list(columns), pa.string()))  # a user's columns have their names
    pyarrow.csv.write_csv(cells.rename_columns(header.to_pylist()), sink)
    data = sink.getvalue().to_pybytes()
    return data if data.isascii() else b"\xef\xbb\xbf" + data  # Excel needs the mark to see UTF-8
