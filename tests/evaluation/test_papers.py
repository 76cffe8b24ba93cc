import json

import numpy as np
import polars as pl
import pytest

import palate
from palate.evaluation.papers import reproduction
from palate.evaluation.papers.experiments import Schedule, paper_named
from palate.evaluation.runs import Outcome


@pytest.mark.parametrize(
    ("name", "jobs", "published_only"),
    [("mkcln", 25, {"FP-MGCN"}), ("cghf", 22, {"HAFR", "SCHGCN", "HFRS-DA"})],
)
def test_every_row_of_a_paper_is_a_job_or_published(name, jobs, published_only, holdout, tmp_path):
    paper = paper_named(name)
    plans = [Schedule(paper, holdout, [0], p, False, tmp_path) for p in ("default", "paper")]
    assert len(plans[0].jobs) == jobs
    assert {job.settings.loss for job in plans[1].jobs[-3:]} == {"pairwise"}
    rows = [row for experiment in paper.experiments for row in experiment.rows]
    assert {row.label for row in rows if row.model is None} == published_only
    assert {len(row.published) for row in rows} == {0, len(paper.published)}
    assert all(each.reference in [row.label for row in each.rows] for each in paper.experiments)


@pytest.mark.usefixtures("small_paper")
def test_the_same_command_runs_only_the_jobs_that_are_left(run, cooks_folder, tmp_path):
    command = ["reproduce", "cghf", cooks_folder, "--out", tmp_path, "--seeds"]
    assert run(*command, 1)[0] == 0
    done = {path: path.stat().st_mtime_ns for path in tmp_path.glob("runs/*")}
    assert len(done) == 3

    status, out, _ = run(*command, 2)
    assert status == 0
    assert "Published, on other data" in out
    assert len(list(tmp_path.glob("runs/*"))) == 6
    assert all(path.stat().st_mtime_ns == time for path, time in done.items())
    assert (tmp_path / "health-by-half_life.svg").exists()

    table = pl.read_csv(tmp_path / "table-1.csv")
    assert table["model"].to_list() == ["Recent", "Closed", "popularity"]
    assert table["published on other data: Health@10"].to_list() == [None, 0.5, None]
    alone = palate.evaluate(palate.read(cooks_folder), "recent", protocol="cghf").table
    expected = dict(alone["model", "auc"].rows())
    assert table["auc"].to_list() == pytest.approx(
        [expected["recent"], None, expected["popularity"]]
    )


@pytest.mark.usefixtures("small_paper")
def test_a_damaged_or_stale_job_is_not_used(cooks, tmp_path, monkeypatch):
    monkeypatch.setattr(reproduction.Reproduction, "write", lambda findings: None)
    first = palate.reproduce("cghf", cooks, tmp_path, quick=True)
    first.schedule.path_of(first.schedule.jobs[0]).write_bytes(b"PK")
    unfinished = palate.reproduce("cghf", cooks, tmp_path, quick=True, train=False)
    assert "Recent failed: It has not been run." in unfinished.page.warnings
    again = palate.reproduce("cghf", cooks, tmp_path, quick=True)
    assert again.tables["table-1"].equals(first.tables["table-1"])

    fewer = cooks.with_interactions(cooks.interactions[1:])
    stale = palate.reproduce("cghf", fewer, tmp_path, quick=True, train=False)
    assert stale.tables["table-1"]["auc"].is_null().all()


def test_a_run_that_the_first_release_kept_opens_whole(tmp_path):
    step = {"stage": "BPR", "epoch": 1, "epochs": 2, "loss": 0.5, "figure": 0.25}
    notes = {"settings": {}, "seconds": 1, "learning": [step], "dial": [], "pooled": {}}
    np.savez(tmp_path / "run.npz", lists=[[3]], aucs=[1.0], notes=json.dumps(notes))
    assert Outcome.load(tmp_path / "run.npz").notes.learning[0].ndcg == 0.25
