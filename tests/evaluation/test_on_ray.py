"""Two workers, of which one is killed part-way, give what this process gives alone."""

import json
from types import SimpleNamespace

import pytest
import torch
from polars.testing import assert_frame_equal

import palate
from palate.evaluation.hardware import Device
from palate.evaluation.papers.findings import Findings

pytest_plugins = ["tests.cluster"]

QUICK = {"epochs": 3, "dimensions": 8, "l2": 1, "validate_every": 1}


@pytest.mark.usefixtures("killing")
def test_evaluate(cooks, guesser, ray, capfd):
    options = {"scorers": {"own": guesser}, "settings": QUICK, "seeds": 2, "device": "cpu"}
    alone, spread = (palate.evaluate(cooks, "mkcln", ray=each, **options) for each in (None, ray))
    assert not spread.failures
    for table in ("figures", "groups", "dial", "learning"):
        assert_frame_equal(getattr(alone, table), getattr(spread, table), check_exact=True)
    assert capfd.readouterr().out == ""


@pytest.mark.usefixtures("killing")
def test_tune(cooks, ray, tmp_path):
    alone, spread = (
        palate.tune(cooks, "bpr", tmp_path / out, trials=13, settings=QUICK, device="cpu", ray=each)
        for out, each in (("alone.toml", None), ("spread.toml", ray))
    )
    assert alone == spread
    first, second = (json.loads(path.read_text()) for path in tmp_path.glob("*.trials"))
    assert first == second
    assert any(trial["figure"] is None for trials in first.values() for trial in trials.values())


@pytest.mark.usefixtures("killing", "small_paper")
def test_reproduce(cooks, ray, tmp_path, monkeypatch):
    monkeypatch.setattr(Findings, "write", lambda findings: None)
    alone = palate.reproduce("cghf", cooks, tmp_path / "alone", seeds=2)
    palate.reproduce("cghf", cooks, tmp_path / "spread", seeds=2, ray=ray)
    saved = palate.reproduce("cghf", cooks, tmp_path / "spread", seeds=2, train=False)
    for name, table in alone.tables.items():
        assert_frame_equal(table, saved.tables[name], check_exact=True)


def test_the_callers_threads_change_nothing_and_are_given_back():
    data = palate.simulate(users=600, recipes=300, interactions=12_000)
    before, losses = torch.get_num_threads(), []
    for threads in (1, 2):
        torch.set_num_threads(threads)
        losses.append(palate.evaluate(data, "mkcln", settings=QUICK, device="cpu").learning)
        assert torch.get_num_threads() == threads
    torch.set_num_threads(before)
    assert_frame_equal(*losses, check_exact=True)


@pytest.mark.parametrize(
    ("gpus", "name", "expected"),
    [
        (0, "auto", Device("cpu")),
        (2, "cpu", Device("cpu")),
        (2, "auto", Device("auto", reserved=True)),
        (2, "cuda", Device("cuda", reserved=True)),
    ],
)
def test_a_training_takes_a_gpu_where_the_cluster_has_one(gpus, name, expected):
    assert Device.on(SimpleNamespace(gpus=lambda: gpus), name) == expected


def test_a_gpu_that_the_cluster_lacks_is_not_waited_for(run, cooks_folder, ray):
    status, out, messages = run("evaluate", cooks_folder, "--ray", ray, "--device", "cuda")
    assert (status, out) == (1, "")
    assert "no device 'cuda' on this Ray" in messages
