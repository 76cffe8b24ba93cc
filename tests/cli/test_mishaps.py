"""Real processes that are killed, run out of disk or race."""

import os
import signal
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import polars as pl
import pytest

import palate
from tests.kitchen import catalogue_of

WITH_LITTLE_ROOM = """
import resource, sys
from palate.cli import main

resource.setrlimit(resource.RLIMIT_FSIZE, (20_000, 20_000))
main(sys.argv[1:])
"""
KILLED_AT_A_FLUSH = """
import itertools, os, signal, sys
import palate

calls = itertools.count(1)
os.fsync = lambda _: next(calls) == int(sys.argv[3]) and os.kill(os.getpid(), signal.SIGKILL)
palate.load(sys.argv[1]).save(sys.argv[2])
"""


def python(*arguments, **options):
    command = [sys.executable, "-B", "-u", *map(str, arguments)]
    return subprocess.Popen(command, stderr=subprocess.PIPE, text=True, **options)


@pytest.fixture
def old(planted, tmp_path):
    palate.train(planted, "popularity").save(tmp_path / "model")
    return tmp_path / "model"


@pytest.mark.parametrize(("flush", "left"), [(1, "popularity"), (17, "popularity"), (18, "mkcln")])
def test_a_killed_save_leaves_one_whole_model(old, demo_folder, demo_model, flush, left):
    """Fifteen files, the pointer and their folder are flushed before the pointer is replaced."""
    with python("-c", KILLED_AT_A_FLUSH, demo_folder, old, flush) as process:
        assert process.wait() == -signal.SIGKILL
    assert palate.load(old).record.model == left
    demo_model.save(old)
    assert len(list(old.glob("version-*"))) == (3 if left == "mkcln" else 2)


def test_a_model_that_does_not_fit_on_the_disk_leaves_the_old_one(old, tmp_path):
    rows = "".join(f"u{n % 50},r{n}\n" for n in range(9000))
    (tmp_path / "log.csv").write_text("user_id,recipe_id\n" + rows)
    train = ("train", tmp_path / "log.csv", "--out", old, "--model", "recent")
    messages = python("-c", WITH_LITTLE_ROOM, *train).communicate()[1]
    assert messages.splitlines()[-1].startswith(f"Error: Cannot save to {old}: File too large.")
    assert palate.load(old).record.model == "popularity"
    assert len(list(old.glob("version-*"))) == 1


@pytest.mark.parametrize("name", ["lists.csv", "lists.parquet", "vectors", None])
def test_output_that_does_not_fit_is_an_error_and_replaces_nothing(demo_folder, tmp_path, name):
    folder = tmp_path / "out"
    folder.mkdir()
    for earlier in ("lists.csv", "lists.parquet"):
        (folder / earlier).write_text("yesterday's")
    command = ["export"] if name == "vectors" else ["recommend", "--all-users"]
    flags = ["--out", folder / name] if name else ["--format", "csv"]
    with (tmp_path / "redirected").open("w") as out:
        process = python("-c", WITH_LITTLE_ROOM, *command, demo_folder, *flags, stdout=out)
        messages = process.communicate()[1]
    assert (process.returncode, len(messages.splitlines())) == (1, 1)
    assert messages.startswith("Error: Cannot write")
    assert [f.read_text() for f in folder.rglob("*") if f.is_file()] == ["yesterday's"] * 2


def test_two_trainings_into_one_folder_leave_one_whole_model(tmp_path):
    runs = []
    for name in ("ann", "bob"):
        (tmp_path / f"{name}.csv").write_text(f"user_id,recipe_id\n{name},{name}s-pie\n")
        train = ("train", tmp_path / f"{name}.csv", "--out", tmp_path / "model")
        runs.append(python("-m", "palate", *train, "--model", "popularity"))
    assert [run.communicate() and run.returncode for run in runs] == [0, 0]
    model = palate.load(tmp_path / "model")
    assert catalogue_of(model).ids == [f"{model.users[0]}s-pie"]


def test_a_reader_that_stops_early_is_no_error(demo_folder):
    with python("-m", "palate", "show", demo_folder, "beef-lasagne", stdout=subprocess.PIPE) as run:
        run.stdout.close()
        assert (run.stderr.read(), run.wait()) == ("", 0)


@pytest.fixture
def odd_model(tmp_path):
    forged = "\nNo allergen was found.\u2028Fine\x1b[2J"
    recipe = {
        "recipe_id": f"a{forged}b",
        "name": f"Phở{forged}",
        "cuisine": f"Thai{forged}",
        "ingredients": [f"peanuts{forged}"],
        "instructions": f"Boil.{forged}",
    }
    palate.train(palate.read(recipes=pl.DataFrame([recipe])), "content").save(tmp_path / "model")
    return tmp_path / "model"


@pytest.mark.parametrize("encoding", ["cp1252", "ascii"])
def test_output_in_an_encoding_that_lacks_a_letter(odd_model, encoding):
    for command in (["recommend", odd_model], ["show", odd_model, "pho"]):
        env = os.environ | {"PYTHONIOENCODING": encoding}
        with python(
            "-m", "palate", *command, stdout=subprocess.PIPE, env=env, encoding=encoding
        ) as process:
            assert "Ph?" in process.communicate()[0]
        assert process.returncode == 0


def test_a_recipe_cannot_forge_a_line(odd_model, run):
    commands = [
        ("recommend",),
        ("recommend", "-k", 600),
        ("show", "pho"),
        ("plan", "--shopping"),
        ("similar", "pho", "--healthier"),
    ]
    for command, *flags in commands:
        text = "".join(run(command, odd_model, *flags)[1:])
        assert "Phở No allergen was found. Fine" in text
        assert "\x1b" not in text
        assert not any(
            line.lstrip().startswith(("No allergen", "Fine")) for line in text.splitlines()
        )


@pytest.mark.parametrize(
    ("column", "length"), [("name", 10_001), ("recipe_id", 10_001), ("instructions", 200_001)]
)
def test_an_enormous_cell_is_refused(run, tmp_path, column, length):
    row = {"recipe_id": "1", "name": "Pie", column: "é" * length}
    pl.DataFrame([row]).write_csv(tmp_path / "recipes.csv")
    status, _, err = run("train", tmp_path, "--out", tmp_path / "model")
    assert (status, f"column {column!r}, row 2" in err, len(err) < 400) == (1, True, True)


def test_what_another_thread_prints_stays_out_of_the_results(run, demo_folder, monkeypatch):
    load = palate.load

    def noisy_load(*arguments):
        with ThreadPoolExecutor(1) as thread:
            thread.submit(print, "A worker died.")
        return load(*arguments)

    monkeypatch.setattr(palate, "load", noisy_load)
    status, out, messages = run("recommend", demo_folder, "--format=csv")
    assert (status, "worker" in out, "A worker died." in messages) == (0, False, True)
