"""The keywords of the public functions, for editors and type checkers."""

from collections.abc import Callable, Sequence
from typing import Any, TypedDict


class SettingOptions(TypedDict, total=False):
    """The fields of `Settings`, which describes them. A test keeps the two in step."""

    preset: str
    seed: int
    clusters: int
    split: str
    task: str
    device: str
    precision: str
    feature_scaling: str
    smoothing: int
    self_weight: float
    epochs: int
    learning_rate: float
    weight_decay: float
    scheme: str
    finetune_epochs: int
    finetune_rate: float
    balance: bool
    averaging: float
    patience: int
    encoder: str | Callable[[int], Any]
    hidden: int | Sequence[int]
    hops: int
    principal_start: bool
    activation: str
    batch_norm: bool
    last_activation: bool
    dropout: float
    edge_drop: float | Sequence[float]
    feature_mask: float | Sequence[float]
    head: int
    tau: float
    negatives: int
    delta: float
    k: int
    ggsl: bool
    gw_nce: bool
    higher_order: bool
    rewire: bool
    batch_size: int
    kappa: float
    entropy_weight: float
    recluster: int
    cluster_weight: float
    decorrelation: float
    momentum: float
    tail_degree: int
    warmup: float
    window: int
    walk_steps: int
    restart: float
    queue: int
    width: int
    similarity_weight: float
    threshold_step: float


class TrainingOptions(SettingOptions, total=False):
    """With the user's own functions. docs/own-models.md describes them."""

    loss: Callable[..., Any] | None
    augment: Callable[..., Any] | None


class ViewOptions(TypedDict, total=False):
    """The fields of `RunView`, which describes them. None is as in training."""

    tau: float | None
    delta: float | None
    k: int | None
    clusters: int | None
    kappa: float | None
    on: str
    column: str
    epoch: int | None
    node: str | int | None
    colour: str | None
