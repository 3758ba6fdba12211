"""The papers' tables: which method and settings stand for each row. It loads without torch."""

from dataclasses import dataclass
from typing import Any

from gclviz.errors import GclvizError
from gclviz.settings import suggest

Row = tuple[str, dict[str, Any]] | None  # a method and its settings; None if gclviz lacks it

_WHOLE = dict.fromkeys(("ggsl", "gw_nce", "higher_order", "rewire"), True)

# The variants of ReGCL's Fig. 4.
ABLATIONS: dict[str, dict[str, bool]] = {
    "ReGCL": _WHOLE,
    "w/o GGSL": _WHOLE | {"ggsl": False},
    "w/o GW-NCE": _WHOLE | {"gw_nce": False},
    "w/o both": _WHOLE | {"ggsl": False, "gw_nce": False},
    "w/o higher order": _WHOLE | {"higher_order": False},
    "w/o re-wiring": _WHOLE | {"rewire": False},
}

LOW_TAU = 0.05  # where conflict is strong, and so where ReGCL's parts should show


@dataclass(frozen=True)
class PaperTable:
    title: str
    source: str  # of the published figures
    metric: str
    graphs: tuple[str, ...]
    rows: dict[str, Row]


def _rows(methods: dict[str, str], **settings: Any) -> dict[str, Row]:
    return {label: (method, settings) for label, method in methods.items()}


_CITATIONS = ("cora", "citeseer", "pubmed", "photo", "cs")
_FRAUD = ("dci-reddit", "dci-wiki", "dci-alpha", "dci-amazon")
_SLIDES = "Zhang, “Cluster-Enhanced Contrastive Learning on Graphs” (slides)"


def _two_stage(encoder: str) -> PaperTable:
    shared = {"encoder": encoder, "split": "per-class"}
    supervised = {"SupCon": "supcon", "GS-SupCon": "gs-supcon", "ClusterSCL": "clusterscl"}
    return PaperTable(
        f"Two-stage node classification, {encoder.upper()}",
        f"{_SLIDES}, ClusterSCL's Tables 2 and 3",
        "accuracy",
        ("cora", "citeseer", "pubmed", "lastfm-asia", "computers"),
        _rows({"Cross-entropy": "supervised"}, **shared)
        | _rows({"DGI": "dgi", "DCI": "dci"}, scheme="decoupled", **shared)
        | _rows(supervised, **shared),
    )


# fmt: off
TABLES = {
    "regcl": PaperTable(
        "Node classification", "Ji et al., ReGCL, AAAI 2024, Table 1", "accuracy", _CITATIONS,
        _rows({"Supervised GCN": "supervised"}, encoder="gcn")
        | _rows({"Supervised GAT": "supervised"}, encoder="gat")
        | _rows({
            "ClusterSCL (uses labels)": "clusterscl", "Raw features": "raw",
            "Propagation": "propagation", "Untrained encoder": "untrained", "DeepWalk": "deepwalk",
            "GAE": "gae", "DGI": "dgi", "DCI": "dci", "GRACE": "grace", "MVGRL": "mvgrl",
            "BGRL": "bgrl", "GCA": "gca", "CCA-SSG": "cca-ssg", "GRADE": "grade", "ReGCL": "regcl",
            "Cluster ReGCL (ours)": "cluster-regcl", "Auto (ours)": "auto",
        })),
    "ablation": PaperTable(
        "ReGCL without each of its parts", "Ji et al., ReGCL, Fig. 4, which prints no numbers",
        "accuracy", _CITATIONS,
        {label: ("regcl", switches) for label, switches in ABLATIONS.items()}),
    "ablation-low-tau": PaperTable(
        f"ReGCL without each of its parts, at τ = {LOW_TAU}", "none", "accuracy", _CITATIONS,
        {label: ("regcl", on | {"tau": LOW_TAU}) for label, on in ABLATIONS.items()}),
    "clusterscl-gcn": _two_stage("gcn"),
    "clusterscl-gat": _two_stage("gat"),
    "anomaly": PaperTable(
        "Anomaly detection, joint and decoupled", f"{_SLIDES}, DCI's Table 2", "auc", _FRAUD,
        _rows({"Joint CARE-GNN": "care-gnn"})
        | _rows({"Joint GAT": "supervised"}, encoder="gat")
        | _rows({"Joint GeniePath": "supervised"}, encoder="geniepath")
        | _rows({"Joint GIN": "supervised", "GAE": "gae", "RW": "deepwalk"}, encoder="gin")
        | _rows({"GCC": "gcc"})
        | _rows({"DGI": "dgi", "DCI": "dci", "Soft DCI (ours)": "soft-dci"}, encoder="gin")),
    "multitask": PaperTable(
        "Anomaly detection, multi-task", f"{_SLIDES}, DCI's Table 4", "auc", _FRAUD,
        _rows({"Joint GIN": "supervised"}, encoder="gin")
        | _rows({"GAE": "gae", "DGI": "dgi", "DCI": "dci"}, encoder="gin", scheme="multitask")),
}
# fmt: on


def paper_table(name: str) -> PaperTable:
    if name not in TABLES:
        raise GclvizError(f"There is no table {name!r}. {suggest(name, TABLES)}")
    return TABLES[name]
