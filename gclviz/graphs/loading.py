"""`load`: one door for every way of naming a graph."""

from typing import Any

from gclviz.errors import GclvizError
from gclviz.graphs import generated
from gclviz.graphs.catalogue import CATALOGUE, catalogue_key
from gclviz.graphs.convert import from_networkx, from_pyg
from gclviz.graphs.downloads import load_dataset
from gclviz.graphs.graph import Graph
from gclviz.settings import suggest


def load(source: Any, nodes: Any = None, label: str | None = None) -> Graph:
    """A graph from a catalogue name, a PyG `Data` or a networkx graph."""
    if isinstance(source, Graph):
        return source
    if isinstance(source, str):
        return load_named(source)
    libraries = {kind.__module__.partition(".")[0] for kind in type(source).__mro__}
    if "networkx" in libraries:
        return from_networkx(source, label)
    if "torch_geometric" in libraries:
        return from_pyg(source)
    raise GclvizError(
        f"Cannot make a graph of a {type(source).__name__}. Pass a catalogue name, a file's path, "
        "a PyG Data or a networkx graph."
    )


def load_named(name: str) -> Graph:
    """A catalogue graph. This never reads a path, so it is safe for a name from a URL."""
    key = catalogue_key(name.partition(":")[0])
    if key == generated.NAME:
        return generated.generate(generated.Recipe.from_name(name))
    if key is None or ":" in name:
        raise GclvizError(f"There is no graph {name!r}. {suggest(name.lower(), CATALOGUE)}")
    entry = CATALOGUE[key]
    if entry.folder:
        return load_dataset(key)
    import networkx as nx

    network = nx.karate_club_graph() if key == "karate" else nx.les_miserables_graph()
    return from_networkx(network, name=key, title=entry.title, credit=entry.credit)
