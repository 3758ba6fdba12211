"""Lesson 7: DGI's one summary against DCI's cluster summaries, as fraudsters blend in."""

from typing import Any

import numpy as np
import torch

from gclviz.analysis.memo import memoised
from gclviz.analysis.projection import pca_map
from gclviz.analysis.snapshot import directions
from gclviz.analysis.spread import feature_spread
from gclviz.figures.latex import wrapping_lines
from gclviz.figures.style import (
    CLUSTER_COLOURS,
    FAINT,
    GREY,
    HEAT,
    INK,
    PAPER,
    Trace,
    axis,
    cycled,
    line,
)
from gclviz.formatting import signed
from gclviz.graphs.features import dense
from gclviz.graphs.generated import Recipe
from gclviz.graphs.graph import Graph
from gclviz.lessons.drawing import (
    NEW_METHOD,
    PLAIN_METHOD,
    dots,
    map_of,
    picture,
    rings,
    segments,
    side_by_side,
)
from gclviz.lessons.scores import gap, leaders, score_table, verdict
from gclviz.lessons.step import SEED, Control, Lesson, SetUp, Slide, Step
from gclviz.lessons.training import Groups, Plan, Progress, Recording, generated, plan
from gclviz.ops.dense import unit
from gclviz.ops.device import to_numpy, to_tensor
from gclviz.ops.kmeans import cluster_means

DISGUISES, SWEPT, SEEDS = (0.0, 0.2, 0.4, 0.6, 0.8, 1.0), (0.0, 0.4, 0.8), 3
NORMAL, FRAUD = str(HEAT[0][1]), "#d6284b"
LINES = {"DGI": PLAIN_METHOD, "DCI": NEW_METHOD, "Raw features": GREY}


def recipe_of(seed: int, disguise: float) -> Recipe:
    return Recipe(300, 4, 0.9, 0.1, 0.6, disguise, 0.2, degree=2.0, features=32, seed=seed)


def _plan(
    method: str, seed: int, disguise: float, clusters: int = 1, later: int = 0, looks: int = 5
) -> Plan:
    chosen = {"epochs": 50, "recluster": 20, "clusters": clusters if method == "dci" else 1}
    return plan(recipe_of(seed, disguise), method, looks, seed=seed + later, **chosen)


def _both(seed: int, disguise: float, clusters: int) -> Groups:
    return (tuple(_plan(method, seed, disguise, clusters) for method in ("dgi", "dci")),)


def _with_baseline(seed: int, disguise: float, clusters: int) -> Groups:
    return (*_both(seed, disguise, clusters), (_plan("raw", seed, disguise),))


def _sweep(seed: int, clusters: int) -> Groups:
    """Seed by seed, so that the curves are whole early and then firm up."""
    return tuple(
        (_plan(method, seed, disguise, clusters, later, looks=1),)
        for later in range(SEEDS)
        for disguise in SWEPT
        for method in ("dgi", "dci", "raw")[: 2 if later else 3]
    )


def _people(graph: Graph, xy: np.ndarray, size: float, named: bool = True) -> list[Trace]:
    kinds = (("Normal", NORMAL, "circle"), ("Fraudster", FRAUD, "diamond"))
    return [
        dots(xy, np.flatnonzero(graph.labels == label), colour, size, name * named, symbol=symbol)
        for label, (name, colour, symbol) in enumerate(kinds)
    ]


def eta_of(seed: int, disguise: float) -> float:
    return feature_spread(generated(recipe_of(seed, disguise)))[2]


@memoised
def inconsistency(seed: int, disguise: float) -> Slide:
    def features(level: float) -> torch.Tensor:
        return unit(torch.tensor(dense(generated(recipe_of(seed, level)).x)))

    graph, plain = generated(recipe_of(seed, disguise)), features(0.0)
    assert graph.labels is not None
    means = cluster_means(plain, torch.tensor(graph.labels), 2)[0]
    across = unit(means[1:] - means[:1])[0]
    points = features(disguise)
    along = points @ across
    rest = pca_map(points - along[:, None] * across)[:, 0]
    where = picture(
        "The users' features",
        "Across: the direction in which undisguised fraudsters differ.",
        _people(graph, np.stack([along.numpy(), rest], axis=1), 9),
        xaxis=axis("← normal      fraudulent →", range=[-0.85, 0.85], showticklabels=False),
        yaxis=axis(visible=False),
    )
    etas = np.array([eta_of(seed, each) for each in DISGUISES])
    eta = eta_of(seed, disguise)
    curve = picture(
        "Inconsistency η",
        "At 0 the labels do not fit at all.",
        [
            line(DISGUISES, etas, "", INK, mode="lines+markers", hovertemplate="%{y:.3f}"),
            rings(np.array([[disguise, eta]]), [0], 22),
        ],
        xaxis=axis("Disguise"),
        yaxis=axis("η", zeroline=True),
        showlegend=False,
    )
    equation = (
        rf"\eta = -\operatorname*{{mean}}_i \frac{{b_i - a_i}}{{\max(a_i, b_i)}} = {eta:.3f}\qquad "
        r"\begin{aligned} a_i &: \text{mean distance to its own class}\\ "
        r"b_i &: \text{to the other class}\end{aligned}"
    )
    facts = {"eta_plain": signed(etas[0], 3), "eta_disguised": signed(etas[-1], 3)}
    return Slide([where, curve], equation, facts)


def _assignment(recording: Recording) -> np.ndarray:
    found = recording.last.assignment
    return np.zeros(recording.graph.num_nodes, np.int64) if found is None else found


def scatter_around(points: torch.Tensor, assignment: np.ndarray) -> float:
    """The mean squared distance from a node to the mean of its cluster."""
    assigned = to_tensor(assignment, points.device)
    means = cluster_means(points, assigned, int(assignment.max()) + 1)[0]
    return float((points - means[assigned]).square().sum(1).mean())


@memoised
def summaries(runs: Progress, clusters: int) -> Slide:
    titles = [
        "<b>DGI</b>: one summary",
        f"<b>DCI</b>: {clusters} summar{'ies' if clusters > 1 else 'y'}",
    ]
    panels, axes = side_by_side([[map_of(each.last)] for each in runs.recordings], titles)
    spokes, people, centres = [], [], []
    for number, (recording, (xy,)) in enumerate(zip(runs.recordings, panels, strict=True)):
        assignment = _assignment(recording)
        used = np.unique(assignment)
        means = to_numpy(cluster_means(torch.tensor(xy), torch.tensor(assignment), used[-1] + 1)[0])
        for cluster in used:
            members = xy[assignment == cluster]
            colour = cycled(CLUSTER_COLOURS, cluster + 1)[-1] if len(used) > 1 else GREY
            rays = segments(members, np.broadcast_to(means[cluster], members.shape), colour, 1)
            spokes.append(rays | {"opacity": 0.4})
        people += _people(recording.graph, xy, 7, named=not number)
        outline = {"color": PAPER, "width": 1.5}
        summary = dots(
            means, used, INK, 20, "Summary" if not number else "", symbol="star", line=outline
        )
        centres.append(summary | {"hovertemplate": "Summary %{customdata}<extra></extra>"})
    how = "A line joins each user to the mean that their summary is made from."
    maps = picture("The embeddings (PCA)", how, [*spokes, *people, *centres], **axes)
    dci = runs.recordings[1]
    assignment, labels = _assignment(dci), dci.run.protocol.labels
    sizes = np.bincount(assignment)
    equation = wrapping_lines(
        r"s_c = \sigma\big(\operatorname{mean}_{i\in c}\,h_i\big),\qquad |c| = "
        + r",\,".join(map(str, sorted(sizes[sizes > 0], reverse=True))),
        r"L_c = -\tfrac12\operatorname{mean}_{i\in c}\big[\log D(h_i,s_c) + "
        r"\log(1-D(\tilde h_i,s_c))\big]",
    )
    points = directions(dci.last)
    shares = np.bincount(assignment, labels)[sizes > 0] / sizes[sizes > 0]
    facts = {
        "around_one": f"{scatter_around(points, np.zeros_like(assignment)):.2f}",
        "around_own": f"{scatter_around(points, assignment):.2f}",
        "fewest": f"{shares.min():.0%}",
        "most": f"{shares.max():.0%}",
        "overall": f"{labels.mean():.0%}",
    }
    return Slide([maps], equation, facts)


@memoised
def suspects(runs: Progress) -> Slide:
    graph, traces, names = runs.recordings[0].graph, [], list(LINES)
    assert graph.labels is not None
    caught, count = [], int(graph.labels.sum())
    for row, recording in enumerate(runs.finished):
        order = np.argsort(-recording.run.anomaly_scores, kind="stable")
        is_fraud, ranks = graph.labels[order] == 1, np.arange(len(order)) + 1
        caught.append(int(is_fraud[:count].sum()))
        names[row] = f"<b>{recording.title}</b><br>AUC {recording.run.metrics['test_auc']:.3f}"
        for name, at, colour in (("Normal", ~is_fraud, FAINT), ("Fraudster", is_fraud, FRAUD)):
            bar: dict[str, Any] = {"type": "bar", "x": ranks[at], "y": np.full(at.sum(), 0.66)}
            bar |= {"base": row - 0.33, "width": 1, "name": name, "showlegend": not row}
            traces.append(bar | {"marker": {"color": colour}, "hoverinfo": "skip"})
    edge = {"type": "line", "x0": count + 0.5, "x1": count + 0.5, "y0": -0.45, "y1": 2.45}
    ranking = picture(
        "Every user, from the most suspicious to the least",
        f"A perfect detector has all {count} fraudsters left of the line.",
        traces,
        xaxis=axis("Rank", range=[0, graph.num_nodes + 1], showgrid=False),
        yaxis=axis(tickvals=[0, 1, 2], ticktext=names, range=[2.5, -0.5], showgrid=False),
        shapes=[edge | {"line": {"color": INK, "width": 2}}],
        barmode="overlay",
    )
    table = score_table(runs.recordings)
    equation = wrapping_lines(
        r"\text{AUC} = \Pr(\text{a fraudster outranks a normal user}),\text{ over ten folds}",
        r"\qquad ".join(
            rf"\text{{{name}}}\;{score:.3f}"
            for name, score in zip(table["configuration"], table["test"], strict=True)
        ),
    )
    facts = dict(zip(("dgi", "dci", "raw"), map(str, caught), strict=False))
    return Slide([ranking], equation, facts | {"fraudsters": str(count)})


@memoised
def growing(runs: Progress, seed: int) -> Slide:
    etas, tables = [eta_of(seed, each) for each in SWEPT], []
    for disguise in SWEPT:
        name = recipe_of(seed, disguise).name
        tables.append(score_table([each for each in runs.recordings if each.graph.name == name]))
    traces, nudge = [], 0.006 * np.ptp(etas)
    for (name, colour), side in zip(LINES.items(), (-1, 1, 0), strict=True):
        scores = [table["test"][table["configuration"] == name].to_numpy(float) for table in tables]
        means = np.array([each.mean() if len(each) else np.nan for each in scores])
        style = {"width": 3, "dash": "solid" if side else "dash"}
        traces.append(line(np.array(etas), means, name, colour, line=style, hoverinfo="skip"))
        xy = np.stack([np.repeat(etas, list(map(len, scores))), np.concatenate(scores)], axis=1)
        points = dots(xy + np.array([side * nudge, 0]), range(len(xy)), colour, 11, opacity=0.8)
        traces.append(points | {"hovertemplate": "%{y:.3f}<extra></extra>"})
    margin = 0.08 * np.ptp(etas)
    ticks = [f"η = {signed(e, 2)}<br>disguise {d:g}" for e, d in zip(etas, SWEPT, strict=True)]
    curves = picture(
        "Detection as inconsistency grows",
        f"A dot is one run, and a solid line the mean of {SEEDS} seeds. An AUC of 0.5 is guessing.",
        traces,
        xaxis=axis(tickvals=etas, ticktext=ticks, range=[min(etas) - margin, max(etas) + margin]),
        yaxis=axis("Test AUC", range=[0.45, 1.02]),
        showlegend=True,
    )
    gaps, facts = [gap(table, "DCI", "DGI") for table in tables], {}
    cells = [rf"{g.mean:+.3f} \pm {g.high - g.mean:.3f}" if g else r"\dots" for g in gaps]
    equation = (
        r"\begin{array}{lccc}\eta & "
        + " & ".join(f"{eta:.2f}" for eta in etas)
        + r"\\ \text{DCI} - \text{DGI, 95\%} & "
        + " & ".join(cells)
        + r"\end{array}"
    )
    if gaps[0] and gaps[-1]:
        facts = {"gap_plain": signed(gaps[0].mean, 3), "gap_disguised": signed(gaps[-1].mean, 3)}
        facts["verdict"] = verdict(gaps[-1], "DCI", "DGI")
        facts["best"] = leaders(tables[-1].groupby("configuration")["test"].mean(), 3)
    return Slide([curves], equation, facts)


def _set_up(seed: int, disguise: float, clusters: int) -> SetUp:
    return SetUp(_both(seed, disguise, clusters)[0], "anomalies")


LESSON = Lesson(
    "fraud",
    {
        "seed": SEED,
        "disguise": Control("Disguise", DISGUISES, 0.4, "disguise"),
        "clusters": Control("DCI's clusters", (1, 2, 4, 8), 4),
    },
    (
        Step("inconsistency", inconsistency, ("disguise",), widths=(3, 2)),
        Step("summaries", summaries, ("clusters", "disguise"), _both, widths=(1,)),
        Step("suspects", suspects, ("disguise", "clusters"), _with_baseline, widths=(1,)),
        Step("growing", growing, ("clusters",), _sweep, widths=(1,)),
    ),
    _set_up,
)
