"""GraphML, GEXF and GML through networkx, and Matrix Market through SciPy, as tables."""

import io
import re
from dataclasses import replace

import numpy as np
import pyarrow as pa

from gclviz.errors import GclvizError
from gclviz.graphs.readers.cells import clean
from gclviz.graphs.readers.limits import check
from gclviz.graphs.readers.listing import Listing, of_entries, of_records
from gclviz.graphs.readers.sources import Upload, decode, parsing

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


def read_network(file: Upload, notes: list[str]) -> Listing:
    import networkx as nx

    check(file.name, "bytes of markup", len(file.data))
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
        of_edge, of_node = (network.graph.get(f"{each}_default", {}) for each in ("edge", "node"))
        edges = [(a, b, of_edge | own) for a, b, own in network.edges(data=True)]
        nodes = [(node, of_node | own) for node, own in network.nodes(data=True)]
        return of_records(file.name, nodes, edges, network.is_directed(), notes)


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
        matrix = sp.coo_array(scipy.io.mmread(io.BytesIO(data), spmatrix=False))
    listed = slice(None) if symmetry == "general" else matrix.row >= matrix.col
    values = None if kind == "pattern" else matrix.data[listed]
    keys = clean(pa.array(np.arange(size) + 1))
    listing = of_entries(file.name, keys, matrix.row[listed], matrix.col[listed], values)
    return listing if symmetry == "general" else replace(listing, directed=False)
