"""What people call their columns. Earlier names are preferred."""

import re
from collections.abc import Iterable, Sequence

USER = ("user", "userid", "customer", "customerid")
ITEM = ("item", "itemid", "movie", "movieid", "product", "productid", "object", "objectid")
SOURCE: tuple[str, ...] = (
    "source",
    "src",
    "from",
    "sourceid",
    "sourcenode",
    "srcid",
    "srcnid",
    "fromid",
)
SOURCE += ("fromnode", "fromnodeid", "node1", "id1", "nodea", "startid", "head", "origin")
SOURCE += ("sender", "citing", "follower", "parent", *USER, "u", "i")
TARGET: tuple[str, ...] = (
    "target",
    "dst",
    "to",
    "targetid",
    "targetnode",
    "dstid",
    "dstnid",
    "toid",
    "tonode",
)
TARGET += ("tonodeid", "node2", "id2", "nodeb", "endid", "tail", "destination", "dest")
TARGET += ("receiver", "recipient", "cited", "followee", "child", *ITEM, "v", "j")
WEIGHT = ("weight", "weights", "edgeweight", "w")
MAYBE_WEIGHT = ("value", "count", "strength")
ID = ("id", "nodeid", "node", "vertex", "name", "nodename", "key", "index", "idx")
LABEL = ("label", "class", "target", "labels", "classlabel", "classname", "classid", "nodelabel")
MAYBE_LABEL = ("y", "gt", "groundtruth", "category", "community", "club", "group", "value")
TOTAL = ("total", "totals", "grandtotal")
SPLIT = ("split", "subset", "set")
MASKS = ("trainmask", "valmask", "testmask")

EDGE_HEADER = {*SOURCE, *TARGET, *WEIGHT}
NODE_HEADER = {*ID, *LABEL, *MAYBE_LABEL, *SPLIT}


def key(name: str) -> str:
    """A name without its case, spaces and punctuation."""
    return re.sub(r"[\W_]", "", name.casefold())


def last_word(name: str) -> str:
    words = re.findall(r"[A-Z]?[a-z]+|[A-Z]+|\d+", name)
    return words[-1].lower() if words else ""


def among(names: Iterable[str], known: Sequence[str]) -> list[str]:
    """The `names` that are `known`, best first."""
    return sorted((name for name in names if key(name) in known), key=lambda n: known.index(key(n)))


def are_a_pair(first: str, second: str) -> bool:
    """Such as person1 and person2, or gene_a and gene_b."""
    return bool(re.fullmatch(r"(.{3,})[1a]\n\1[2b]", f"{key(first)}\n{key(second)}"))
