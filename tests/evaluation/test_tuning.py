import logging
import tomllib
from dataclasses import replace

import polars as pl
import pytest

import palate
from palate.models.registry import MODELS
from palate.models.run import Progress


@pytest.fixture(scope="module")
def tuned(cooks, tmp_path_factory):
    out = tmp_path_factory.mktemp("tuned") / "recent.toml"
    palate.tune(cooks, "recent", out, protocol="random", seed=4, trials=4)
    return out


@pytest.fixture
def fits(monkeypatch):
    """The graph and settings of each fit of `recent`, whose NDCG falls with each one."""
    calls, model = [], MODELS["recent"]

    def fit(graph, settings, run, validation):
        calls.append((graph, settings))
        run.report(Progress("recent", 1, 1, ndcg=1 / len(calls)))
        return model.fit(graph, settings, run, validation)

    monkeypatch.setitem(MODELS, "recent", replace(model, fit=fit))
    return calls


def test_tuning_is_blind_to_the_test_rows(cooks, tuned, tmp_path):
    keys = pl.struct("user_id", "recipe_id")
    held = keys.is_in(palate.split(cooks, "random", 4).test.select(keys).to_series().implode())
    flipped = cooks.interactions.with_columns(
        pl.when(held).then(-pl.col("opinion")).otherwise("opinion")
    )
    out = tmp_path / "again.toml"
    palate.tune(
        cooks.with_interactions(flipped), "recent", out, protocol="random", seed=4, trials=4
    )
    assert out.read_text() == tuned.read_text()


def test_evaluate_keeps_to_the_split_that_tuning_left(cooks, tuned):
    holdout = palate.evaluate(cooks, "recent", config=tuned, seed=9).holdout
    assert holdout.test.equals(palate.split(cooks, "random", 4).test)
    with pytest.raises(palate.PalateError, match="may have seen the test rows"):
        palate.evaluate(cooks, "recent", config=tuned, protocol="time")
    with pytest.raises(palate.PalateError, match="may have seen the test rows"):
        palate.evaluate(cooks.with_interactions(cooks.interactions[1:]), "recent", config=tuned)
    assert set(palate.evaluate(cooks, config=tuned).outcomes) == {"recent", "popularity"}


def test_it_resumes_with_new_settings_and_prunes(cooks, fits, tmp_path, caplog):
    out = tmp_path / "recent.toml"
    first = palate.tune(cooks, "recent", out, trials=3)
    with caplog.at_level(logging.INFO, "palate.evaluation"):
        second = palate.tune(cooks, "recent", out, trials=10)
    assert (first.trials, second.trials) == (3, 10)
    assert len({settings for _, settings in fits}) == len(fits) == 10
    assert second.ndcg >= first.ndcg >= first.untuned_ndcg
    assert [line for line in caplog.messages if "pruned" in line] == ["Trial 10: pruned."]


def test_an_interruption_changes_nothing(cooks, tmp_path):
    whole = palate.tune(cooks, "recent", tmp_path / "whole.toml", trials=20)
    for trials in (4, 11, 20):
        resumed = palate.tune(cooks, "recent", tmp_path / "resumed.toml", trials=trials)
    assert resumed == whole
    assert (tmp_path / "resumed.trials").read_text() == (tmp_path / "whole.trials").read_text()


def test_a_file_that_is_no_journal_is_left_alone(cooks, tmp_path):
    (tmp_path / "recent.trials").write_text("my notes")
    with pytest.raises(palate.PalateError, match="no journal"):
        palate.tune(cooks, "recent", tmp_path / "recent.toml")
    assert (tmp_path / "recent.trials").read_text() == "my notes"


def test_other_data_starts_afresh_and_a_spent_budget_stops_the_search(cooks, fits, tmp_path):
    out = tmp_path / "recent.toml"
    palate.tune(cooks, "recent", out, trials=2)
    fewer = cooks.with_interactions(cooks.interactions[1:])
    assert palate.tune(fewer, "recent", out, minutes=1e-9).trials == 1
    assert len(fits) == 3


def test_the_file_keeps_what_was_fixed_and_trains_a_model(run, cooks_folder, tmp_path):
    out, fixed = tmp_path / "mkcln.toml", ["--set", "epochs=2", "dimensions=4"]
    assert (
        run("tune", cooks_folder, "--model", "mkcln", "--trials", 3, *fixed, "--out", out)[0] == 0
    )
    assert int(tomllib.loads(out.read_text())["dimensions"]) == 4
    run("train", cooks_folder, "--model", "mkcln", "--config", out, "--out", tmp_path / "model")
    assert palate.load(tmp_path / "model").record.settings["dimensions"] == 4


def test_a_model_without_settings_says_so(cooks, tmp_path):
    with pytest.raises(palate.PalateError, match="no settings"):
        palate.tune(cooks, "popularity", tmp_path / "popularity.toml")


def test_a_journal_of_the_first_release_resumes(cooks, fits, tmp_path):
    out, journal = tmp_path / "recent.toml", tmp_path / "recent.trials"
    first = palate.tune(cooks, "recent", out, trials=3)
    assert '"ndcg"' in journal.read_text()
    journal.write_text(journal.read_text().replace('"ndcg"', '"figure"'))
    assert palate.tune(cooks, "recent", out, trials=3) == first
    assert len(fits) == 3
