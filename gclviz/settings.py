"""Every setting of a run, typed and described once. Controls and CLI options follow from these."""

import difflib
import math
import numbers
import operator
from collections.abc import Mapping
from dataclasses import dataclass, field, fields, make_dataclass
from functools import cache
from typing import TYPE_CHECKING, Any

from gclviz.errors import GclvizError


@dataclass(frozen=True)
class Spec:
    """What a setting means and which values it takes."""

    group: str  # a method has the settings of the groups that its registry entry names
    label: str
    help: str
    low: float = 0
    high: float = math.inf
    choices: tuple[str, ...] = ()
    length: int | None = None  # of a tuple; None for any length up to MAX_LAYERS
    default: Any = None


MAX_LAYERS = 8
FIRST_PRESET = "tuned"  # of a stored result that names none, as those of 0.1 do
CUSTOM_ENCODER = "custom"  # what `encoder` reads when it was given as a function


def _setting(default: Any, *spec: Any, **limits: Any) -> Any:
    return field(default=default, metadata={"spec": Spec(*spec, **limits | {"default": default})})


# fmt: off
@dataclass(frozen=True)
class Settings:
    preset: str = _setting(
        "quick", "run", "Preset",
        "Where the other settings start. quick: the paper's method, narrower and shorter. paper: "
        "the authors' published settings. tuned: the best that gclviz found, with additions that "
        "are in no paper.", choices=("quick", "paper", "tuned"))
    seed: int = _setting(
        0, "run", "Seed", "Fixes the initial weights and every random draw.", high=2**32 - 1)
    clusters: int = _setting(
        0, "run", "Clusters",
        "How many clusters a method trains with and the pages start from. 0 takes the number of "
        "classes, or 5 without labels.", high=256)
    split: str = _setting(
        "default", "run", "Split",
        "default: the graph's own split, else a stratified 10/10/80. per-class: 20 random "
        "training nodes per class.", choices=("default", "per-class"))
    task: str = _setting(
        "auto", "run", "Task",
        "classification scores accuracy on one split. anomaly scores AUC over ten folds, and needs "
        "two classes. auto takes anomaly on the anomaly graphs.",
        choices=("auto", "classification", "anomaly"))
    device: str = _setting(
        "auto", "run", "Device", "auto takes CUDA, else the CPU. mps is an Apple GPU.",
        choices=("auto", "cpu", "cuda", "mps"))
    precision: str = _setting(
        "auto", "run", "Precision",
        "Of the matrix products in training. auto takes bfloat16 where the hardware has it. "
        "Elsewhere bfloat16 is emulated, and tens of times slower than float32.",
        choices=("auto", "float32", "bfloat16"))
    feature_scaling: str = _setting(
        "none", "run", "Feature scaling",
        "sum scales each node's features to sum to 1, as most of the authors do, and unit to "
        "length 1. tfidf first weighs down common features. standard gives each feature mean 0 and "
        "variance 1.", choices=("none", "sum", "unit", "tfidf", "standard"))
    smoothing: int = _setting(
        0, "run", "Smoothing hops",
        "Propagation hops mixed into the embeddings after the encoder, outside training. Not in "
        "the papers.", high=64)
    self_weight: float = _setting(
        0.0, "encoder", "Own weight",
        "The share of each embedding that comes from encoding the node without its edges, outside "
        "training. The frozen scheme's probe reads it. Not in the papers.", high=1)

    epochs: int = _setting(
        60, "training", "Epochs", "Passes over the graph.", low=1, high=100_000)
    learning_rate: float = _setting(
        1e-3, "training", "Learning rate", "Adam's step size.", low=1e-8)
    weight_decay: float = _setting(
        1e-5, "encoder", "Weight decay", "L2 penalty on the weights.", high=1)

    scheme: str = _setting(
        "auto", "labels", "Scheme",
        "How labels are used. frozen: pre-train, then fit a linear probe. decoupled: pre-train, "
        "then fine-tune. joint: labels only. multitask: both losses at once. auto is frozen for a "
        "label-free method that classifies, else decoupled.",
        choices=("auto", "frozen", "decoupled", "joint", "multitask"))
    finetune_epochs: int = _setting(
        100, "labels", "Epochs on labels", "The most epochs of cross-entropy, in each fold.",
        low=1, high=100_000)
    finetune_rate: float = _setting(
        0.01, "labels", "Learning rate on labels", "Adam's step size for cross-entropy.", low=1e-8)
    balance: bool = _setting(
        False, "labels", "Balance classes",
        "Weigh cross-entropy so that each class counts equally, however rare. Not in the papers.")
    averaging: float = _setting(
        0.0, "labels", "Weight averaging",
        "Score and keep a moving average of the weights, which retains this share of itself each "
        "epoch on labels. Not in the papers.", high=0.999)
    patience: int = _setting(
        30, "labels", "Patience",
        "Cross-entropy stops after this many epochs without a better validation score.",
        low=1, high=100_000)

    encoder: str = _setting(
        "gcn", "encoder", "Encoder",
        "The message-passing network. lookup is DeepWalk's table, with a free vector per node.",
        choices=("gcn", "gat", "gin", "geniepath", "lookup"))
    hidden: tuple[int, ...] = _setting(
        (512,), "encoder", "Layer widths", "The width of each encoder layer.", low=1, high=8192)
    hops: int = _setting(
        1, "encoder", "Hops per layer", "Propagation steps in each GCN layer.", low=1, high=16)
    principal_start: bool = _setting(
        False, "encoder", "Principal start",
        "Start the first GCN, GAT or GIN layer from the principal directions of the propagated "
        "features, not from random ones. Not in the papers.")
    activation: str = _setting(
        "relu", "encoder", "Activation", "Of the GCN layers.", choices=("relu", "prelu"))
    batch_norm: bool = _setting(
        False, "encoder", "Batch norm", "After each GCN layer, before its activation.")
    last_activation: bool = _setting(
        True, "encoder", "Last activation",
        "End the last GCN, GAT or GIN layer with its activation. Off: its output stays linear.")
    dropout: float = _setting(
        0.0, "encoder", "Dropout", "The share of each layer's inputs zeroed in training.",
        high=0.95)

    edge_drop: tuple[float, ...] = _setting(
        (0.3, 0.4), "views", "Edge drop", "The share of edges dropped from each of the two views.",
        high=0.95, length=2)
    feature_mask: tuple[float, ...] = _setting(
        (0.3, 0.4), "views", "Feature mask",
        "The share of feature columns hidden from each of the two views.", high=0.95, length=2)

    head: int = _setting(
        128, "head", "Head width", "The width of the projection head. 0 for no head.", high=8192)
    tau: float = _setting(
        0.5, "head", "τ, temperature",
        "Similarities are divided by τ before the softmax. A low τ puts the loss on the most "
        "similar negatives.", low=0.01, high=100)
    negatives: int = _setting(
        -1, "infonce", "Negatives",
        "How many nodes are drawn as negatives at each step. 0 takes all, which is the exact "
        "loss. -1 is exact up to 10,000 nodes and draws 512 above.", low=-1, high=10**9)

    delta: float = _setting(
        1.0, "structure", "δ, edge budget",
        "The learned graph keeps δ times as many edges as the original has.", low=0.01, high=20)
    k: int = _setting(
        2, "structure", "k, hops", "Nodes up to k hops apart are candidates for a learned edge.",
        low=1, high=6)
    ggsl: bool = _setting(
        True, "structure", "GGSL", "Learn each view's edges. Off: encode the views as they are.")
    gw_nce: bool = _setting(
        True, "structure", "GW-NCE", "Weigh negatives by α. Off: α = 1.")
    higher_order: bool = _setting(
        True, "structure", "Higher order", "Look k hops out for candidates. Off: k = 1.")
    rewire: bool = _setting(
        True, "structure", "Re-wiring",
        "Add and drop edges. Off: only their weights are learned, and δ is ignored.")

    batch_size: int = _setting(
        32, "supcon", "Batch size", "Anchors per step, each with a partner.",
        low=2, high=4096)
    kappa: float = _setting(
        0.07, "soft", "κ, cluster temperature",
        "Similarities to the prototypes are divided by κ before the softmax. A low κ makes the "
        "assignment hard.", low=0.01, high=100)
    entropy_weight: float = _setting(
        0.1, "elbo", "Entropy weight", "Keeps cluster assignments from hardening early.", high=10)
    recluster: int = _setting(
        20, "kmeans", "Re-cluster every", "Epochs between runs of k-means on the embeddings.",
        low=1, high=100_000)
    cluster_weight: float = _setting(
        0.3, "discount", "Own-cluster weight",
        "What a negative in the anchor's own cluster counts for. At 1 the loss is ReGCL's.",
        low=0.01, high=1)
    decorrelation: float = _setting(
        1e-3, "cca", "λ, decorrelation",
        "The weight of keeping dimensions uncorrelated, against that of making the views agree.",
        high=10)
    momentum: float = _setting(
        0.99, "bootstrap", "Target momentum",
        "The share of itself that the target encoder keeps at each step. BGRL's rises to 1.",
        high=1)
    tail_degree: int = _setting(
        9, "grade", "Tail degree", "Nodes with up to this many neighbours borrow more.",
        high=100_000)
    warmup: float = _setting(
        0.5, "grade", "Warm-up", "The share of the epochs that use GRACE's random views.", high=1)
    window: int = _setting(
        5, "walks", "Window", "Steps of a random walk within which two nodes count as a pair.",
        low=1, high=100)
    walk_steps: int = _setting(
        256, "subgraphs", "Walk length", "Steps of the random walk that draws a node's subgraph.",
        low=1, high=1024)
    restart: float = _setting(
        0.8, "subgraphs", "Restart", "The chance that a step leaves from the walk's first node.",
        high=1)
    queue: int = _setting(
        16_384, "subgraphs", "Queue", "How many earlier subgraphs serve as negatives.",
        low=1, high=2**20)
    width: int = _setting(
        64, "width", "Width", "The width of each layer that the method trains.", low=2, high=8192)
    similarity_weight: float = _setting(
        2.0, "care", "λ, similarity",
        "The weight of the loss that teaches which neighbours are alike.", high=100)
    threshold_step: float = _setting(
        0.02, "care", "Threshold step",
        "How far the share of neighbours that are kept moves in an epoch. It starts at a half.",
        high=0.5)

    if TYPE_CHECKING:  # a user's method has more fields: see `with_values`
        def __getattr__(self, name: str) -> Any: ...
# fmt: on


SPECS: dict[str, Spec] = {entry.name: entry.metadata["spec"] for entry in fields(Settings)}
DEFAULTS = Settings()


def with_values(values: Mapping[str, Any]) -> Settings:
    """Names that `Settings` lacks, which are those of a user's own method, become fields too."""
    return _settings_class(tuple(name for name in values if name not in vars(DEFAULTS)))(**values)


@cache
def _settings_class(more: tuple[str, ...]) -> type[Settings]:
    added = [(name, Any, field(default=None)) for name in more]
    return make_dataclass("Settings", added, bases=(Settings,), frozen=True) if more else Settings


def suggest(word: str, known: Mapping[str, object] | tuple[str, ...]) -> str:
    """The end of a message about an unknown name."""
    close = difflib.get_close_matches(word, list(known), n=1)
    return f"Did you mean {close[0]!r}?" if close else f"Choose from {', '.join(known)}."


def checked(name: str, value: Any) -> Any:
    """`value` in the plain Python type of the setting `name`, or an error that says what fits."""
    if name not in SPECS:
        raise GclvizError(f"There is no setting {name!r}. {suggest(name, SPECS)}")
    spec, default = SPECS[name], SPECS[name].default
    if spec.choices:
        if value not in spec.choices:
            raise GclvizError(f"{name} must be one of {', '.join(spec.choices)}, not {value!r}.")
        return value
    if isinstance(default, bool):
        if value not in (True, False):
            raise GclvizError(f"{name} must be true or false, not {value!r}.")
        return bool(value)
    if not isinstance(default, tuple):
        return _number(name, value, default)
    values = tuple(value) if isinstance(value, tuple | list) else (value,)
    if len(values) == 1:
        values *= spec.length or 1
    if not 1 <= len(values) <= (spec.length or MAX_LAYERS):
        count = spec.length or f"1 to {MAX_LAYERS}"
        raise GclvizError(f"{name} takes {count} numbers, not {len(values)}.")
    return tuple(_number(name, item, default[0]) for item in values)


def _number(name: str, value: Any, like: float) -> float:
    spec, whole = SPECS[name], isinstance(like, int)
    kind = numbers.Integral if whole else numbers.Real
    if not isinstance(value, bool) and isinstance(value, kind):
        number = operator.index(value) if whole else float(value)  # type: ignore[arg-type]
        if spec.low <= number <= spec.high and math.isfinite(number):
            return number
    span = f"from {spec.low:g} to {spec.high:,}" if spec.high < math.inf else f"≥ {spec.low:g}"
    noun = "whole number" if whole else "number"
    raise GclvizError(f"{name} must be a {noun} {span}, not {value!r}.")


def parse(name: str, text: str) -> Any:
    """A setting from the text that a person types for it, such as `1024,512` or `false`."""
    default = SPECS[name].default if name in SPECS else ""
    if isinstance(default, str):
        return checked(name, text)
    if isinstance(default, bool):
        return checked(name, {"true": True, "false": False}.get(text.lower(), text))
    parts = text.replace(",", " ").strip("()[] ").split() if isinstance(default, tuple) else [text]
    convert = type(default[0] if isinstance(default, tuple) else default)
    try:
        values = [convert(part) for part in parts]
    except ValueError:
        return checked(name, text)
    return checked(name, values if isinstance(default, tuple) else values[0])


def as_text(value: Any) -> str:
    """The inverse of `parse`."""
    if callable(value):
        return getattr(value, "__name__", type(value).__name__)
    return ",".join(map(str, value)) if isinstance(value, tuple | list) else str(value).lower()


def listed(settings: Mapping[str, Any], separator: str = ", ") -> str:
    """Such as `tau=0.2, k=3`."""
    return separator.join(f"{name}={as_text(value)}" for name, value in settings.items())
