"""The second figure of `gclviz reproduce`, against the authors' rules written out plainly."""

from dataclasses import replace

import numpy as np
import pytest
import torch
from sklearn.metrics import roc_auc_score

import gclviz
from gclviz.cli import main
from gclviz.nn.layers import glorot
from gclviz.runs.papers import authors, reported, tables
from gclviz.training.api import new_run
from gclviz.training.loop import Trainer
from tests.methods.test_every_method import finish
from tests.samples import random_graph

FRAUD = replace(
    random_graph(90, 240), labels=(np.arange(90) < 4).astype(int), class_names=(), task="anomaly"
)
SMALL = {"hidden": (8,), "finetune_epochs": 6}


def test_dcis_figure_is_each_folds_best_test_epoch_of_the_very_same_run():
    run = finish(Trainer(new_run(FRAUD, "supervised", SMALL), record=False))
    peaks = []
    for fold, split in enumerate(run.protocol.splits):
        logits = run.results[f"test_logits/{fold}"]
        aucs = [roc_auc_score(FRAUD.labels[split.test], each[:, 1] - each[:, 0]) for each in logits]
        assert len(aucs) == 6 and np.isclose(aucs, run.results["fold_test_auc"][fold]).any()
        peaks.append(max(aucs[1:]))
    assert authors.best_test_epoch(run)[authors.METRIC] == pytest.approx(np.mean(peaks))
    plain = gclviz.train(FRAUD, "supervised", **SMALL)
    assert plain.metrics["test_auc"] == run.metrics["test_auc"]
    assert not any("logits" in name or "authors" in name for name in plain.results | plain.metrics)


def test_regcls_figure_is_the_best_test_score_at_a_validation_record(monkeypatch):
    monkeypatch.setattr(authors, "PROBE_EPOCHS", 60)
    graph = gclviz.load("generated:nodes=200")
    run = gclviz.from_embeddings(graph, 20 * gclviz.train(graph, "untrained", hidden=16).embeddings)
    z, labels, split = (
        torch.tensor(run.embeddings),
        torch.tensor(graph.labels),
        run.protocol.splits[0],
    )
    weight = glorot(16, graph.num_classes, torch.Generator().manual_seed(0))
    bias = torch.zeros(graph.num_classes, requires_grad=True)
    optimizer, scores = torch.optim.Adam([weight, bias], 5e-4, weight_decay=1e-4), []
    for _ in range(60):
        optimizer.zero_grad()
        logits = z[split.train] @ weight + bias
        torch.nn.functional.cross_entropy(logits, labels[split.train]).backward()
        optimizer.step()
        right = ((z @ weight + bias).argmax(1) == labels).numpy()
        scores.append((right[split.validation].mean(), right[split.test].mean()))
    validation, test = np.array(scores).T
    expected = test[validation == np.maximum.accumulate(validation)].max()
    assert authors.best_test_probe(run)[authors.METRIC] == pytest.approx(expected)


def test_reproduce_labels_the_figure_and_no_other_sweep_or_grid_has_it(
    monkeypatch, tmp_path, capsys
):
    monkeypatch.setattr(authors, "PROBE_EPOCHS", 5)
    rows = {"ReGCL": ("regcl", {"epochs": 1, "hidden": (8,)}), "Raw features": ("raw", {})}
    table = tables.PaperTable("A table", "a paper", "accuracy", ("karate",), rows)
    monkeypatch.setitem(tables.TABLES, "regcl", table)
    assert main(["reproduce", "regcl", "--seeds", "1", "--out", str(tmp_path / "cells.csv")]) == 0
    cells = reported.read_measured(tmp_path / "cells.csv")
    theirs = cells.set_index("row")["authors"]
    second = capsys.readouterr().out.split("scored as ReGCL's authors' program scores")[1]
    assert f"{100 * theirs['ReGCL']:.1f}†" in second and "Raw" not in second
    assert reported.as_grid("regcl", cells).equals(
        reported.as_grid("regcl", cells.assign(authors=0))
    )
    (trial,) = gclviz.sweep("karate", seeds=1, epochs=1, hidden=8).trials
    assert authors.METRIC not in trial.stored()["metrics"]
