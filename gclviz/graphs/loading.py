"""`load`: one door for every way of naming a graph."""

import os
from typing import TYPE_CHECKING, Any

from gclviz.errors import GclvizError
from gclviz.graphs import generated
from gclviz.graphs.catalogue import CATALOGUE, catalogue_key
from gclviz.graphs.convert import from_networkx, from_pyg
from gclviz.graphs.downloads import load_dataset
from gclviz.graphs.graph import Graph
from gclviz.settings import suggest

if TYPE_CHECKING:
    from gclviz.graphs.readers import Reading
    from gclviz.graphs.readers.columns import Choices, Label


def load(
    source: Any, nodes: Any = None, label: "Label" = None, columns: "Choices | None" = None
) -> Graph:
    """A graph from a catalogue name, a file's path, a PyG `Data` or a networkx graph.

    `nodes` is a node table, and `label` names the label's column (False for none). For a file,
    `columns` overrides any column's role. docs/files.md has the details.
    """
    return read(source, nodes, label, columns).graph


def read(
    source: Any, nodes: Any = None, label: "Label" = None, columns: "Choices | None" = None
) -> "Reading":
    """What `load` gives, with the role that each of a file's columns took."""
    from gclviz.graphs.readers import Reading, read_graph

    if _is_file(source):
        return read_graph(source, nodes, label, columns)
    from gclviz.graphs.readers.formats import with_table

    libraries = {kind.__module__.partition(".")[0] for kind in type(source).__mro__}
    has_attributes = "networkx" in libraries
    if any((columns or {}).values()):
        raise GclvizError("Column roles go with a graph from a file.")
    if nodes is not None:
        return Reading(with_table(_as_graph(source, libraries, None), nodes, label), ())
    if label is not None and not has_attributes:
        raise GclvizError("A label goes with a node table, a networkx graph or a file.")
    return Reading(_as_graph(source, libraries, label), ())


def _as_graph(source: Any, libraries: set[str], label: "Label") -> Graph:
    if isinstance(source, Graph):
        return source
    if isinstance(source, str):
        return load_named(source)
    if "networkx" in libraries:
        return from_networkx(source, label)
    if "torch_geometric" in libraries:
        return from_pyg(source)
    raise GclvizError(
        f"Cannot make a graph of a {type(source).__name__}. Pass a catalogue name, a file's path, "
        "a PyG Data or a networkx graph."
    )


def _is_file(source: Any) -> bool:
    """A catalogue name wins over a file called the same, which is then `./cora`."""
    if not isinstance(source, str):
        return isinstance(source, os.PathLike)
    if catalogue_key(source.partition(":")[0]) is not None:
        return False
    return any(sign in source for sign in "./\\") or (bool(source) and os.path.exists(source))  # noqa: PTH110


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
