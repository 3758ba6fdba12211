"""JSON graphs: node-link data as networkx, D3, Cytoscape.js and graphology write it.

networkx's own reader takes only its own dialect, and makes up nodes for links given by position.
"""

import json
from itertools import zip_longest
from typing import Any

import pyarrow.compute as pc

from gclviz.errors import GclvizError
from gclviz.graphs.readers import names
from gclviz.graphs.readers.cells import flags
from gclviz.graphs.readers.limits import check
from gclviz.graphs.readers.listing import Listing, of_neighbours, of_records
from gclviz.graphs.readers.sources import Upload, decode, parsing
from gclviz.graphs.readers.wording import some


def read_json(file: Upload, notes: list[str]) -> Listing:
    check(file.name, "bytes of markup", len(file.data))
    with parsing(file.name, "node-link JSON"):
        data = json.loads(decode(file, notes))
        data = data.get("elements", data) if isinstance(data, dict) else {"edges": data}
        links = data.get("links", data.get("edges"))
        if links is None:
            if not all(map(_is_neighbours, data.values())):
                raise GclvizError(f"{file.name} needs 'nodes', and 'links' or 'edges'.")
            notes.append(f"Read each entry of {file.name} as a node and its neighbours.")
            return of_neighbours(file.name, [[node, *others] for node, others in data.items()])
        nodes = [_record(node, "id") for node in data.get("nodes", ())]
        key = next((k for k in ("id", "key", "name") if all(k in node for node in nodes)), "id")
        ids = [node.pop(key, position) for position, node in enumerate(nodes)]
        edges = [_edge(_record(link, "source", "target", "weight"), key) for link in links]
        ends = dict.fromkeys(end for edge in edges for end in edge[:2]).keys()
        if not set(map(str, ends)) <= set(map(str, ids)) and ends <= set(range(len(ids))):
            edges = [(ids[a], ids[b], own) for a, b, own in edges]
            notes.append(f"The links of {file.name} give their nodes by position, from 0.")
        listed: list[Any] = list(zip_longest(ids or ends, nodes, fillvalue={}))
        listing = of_records(file.name, listed, edges, data.get("directed") is True, notes)
    for end in ("source", "target"):
        unknown = ~flags(pc.is_in(listing.edges.columns[end].text, listing.keys))
        listing.edges.refuse(unknown, end, "there is no node {}.")
    return listing


def _is_neighbours(value: Any) -> bool:
    return isinstance(value, list) and all(isinstance(each, int | str) for each in value)


def _record(item: Any, *positions: str) -> dict[str, Any]:
    """A node or a link as one flat dict. `positions` name the items of one that is a list."""
    if not isinstance(item, dict):
        return dict(zip(positions, item if isinstance(item, list) else [item], strict=False))
    inner = [key for key in ("data", "attributes") if isinstance(item.get(key), dict)]
    record = {key: value for key, value in item.items() if key not in inner}
    return record | {key: value for part in inner for key, value in item[part].items()}


def _edge(record: dict[str, Any], key: str) -> tuple[Any, Any, dict[str, Any]]:
    titles = [names.among(record, end) for end in (names.SOURCE, names.TARGET)]
    if not all(titles):
        raise ValueError(f"a link needs a source and a target, but has {some(list(record))}")
    ends = (record.pop(title[0]) for title in titles)
    # A D3 simulation puts the nodes themselves in their links.
    source, target = (end[key] if isinstance(end, dict) else end for end in ends)
    return source, target, record
