"""The stages that a run is made of: the method's own loss, and cross-entropy on labels."""

from collections.abc import Iterable
from typing import Any

import numpy as np
import torch
import torch.nn.functional as F
from torch import Tensor, nn

from gclviz.analysis.evaluation import Protocol
from gclviz.container import prefixed, section
from gclviz.graphs.splits import Split
from gclviz.methods.base import Method
from gclviz.nn.adam import Adam
from gclviz.nn.inputs import View
from gclviz.nn.layers import Linear, widened
from gclviz.ops.device import to_numpy, to_tensor


def copy_of(state: dict[str, Any]) -> dict[str, Tensor]:
    return {name: value.detach().clone() for name, value in state.items()}


class Stage:
    """Some epochs of Adam on one loss."""

    uses_method_loss = True

    def __init__(
        self, name: str, method: Method, model: nn.Module, rate: float, epochs: int
    ) -> None:
        self.name, self.method, self.model, self.epochs = name, method, model, epochs
        self.done = 0
        self.optimizer = Adam(model, rate, method.settings.weight_decay)

    @property
    def finished(self) -> bool:
        return self.done >= self.epochs

    def prepare(self) -> None:
        """Leave the model ready to be looked at, and ready for its next epoch."""
        self.model.eval()
        if self.uses_method_loss:
            with torch.no_grad():
                self.method.before_epoch(self.done)

    def epoch(self) -> dict[str, float]:
        self.model.train()
        record = self._train()
        self.done += 1
        self.prepare()
        return record

    def _train(self) -> dict[str, float]:
        return {"loss": self._descend(self.method.losses())}

    def _descend(self, losses: Iterable[Tensor]) -> float:
        values = []
        for loss in losses:
            loss.backward()
            self.optimizer.step()
            values.append(loss.detach())
        return float(torch.stack(values).mean())

    def state(self) -> dict[str, Tensor]:
        return {
            "done": torch.tensor(self.done, device="cpu"),
            **prefixed("model", self.model.state_dict()),
            **prefixed("adam", self.optimizer.state),
        }

    def restore(self, state: dict[str, Tensor]) -> None:
        self.done = int(state["done"])
        self.model.load_state_dict(section("model", state))
        for name, value in section("adam", state).items():
            self.optimizer.state[name].copy_(value)


def pretraining(name: str, method: Method) -> Stage:
    return Stage(name, method, method, method.settings.learning_rate, method.settings.epochs)


class FineTuning(Stage):
    """The encoder and a linear classifier, stopped early and rolled back by validation.

    `traced` keeps the test nodes' logits at every epoch. Their labels are not read.
    """

    def __init__(
        self, name: str, method: Method, protocol: Protocol, split: Split, traced: bool = False
    ) -> None:
        settings, device = method.settings, method.context.device
        self.classifier = Linear(method.encoder.width, protocol.graph.num_classes, method.generator)
        model = nn.ModuleDict({"method": method, "classifier": self.classifier})
        super().__init__(name, method, model, settings.finetune_rate, settings.finetune_epochs)
        self.uses_method_loss = settings.scheme == "multitask"
        self.protocol, self.split, self.traced = protocol, split, traced
        self.test_logits: list[np.ndarray] = []
        self.train_nodes = to_tensor(split.train, device)
        self.train_labels = to_tensor(protocol.labels[split.train], device)
        sizes = self.train_labels.bincount(minlength=protocol.graph.num_classes)
        self.class_weights = 1 / sizes.clamp(min=1) if settings.balance else None
        self.average = copy_of(dict(model.named_parameters())) if settings.averaging else {}
        self.best, self.best_score, self.best_epoch = copy_of(model.state_dict()), -1.0, 0

    @property
    def finished(self) -> bool:
        return super().finished or self.done - self.best_epoch > self.method.settings.patience

    def _logits(self, view: View) -> Tensor:
        return widened(self.classifier(self.method.embed(view)))

    def _smoothed(self, logits: Tensor) -> np.ndarray:
        graph = self.method.context.whole.graph
        return to_numpy(graph.smooth(logits.detach(), self.method.settings.smoothing))

    def _judge(self, logits: Tensor) -> float:
        """The validation score of the model as it is, which is kept if it is the best so far."""
        smoothed = self._smoothed(logits)
        score = self.protocol.validate(smoothed, self.split)
        if self.traced:
            self.test_logits.append(smoothed[self.split.test])
        if score > self.best_score:
            self.best, self.best_score = copy_of(self.model.state_dict()), score
            self.best_epoch = self.done
        return score

    @torch.no_grad()
    def _judge_apart(self, view: View) -> float:
        """Without dropout, and with the averaged weights in place of the live ones."""
        live = {name: p for name, p in self.model.named_parameters() if name in self.average}
        held = copy_of(live)
        for name, parameter in live.items():
            parameter.copy_(self.average[name].lerp_(parameter, 1 - self.method.settings.averaging))
        self.model.eval()
        score = self._judge(self._logits(view))
        self.model.train()
        for name, parameter in live.items():
            parameter.copy_(held[name])
        return score

    def _train(self) -> dict[str, float]:
        view = self.method.context.whole
        # The score is that of the weights before this step. Where it can, one pass serves both.
        if self.method.encoder.is_random or self.average:
            score, logits = self._judge_apart(view), self._logits(view)
        else:
            score = self._judge(logits := self._logits(view))
        trained = logits.index_select(0, self.train_nodes)
        usual = F.cross_entropy(trained, self.train_labels, self.class_weights)
        loss = self.method.label_loss(logits, usual)
        if self.uses_method_loss:
            loss = loss + self.method.loss()
        record = {"loss": self._descend([loss]), "validation": score}
        with torch.no_grad():
            return record | self.method.after_label_epoch()

    @torch.no_grad()
    def conclude(self) -> np.ndarray:
        """Go back to the best epoch, and return every node's logits there."""
        self.model.load_state_dict(self.best)
        return self._smoothed(self._logits(self.method.context.exact))

    def state(self) -> dict[str, Tensor]:
        marks = torch.tensor([self.best_score, self.best_epoch], dtype=torch.float64, device="cpu")
        kept = prefixed("best", self.best) | prefixed("average", self.average)
        return super().state() | kept | {"marks": marks}

    def restore(self, state: dict[str, Tensor]) -> None:
        super().restore(state)
        self.best = section("best", state)
        for name, value in section("average", state).items():
            self.average[name].copy_(value)
        self.best_score, self.best_epoch = float(state["marks"][0]), int(state["marks"][1])
