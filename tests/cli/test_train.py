import json
import signal
import subprocess
import sys

import numpy as np
import pytest

import gclviz
from gclviz.cli import COMMANDS, main
from gclviz.graphs.generated import FIRST
from gclviz.storage import store
from gclviz.storage.owners import HOST
from gclviz.training.loop import Trainer

GRAPH = "generated:nodes=60"
TRAIN = ["train", GRAPH, "--hidden", "8", "--head", "8", "--device", "cpu"]


def test_json_goes_to_stdout_and_the_run_is_kept(capsys, tmp_path):
    out = tmp_path / "new folder" / "run.gclviz"
    assert main([*TRAIN, "--epochs", "3", "--seed", "2", "--json", "--out", str(out)]) == 0
    printed = capsys.readouterr()
    expected = gclviz.train(GRAPH, hidden=8, head=8, epochs=3, seed=2, device="cpu")
    assert json.loads(printed.out)["test_accuracy"] == expected.metrics["test_accuracy"]
    assert "CPU" in printed.err
    assert np.array_equal(gclviz.open_run(out).embeddings, expected.embeddings)
    assert [each.id for each in store.runs_of(HOST)] == [expected.id]


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ([*TRAIN, "--tau", "hot"], "tau must be a number"),
        ([*TRAIN, "--method", "recgl"], "Did you mean 'regcl'"),
        ([*TRAIN, "--learning-rate", "1e30"], "diverged"),
        (["train", "coar"], "Did you mean 'cora'"),
        (["trian"], "Did you mean 'train'"),
        ([__file__], "not a gclviz run"),
    ],
)
def test_a_mistake_gets_one_message_and_stores_nothing(words, message, capsys):
    assert main(words) == 1
    assert message in capsys.readouterr().err.splitlines()[-1]
    assert store.runs_of(HOST) == []


def test_help_imports_nothing_heavy():
    script = f"""
import contextlib, sys
from gclviz.cli import main
for words in [[], *([name] for name in {list(COMMANDS)})]:
    with contextlib.suppress(SystemExit):
        main([*words, "--help"])
print([name for name in ("torch", "numpy", "pandas", "streamlit") if name in sys.modules])"""
    output = subprocess.check_output([sys.executable, "-c", script], text=True)
    assert "--tau" in output and output.splitlines()[-1] == "[]"


# Saves after every epoch, and hangs in the middle of its fifth file, there to be killed.
HANGS_WHILE_SAVING = """
import itertools, os, sys, time
from gclviz.cli import main
from gclviz import container
from gclviz.training import checkpoints
checkpoints.CHECKPOINT_SECONDS, checkpoints._SAVING_SHARE = 0, 1e9
write, calls = container.write, itertools.count()
def torn(file, header, values):
    write(file, header, values)
    if next(calls) == 5:
        file.truncate(file.tell() // 2)
        print("saving", flush=True)
        time.sleep(600)
container.write = torn
main(sys.argv[1:])
"""


def test_a_kill_while_saving_loses_no_run_and_resume_ends_the_same(capsys):
    assert main([*TRAIN, "--epochs", "2"]) == 0
    (earlier,) = store.runs_of(HOST)
    words = [*TRAIN, "--epochs", "12"]
    with subprocess.Popen([sys.executable, "-c", HANGS_WHILE_SAVING, *words], stdout=-1) as child:
        assert child.stdout.readline().strip() == b"saving"
        child.kill()
    interrupted, kept = store.runs_of(HOST)
    assert kept == earlier and interrupted.status == "training" and interrupted.epoch > 1
    assert main([*words, "--resume"]) == 0
    assert f"Going on from epoch {interrupted.epoch}." in capsys.readouterr().err
    straight = gclviz.train(GRAPH, hidden=8, head=8, epochs=12, device="cpu")
    assert np.array_equal(store.load(interrupted.id).embeddings, straight.embeddings)


def test_prepare_trains_the_first_run_ahead(capsys, monkeypatch):
    warmed = []
    monkeypatch.setattr(
        "gclviz.analysis.umap_process.UMAP_PROCESS.wait_until_ready", lambda: warmed.append(True)
    )
    assert main(["prepare", "karate"]) == 0
    assert {each.graph_name for each in store.runs_of(HOST)} == {FIRST.name, "karate"} and warmed


def test_out_replaces_only_a_run_file(tmp_path, capsys):
    edges, out = tmp_path / "edges.csv", str(tmp_path / "run")
    edges.write_text("a,b\nb,c\n")
    assert main(["train", str(edges), "--out", str(edges)]) == 1
    assert main([*TRAIN, "--out", str(edges / "run")]) == 1
    assert edges.read_text() == "a,b\nb,c\n" and store.runs_of(HOST) == []
    assert [main([*TRAIN, "--epochs", epochs, "--out", out]) for epochs in "12"] == [0, 0]
    assert gclviz.open_run(out).epoch == 2


def test_ctrl_c_saves_the_epoch_under_way(monkeypatch):
    def interrupted_step(self, step=Trainer.step):
        if self.run.epoch == 2:
            signal.raise_signal(signal.SIGINT)
        return step(self)

    monkeypatch.setattr(Trainer, "step", interrupted_step)
    assert main([*TRAIN, "--epochs", "9"]) == 130
    assert [(each.status, each.epoch) for each in store.runs_of(HOST)] == [("training", 3)]
