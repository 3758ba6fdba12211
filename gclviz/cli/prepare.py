"""`gclviz prepare`."""

import argparse

from gclviz.errors import GclvizError


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("graphs", nargs="*", metavar="GRAPH", help="catalogue names, such as cora")
    parser.add_argument("--no-train", action="store_true", help="do not train the default runs")


def run(arguments: argparse.Namespace) -> None:
    from gclviz.analysis.umap_process import UMAP_PROCESS
    from gclviz.graphs import generated
    from gclviz.graphs.loading import load_named
    from gclviz.registry import default_method
    from gclviz.storage import owners, recovery, store
    from gclviz.training.api import new_run
    from gclviz.training.checkpoints import CheckpointedTrainer

    graphs = [load_named(name) for name in (generated.FIRST.name, *arguments.graphs)]
    for graph in graphs:
        print(
            f"{graph.title} is here: {graph.num_nodes:,} nodes, {graph.num_edges:,} edges.",
            flush=True,
        )
        if not arguments.no_train:
            job = CheckpointedTrainer(new_run(graph, default_method(graph), {}))
            store.add_run(job.run, owners.HOST, keep=False)
            while job.step():
                pass
            for message in recovery.rescue_unsaved():
                raise GclvizError(message)
            print(f"{job.run.title} is trained. Whoever asks for it gets it at once.", flush=True)
    print("Warming UMAP, which can take a minute the first time.", flush=True)
    UMAP_PROCESS.wait_until_ready()
    print("Ready.")
