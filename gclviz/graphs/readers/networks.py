"""GraphML, GEXF and GML through networkx, and Matrix Market through SciPy, as tables."""

import io
import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pyarrow as pa

from gclviz.errors import GclvizError
from gclviz.graphs.readers.cells import Cells, as_text, clean
from gclviz.graphs.readers.limits import check, check_table
from gclviz.graphs.readers.sources import Upload, decode, parsing
from gclviz.graphs.readers.tables import Table, named_table
from gclviz.graphs.readers.wording import some

FORMATS = {".graphml": "GraphML", ".gexf": "GEXF", ".gml": "GML"}

# networkx refuses much that Gephi and others write. None of it matters to an undirected graph
# whose attributes are read as text, so it is rewritten first: (pattern, replacement).
_QUOTED = r"""["'][^"']*["']"""
_DECLARATION = (r"\A\s*<\?xml[^>]*>", "")
_REWRITES = {
    ".graphml": [
        _DECLARATION,
        (rf"attr\.type={_QUOTED}", 'attr.type="string"'),
        (rf"(<edge\s[^>]*?)\bdirected={_QUOTED}", r"\1"),
        (r"<graphml\s*>", '<graphml xmlns="http://graphml.graphdrawing.org/xmlns">'),
    ],
    ".gexf": [
        _DECLARATION,
        (rf"(<gexf\s[^>]*?)\bxmlns={_QUOTED}", r'\1xmlns="http://www.gexf.net/1.2draft"'),
        (rf"xmlns:viz={_QUOTED}", 'xmlns:viz="unread"'),
        (rf"(<attribute\s[^>]*?)\btype={_QUOTED}", r'\1type="string"'),
        (rf"(<edge\s[^>]*?)\btype={_QUOTED}", r"\1"),
        (rf"(<graph\s[^>]*?)\btimeformat={_QUOTED}", r"\1"),
        (r"<graph(?=[\s>])", '<graph timeformat="date"'),
    ],
    ".gml": [(r"(?m)^(\s*graph\s*\[)", r"\1 multigraph 1 ")],
}


@dataclass(frozen=True)
class Listing:
    """What a file lists, before any column has a role."""

    edges: Table
    nodes: Table | None = None
    keys: pa.Array | None = None  # the nodes that the file declares, as its edges call them
    keyed: bool = False  # `nodes` has a row for each of `keys`, whichever column names them
    directed: bool = False  # the file says so


def read_network(file: Upload, notes: list[str]) -> Listing:
    import networkx as nx

    check(file.name, "bytes of XML or GML", len(file.data))
    text = decode(file, notes)
    check(file.name, "nodes", text.count("<node ") + text.count("node ["))
    for pattern, replacement in _REWRITES[file.suffix]:
        text = re.sub(pattern, replacement, text)
    with parsing(file.name, FORMATS[file.suffix]):
        if file.suffix == ".gml":
            network = nx.parse_gml(text, label=None)
        elif file.suffix == ".gexf":
            network = nx.read_gexf(io.BytesIO(text.encode()))
        else:
            network = nx.read_graphml(io.BytesIO(text.encode()), force_multigraph=True)
        check(file.name, "nodes", len(network))
        listed = list(network.edges(data=True))
        ends = {"source": [edge[0] for edge in listed], "target": [edge[1] for edge in listed]}
        records = [network.graph.get("edge_default", {}) | edge[2] for edge in listed]
        edges = _table(file.name, "edge", ends, records, notes)
        records = [network.graph.get("node_default", {}) | own for own in network.nodes.values()]
        nodes = _table(file.name, "node", {"id": list(network)}, records, notes)
    return Listing(edges, nodes, nodes.columns["id"].text, True, network.is_directed())


def _table(
    name: str, unit: str, keys: dict[str, list[Any]], records: list[Any], notes: list[str]
) -> Table:
    records = [dict(_flattened(record)) for record in records]
    attributes = list(dict.fromkeys(key for record in records for key in record))
    check_table(name, len(records), len(attributes))
    columns = {key: [record.get(key) for record in records] for key in attributes}
    nested = [key for key in attributes if any(isinstance(v, dict | list) for v in columns[key])]
    if nested:
        notes.append(f"Ignored the nested {unit} attributes {some(nested)}.")
    plain = [key for key in attributes if key not in nested]
    plain = [key for key in plain if any(value is not None for value in columns[key])]
    cells = [Cells(as_text(column)) for column in (*keys.values(), *(columns[k] for k in plain))]
    rows = np.array([" – ".join(map(str, key)) for key in zip(*keys.values(), strict=True)], object)
    return replace(named_table(name, [*keys, *map(str, plain)], cells, rows), unit=unit)


def _flattened(record: Mapping[str, Any]) -> Iterable[tuple[str, Any]]:
    """GML stores a vector as one key repeated."""
    for key, value in record.items():
        if isinstance(value, list) and all(isinstance(item, int | float) for item in value):
            yield from ((f"{key}[{index}]", item) for index, item in enumerate(value))
        else:
            yield key, value


def read_matrix_market(file: Upload, notes: list[str]) -> Listing:
    """Nodes are called 1 to N, as in the file."""
    import scipy.io
    import scipy.sparse as sp

    data = decode(file, notes).strip().encode() + b"\n"
    with parsing(file.name, "Matrix Market"):
        size, width, entries, _, kind, symmetry = scipy.io.mminfo(io.BytesIO(data))
        if size != width or kind == "complex":
            raise GclvizError(
                f"{file.name} holds a {size:,} × {width:,} {kind} matrix, but an adjacency "
                "matrix is square and real."
            )
        check(file.name, "nodes", size)
        check(file.name, "edges", entries)
        matrix = sp.coo_array(scipy.io.mmread(io.BytesIO(data)))
    listed = slice(None) if symmetry == "general" else matrix.row >= matrix.col
    columns = {"source": matrix.row[listed] + 1, "target": matrix.col[listed] + 1}
    if kind != "pattern":
        columns["value"] = matrix.data[listed]
    cells = [Cells(clean(pa.array(column))) for column in columns.values()]
    edges = named_table(file.name, columns, cells, np.arange(len(cells[0])) + 1)
    return Listing(replace(edges, unit="entry"), keys=clean(pa.array(np.arange(size) + 1)))
