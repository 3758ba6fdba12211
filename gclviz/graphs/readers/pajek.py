"""Pajek's .net files.

networkx's own reader merges nodes of one label, and takes a row of *Edgeslist for one edge.
"""

import re

from gclviz.errors import GclvizError
from gclviz.graphs.readers.cells import is_number
from gclviz.graphs.readers.limits import check
from gclviz.graphs.readers.listing import Listing, of_records
from gclviz.graphs.readers.sources import Upload, decode


def read_pajek(file: Upload, notes: list[str]) -> Listing:
    check(file.name, "bytes of markup", len(file.data))
    nodes: dict[str, dict[str, str]] = {}
    edges: list[tuple[str, str, dict[str, str]]] = []
    section, row, directed = "", 0, False
    for number, line in enumerate(decode(file, notes).split("\n"), 1):
        cells = [quoted or plain for quoted, plain in re.findall(r'"([^"]*)"|(\S+)', line)]
        if not cells or cells[0].startswith(("%", "#")):
            continue
        if cells[0].startswith("*"):
            section, row = cells[0][1:].lower(), 0
            if section == "vertices" and nodes:  # a project file's partitions and other networks
                notes.append(f"Read the first network of {file.name}, up to line {number}.")
                break
            if section == "vertices" and re.fullmatch(r"\d{1,18}", "".join(cells[1:2])):
                check(file.name, "nodes", size := int(cells[1]))
                nodes = {str(node): {} for node in range(1, size + 1)}
            continue
        row += 1
        node, links = str(row) if section == "matrix" else cells[0], _links(section, cells)
        if not all(each in nodes for each in (node, *(other for other, _ in links))):
            raise GclvizError(
                f"{file.name}, line {number}: a Pajek file counts its nodes after *Vertices, and "
                "then gives them by their numbers, from 1."
            )
        if section == "vertices" and len(cells) > 1:
            nodes[node]["name"] = cells[1]
        edges += [(node, other, {"value": weight}) for other, weight in links]
        directed |= section.startswith("arcs")
    return of_records(file.name, list(nodes.items()), edges, directed, notes)


def _links(section: str, cells: list[str]) -> list[tuple[str, str]]:
    """The other end and the weight of each edge in a row. Pajek's default weight is 1."""
    if section in ("edges", "arcs"):
        return [("".join(cells[1:2]), next(filter(is_number, cells[2:3]), "1"))]
    if section in ("edgeslist", "arcslist"):
        return [(other, "1") for other in cells[1:]]
    if section == "matrix":
        return [(str(n), cell) for n, cell in enumerate(cells, 1) if cell.strip("0.")]
    return []
