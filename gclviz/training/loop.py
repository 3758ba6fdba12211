"""The one training loop. It advances an epoch at a time, so a caller can pause, step or save it."""

import math
import statistics
import time
import uuid
from dataclasses import replace

import numpy as np
import torch

from gclviz import presets
from gclviz.analysis.evaluation import baselines
from gclviz.analysis.snapshot import Snapshot
from gclviz.container import prefixed, section
from gclviz.errors import GclvizError
from gclviz.methods.base import build_method
from gclviz.nn.mixture import USUAL_MIX, Mixture
from gclviz.ops.device import describe_device, memory_errors, to_numpy
from gclviz.results.run import Run
from gclviz.training import recording
from gclviz.training.memory import find_memory
from gclviz.training.mixing import choose_mix, in_words
from gclviz.training.plan import PRETRAINING, plan_of
from gclviz.training.stages import FineTuning, Stage, copy_of, pretraining

_MEMORY_ADVICE = "Try narrower layers (hidden, head), a smaller k, or device='cpu'."
_UNTRAINED = "untrained_"

_LOOKS_PER_COSINE = 3  # one costs about as much as an epoch


class Trainer:
    """Fills in a new `Run`. With `record=False` it only scores it, as a sweep needs.

    `score_start` also scores the same model before training, by the linear probe.
    """

    def __init__(self, run: Run, record: bool = True, score_start: bool = True) -> None:
        if not run.info.is_runnable:
            raise GclvizError("This run was trained by code that is not here, so it cannot go on.")
        if run.graph.num_edges == 0:
            raise GclvizError("The graph has no edges, so there are no messages to pass.")
        self.run, self.record, self.plan = run, record, plan_of(run)
        find_memory(run.graph, run.info, run.settings)
        started = time.perf_counter()
        with memory_errors(_MEMORY_ADVICE):
            self.method = build_method(run.info, run.graph, run.settings)
        self.position = self.looks = 0
        self.stage: Stage | None = None
        self.logits: list[np.ndarray] = []  # of each split that has finished
        self.test_logits: dict[str, np.ndarray] = {}  # of each fold, by epoch
        self.origin: dict[str, torch.Tensor] = {}
        self.seconds = time.perf_counter() - started
        self._describe()
        self.score_start = score_start

    @property
    def untrained(self) -> dict[str, float | None]:
        """Kept in the run, so that a resumed one has them already."""
        return {n: v for n, v in self.run.metrics.items() if n.startswith(_UNTRAINED)}

    def _keep_as_untrained(self, scores: dict[str, float | None]) -> None:
        self.run.metrics = self.run.metrics | {_UNTRAINED + n: v for n, v in scores.items()}

    def _describe(self) -> None:
        run, context = self.run, self.method.context
        run.device = f"{describe_device(context.device)}, {str(context.dtype).split('.')[1]}"
        notes = [*run.notes, *self.method.notes, *run.protocol.notes]
        if run.settings.preset == "paper":
            notes.append(presets.provenance(run.info.like or run.method, run.graph))
        weighted = run.graph.weights is not None or run.info.has("structure")
        if weighted and not self.method.encoder.reads_weights:
            notes.append("This encoder does not read edge weights.")
        run.notes = list(dict.fromkeys(notes))  # a resumed run has most of them already

    @property
    def progress(self) -> float:
        within = self.stage.done / self.stage.epochs if self.stage else 0
        return min(1, (self.position + within) / max(1, len(self.plan)))

    @property
    def seconds_left(self) -> float | None:
        """At the pace so far, and if no stage stops early. None until there is a pace."""
        done = self.progress
        return self.seconds * (1 - done) / done if self.run.epoch > 2 else None

    def step(self) -> bool:
        """Train one epoch, or score the run after the last. False once there is nothing left."""
        if self.run.status != "training":
            return False
        started = time.perf_counter()
        with memory_errors(_MEMORY_ADVICE, self._let_go):
            if self.position == len(self.plan):
                self.finish()
                return False
            self._epoch(self.stage or self._begin())
        self.seconds += time.perf_counter() - started
        return True

    def _let_go(self) -> None:
        """The error keeps this trainer alive for as long as anyone holds it."""
        self.stage, self.origin = None, {}
        del self.method

    def _build(self) -> Stage:
        planned, protocol = self.plan[self.position], self.run.protocol
        if planned.split is not None and self.run.info.has("labels"):
            self.method.learn_from(planned.split.train, protocol.labels[planned.split.train])
        if not planned.tunes:
            return pretraining(planned.name, self.method)
        assert planned.split is not None
        traced = protocol.anomaly and not self.record  # it would bloat a run that is stored
        return FineTuning(planned.name, self.method, protocol, planned.split, traced)

    def _begin(self) -> Stage:
        if self.plan[self.position].fresh:
            self.origin = self.origin or copy_of(self.method.state_dict())
            self.method.load_state_dict(self.origin)
        self.stage = self._build()
        self.stage.prepare()
        if self.position == 0:
            self.run.rows.append({"epoch": 0, "stage": self.stage.name})
            self._look_at_start(self.stage)
        return self.stage

    def _look_at_start(self, stage: Stage) -> None:
        if not (self.record or self.score_start):
            return
        extras = self.record and stage.uses_method_loss
        start = recording.take_snapshot(self.method, 0, stage.name, extras)
        if self.score_start:
            started = time.perf_counter()
            scored = start
            if mixture := self._choose_mix():  # the null gets the same choice as the trained model
                scored = recording.take_snapshot(self.method, 0, stage.name, extras=False)
                mixture.use(USUAL_MIX)
            self._keep_as_untrained(self.run.protocol.frozen(scored.embeddings)[0])
            self.seconds -= time.perf_counter() - started  # it is no part of training
        self.observe(start)

    def _choose_mix(self) -> Mixture | None:
        """Not for anomalies: one fold's validation nodes are the other folds' test nodes."""
        encoder, protocol = self.method.encoder, self.run.protocol
        if not isinstance(encoder, Mixture) or protocol.anomaly or not protocol.splits:
            return None
        encoder.use(choose_mix(encoder, self.method.context.exact, protocol))
        return encoder

    def _epoch(self, stage: Stage) -> None:
        run, started = self.run, time.perf_counter()
        row = {"epoch": run.epoch + 1, "stage": stage.name, **stage.epoch()}
        if not math.isfinite(row["loss"]):  # type: ignore[arg-type]
            raise recording.diverged(f"at epoch {row['epoch']}")
        run.rows.append(row | {"seconds": time.perf_counter() - started})
        if stage.finished and isinstance(stage, FineTuning):
            self.logits.append(stage.conclude())
            if stage.test_logits:
                self.test_logits[f"test_logits/{len(self.logits) - 1}"] = np.stack(
                    stage.test_logits
                )
            if run.protocol.anomaly:  # folds show as they finish
                metrics, run.results = run.protocol.results(self.logits)
                run.metrics = metrics | self.untrained
        if stage.finished and (mixture := self._choose_mix()):
            run.notes = [*run.notes, f"Validation nodes chose the mix: {in_words(mixture.mix)}."]
        looks = recording.looks_per_stage(run.graph)
        if self._is_shown and (stage.finished or stage.done % -(-stage.epochs // looks) == 0):
            self.observe()
        if stage.finished:
            self.position, self.stage = self.position + 1, None

    @property
    def _is_shown(self) -> bool:
        """Folds repeat one experiment, so only the first is watched."""
        split = self.plan[self.position].split
        return split is None or split is self.run.protocol.splits[0]

    def observe(self, snapshot: Snapshot | None = None) -> None:
        """Measure the model as it is now. Nothing here draws from the run's random stream."""
        run, stage = self.run, self.stage
        if not self.record or stage is None or "conflict" in run.rows[-1]:
            return
        snapshot = snapshot or recording.take_snapshot(
            self.method, run.epoch, stage.name, stage.uses_method_loss
        )
        probe = not isinstance(stage, FineTuning)
        run.rows[-1] = run.rows[-1] | recording.live_measures(
            run, snapshot, self.method.context.exact.graph, probe
        )
        is_due = stage.finished or self.looks % _LOOKS_PER_COSINE == 0
        if is_due and "subgraphs" not in run.info.groups:  # there, one costs more than the training
            run.rows[-1] = run.rows[-1] | recording.view_measures(self.method, snapshot)
        self.looks += 1
        run.snapshots = recording.with_snapshot(run.snapshots, snapshot)

    def finish(self) -> None:
        run, method, started = self.run, self.method, time.perf_counter()
        stage, epoch = self.plan[-1].name if self.plan else "Untrained", run.epoch
        own_loss = run.settings.scheme in ("frozen", "multitask")
        if run.protocol.anomaly and self.origin and self.plan[0].split is None:
            # Ten fine-tuned encoders have no one embedding. The pre-trained one is what they share.
            method.load_state_dict(self.origin)
            stage, own_loss, epoch = PRETRAINING, True, run.settings.epochs
            run.frames = run.until(epoch).frames
        if run.snapshots and run.snapshot().epoch == epoch:
            # Under a new token, or views would keep what they cached of the unfinished run.
            final = replace(run.snapshot(), token=uuid.uuid4().hex)
        else:
            final = recording.take_snapshot(method, epoch, stage, own_loss)
        run.snapshots = recording.with_snapshot(run.snapshots, final)
        run.weights = {name: to_numpy(value).copy() for name, value in method.state_dict().items()}
        protocol = run.protocol
        metrics, run.results = (
            protocol.results(self.logits) if self.logits else protocol.frozen(run.embeddings)
        )
        run.results = run.results | self.test_logits
        if self.score_start and not self.plan:
            self._keep_as_untrained(metrics)
        first = [row["seconds"] for row in run.rows[1:] if row["stage"] == run.rows[0]["stage"]]
        metrics |= {
            "train_seconds": self.seconds + time.perf_counter() - started,
            "epoch_seconds": statistics.median(first) if first else 0.0,
            "epochs": run.epoch,
        }
        if self.record:
            run.augmented = recording.augmented_pair(method, own_loss)
            metrics |= baselines(protocol)
        run.metrics, run.status = metrics | self.untrained, "finished"

    def checkpoint(self) -> dict[str, np.ndarray]:
        """All that `restore` needs, beside the run itself, to go on as if nothing had happened."""
        state = {"generator": self.method.generator.get_state()}
        parts = {"method": self.method.state_dict(), "origin": self.origin}
        for prefix, part in (parts | {"stage": self.stage.state() if self.stage else {}}).items():
            state |= prefixed(prefix, part)
        arrays = {name: value.detach().cpu().numpy().copy() for name, value in state.items()}
        arrays |= {f"logits/{number}": each for number, each in enumerate(self.logits)}
        return arrays | {"position": np.array(self.position), "seconds": np.array(self.seconds)}

    def restore(self, arrays: dict[str, np.ndarray]) -> None:
        state = {name: torch.from_numpy(value.copy()) for name, value in arrays.items()}
        self.position, self.seconds = int(state["position"]), float(state["seconds"])
        self.logits, self.origin = (
            list(section("logits", arrays).values()),
            section("origin", state),
        )
        self.method.load_state_dict(section("method", state))
        if "stage/done" in state:
            self.stage = self._build()
            self.stage.restore(section("stage", state))
        generator = self.method.generator
        if state["generator"].shape == generator.get_state().shape:
            generator.set_state(state["generator"])
        else:  # each kind of device has a generator of its own
            generator.manual_seed(self.run.settings.seed + self.run.epoch)
            self.run.notes.append(
                f"Resumed at epoch {self.run.epoch} on another kind of device, with new random "
                "draws from there on."
            )
