"""Two workers, of which one is killed part-way, give what this process gives alone."""

import json
from dataclasses import replace
from types import SimpleNamespace

import pytest
import torch
from polars.testing import assert_frame_equal

import palate
from palate.evaluation.papers.reproduction import Reproduction
from palate.evaluation.runs import Device
from palate.models.registry import MODELS

pytest_plugins = ["tests.cluster"]

QUICK = {"epochs": 3, "dimensions": 8, "l2": 1, "validate_every": 1}


@pytest.mark.usefixtures("killing")
def test_evaluate(cooks, guesser, ray):
    options = {"scorers": {"own": guesser}, "settings": QUICK, "seeds": 2, "device": "cpu"}
    alone, spread = (palate.evaluate(cooks, "mkcln", ray=each, **options) for each in (None, ray))
    assert not spread.failures
    for table in ("figures", "groups", "dial", "learning"):
        assert_frame_equal(getattr(alone, table), getattr(spread, table), check_exact=True)


@pytest.mark.usefixtures("killing")
def test_tune(cooks, ray, tmp_path):
    alone, spread = (
        palate.tune(cooks, "bpr", tmp_path / out, trials=13, settings=QUICK, device="cpu", ray=each)
        for out, each in (("alone.toml", None), ("spread.toml", ray))
    )
    assert alone == spread
    first, second = (json.loads(path.read_text()) for path in tmp_path.glob("*.trials"))
    assert first == second
    assert any(trial["ndcg"] is None for trials in first.values() for trial in trials.values())


@pytest.mark.usefixtures("killing", "small_paper")
def test_reproduce(cooks, ray, tmp_path, monkeypatch):
    monkeypatch.setattr(Reproduction, "write", lambda findings: None)
    alone = palate.reproduce("cghf", cooks, tmp_path / "alone", seeds=2)
    palate.reproduce("cghf", cooks, tmp_path / "spread", seeds=2, ray=ray)
    saved = palate.reproduce("cghf", cooks, tmp_path / "spread", seeds=2, train=False)
    for name, table in alone.tables.items():
        assert_frame_equal(table, saved.tables[name], check_exact=True)


def test_a_training_has_at_most_four_threads_and_the_caller_keeps_theirs(
    cooks, tmp_path, monkeypatch
):
    model, seen = MODELS["recent"], set()

    def fit(*arguments):
        seen.add(torch.get_num_threads())
        return model.fit(*arguments)

    monkeypatch.setitem(MODELS, "recent", replace(model, fit=fit))
    before = torch.get_num_threads()
    torch.set_num_threads(5)
    palate.evaluate(cooks, "recent")
    palate.tune(cooks, "recent", tmp_path / "recent.toml", trials=1)
    after = torch.get_num_threads()
    torch.set_num_threads(before)
    assert (seen, after) == ({4}, 5)


@pytest.mark.parametrize(
    ("gpus", "name", "expected"),
    [
        (0, "auto", ("cpu", False)),
        (2, "cpu", ("cpu", False)),
        (2, "auto", ("auto", True)),
        (2, "cuda", ("cuda", True)),
    ],
)
def test_a_training_takes_a_gpu_where_the_cluster_has_one(gpus, name, expected):
    device = Device.on(SimpleNamespace(gpus=lambda: gpus), name)
    assert (device.name, device.needs.gpu) == expected


def test_a_gpu_that_the_cluster_lacks_is_not_waited_for(run, cooks_folder, ray):
    status, out, messages = run("evaluate", cooks_folder, "--ray", ray, "--device", "cuda")
    assert (status, out) == (1, "")
    assert "no device 'cuda' on this Ray" in messages
