"""Scores over seeds: side by side, along a setting, and beside published figures."""

from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np
import pandas as pd

from gclviz.figures.style import (
    AMOUNT,
    BLUE,
    CLASS_COLOURS,
    GREY,
    INK,
    ORANGE,
    PAPER,
    Figure,
    Trace,
    axis,
    colourbar,
    cycled,
    figure,
    line,
    named_ticks,
    rule,
    short,
)
from gclviz.formatting import DIGITS, METRIC_TITLES, SCALES, spread_text
from gclviz.runs.comparisons import BASELINES
from gclviz.runs.summaries import Difference, written_like
from gclviz.settings import SPECS, as_text, listed

_VALIDATION = "#009e73"
_LABEL_LENGTH = 34
_SYMBOLS = (
    "circle",
    "square",
    "diamond",
    "triangle-up",
    "triangle-down",
    "cross",
    "x",
)  # for print


def _unit(score: str, metric: str) -> str:
    return "Test NMI" if score == "nmi" else f"{score.title()} {METRIC_TITLES[metric]}"


def _heading(score: str) -> str:
    return "NMI of k-means" if score == "nmi" else f"{score.title()} score"


def colours_of(labels: Iterable[str]) -> dict[str, str]:
    """Grey for the baselines."""
    labels = list(dict.fromkeys(labels))
    trained = [label for label in labels if label not in BASELINES]
    colours = dict(zip(trained, cycled(CLASS_COLOURS, len(trained)), strict=True))
    return {label: colours.get(label, GREY) for label in labels}


def _rows(labels: Iterable[str]) -> dict[str, Any]:
    """A y axis with a name on each row, from the top down."""
    labels = list(labels)
    ticks = named_ticks(labels, range=[len(labels) - 0.5, -0.5])
    return ticks | {"ticktext": [short(label, _LABEL_LENGTH) for label in labels]}


def error_bars(reach: Any, colour: str, width: int = 4) -> dict[str, Any]:
    array = np.nan_to_num(np.asarray(reach, float))
    return {"type": "data", "array": array, "color": colour, "thickness": 1.5, "width": width}


def _points(x: Any, y: Any, name: str, colour: str, marker: dict, **options: Any) -> Trace:
    x, y = np.asarray(x, float), np.asarray(y, float)
    return line(x, y, name, colour, mode="markers", marker=marker, hoverinfo="x") | options


def over_seeds(values: pd.DataFrame, title: str, unit: str, digits: str) -> Figure:
    """`values` has a row per seed and a column per configuration."""
    traces = []
    for at, (label, colour) in enumerate(colours_of(values.columns).items()):
        seeds = values[label].dropna()
        dots = {"size": 6, "opacity": 0.45}
        traces.append(_points(seeds, np.full(len(seeds), at + 0.2), "", colour, dots))
        bars = error_bars([seeds.std()], colour)
        traces.append(_points([seeds.mean()], [at], "", colour, {"size": 11}, error_x=bars))
    return figure(
        title,
        "Large dots are means, with one deviation either way. Small dots are seeds.",
        traces,
        xaxis=axis(unit, hoverformat=digits),
        yaxis=_rows(values.columns),
        showlegend=False,
    )


def _by_seed(table: pd.DataFrame, metric: str, score: str) -> pd.DataFrame:
    values = table.pivot(index="seed", columns="configuration", values=score)
    return values[table["configuration"].unique()] * SCALES[written_like(score, metric)]


def scores(table: pd.DataFrame, metric: str, score: str = "test") -> Figure:
    """`table` is a sweep's: a row per trial."""
    title, digits = f"{_heading(score)} over seeds", f".{DIGITS[written_like(score, metric)]}f"
    return over_seeds(_by_seed(table, metric, score), title, _unit(score, metric), digits)


def scores_by_colour(table: pd.DataFrame, metric: str, score: str) -> Figure:
    """`scores` upright, with the names in a legend that several panels can share."""
    values, traces = _by_seed(table, metric, score), []
    for at, (label, colour) in enumerate(colours_of(values.columns).items()):
        seeds, marker = values[label].dropna(), {"size": 11, "symbol": _SYMBOLS[at % len(_SYMBOLS)]}
        dots = {"size": 4, "opacity": 0.45}
        traces.append(
            _points(np.full(len(seeds), at + 0.3), seeds, "", colour, dots, hoverinfo="y")
        )
        options = {"error_y": error_bars([seeds.std()], colour), "hoverinfo": "y+name"}
        name = short(label, _LABEL_LENGTH)
        traces.append(_points([at], [seeds.mean()], name, colour, marker, **options))
    return figure(
        f"{_heading(score)} over seeds",
        "Large marks are means, with one deviation either way. Small dots are seeds.",
        traces,
        xaxis=axis(range=[-0.6, values.shape[1] - 0.3], showticklabels=False, showgrid=False),
        yaxis=axis(_unit(score, metric), hoverformat=".4~g"),
        showlegend=True,
    )


def differences(
    gaps: Mapping[str, Difference], reference: str, metric: str, score: str = "test"
) -> Figure:
    unit = "test NMI" if score == "nmi" else f"{score} {METRIC_TITLES[metric]}"
    metric = written_like(score, metric)
    traces, scale = [], SCALES[metric]
    for at, gap in enumerate(gaps.values()):
        colour = GREY if not gap.beyond_noise else BLUE if gap.mean > 0 else ORANGE
        bars = error_bars([scale * (gap.high - gap.mean)], colour)
        traces.append(_points([scale * gap.mean], [at], "", colour, {"size": 11}, error_x=bars))
    return figure(
        f"Difference from {short(reference, _LABEL_LENGTH)}, paired by seed",
        "A 95% interval that crosses 0 is grey: it could be seed noise.",
        traces,
        xaxis=axis(
            f"Difference in {unit.replace('%', 'points')}", hoverformat=f"+.{DIGITS[metric]}f"
        ),
        yaxis=_rows(gaps),
        shapes=[rule("x", 0)],
        showlegend=False,
    )


def _mean_curve(rows: pd.DataFrame, column: str) -> np.ndarray:
    """Epochs and means. Seeds keep different epochs, and the mean ends with the first to stop."""
    seeds = [each for _, each in rows.groupby("seed")]
    epochs = np.unique(rows["epoch"])
    epochs = epochs[epochs <= min(each["epoch"].max() for each in seeds)]
    values = [np.interp(epochs, each["epoch"], each[column]) for each in seeds]
    return np.stack([epochs, np.mean(values, axis=0)])


def curves(points: pd.DataFrame, column: str, colours: Mapping[str, str], metric: str) -> Figure:
    """`points` is `Sweep.curves`, and `column` its loss or its validation score."""
    scale, traces = SCALES[metric] if column == "validation" else 1, []
    for label, rows in points.dropna(subset=column).groupby("configuration", sort=False):
        # Broken where a stage ends, because the stages' values do not compare.
        stages = [_mean_curve(part, column) for _, part in rows.groupby("stage", sort=False)]
        x, y = np.hstack([np.column_stack([each, [np.nan] * 2]) for each in stages])
        style = {"marker": {"size": 4}}
        name = short(label, _LABEL_LENGTH)
        traces.append(line(x, y * scale, name, colours[label], mode="lines+markers", **style))
    title, how, unit = {
        "loss": ("Training loss", "Losses differ in scale, so compare shapes.", "Loss"),
        "validation": (
            "Validation score",
            "In pre-training, by a quick probe.",
            f"Validation {METRIC_TITLES[metric]}",
        ),
    }[column]
    return figure(
        f"{title} along the epochs",
        f"Means over seeds{', in the first fold' if metric == 'auc' else ''}. {how}",
        traces,
        xaxis=axis("Epoch", rangemode="tozero"),
        yaxis=axis(unit, hoverformat=".4~g"),
        showlegend=True,
    )


def _mean_line(
    x: Any, rows: pd.DataFrame, score: str, metric: str, name: str, colour: str, **options: Any
) -> Trace:
    mean, deviation = (SCALES[metric] * rows[n].to_numpy(float) for n in (score, f"{score}_std"))
    bars = error_bars(deviation, colour)
    return line(x, mean, name, colour, mode="lines+markers", error_y=bars, **options)


def along_setting(summary: pd.DataFrame, setting: str, metric: str, baseline: float) -> Figure:
    """`baseline` is propagation's mean test score."""
    x, label = np.arange(len(summary)), SPECS[setting].label
    ends, level = [-0.3, len(x) - 0.7], [SCALES[metric] * baseline] * 2
    traces = [
        _mean_line(x - 0.03, summary, "validation", metric, "Validation", _VALIDATION),
        _mean_line(x + 0.03, summary, "test", metric, "Test", BLUE),
    ]
    if np.isfinite(baseline):
        traces.append(line(ends, level, "Propagation, test", GREY, line={"dash": "dash"}))
    return figure(
        f"Score along {label}",
        "Means, with one deviation either way. Choose by the validation line.",
        traces,
        xaxis=named_ticks(map("{:g}".format, summary[setting]), range=ends) | axis(label),
        yaxis=axis(_capital(METRIC_TITLES[metric]), hoverformat=f".{DIGITS[metric]}f"),
    )


def along_lines(summary: pd.DataFrame, settings: list[str], score: str, metric: str) -> Figure:
    """Along the first of `settings`, with a line for each method and value of the others."""
    setting, *others = settings
    values = summary[setting].dropna().unique().tolist()
    values = sorted(values) if all(isinstance(each, int | float) for each in values) else values
    names = [
        f"{row['method']} {listed(row[others].dropna().map(_short_text).to_dict(), ' ')}".strip()
        for _, row in summary.iterrows()
    ]
    ends, traces, like = [-0.3, len(values) - 0.7], [], written_like(score, metric)
    colours = colours_of(names)
    for at, (name, colour) in enumerate(colours.items()):
        rows, label = summary[np.array(names) == name], short(name, _LABEL_LENGTH)
        if rows[setting].isna().all():  # a method that lacks the setting
            level = [SCALES[like] * rows[score].iloc[0]] * 2
            traces.append(line(ends, level, label, colour, line={"dash": "dash"}))
            continue
        x = np.array([values.index(each) for each in rows[setting]], float)
        x += min(0.06, 0.4 / len(colours)) * (
            at - (len(colours) - 1) / 2
        )  # or bars hide each other
        marker, order = {"size": 8, "symbol": _SYMBOLS[at % len(_SYMBOLS)]}, np.argsort(x)
        traces.append(
            _mean_line(x[order], rows.iloc[order], score, like, label, colour, marker=marker)
        )
    return figure(
        f"{_heading(score)} along {_label(setting)}",
        "Means over seeds, with one deviation either way.",
        traces,
        xaxis=named_ticks(map(_short_text, values), range=ends) | axis(_label(setting)),
        yaxis=axis(_unit(score, metric), hoverformat=f".{DIGITS[like]}f"),
    )


def _label(setting: str) -> str:
    """A user's function, such as `loss`, can be varied too."""
    return SPECS[setting].label if setting in SPECS else setting


def _short_text(value: Any) -> str:
    """A column with gaps holds k = 2 as 2.0."""
    return f"{value:g}" if isinstance(value, float) else as_text(value)


def _capital(words: str) -> str:
    return words[0].upper() + words[1:]


def heat_map(summary: pd.DataFrame, across: str, down: str, score: str, metric: str) -> Figure:
    means, deviations = (
        summary.pivot(index=down, columns=across, values=name) for name in (score, f"{score}_std")
    )
    cells = np.vectorize(spread_text)(means, deviations, written_like(score, metric))
    values = SCALES[written_like(score, metric)] * means.to_numpy(float)
    heatmap = {
        "type": "heatmap",
        "z": np.where(np.isfinite(values), values, np.array(None)).tolist(),
        "text": np.char.replace(cells, " ± ", "<br>± ").tolist(),
        "texttemplate": "%{text}",
        "textfont": {"color": INK, "size": 12},
        "colorscale": [[0, "rgba(79,155,203,0.06)"], [1, AMOUNT[1][1]]],
        "colorbar": colourbar(_unit(score, metric)),
        "hoverinfo": "skip",
        "xgap": 2,
        "ygap": 2,
    }
    how = f"For {'choosing' if score == 'validation' else 'reporting, never for choosing'}."
    return figure(
        f"{_heading(score)} over two settings",
        f"Mean ± deviation. The bluest is highest. {how}",
        [heatmap],
        xaxis=named_ticks(map(as_text, means.columns)) | axis(_label(across)),
        yaxis=named_ticks(map(as_text, means.index)) | axis(_label(down)),
    )


def along_inconsistency(summaries: pd.DataFrame) -> Figure:
    """`summaries` is `comparisons.along_inconsistency`."""
    traces, dashes = [], dict(zip(BASELINES, ("dash", "dot"), strict=True))
    for label, colour in colours_of(summaries["configuration"]).items():
        rows = summaries[summaries["configuration"] == label]
        style = {"dash": dashes.get(label, "solid")}
        eta = rows["eta"].to_numpy()
        traces.append(_mean_line(eta, rows, "test", "auc", label, colour, line=style))
    return figure(
        "Test AUC as inconsistency grows",
        "To the right, anomalies look more like normal nodes. Bars are one deviation over seeds.",
        traces,
        xaxis=axis("Inconsistency η, measured on the features", hoverformat=".3f"),
        yaxis=axis("Test AUC", hoverformat=".3f"),
    )


def beside_published(cells: pd.DataFrame, graph_title: str, metric: str) -> Figure:
    """`cells` holds one graph's rows of `reported.results`."""
    at, scale = np.arange(len(cells)), SCALES[metric]
    diamond = {"symbol": "diamond", "size": 10, "color": PAPER, "line": {"color": GREY, "width": 2}}
    traces = [
        _points(
            scale * cells[column],
            at + shift,
            name,
            colour,
            marker,
            error_x=error_bars(scale * cells[f"{column}_std"], colour, 0),
        )
        for column, shift, name, colour, marker in (
            ("published", -0.12, "Published, not measured here", GREY, diamond),
            ("measured", 0.12, "Measured by gclviz", BLUE, {"size": 10}),
        )
    ]
    return figure(
        f"Published beside measured, on {graph_title}",
        "The papers' protocols differ from gclviz's. A row with no blue dot was not run.",
        traces,
        xaxis=axis(f"Test {METRIC_TITLES[metric]}", hoverformat=f".{DIGITS[metric]}f"),
        yaxis=_rows(cells["row"]) | {"showgrid": True},
        showlegend=True,
    )
