"""What one training came to at each node, kept on disk so that any group can be scored later."""

from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from gclviz import container
from gclviz.analysis.mistakes import UNTESTED, mistakes_of
from gclviz.errors import GclvizError
from gclviz.files import atomic_write, home, writing_home
from gclviz.results.run import Run
from gclviz.runs.trials import guests_folder

MEASURES = ("validation", "test", "conflict")


def _paths(run_id: str) -> tuple[Path, Path]:
    return home() / "trials" / f"{run_id}.npz", guests_folder() / f"{run_id}.npz"


@dataclass(frozen=True, eq=False)
class Outcome:
    scores: dict[str, float]  # validation and test, over the whole graph
    # By measure: 1 where the node is right and 0 where wrong, or its total conflict. Else NaN.
    nodes: dict[str, np.ndarray]

    @classmethod
    def of(cls, run: Run) -> "Outcome":
        protocol, wrong = run.protocol, mistakes_of(run.protocol, run.results)
        validation = np.full(len(wrong), np.nan)
        if "predictions" in run.results:
            held_out = protocol.splits[0].validation
            validation[held_out] = (run.results["predictions"] == protocol.labels)[held_out]
        nodes = {
            "validation": validation.astype(np.float16),
            "test": np.where(wrong == UNTESTED, np.nan, 1 - wrong).astype(np.float16),
            "conflict": run.measure().nodes["total"].to_numpy(np.float32),
        }
        keys = {"validation": f"val_{protocol.metric}", "test": f"test_{protocol.metric}"}
        found = {name: run.metrics.get(key) for name, key in keys.items()}
        return cls({name: np.nan if v is None else v for name, v in found.items()}, nodes)

    def over(self, nodes: np.ndarray | None) -> dict[str, float]:
        """Each measure's mean over `nodes`, or the run's own scores for None."""
        means = {}
        for name, values in self.nodes.items():
            among = values if nodes is None else values[nodes]
            known = among[~np.isnan(among)]
            means[name] = float(known.mean(dtype=np.float64)) if len(known) else np.nan
        return means | (self.scores if nodes is None else {})

    @classmethod
    def stored(cls, run_id: str) -> "Outcome | None":
        """None for one that is not there, or whose file is damaged."""
        for path in _paths(run_id):
            with suppress(GclvizError), container.opened(path, path.name) as (header, arrays):
                return cls(header["scores"], {name: arrays[name] for name in MEASURES})
        return None

    def store(self, run_id: str, for_guests: bool) -> None:
        with writing_home(), atomic_write(_paths(run_id)[for_guests]) as file:
            container.write(file, {"scores": self.scores}, self.nodes)
