"""Faults that would show only on a GPU, caught on the CPU."""

import gc
import weakref
from collections import Counter
from functools import partial

import pytest
import torch
from torch.overrides import TorchFunctionMode
from torch.utils._python_dispatch import TorchDispatchMode

import gclviz
from gclviz.analysis import memo
from gclviz.contrast import infonce
from gclviz.errors import GclvizError
from gclviz.ops.device import pick_device
from gclviz.registry import METHODS
from tests.devices.workload import DENSE_FEATURES, TRAININGS, VIEWS, train, trainer_for, view


class Operators(TorchDispatchMode):
    """Counts the operators for which the host must wait, and those that make float64."""

    WAITING = ("_local_scalar_dense", "nonzero", "unique", "masked_select", "bincount", "equal")

    def __init__(self):
        super().__init__()
        self.waits, self.doubles = Counter(), Counter()

    def __torch_dispatch__(self, function, types, args=(), kwargs=None):
        result, name = function(*args, **kwargs or {}), function.__name__
        indices = args[1] if name.startswith(("index.", "index_put")) else ()
        masked = any(each is not None and each.dtype == torch.bool for each in indices)
        if masked or name == "repeat_interleave.Tensor" or any(w in name for w in self.WAITING):
            self.waits[name] += 1
        if getattr(result, "dtype", None) == torch.float64 and "lift_fresh" not in name:
            self.doubles[name] += 1
        return result


class Copies(TorchFunctionMode):
    """Counts the copies between host and device, which no operator shows on the CPU."""

    def __init__(self, waits):
        super().__init__()
        self.waits = waits

    def __torch_function__(self, function, types, args=(), kwargs=None):
        if function.__name__ in ("tolist", "numpy", "tensor", "new_tensor", "as_tensor"):
            self.waits[function.__name__] += 1
        return function(*args, **kwargs or {})


# benchmarks/README.md says what each is. DCI's are `one_hot` checking its input, on a CPU only.
WAITS = {"regcl": 1, "regcl sampled": 3, "gca": 2, "gae": 2, "deepwalk": 2, "grade": 13, "dci": 2}
WAITS |= {"cluster-regcl": WAITS["regcl"], "auto": 1, "gcc": 15}
PRETRAINED = [case for case, (_, m, _) in TRAININGS.items() if "training" in METHODS[m].groups]


@pytest.mark.parametrize("case", PRETRAINED)
def test_a_step_waits_for_the_device_no_more_than_documented(case, use_device):
    use_device("like-cuda")
    trainer = trainer_for(case, epochs=3, scheme="decoupled")
    trainer.step()
    with Operators() as seen, Copies(seen.waits):
        trainer.stage.model.train()
        trainer.method.loss().backward()
        trainer.stage.optimizer.step()
    assert seen.waits.total() == WAITS.get(case, 0), seen.waits


WORK = {case: partial(train, case) for case in TRAININGS} | {n: partial(view, n) for n in VIEWS}


@pytest.mark.parametrize("name", WORK)
def test_every_tensor_is_made_on_a_named_device(name):
    """Under this default, one that is not has no data, and its first use fails."""
    with torch.device("meta"):
        WORK[name]()


@pytest.mark.parametrize("name", WORK)
def test_the_gpu_branches_name_their_device_and_need_no_float64(name, use_device):
    use_device("like-mps")
    with torch.device("meta"), Operators() as seen:
        WORK[name]()
    assert not seen.doubles or name == "cda"  # which works on two numbers, on the host


def test_a_tau_that_needs_float64_is_refused_on_mps(use_device):
    use_device("like-mps")
    with pytest.raises(GclvizError, match=r"at least 0\.02 on this device"):
        train("grace", tau=0.01)


@pytest.fixture
def exhaust(monkeypatch):
    """Makes the next similarity sum run out of memory. The list gets what that sum had made."""
    made = []

    def failing(h, *_):
        scratch = h.clone()
        made.append(weakref.ref(scratch))
        raise torch.OutOfMemoryError("CUDA out of memory. Tried to allocate 2.00 GiB")

    return lambda: monkeypatch.setattr(infonce, "far_sums", failing) or made


def test_out_of_memory_in_training_frees_the_model_and_spares_earlier_runs(exhaust, monkeypatch):
    earlier, trainer = gclviz.train(DENSE_FEATURES, epochs=1), trainer_for("regcl")
    trainer.step()
    held = [weakref.ref(t) for t in (*trainer.method.parameters(), trainer.method.candidates)]
    made = exhaust()
    gc.disable()
    try:
        with pytest.raises(
            GclvizError, match=r"^The device ran out of memory\. Try narrow"
        ) as caught:
            trainer.step()
    finally:
        gc.enable()
    assert caught.value and made and not any(ref() is not None for ref in held + made)
    monkeypatch.undo()
    assert len(earlier.conflict(0.31)) == DENSE_FEATURES.num_nodes


def test_out_of_memory_in_a_view_drops_the_large_results_only(exhaust):
    zeros = memo.memoised(lambda size: torch.zeros(size))
    run, made = gclviz.from_embeddings(DENSE_FEATURES, DENSE_FEATURES.x), exhaust()
    zeros(10), zeros(2**22)
    with pytest.raises(GclvizError, match=r"ran out of memory\. Try a smaller k") as caught:
        run.edges()
    assert caught.value and made[0]() is None
    assert memo.is_cached(zeros, 10) and not memo.is_cached(zeros, 2**22)


def test_the_environment_chooses_what_auto_means(monkeypatch):
    monkeypatch.setattr(torch.cuda, "is_available", lambda: True)
    monkeypatch.delenv("GCLVIZ_DEVICE", raising=False)
    assert pick_device().type == "cuda"
    monkeypatch.setenv("GCLVIZ_DEVICE", "cpu")
    assert (pick_device().type, pick_device("cuda").type) == ("cpu", "cuda")
    monkeypatch.setenv("GCLVIZ_DEVICE", "tpu")
    with pytest.raises(GclvizError, match="GCLVIZ_DEVICE must be one of"):
        pick_device()
