"""A user's own files, as a Graph or as embeddings. Nothing here unpickles."""

from gclviz.graphs.readers.columns import ROLES, Column, ColumnError, Reading, advising
from gclviz.graphs.readers.embeddings import read_embeddings
from gclviz.graphs.readers.formats import read_graph
from gclviz.graphs.readers.sources import Upload

__all__ = [
    "ROLES",
    "Column",
    "ColumnError",
    "Reading",
    "Upload",
    "advising",
    "read_embeddings",
    "read_graph",
]
