"""Every feature once through Python, with nothing cached. A method's figure is one epoch."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import gclviz
from benchmarks.graphs import source
from benchmarks.measure import Case, Row, once, timed
from gclviz.analysis.layout import layout_of
from gclviz.analysis.umap_process import UMAP_PROCESS
from gclviz.export.graph_files import graph_bytes
from gclviz.export.tables import table, table_bytes
from gclviz.files import home
from gclviz.registry import METHODS
from gclviz.results.profiles import card_of
from gclviz.results.view import RunView
from gclviz.training.api import new_run
from gclviz.training.loop import Trainer

GRID = True
VIEW_GRAPHS = ("2k", "20k", "200k", "dense", "star", "cora", "pubmed")
METHOD_GRAPHS = ("2k", "20k", "dense", "cora")
_SLOW_NODES = 100_000  # spectral features are timed up to this size, so that the suite stays short


def cases(graphs: Sequence[str], device: str) -> list[Case]:
    return [
        *(Case(views, name) for name in graphs or VIEW_GRAPHS),
        *(Case(methods, name) for name in graphs or METHOD_GRAPHS),
    ]


def views(name: str) -> Iterator[Row]:
    where, path = source(name), home() / f"{name}.gclviz"
    with timed("Load") as row:
        graph = gclviz.load(where)
    yield row
    if graph.num_nodes <= _SLOW_NODES:
        yield once("Spectral features", lambda: replace(graph, features=None).x)
    with timed("ReGCL run of 1 epoch") as row:
        run = gclviz.train(graph, "regcl", epochs=1, task="classification")
    yield row
    yield once("Probe", lambda: run.protocol.frozen(run.embeddings))
    yield once("Conflict", run.conflict)
    yield once("Edges", run.edges)
    yield once("Gradient conflict", run.gradients)
    yield once("Health", run.diagnose)
    yield once("A node's card", lambda: card_of(RunView.of(run), 0))
    hotspots = run.conflict().nlargest(100, "excess").index
    yield once("A group's traits", lambda: gclviz.describe(run, hotspots))
    yield once("A change, at 1 seed", lambda: gclviz.intervene(run, hotspots, "mask-features", 1))
    yield once("Clusters", lambda: run.clusters().nodes)
    yield once("Layout", lambda: layout_of(graph))
    UMAP_PROCESS.wait_until_ready()  # as the dashboard does when it starts
    yield once("UMAP", run.umap)
    pdf = path.with_suffix(".pdf")
    yield once("A map as PDF", lambda: gclviz.save_figure(gclviz.plot(run, "conflict"), pdf))
    yield once("Save", lambda: run.save(path))
    yield once("Open", lambda: gclviz.open_run(path))
    path.unlink()
    csv, graphml = path.with_suffix(".csv"), path.with_suffix(".graphml")
    yield once("Export edges as CSV", lambda: csv.write_bytes(table_bytes(table(run, "edges"))))
    yield once(
        "Export embeddings as Parquet", lambda: table_bytes(table(run, "embeddings"), "parquet")
    )
    yield once("Export GraphML", lambda: graphml.write_bytes(graph_bytes(run)))
    yield once("Read that CSV", lambda: gclviz.load(csv))
    if graph.num_nodes <= _SLOW_NODES:  # a larger one is past the readers' limit on markup
        yield once("Read that GraphML", lambda: gclviz.load(graphml))


def methods(name: str) -> Iterator[Row]:
    graph = gclviz.load(source(name))
    for info in METHODS.values():
        with timed(info.title) as row:
            trainer = Trainer(new_run(graph, info.name, {}), record=False)
            for _ in range(2 if trainer.plan else 0):
                trainer.step()
            row.seconds = trainer.run.rows[-1]["seconds"] if trainer.plan else 0
        if trainer.plan:
            yield row
