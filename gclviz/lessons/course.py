"""The lessons, in order."""

from gclviz.lessons import clusters, conflicts, forces, fraud, race, rewiring, temperature
from gclviz.lessons.step import Board, Step, Values, call
from gclviz.lessons.training import train

_MODULES = (forces, conflicts, temperature, rewiring, race, clusters, fraud)
LESSONS = {module.LESSON.key: module.LESSON for module in _MODULES}


def finished_board(step: Step, values: Values) -> Board:
    """What the step shows once its training is over. This waits for it."""
    runs = train(call(step.trains, values)) if step.trains else None
    return call(step.draw, {**values, "runs": runs})
