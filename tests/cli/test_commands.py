import csv
import io
import json
import re
import shlex
import subprocess
import sys

import polars as pl
import pytest

import palate
from palate.cli import COMMANDS, app_for
from palate.cli.flags import TrainingFlags
from palate.models.configuration import settings_for
from palate.models.neural.trainer import Trainer
from palate.models.registry import MODELS


@pytest.mark.parametrize("command", COMMANDS)
def test_every_command_has_an_example(run, command):
    status, out, _ = run(command, "--help")
    assert status == 0
    assert f"Example: palate {command}" in out
    words = shlex.split(re.search("Example: `palate (.*)`", app_for([command])[command].help)[1])
    assert app_for(words).parse_args(words, exit_on_error=False)[0].__name__ == command


def test_from_simulation_to_lists(run, tmp_path):
    data, model, config = tmp_path / "data", tmp_path / "model", tmp_path / "settings.toml"
    config.write_text("epochs = 9\nl2 = 0.5\n")
    assert (
        run("simulate", "--users", 200, "--recipes", 80, "--interactions", 2500, "--out", data)[0]
        == 0
    )
    assert json.loads(run("inspect", data, "--format", "json")[1])["users"] == 200

    flags = ("--model", "mkcln", "--config", config, "--set", "epochs=4")
    status, out, err = run("train", data, "--out", model, *flags)
    assert status == 0
    assert "popularity" in out
    assert "Read 80 recipes and 200 users" in err
    assert palate.load(model).record.settings["epochs"] == 4

    lists = {}
    for ending, read in (
        ("csv", pl.read_csv),
        ("json", pl.read_json),
        ("parquet", pl.read_parquet),
    ):
        file = tmp_path / f"lists.{ending}"
        assert run("recommend", model, "--all-users", "-k", 3, "--out", file)[:2] == (0, "")
        lists[ending] = read(file)["user_id", "rank", "recipe_id", "health", "health_known"].rows()
    assert len(lists["csv"]) == 600
    assert lists["csv"] == lists["json"] == lists["parquet"]


def test_flags_give_the_same_answer_as_python(run, demo_folder, demo_model):
    _, out, err = run(
        *("recommend", demo_folder, "--user", "u17", "--liked", "Beef Lasagne", "-k", 4),
        *("--avoid", "nuts", "egg", "--avoid", "fish", "--max", "sodium_mg=900", "--with", "onion"),
        *("--health", 0, "--format", "json"),
    )
    answer = demo_model.recommend(
        "u17",
        liked="Beef Lasagne",
        k=4,
        avoid=["nuts", "egg", "fish"],
        max={"sodium_mg": 900},
        with_="onion",
        health=0,
    )
    assert [row["recipe_id"] for row in json.loads(out)] == [each.recipe_id for each in answer]
    assert err.splitlines() == list(answer.notes)


def test_new_users_and_new_recipes_from_files(run, demo_folder, tmp_path):
    (tmp_path / "log.csv").write_text("user_id,recipe_id\n007,chana-masala\n")
    new = tmp_path / "new.csv"
    new.write_text("recipe_id,name,cuisine\na,Sponge Cake,british\nb,Chickpea Curry,indian\n")
    _, out, _ = run(
        *("recommend", demo_folder, "--histories", tmp_path / "log.csv", "--format", "csv"),
        *("--add-recipes", new, "--among", new),
    )
    rows = [(row["user_id"], row["recipe_id"]) for row in csv.DictReader(io.StringIO(out))]
    assert rows == [("007", "b"), ("007", "a")]


def test_text_stays_text_in_a_spreadsheet_and_a_terminal(run, tmp_path):
    names = ["=HYPERLINK(1)", "[bold]Pie\x1b[2J[/bold]"]
    data = palate.read(recipes=pl.DataFrame({"recipe_id": ["-1+1", "b"], "name": names}))
    palate.train(data).save(tmp_path)
    _, out, err = run("recommend", tmp_path, "--format", "csv")
    first = next(csv.DictReader(io.StringIO(out)))
    assert (first["recipe_id"], first["name"]) == ("'-1+1", "'=HYPERLINK(1)")
    assert "Ids that a spreadsheet would run" in err
    assert json.loads(run("recommend", tmp_path, "--format", "json")[1])[0]["recipe_id"] == "-1+1"
    table = run("recommend", tmp_path)[1]
    assert "[bold]Pie" in table
    assert "\x1b" not in table


def test_show_and_similar(run, demo_folder):
    out = run("show", demo_folder, "beef lasagne")[1]
    assert "10-15% of energy" in out
    assert "not medical advice" in out
    assert "Lentil Lasagne" in run("similar", demo_folder, "beef-lasagne", "--healthier")[1]


def test_an_empty_list_is_valid_output(run, demo_folder):
    flags = ("recommend", demo_folder, "--max-minutes", 0, "--format")
    assert json.loads(run(*flags, "json")[1]) == []
    assert run(*flags, "csv")[1].startswith("user_id,rank,")
    assert '"max minutes 0" removed 200' in run(*flags, "table")[2]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("recommend nowhere", "nowhere does not exist"),
        ("recommend .", "not a model folder"),
        ("recommend MODEL --user a --all-users", "Give one of"),
        ("recommend MODEL --out lists.txt", "must end in one of"),
        ("recommend MODEL --max sodium_mg", "takes KEY=VALUE"),
        ("recommend MODEL --avoid penut", "Did you mean 'peanut'"),
        ("recommend MODEL --profile absent.toml", "Cannot open absent.toml"),
        ("recommend MODEL --add-recipes log.csv", "has only ids"),
        ("recommend MODEL --helth 1", "--health"),
        ("train nowhere --out model", "nowhere"),
        ("train log.csv --out .", "not a model"),
        ("train log.csv --out model --set epocs=1", "Did you mean 'epochs'"),
        ("simulate --out .", "not simulated"),
    ],
)
def test_a_mistake_exits_with_its_cause(
    run, demo_folder, tmp_path, monkeypatch, arguments, message
):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "log.csv").write_text("user_id,recipe_id\na,b\n")
    status, out, err = run(
        *(demo_folder if word == "MODEL" else word for word in arguments.split())
    )
    assert status
    assert not out
    assert message in err
    assert [file.name for file in tmp_path.iterdir()] == ["log.csv"]


def test_ctrl_c_in_training_leaves_the_saved_model(run, demo_model, tmp_path, monkeypatch):
    def interrupt(*_):
        raise KeyboardInterrupt

    demo_model.save(tmp_path / "model")
    (tmp_path / "log.csv").write_text("user_id,recipe_id\na,x\nb,y\n")
    monkeypatch.setattr(Trainer, "step", interrupt)
    status, _, err = run(
        "train", tmp_path / "log.csv", "--out", tmp_path / "model", "--model", "mkcln", "--force"
    )
    assert status == 130
    assert "Stopped" in err
    assert palate.load(tmp_path / "model").record == demo_model.record


def test_answering_never_imports_torch(demo_folder):
    command = [sys.executable, "-X", "importtime", "-m", "palate", "recommend", demo_folder]
    flags = ["--liked", "beef-lasagne", "--avoid", "nuts", "--variety", "0.5"]
    imports = subprocess.run(command + flags, capture_output=True, text=True, check=True).stderr
    packages = {line.rpartition("|")[2].strip() for line in imports.splitlines()}
    assert "polars" in packages
    assert not packages & {"torch", "scipy", "pandas"}


def test_a_file_of_lists_can_be_read_back(run, demo_folder, tmp_path):
    lists = tmp_path / "lists.csv"
    run("recommend", demo_folder, "--health", 1, "--out", lists)
    out = run("recommend", demo_folder, "--among", lists, "-k", 99, "--format", "json")[1]
    assert {row["recipe_id"] for row in json.loads(out)} == set(pl.read_csv(lists)["recipe_id"])


def test_among_takes_the_ids_of_any_table(run, demo_folder, tmp_path):
    (tmp_path / "stock.csv").write_text("recipe_id,rating,date\nchana-masala,9.5,soon\n")
    out = run("recommend", demo_folder, "--among", tmp_path / "stock.csv", "--format", "json")[1]
    assert [row["recipe_id"] for row in json.loads(out)] == ["chana-masala"]


def test_a_column_can_be_named_for_among_and_added_recipes(run, demo_folder, tmp_path):
    new = tmp_path / "new.csv"
    new.write_text("article,name\na1,Chickpea Curry\n")
    flags = ("--add-recipes", new, "--among", new, "--column", "recipe_id=article")
    out = run("similar", demo_folder, "chana-masala", *flags, "--format", "json")[1]
    assert [row["recipe_id"] for row in json.loads(out)] == ["a1"]


@pytest.mark.parametrize(
    ("config", "given"),
    [
        ("epochs = 5\n[mkcln]\nepochs = 9", "epochs=20"),
        ("cghf.epochs = 1\nmkcln.epochs = 9\nepochs = 5", "mkcln.epochs=20"),
    ],
)
def test_set_overrides_a_config_file(config, given, tmp_path):
    (tmp_path / "settings.toml").write_text(config)
    flags = TrainingFlags(set=[given], config=tmp_path / "settings.toml")
    assert settings_for(MODELS["blend"], flags.settings()).mkcln.epochs == 20


def test_the_list_of_commands_describes_them(run):
    assert "Train a model and save it." in run("--help")[1]
