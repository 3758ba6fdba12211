"""Files made in memory, and graphs in a form that can be compared."""

import io
import zipfile

import numpy as np

from gclviz.graphs.readers import Upload, read_graph


def upload(name, content):
    return Upload(name, content.encode() if isinstance(content, str) else content)


def read(edges, nodes=None, name="edges.csv", **options):
    return read_graph(upload(name, edges), nodes and upload("nodes.csv", nodes), **options)


def edges_of(graph):
    pairs = (tuple(sorted(pair)) for pair in graph.names[graph.edges])
    weights = graph.edge_weights if graph.weights is None else graph.weights
    return dict(zip(pairs, weights.tolist(), strict=True))


def classes_of(graph):
    labels = [] if graph.labels is None else graph.labels
    return {graph.names[n]: graph.class_names[c] for n, c in enumerate(labels) if c >= 0}


def roles_of(reading, table="nodes"):
    return {column.name: column.role for column in reading.columns if column.table == table}


def zipped(files):
    stream = io.BytesIO()
    with zipfile.ZipFile(stream, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in files.items():
            archive.writestr(zipfile.ZipInfo(name), content, zipfile.ZIP_DEFLATED)
    return stream.getvalue()


def written(write):
    stream = io.BytesIO()
    write(stream)
    return stream.getvalue()


def workbook(**sheets):
    import openpyxl

    book = openpyxl.Workbook()
    book.remove(book.active)
    for title, rows in sheets.items():
        sheet = book.create_sheet(title)
        for row in rows:
            sheet.append(row)
    return written(book.save)


def npz(**arrays):
    return written(lambda stream: np.savez(stream, **arrays))
