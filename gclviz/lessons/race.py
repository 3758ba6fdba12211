"""Lesson 5: GRACE and ReGCL from the same seeds, on a graph of chosen homophily."""

from typing import Any

import numpy as np

from gclviz.analysis.evaluation import Protocol
from gclviz.analysis.layout import layout_of
from gclviz.analysis.memo import memoised
from gclviz.analysis.snapshot import Snapshot
from gclviz.figures.colouring import by_class
from gclviz.figures.latex import wrapping_lines
from gclviz.figures.style import FAINT, GREY, INK, STATUS_COLOURS, Figure, Trace, axis, line
from gclviz.formatting import signed
from gclviz.graphs.generated import Recipe
from gclviz.graphs.graph import Graph
from gclviz.lessons.drawing import (
    NEW_METHOD,
    PLAIN_METHOD,
    dots,
    film,
    links,
    maps_of,
    picture,
    side_by_side,
    square,
)
from gclviz.lessons.scores import gap, leaders, score_table, verdict
from gclviz.lessons.step import SEED, Control, Lesson, SetUp, Slide, Step, setting
from gclviz.lessons.training import Group, Groups, Progress, plan

SEEDS, EPOCHS = 5, 24
RIVALS = {"GRACE": PLAIN_METHOD, "ReGCL": NEW_METHOD}
BASELINES = {"Raw features": GREY, "Propagation": GREY}


def _pair(
    methods: tuple[str, str], seed: int, homophily: float, tau: float = 0, later: int = 0
) -> Group:
    recipe = Recipe(240, 3, homophily, noise=0.75, degree=4.0, features=96, seed=seed)
    looks = 1 if later else EPOCHS // 3  # only the first seed's training is shown
    chosen: dict[str, Any] = {"seed": seed + later, "epochs": EPOCHS, "learning_rate": 0.016}
    chosen["tau"] = tau  # which the baselines lack
    return tuple(plan(recipe, method, looks, **chosen) for method in methods)


def _untrained(seed: int, homophily: float) -> Groups:
    return (_pair(("raw", "propagation"), seed, homophily),)


def _once(seed: int, homophily: float, tau: float) -> Groups:
    return (_pair(("grace", "regcl"), seed, homophily, tau), *_untrained(seed, homophily))


def _every_seed(seed: int, homophily: float, tau: float) -> Groups:
    methods = ("raw", "propagation"), ("grace", "regcl")
    return tuple(
        _pair(each, seed, homophily, tau, later) for later in range(SEEDS) for each in methods
    )


def _by_class(graph: Graph, xy: np.ndarray, size: float) -> list[Trace]:
    classes = by_class(graph)
    return [
        dots(xy, np.flatnonzero(classes.codes == code), classes.colours[code], size)
        for code in range(graph.num_classes)
    ]


def _chance(graph: Graph) -> dict:
    level, style = 100 / graph.num_classes, {"color": GREY, "width": 1.5, "dash": "dot"}
    across = {"type": "line", "xref": "paper", "x0": 0, "x1": 1, "y0": level, "y1": level}
    return across | {"line": style}


@memoised
def track(runs: Progress) -> Slide:
    graph, table = runs.recordings[0].graph, score_table(runs.recordings)
    assert graph.labels is not None
    xy, inside = layout_of(graph), np.equal(*graph.labels[graph.edges].T)
    traces = [
        links(xy, graph.edges[inside], GREY, 1, "Inside a class") | {"opacity": 0.6},
        links(xy, graph.edges[~inside], STATUS_COLOURS["dropped"], 1, "Between classes")
        | {"opacity": 0.5},
        *_by_class(graph, xy, 8),
    ]
    how = "A node's colour is its class. Neither model will see it."
    where = picture("The graph", how, traces, **square(xy, 0.03, stretch=True))
    bar = {
        "type": "bar",
        "x": list(table["configuration"]),
        "y": 100 * table["test"].to_numpy(float),
    }
    labels = {"texttemplate": "%{y:.0f}%", "textposition": "outside", "cliponaxis": False}
    bars = picture(
        "With no training at all",
        "The dotted line is guessing.",
        [bar | labels | {"marker": {"color": GREY}, "hoverinfo": "skip", "width": 0.6}],
        xaxis=axis(),
        yaxis=axis("Test accuracy, %", range=[0, 108]),
        shapes=[_chance(graph)],
    )
    equation = (
        r"\text{homophily} = \frac{\text{edges inside a class}}{\text{all edges}} = "
        rf"\frac{{{inside.sum()}}}{{{len(inside)}}} = {inside.mean():.2f}"
    )
    facts = {"homophily": f"{inside.mean():.2f}"}
    facts |= dict(zip(("raw", "propagation"), (f"{s:.0%}" for s in table["test"]), strict=False))
    return Slide([where, bars], equation, facts)


@memoised
def _validation(protocol: Protocol, snapshot: Snapshot) -> float:
    split = protocol.splits[0]
    return protocol.validate(protocol.probe(snapshot.embeddings, split, quick=True), split)


@memoised
def once(runs: Progress) -> Slide:
    rivals, graph = runs.recordings[:2], runs.recordings[0].graph
    epochs = np.array([each.epoch for each in rivals[0].snapshots])
    titles = [f"<b>{each.title}</b>" for each in rivals]
    panels, axes = side_by_side([maps_of(each) for each in rivals], titles)
    frames = {
        f"Epoch {epoch}": [t for maps in panels for t in _by_class(graph, maps[at], 7)]
        for at, epoch in enumerate(epochs)
    }
    maps = film("The embeddings as they train (PCA)", "Colour is class.", frames, **axes)
    curves = []
    for recording, colour in zip(rivals, RIVALS.values(), strict=True):
        scores = [100 * _validation(recording.run.protocol, each) for each in recording.snapshots]
        style = {"mode": "lines+markers", "hovertemplate": "%{y:.0f}%"}
        curves.append(line(epochs, np.array(scores), recording.title, colour, **style))
    for recording in runs.finished[3:]:
        level = 100 * _validation(recording.run.protocol, recording.last)
        curves.append(
            line(epochs[[0, -1]], [level] * 2, recording.title, GREY, line={"dash": "dash"})
        )
    validation = picture(
        "Validation accuracy",
        "Of a quick linear probe.",
        curves,
        xaxis=axis("Epoch", range=[-1, rivals[0].run.settings.epochs + 1]),
        yaxis=axis(range=[15, 102], ticksuffix="%"),
    )
    table = score_table(runs.recordings)
    names = ("grace", "regcl", "raw", "propagation")
    facts = dict(zip(names, (f"{score:.1%}" for score in table["test"]), strict=False))
    facts["test_nodes"] = str(len(rivals[0].run.protocol.splits[0].test))

    def loss(at: int) -> str:
        rows = rivals[at].run.rows[1 : epochs[-1] + 1]
        return rf":\; {rows[0]['loss']:.2f} \to {rows[-1]['loss']:.2f}" if rows else ""

    equation = wrapping_lines(
        r"L_\text{GRACE} = \operatorname{mean}\,(\log Z_i - u_i\cdot v_i/\tau)"
        r",\text{ on the views' edges}" + loss(0),
        r"L_\text{ReGCL} = \operatorname{mean}\,(\log Z_i^\alpha - u_i\cdot v_i/\tau)"
        r",\text{ on learned edges}" + loss(1),
    )
    return Slide([maps, validation], equation, facts)


def _gaps(gaps: np.ndarray, interval: tuple[float, float, float] | None) -> Figure:
    xy = np.stack([np.arange(len(gaps)), gaps], axis=1)
    traces = [dots(xy, range(len(gaps)), GREY, 12) | {"hovertemplate": "%{y:+.1f}<extra></extra>"}]
    if interval is not None:
        low, mean, high = interval
        bar = line([SEEDS + 0.3] * 2, [low, high], "", INK, line={"width": 4}, hoverinfo="skip")
        middle = dots(np.array([[SEEDS + 0.3, mean]]), [0], INK, 16, symbol="diamond")
        traces += [bar, middle | {"hovertemplate": "%{y:+.1f}<extra></extra>"}]
    reach = 1.15 * np.abs([5, *gaps, *(interval or ())]).max()
    ticks: dict[str, Any] = {
        "tickvals": [SEEDS / 2 - 0.5, SEEDS + 0.3],
        "ticktext": ["Each seed", "Mean"],
    }
    return picture(
        "ReGCL minus GRACE",
        "The bar is the 95% interval.",
        traces,
        xaxis=axis(range=[-0.7, SEEDS + 1.2], showgrid=False, **ticks),
        yaxis=axis("Points of accuracy", range=[-reach, reach], zeroline=True, zerolinewidth=2),
        showlegend=False,
    )


@memoised
def seeds(runs: Progress) -> Slide:
    table, colours = score_table(runs.recordings), BASELINES | RIVALS
    scores = 100 * table.pivot(index="seed", columns="configuration", values="test").astype(float)
    scores = scores.reindex(columns=list(colours))
    nudge, traces = (np.arange(len(scores)) - (SEEDS - 1) / 2) * 0.07, []
    for shift, row in zip(nudge, scores[list(RIVALS)].to_numpy(), strict=True):
        traces.append(line(np.array([2, 3]) + shift, row, "", FAINT, hoverinfo="skip"))
    for at, (name, colour) in enumerate(colours.items()):
        xy = np.stack([at + nudge, scores[name]], axis=1)
        points = dots(xy, range(len(xy)), colour, 12)
        traces.append(points | {"hovertemplate": "%{y:.1f}%<extra></extra>"})
    ticks: dict[str, Any] = {
        "tickvals": list(range(len(colours))),
        "ticktext": list(colours),
        "tickangle": 0,
    }
    spread = picture(
        f"Test accuracy over {SEEDS} seeds",
        "A dot is one run. Lines join runs that share a seed.",
        traces,
        xaxis=axis(range=[-0.5, len(colours) - 0.5], showgrid=False, **ticks),
        yaxis=axis(ticksuffix="%"),
        showlegend=False,
    )
    found = gap(table, "ReGCL", "GRACE")
    interval = (100 * found.low, 100 * found.mean, 100 * found.high) if found else None
    gaps = (scores["ReGCL"] - scores["GRACE"]).dropna().to_numpy()
    equation, facts = r"\bar d \pm t_{0.975}\,\frac{s_d}{\sqrt n}", {}
    if found and interval:
        equation += rf" = {interval[1]:+.1f} \pm {interval[2] - interval[1]:.1f}"
        equation += rf"\text{{ points}},\quad n = {found.seeds}"
        facts = {
            name: signed(v, 1) for name, v in zip(("low", "gap", "high"), interval, strict=True)
        }
        facts["verdict"] = verdict(found, "ReGCL", "GRACE")
        facts |= {"best": leaders(scores.mean(), 1), "best_score": f"{scores.mean().max():.1f}%"}
    return Slide([spread, _gaps(gaps, interval)], equation, facts)


def _set_up(seed: int, homophily: float, tau: float) -> SetUp:
    return SetUp(_once(seed, homophily, tau)[0], "train")


LESSON = Lesson(
    "race",
    {
        "seed": SEED,
        "homophily": Control("Homophily", (0.1, 0.35, 0.6, 0.8, 0.95), 0.8, "homophily"),
        "tau": setting("tau", (0.05, 0.1, 0.2, 0.5, 1.0), 0.2),
    },
    (
        Step("track", track, ("homophily",), _untrained, widths=(3, 2)),
        Step("once", once, ("homophily", "tau"), _once, widths=(2, 1)),
        Step("seeds", seeds, ("homophily", "tau"), _every_seed, widths=(3, 2)),
    ),
    _set_up,
)
