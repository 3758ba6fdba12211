"""The checks, each with its threshold. docs/health.md says how those were set and tested."""

import math
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.special import softmax

from gclviz.analysis.evaluation import baselines
from gclviz.analysis.health.evidence import Evidence
from gclviz.analysis.health.signs import mean_cosine
from gclviz.analysis.memo import memoised
from gclviz.analysis.snapshot import Snapshot
from gclviz.formatting import score_text

COLLAPSED_COSINE, NEARLY_COLLAPSED = 0.98, 0.9
FEW_DIRECTIONS, FEWEST_DIRECTIONS = 8.0, 3.0
SMOOTH_DISTANCE, MOSTLY_DEGREE, LOST_FEATURES = 0.2, 0.2, 0.2
UNRELATED_DISTANCE, UNRELATED_FEATURES = 0.85, 0.03
UNRECOGNISED, FAR_VIEWS, EQUAL_VIEWS = 0.1, 0.3, 0.01
OWN_CLASS_PUSH = 0.22  # of the way from even pushing to all of it
DEGREE_GAP = 0.1
STILL_FALLING, TURNED = 0.15, 0.25  # of the loss's whole range
FEWEST_NODES, FEWEST_EPOCHS = 20, 4
_SAME_VIEWS = 0.9999
_ONE_SIDED = 1.645  # standard errors, for 95%


@dataclass(frozen=True)
class Verdict:
    status: str  # ok, warn or unknown
    value: float
    reference: float  # the threshold that `value` is held against
    message: str


def _unknown(why: str) -> Verdict:
    return Verdict("unknown", math.nan, math.nan, why)


def _verdict(warns: bool, value: float, reference: float, seen: str, advice: str) -> Verdict:
    return Verdict(
        "warn" if warns else "ok", value, reference, f"{seen} {advice}" if warns else seen
    )


_COLLAPSED = "It cannot be judged while all rows point one way."


def collapse(evidence: Evidence) -> Verdict:
    cosine = mean_cosine(evidence.last)
    # ReLU embeddings often share much of their direction. That is collapse if little else is left.
    is_empty = evidence.signs.like_propagated < LOST_FEATURES / 2
    limit = NEARLY_COLLAPSED if is_empty else COLLAPSED_COSINE
    return _verdict(
        cosine > limit,
        cosine,
        limit,
        f"Two random nodes have a cosine of {cosine:.3f}.",
        "All rows point one way, so maps and clusters magnify what little is left. Check that "
        "the loss has a term that spreads nodes, and try a lower τ or learning rate.",
    )


def collapse_note(snapshot: Snapshot) -> str:
    """For a map of the embeddings, which would otherwise look like any other."""
    if mean_cosine(snapshot) <= COLLAPSED_COSINE:
        return ""
    return " These embeddings all point one way, so this map magnifies noise."


def low_rank(evidence: Evidence) -> Verdict:
    rank, width = evidence.signs.rank, evidence.last.embeddings.shape[1]
    most = len(evidence.signs.spectrum)
    # A dense graph of few communities needs few directions, as long as the features still show.
    is_empty = evidence.signs.like_propagated < LOST_FEATURES
    least = (
        FEW_DIRECTIONS if is_empty else float(np.clip(most / 10, FEWEST_DIRECTIONS, FEW_DIRECTIONS))
    )
    least = min(least, most / 4)
    return _verdict(
        rank < least,
        rank,
        least,
        f"The embeddings use about {rank:.0f} of their {width:,} directions.",
        "Look for a narrow layer or dead units, and try fewer layers or a lower learning rate.",
    )


def over_smoothing(evidence: Evidence) -> Verdict:
    signs = evidence.signs
    if math.isnan(signs.edge_distance):
        return _unknown("It needs edges, and embeddings that differ.")
    # Smoothed to the end, a GCN's rows differ only by the square root of their degree.
    is_smooth = signs.edge_distance < SMOOTH_DISTANCE or signs.by_degree > MOSTLY_DEGREE
    return _verdict(
        is_smooth and signs.like_propagated < LOST_FEATURES,
        signs.like_propagated,
        LOST_FEATURES,
        f"Neighbours lie {signs.edge_distance:.2f} as far apart as random nodes, and degree "
        f"explains {signs.by_degree:.0%} of the spread. Of a node's nearest, "
        f"{max(0, signs.like_propagated):.0%} are those of its propagated features.",
        "Neighbours are all but identical, and what the features said is lost. Use fewer layers or "
        "hops, or add skip connections.",
    )


def unrelated(evidence: Evidence) -> Verdict:
    signs = evidence.signs
    if math.isnan(signs.edge_distance):
        return _unknown("It needs edges, and embeddings that differ.")
    if collapse_note(evidence.last):
        return _unknown(_COLLAPSED)
    shared = max(0, signs.like_features, signs.like_propagated)
    return _verdict(
        signs.edge_distance > UNRELATED_DISTANCE and shared < UNRELATED_FEATURES,
        shared,
        UNRELATED_FEATURES,
        f"{shared:.0%} of a node's nearest embeddings are near in the features too, beyond chance.",
        "Neighbours are no closer than random nodes either, as with noise. Check that the rows are "
        "in the graph's order, and that they come from the trained model.",
    )


_NO_VIEWS = "It needs the two views that the loss compares."


def views_too_strong(evidence: Evidence) -> Verdict:
    if (signs := evidence.view_signs) is None:
        return _unknown(_NO_VIEWS)
    if collapse_note(evidence.last) and signs["positive"] > _SAME_VIEWS:
        return _unknown(_COLLAPSED)
    return _verdict(
        signs["recognised"] < UNRECOGNISED and signs["distance"] > FAR_VIEWS,
        signs["recognised"],
        UNRECOGNISED,
        f"{signs['recognised']:.0%} of the nodes have their own other view among their nearest, "
        f"and it lies {signs['distance']:.2f} as far off as a random node.",
        "A node cannot be told from the rest by its other view. Drop and mask less.",
    )


def views_too_weak(evidence: Evidence) -> Verdict:
    if (signs := evidence.view_signs) is None:
        return _unknown(_NO_VIEWS)
    return _verdict(
        signs["distance"] < EQUAL_VIEWS,
        signs["distance"],
        EQUAL_VIEWS,
        f"A node's two views lie {signs['distance']:.3f} as far apart as two random nodes.",
        "The views are all but equal, so matching them teaches nothing. Drop and mask more.",
    )


def false_negatives(evidence: Evidence) -> Verdict:
    if evidence.tau is None:
        return _unknown("It needs a loss that pushes negatives by InfoNCE, and its τ.")
    similarity, same = evidence.pairs(evidence.last)
    share, chance = float((softmax(similarity / evidence.tau, 1) * same).sum(1).mean()), same.mean()
    limit = chance + OWN_CLASS_PUSH * (1 - chance)
    seen = f"At τ = {evidence.tau:g}, {share:.0%} of the push falls on the anchor's own"
    if evidence.known_labels is None:
        seen += " cluster. Without labels these are k-means clusters, which overstate it."
    else:
        seen += f" class, where even pushing would give {chance:.0%}."
    advice = "The loss is pushing classes apart. Try a higher τ, or a loss that spares likely ones."
    return _verdict(share > limit, share, limit, seen, advice)


_NO_LABELS = "It needs validation labels, and a finished run."


def _noise(evidence: Evidence, score: float) -> float:
    """How far a validation score must differ from another to count."""
    protocol = evidence.protocol
    held_out = np.concatenate([protocol.labels[split.validation] for split in protocol.splits])
    rarer = max(1, int(np.bincount(held_out, minlength=2).min()))
    count = rarer if protocol.anomaly else len(held_out)
    return _ONE_SIDED * math.sqrt(max(score * (1 - score), 1 / count) / count)


def _baseline(evidence: Evidence, name: str) -> float:
    key = f"{name}_val_{evidence.protocol.metric}"
    return float(
        (evidence.metrics if key in evidence.metrics else baselines(evidence.protocol))[key] or 0
    )


def no_gain(evidence: Evidence) -> Verdict:
    metric, protocol = evidence.protocol.metric, evidence.protocol
    if (score := evidence.metrics.get(f"val_{metric}")) is None:
        return _unknown(_NO_LABELS)
    rivals = {"raw features": _baseline(evidence, "raw")}
    rivals["propagation"] = _baseline(evidence, "propagation")
    if (start := evidence.metrics.get(f"untrained_val_{metric}")) is not None:
        rivals["its own start"] = start
    elif (first := evidence.snapshots[0]) is not evidence.last:
        rivals[f"its epoch {first.epoch}"] = protocol.frozen(first.embeddings)[0][f"val_{metric}"]
    noise = _noise(evidence, score)
    unbeaten = [name for name, rival in rivals.items() if score - rival <= noise]
    scores = ", ".join(f"{name} {score_text(rival, metric)}" for name, rival in rivals.items())
    return _verdict(
        bool(unbeaten),
        score - max(rivals.values()),
        noise,
        f"On validation it scores {score_text(score, metric)}: {scores}.",
        f"It does not beat {' or '.join(unbeaten)} beyond noise. Train for longer, or take what "
        "needs no training.",
    )


def heterophily(evidence: Evidence) -> Verdict:
    if not evidence.protocol.splits:
        return _unknown("It needs validation labels.")
    raw, spread = (_baseline(evidence, name) for name in ("raw", "propagation"))
    noise, metric = _noise(evidence, raw), evidence.protocol.metric
    return _verdict(
        raw - spread > noise,
        raw - spread,
        noise,
        f"On validation the features score {score_text(raw, metric)} alone, and "
        f"{score_text(spread, metric)} after two hops.",
        "The edges hurt here. Keep a node's own features apart from its neighbours'.",
    )


def degree_bias(evidence: Evidence) -> Verdict:
    if (nodes := evidence.validation_nodes(evidence.last)) is None:
        return _unknown("It needs validation labels of a classification task.")
    low, high = nodes["degree"].quantile([1 / 3, 2 / 3])
    few, many = nodes["right"][nodes["degree"] <= low], nodes["right"][nodes["degree"] > high]
    if min(len(few), len(many)) < 10:
        return _unknown("It needs at least ten validation nodes of low degree, and ten of high.")
    gap = float(many.mean() - few.mean())
    limit = max(DEGREE_GAP, _ONE_SIDED * math.hypot(few.sem(), many.sem()))
    return _verdict(
        gap > limit,
        gap,
        limit,
        f"Validation nodes of degree up to {low:.0f} score {few.mean():.0%}, and those above "
        f"{high:.0f} score {many.mean():.0%}.",
        "Nodes with few edges do clearly worse. Try GRADE, or reach further with more hops.",
    )


def unfinished(evidence: Evidence) -> Verdict:
    stage = [row for row in evidence.rows if row["stage"] == evidence.last.stage]
    losses, scores = (
        np.array([row[n] for row in stage if n in row]) for n in ("loss", "validation")
    )
    if max(len(losses), len(scores)) < FEWEST_EPOCHS:
        return _unknown(f"It needs the loss or the validation score of {FEWEST_EPOCHS} epochs.")
    if len(scores) >= FEWEST_EPOCHS and evidence.protocol.splits and not evidence.rolls_back:
        smooth = np.convolve(scores, [0.5, 0.5], "valid")
        noise = 2 * _noise(evidence, float(np.clip(smooth[-1], 0, 1)))
        fall, rise = (
            smooth.max() - smooth[-1],
            smooth[-1] - smooth[: -(-2 * len(smooth) // 3)].max(),
        )
        if fall > noise:
            return Verdict(
                "warn",
                -fall,
                -noise,
                f"The validation score has turned, and is {fall:.2f} below its best. Stop earlier.",
            )
        if rise > noise:
            return Verdict(
                "warn",
                rise,
                noise,
                f"The validation score rose by {rise:.2f} in the last third. Train for longer.",
            )
    if len(losses) < FEWEST_EPOCHS or evidence.rolls_back:
        return Verdict(
            "ok", 0, STILL_FALLING, "The validation score has settled, or chose the epoch."
        )
    return _by_loss(losses)


def _by_loss(losses: np.ndarray) -> Verdict:
    quarters = np.array_split(losses, 4)
    means = np.array([each.mean() for each in quarters])
    # Of a difference between two quarters, from the jitter between one epoch and the next.
    noise = 2 * np.diff(losses[len(losses) // 2 :]).std() / math.sqrt(len(quarters[-1]))
    span = max(losses[: max(1, len(losses) // 20)].mean(), means.max()) - means.min()
    fall, rise = means[-2] - means[-1], means[-1] - means.min()
    if rise > max(noise, TURNED * span):
        words = "The loss has turned, and rises. Stop earlier, or lower the learning rate."
        return Verdict("warn", -rise / span, -TURNED, words)
    share = float(fall / span) if span > 0 else 0.0
    return _verdict(
        fall > noise and share > STILL_FALLING,
        share,
        STILL_FALLING,
        f"The loss made {max(0, share):.0%} of its fall in the last quarter of the epochs.",
        "It was still improving. Train for longer.",
    )


CHECKS: dict[str, Callable[[Evidence], Verdict]] = {
    check.__name__: check
    for check in (
        *(collapse, low_rank, over_smoothing, unrelated, views_too_strong, views_too_weak),
        *(false_negatives, no_gain, heterophily, degree_bias, unfinished),
    )
}
NEED_LABELS = ("false_negatives", "no_gain", "heterophily", "degree_bias")


@memoised
def diagnose(evidence: Evidence) -> pd.DataFrame:
    too_small = _unknown(f"It needs a graph of {FEWEST_NODES} nodes.")
    verdicts = {
        name: check(evidence) if evidence.graph.num_nodes >= FEWEST_NODES else too_small
        for name, check in CHECKS.items()
    }
    table = pd.DataFrame(map(vars, verdicts.values()), pd.Index(list(verdicts), name="check"))
    return table.astype({"value": float, "reference": float})
