"""The list of methods: what each is called, which settings it has and what it yields."""

import uuid
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, Any

from gclviz import presets
from gclviz.errors import GclvizError
from gclviz.settings import CUSTOM_ENCODER, SPECS, Settings, as_text, checked, suggest, with_values

if TYPE_CHECKING:
    from gclviz.graphs.graph import Graph


_DESCRIBED = ("name", "title", "groups", "summary", "traits", "like")
FUNCTIONS = ("encoder", "loss", "augment")  # the parts of a method that a function can replace


@dataclass(frozen=True, eq=False)
class MethodInfo:
    name: str
    title: str
    source: str  # module:class under gclviz.methods, imported only when it trains
    groups: str  # the groups of settings that it has beside "run", separated by spaces
    summary: str
    # infonce: trains on the loss that conflict describes. structure: learns edges.
    # labels: its own loss reads the training labels. clusters: trains with the cluster count.
    # prototypes: yields its own. own-views: draws its views in its own way.
    # frozen: it is not fine-tuned unless the scheme says so.
    traits: str = ""
    encoders: tuple[str, ...] = ("gcn", "gat", "gin", "geniepath")
    encoder_limit: str = "it passes no messages"  # why it takes no other encoder
    passes: int = 2  # through the encoder in one step, which the memory estimate counts
    also: str = ""  # single settings that it has from other groups
    # The rest is for what users bring.
    like: str = ""  # the built-in method whose presets it takes
    own_settings: Mapping[str, Any] = field(default_factory=dict)  # with their defaults
    # Their "class", "encoder", "loss" or "augment". In a run from a file, only its name.
    code: Mapping[str, Any] = field(default_factory=dict)
    salt: str = ""  # users' code has no content to compare, so each use of it counts as new

    def has(self, trait: str) -> bool:
        return trait in self.traits.split()

    @property
    def setting_names(self) -> tuple[str, ...]:
        groups = {"run", *self.groups.split()}
        also = self.also.split()
        shared = (name for name, spec in SPECS.items() if spec.group in groups or name in also)
        return (*shared, *self.own_settings)

    @property
    def is_runnable(self) -> bool:
        return bool(self.source) and all(map(callable, self.code.values()))

    def described(self) -> dict[str, Any]:
        """For a run file: words and numbers, and nothing to import or call."""
        names = {role: as_text(each) for role, each in self.code.items()}
        plain = {name: getattr(self, name) for name in _DESCRIBED}
        return plain | {"own_settings": dict(self.own_settings), "code": names}

    @classmethod
    def from_description(cls, found: Mapping[str, Any]) -> "MethodInfo":
        plain: dict[str, Any] = {name: str(found[name]) for name in _DESCRIBED}
        own, code = dict(found["own_settings"]), dict(found["code"])
        return cls(**plain, source="", own_settings=own, code=code)


_NETWORK = "training labels encoder"
_GRACE = f"{_NETWORK} views head infonce"
_SUPCON = f"{_NETWORK} head supcon"
_ADDITIONS = (
    *("hops", "last_activation", "principal_start", "feature_scaling", "smoothing"),
    *("self_weight", "balance", "averaging"),
)
_ONLY_GCN = ("gcn",), "its gradient weights are derived from the GCN matrix"

# fmt: off
METHODS = {info.name: info for info in (
    MethodInfo(
        "regcl", "ReGCL", "regcl:ReGCL", f"{_GRACE} structure",
        "GRACE with learned edges (GGSL) and gradient-weighted negatives (GW-NCE).",
        "infonce structure", *_ONLY_GCN),
    MethodInfo(
        "cluster-regcl", "Cluster ReGCL (ours)", "cluster_regcl:ClusterReGCL",
        f"{_GRACE} structure kmeans discount",
        "ReGCL that spares negatives in the anchor's cluster. gclviz's own variant, from no paper.",
        "infonce structure clusters prototypes", *_ONLY_GCN),
    MethodInfo(
        "auto", "Auto (ours)", "auto:Auto", "training views head kmeans discount width",
        "Good embeddings with nothing to tune: four kinds, of which validation picks a mix. "
        "gclviz's own recipe, from no paper.",
        "clusters prototypes own-views", also="weight_decay negatives"),
    MethodInfo(
        "grace", "GRACE", "grace:Grace", _GRACE,
        "InfoNCE between two randomly damaged views of the graph.", "infonce"),
    MethodInfo(
        "gca", "GCA", "gca:GCA", _GRACE,
        "GRACE that spares the edges and features of central nodes.", "infonce own-views"),
    MethodInfo(
        "grade", "GRADE", "grade:GRADE", f"{_GRACE} grade",
        "GRACE that lends low-degree nodes the neighbours of similar nodes.", "infonce own-views"),
    MethodInfo(
        "cca-ssg", "CCA-SSG", "cca_ssg:CcaSsg", f"{_NETWORK} views cca",
        "Makes two views agree and their dimensions uncorrelated, with no negatives."),
    MethodInfo(
        "bgrl", "BGRL", "bgrl:BGRL", f"{_NETWORK} views bootstrap",
        "Predicts a slow copy of the encoder on another view, with no negatives.", passes=4),
    MethodInfo(
        "clusterscl", "ClusterSCL", "clusterscl:ClusterSCL", f"{_SUPCON} soft elbo",
        "SupCon on samples moved towards the anchor's cluster prototype (CDA).",
        "labels clusters prototypes", passes=1),
    MethodInfo(
        "supcon", "SupCon", "supcon:SupCon", _SUPCON,
        "Pulls each class together and pushes the others away.", "labels", passes=1),
    MethodInfo(
        "gs-supcon", "GS-SupCon", "supcon:GroupSupCon", _SUPCON,
        "SupCon inside each METIS part of the graph.", "labels clusters", passes=1),
    MethodInfo(
        "dci", "DCI", "dci:DCI", f"{_NETWORK} kmeans",
        "Tells real nodes from shuffled ones, given their k-means cluster's summary.",
        "clusters prototypes"),
    MethodInfo(
        "soft-dci", "Soft DCI (ours)", "soft_dci:SoftDCI", f"{_NETWORK} kmeans soft",
        "DCI with ClusterSCL's soft assignments. gclviz's own variant, from no paper.",
        "clusters prototypes"),
    MethodInfo(
        "dgi", "DGI", "dgi:DGI", _NETWORK,
        "Tells real nodes from shuffled ones, given one summary of the whole graph."),
    MethodInfo(
        "mvgrl", "MVGRL", "mvgrl:MVGRL", _NETWORK,
        "DGI across two encoders, one on the graph and one on its PageRank diffusion.",
        "", ("gcn",), "its diffusion takes the place of the GCN matrix", passes=4),
    MethodInfo(
        "gae", "GAE", "gae:GAE", _NETWORK, "Tells edges from random pairs of nodes.", passes=1),
    MethodInfo(
        "deepwalk", "DeepWalk", "deepwalk:DeepWalk", f"{_NETWORK} walks",
        "Tells nodes that meet on a short random walk from random pairs.",
        "", SPECS["encoder"].choices, passes=1),
    MethodInfo(
        "gcc", "GCC", "gcc:GCC", "training labels subgraphs",
        "Tells whether two random subgraphs surround the same node, by their shape alone.",
        "frozen", also="weight_decay hidden dropout tau batch_size momentum"),
    MethodInfo(
        "care-gnn", "CARE-GNN", "care_gnn:CareGNN", "width care",
        "A detector that hears only the neighbours whose predicted labels are most like a node's.",
        "labels", passes=1, also="weight_decay finetune_epochs finetune_rate averaging patience"),
    MethodInfo(
        "supervised", "Supervised", "base:Method", "labels encoder",
        "End-to-end cross-entropy, with no pre-training.", "labels", passes=1),
    MethodInfo(
        "untrained", "Untrained encoder", "base:Method", "encoder",
        "The encoder with its random initial weights."),
    MethodInfo(
        "propagation", "Propagation", "untrained:Propagation", "",
        "The features averaged over two hops, with no training."),
    MethodInfo(
        "raw", "Raw features", "untrained:Raw", "", "The features alone, with no training."),
)}
# fmt: on


def method_info(name: str | MethodInfo) -> MethodInfo:
    if isinstance(name, MethodInfo):
        return name
    key = str(name).lower()
    if key not in METHODS:
        raise GclvizError(f"There is no method {name!r}. {suggest(key, METHODS)}")
    return METHODS[key]


def with_functions(
    method: str | MethodInfo, chosen: Mapping[str, Any]
) -> tuple[MethodInfo, dict[str, Any]]:
    """The method with the user's functions among `chosen` in place, and the plain settings."""
    info = method_info(method)
    code = {role: chosen[role] for role in FUNCTIONS if callable(chosen.get(role))}
    for role in ("loss", "augment"):
        if role not in code and chosen.get(role) is not None:
            raise GclvizError(f"{role} must be a function, not {chosen[role]!r}.")
    plain = {
        name: value for name, value in chosen.items() if name not in {*code, "loss", "augment"}
    }
    if not code:
        return info, plain
    for role in code:
        if not takes(info, role):
            fitting = ", ".join(name for name, each in METHODS.items() if takes(each, role))
            raise GclvizError(f"{info.title} takes no {role} of yours. These do: {fitting}.")
    traits = [each for each in info.traits.split() if each != "infonce" or "loss" not in code]
    return replace(
        info,
        title=f"{info.title} with your {' and '.join(code)}",
        traits=" ".join(traits),
        code={**info.code, **code},
        salt=uuid.uuid4().hex,
    ), plain


def takes(info: MethodInfo, name: str) -> bool:
    """Whether a method has this setting, or lets a function of the user's replace this part."""
    if name == "augment":
        return "views" in info.groups and not info.has("own-views")
    return "infonce" in info.groups if name == "loss" else name in info.setting_names


def resolve_settings(
    method: str | MethodInfo, graph: "Graph", chosen: Mapping[str, Any]
) -> Settings:
    """The general defaults, then the method's preset, then what the user chose. Nothing is left
    `auto` but the device and precision, which belong to the machine."""
    info, chosen = with_functions(method, chosen)
    values: dict[str, Any] = {"encoder": CUSTOM_ENCODER} if "encoder" in info.code else {}
    for name, value in chosen.items():
        values[name] = checked(name, value)
        if name not in info.setting_names:
            raise GclvizError(f"{info.title} has no setting {name!r}.")
    if values.get("task", "auto") == "auto":
        values["task"] = graph.task
    settings = with_values({**info.own_settings, **_preset(info, graph, values), **values})
    settings = replace(
        settings,
        scheme=_scheme(info, settings),
        clusters=settings.clusters or default_clusters(graph),
    )
    _refuse_mismatch(info, settings, graph)
    return settings


def default_method(graph: "Graph") -> str:
    return "dci" if graph.task == "anomaly" else "regcl"


def default_clusters(graph: "Graph") -> int:
    count = graph.num_classes if graph.num_classes > 1 else 5
    return int(min(count, graph.num_nodes, SPECS["clusters"].high))


def _preset(info: MethodInfo, graph: "Graph", chosen: Mapping[str, Any]) -> dict[str, Any]:
    """The tables that apply, merged as `gclviz.presets` describes."""
    name, task = chosen.get("preset", Settings.preset), chosen["task"]
    tables = presets.tables(name, info.like or info.name, task, graph)
    is_tuned_on_labels = chosen.get("scheme", "auto") not in ("auto", "frozen")
    if "encoder" in info.groups and (task == "anomaly" or is_tuned_on_labels):
        tables += presets.tables(name, "supervised", task, graph)
    offered = [table["encoder"] for table in tables if table.get("encoder") in info.encoders]
    encoder = chosen.get("encoder", offered[-1] if offered else Settings.encoder)
    preset: dict[str, Any] = {}
    for table in tables:
        preset |= table | table.get(encoder, {})
    values = {name: checked(name, v) for name, v in preset.items() if not isinstance(v, dict)}
    values["encoder"] = encoder
    if encoder == "geniepath" and "hidden" in values:  # its layers share one memory
        values["hidden"] = values["hidden"][-1:] * len(values["hidden"])
    return {name: value for name, value in values.items() if name in info.setting_names}


def additions(info: MethodInfo, graph: "Graph", settings: Settings) -> dict[str, Any]:
    """The settings in use that are in none of the papers, or not in this method's."""
    found = {name: getattr(settings, name) for name in _ADDITIONS if name in info.setting_names}
    paper = _preset(info, graph, {"preset": "paper", "task": settings.task})
    return {
        name: value
        for name, value in found.items()
        if value not in (getattr(Settings, name), paper.get(name), "sum")
    }


def _scheme(info: MethodInfo, settings: Settings) -> str:
    if "training" not in info.groups:
        only = "joint" if info.has("labels") else "frozen"
        if settings.scheme not in ("auto", only):
            raise GclvizError(
                f"{info.title} has no pre-training, so its scheme can only be {only}."
            )
        return only
    if settings.scheme != "auto":
        return settings.scheme
    tunes = "labels" in info.groups and (info.has("labels") or settings.task == "anomaly")
    return "decoupled" if tunes and not info.has("frozen") else "frozen"


def _refuse_mismatch(info: MethodInfo, settings: Settings, graph: "Graph") -> None:
    if settings.encoder not in (*info.encoders, CUSTOM_ENCODER):
        raise GclvizError(
            f"{info.title} cannot use the {settings.encoder} encoder: {info.encoder_limit}."
        )
    if settings.encoder == "geniepath" and len(set(settings.hidden)) > 1:
        raise GclvizError("GeniePath's layers share one memory, so hidden needs equal widths.")
    if settings.clusters > graph.num_nodes:
        raise GclvizError(f"{settings.clusters} clusters is more than the graph has nodes.")
    if settings.task == "anomaly" and graph.num_classes != 2:
        raise GclvizError(
            "Anomaly detection needs labels of two classes, normal and anomalous. This graph has "
            f"{graph.num_classes}."
        )
    if settings.task == "anomaly" and settings.scheme == "frozen" and info.has("labels"):
        raise GclvizError(
            f"{info.title} pre-trains on labels, so one frozen encoder would have seen the folds' "
            "test labels. Use the decoupled scheme."
        )
