"""Which class a detector's scores look for, for whatever is read away from the dashboard."""

from gclviz.analysis.anomalies import Detection
from gclviz.results.run import Run


def anomalous_class(run: Run) -> str | None:
    if "anomaly_scores" not in run.results:
        return None
    return run.graph.class_names[Detection(run.graph, run.results).bad_class]


def anomaly_note(run: Run) -> str:
    name = anomalous_class(run)
    return "" if name is None else f"The anomalous class is “{name}”."
