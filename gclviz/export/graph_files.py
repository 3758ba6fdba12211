"""The learned graph with every result on its nodes, as a file for Gephi.

The XML is written here, a block of rows at a time. networkx would first build every element in
memory, which takes more than 8 GB at 200,000 nodes.
"""

import io
import re
from collections.abc import Iterator
from typing import IO, Any, Unpack

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from gclviz.errors import GclvizError
from gclviz.export.tables import class_column, table, tables_of
from gclviz.options import ViewOptions
from gclviz.results.bad_class import anomaly_note
from gclviz.results.run import Run
from gclviz.results.view import RunView

GRAPH_FORMATS = {"graphml": "application/graphml+xml", "gexf": "application/gexf+xml"}

_NODE_TABLES = {"conflict": "conflict_", "clusters": "cluster_", "anomalies": ""}  # → prefix
_BLOCK_ROWS = 20_000
_TYPES = {"b": "boolean", "i": "long", "u": "long", "f": "double"}  # the same in both formats
# XML cannot hold control characters, even escaped. Unicode has a picture for each.
_ESCAPES = {
    **{chr(code): chr(0x2400 + code) for code in range(32)},
    **dict.fromkeys("\ufffe\uffff", "\ufffd"),
    **{letter: f"&#{ord(letter)};" for letter in "\t\n\r"},
    **{"&": "&amp;", "<": "&lt;", ">": "&gt;", '"': "&quot;"},
}
_UNSAFE = re.compile(f"[{''.join(_ESCAPES)}]")
_ENDS = ["source", "target"]


def graph_bytes(run: Run | RunView, format: str = "graphml", **view: Unpack[ViewOptions]) -> bytes:
    """The kept and added edges, with the tables' values on their nodes."""
    file = io.BytesIO()
    write_graph(file, RunView.of(run, **view), format)
    return file.getvalue()


def write_graph(file: IO[bytes], view: RunView, format: str) -> None:
    if format not in GRAPH_FORMATS:
        raise GclvizError(f"A graph is written as {' or '.join(GRAPH_FORMATS)}, not {format!r}.")
    about = _escaped(f"{view.run.title}. {view.describe()} {anomaly_note(view.run)}".strip())
    file.write(b'<?xml version="1.0" encoding="utf-8"?>\n')
    for text in {"graphml": _graphml, "gexf": _gexf}[format](_nodes(view), _edges(view), about):
        file.write(text.encode())


def _nodes(view: RunView) -> pd.DataFrame:
    run = view.run
    columns = {"label": run.graph.names} | class_column(run)  # Gephi shows `label` on the node
    columns["original_degree"] = run.graph.degrees
    for name in filter(tables_of(run).__contains__, _NODE_TABLES):
        for title, values in table(view, name).items():
            if title not in ("node", "class"):
                columns[title if title == "cluster" else _NODE_TABLES[name] + title] = values
    for title, values in () if run.graph.table is None else run.graph.table.items():
        # Gephi takes a column's name in any case for the same, and has an id of its own.
        while title.lower() in {"id", *map(str.lower, columns)}:
            title += " (yours)"
        columns[title] = values
    return pd.DataFrame(columns)


def _edges(view: RunView) -> Iterator[pd.DataFrame]:
    """An empty block that has the columns, and then the learned edges, indexed by their number."""
    if "edges" not in tables_of(view.run):
        yield pd.DataFrame(columns=[*_ENDS, "weight"], dtype=float)
        return
    learned, conflict = view.learned(), view.conflict("learned")
    for rows in np.split(np.arange(learned.size), range(0, learned.size, _BLOCK_ROWS)):
        block = learned.table(conflict, rows).set_axis(rows)
        yield block.assign(estimated=True) if conflict.estimated else block


def _blocks(nodes: pd.DataFrame) -> Iterator[pd.DataFrame]:
    return (nodes.iloc[start : start + _BLOCK_ROWS] for start in range(0, len(nodes), _BLOCK_ROWS))


def _graphml(nodes: pd.DataFrame, blocks: Iterator[pd.DataFrame], about: str) -> Iterator[str]:
    edges = next(blocks)
    yield f'<graphml xmlns="http://graphml.graphdrawing.org/xmlns">\n<desc>{about}</desc>\n'
    # Edges first, as Gephi knows the weight by its id.
    of_edges = _keys(edges.drop(columns=_ENDS), "edge", set())
    of_nodes = _keys(nodes, "node", set(of_edges.values()))
    for kind, frame, keys in (("node", nodes, of_nodes), ("edge", edges, of_edges)):
        for name, key in keys.items():
            typed = f'attr.name="{_escaped(name)}" attr.type="{_type(frame[name])}"'
            yield f'<key id="{key}" for="{kind}" {typed}/>\n'

    def data(keys: dict[str, str]) -> list[tuple[str, str, str]]:
        return [(f'<data key="{key}">', name, "</data>") for name, key in keys.items()]

    yield '<graph edgedefault="undirected">\n'
    yield from _lines(_blocks(nodes), ('<node id="', "label", '">'), *data(of_nodes), "</node>\n")
    ends = ('<edge source="', "source", '"'), (' target="', "target", '">')
    yield from _lines(blocks, *ends, *data(of_edges), "</edge>\n")
    yield "</graph>\n</graphml>\n"


def _gexf(nodes: pd.DataFrame, blocks: Iterator[pd.DataFrame], about: str) -> Iterator[str]:
    edges = next(blocks)
    yield '<gexf xmlns="http://www.gexf.net/1.2draft" version="1.2">\n'
    yield f"<meta><creator>gclviz</creator><description>{about}</description></meta>\n"
    yield '<graph defaultedgetype="undirected" mode="static">\n'
    values: dict[str, list[Any]] = {}
    for kind, frame in (
        ("node", nodes.drop(columns="label")),
        ("edge", edges.drop(columns=[*_ENDS, "weight"])),
    ):
        keys = _keys(frame, kind, set())
        yield f'<attributes class="{kind}">\n'
        for name, key in keys.items():
            yield f'<attribute id="{key}" title="{_escaped(name)}" type="{_type(frame[name])}"/>\n'
        yield "</attributes>\n"
        cells = [(f'<attvalue for="{key}" value="', name, '"/>') for name, key in keys.items()]
        values[kind] = ["><attvalues>", *cells, f"</attvalues></{kind}>\n"]
    yield "<nodes>\n"
    yield from _lines(
        _blocks(nodes), "<node", _named("id", "label"), _named("label"), *values["node"]
    )
    yield "</nodes>\n<edges>\n"
    own = map(_named, ("id", *_ENDS, "weight"))
    yield from _lines(
        (each.reset_index(names="id") for each in blocks), "<edge", *own, *values["edge"]
    )
    yield "</edges>\n</graph>\n</gexf>\n"


def _named(attribute: str, column: str = "") -> tuple[str, str, str]:
    return f' {attribute}="', column or attribute, '"'


def _keys(frame: pd.DataFrame, kind: str, taken: set[str]) -> dict[str, str]:
    """An id for each column: its own name, if XML allows that as one."""
    return {
        name: name if re.fullmatch(r"[a-z_]+", name) and name not in taken else f"{kind}{at}"
        for at, name in enumerate(frame)
    }


def _type(column: pd.Series) -> str:
    return _TYPES.get(column.dtype.kind, "string")


def _escaped(text: str) -> str:
    return _UNSAFE.sub(lambda found: _ESCAPES[found[0]], text)


def _lines(blocks: Iterator[pd.DataFrame], *parts: str | tuple[str, str, str]) -> Iterator[str]:
    """A line per row. A part is fixed text, or a column's name between the texts that surround its
    value. Where the value is missing, so are they."""
    for block in blocks:
        pieces = [
            part
            if isinstance(part, str)
            else pc.binary_join_element_wise(part[0], _text(block[part[1]]), part[2], "")
            for part in parts
        ]
        lines = pc.binary_join_element_wise(*pieces, "", null_handling="skip")
        yield "".join(lines.to_pylist())


def _text(column: pd.Series) -> pa.Array:
    if _type(column) == "string":
        column = column.map(_escaped, na_action="ignore")
    text = pa.array(column, from_pandas=True).cast(pa.string())
    # Gephi parses numbers as Java does.
    return pc.replace_substring(text, "inf", "Infinity") if _type(column) == "double" else text
