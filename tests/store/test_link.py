"""A model finds its database, and does not answer without it."""

import shutil

import pytest

import palate
from palate.service.settings import Settings
from palate.service.worker import open_store
from palate.store.link import LINK_FILE, beside
from palate.store.records import Restrictions
from palate.store.store import Store


def serve(folder, database=None, **settings):
    """What starting a server does with the database."""
    store = open_store(Settings(folder, database, **settings), create=True)
    store.database.close()
    return store


def avoided(folder, *database):
    return palate.load(folder, *database).recommend("u1").avoided


@pytest.fixture
def served(demo_folder):
    store = serve(demo_folder)
    store.restrict("u1", Restrictions(avoid=("milk",)))
    store.database.close()
    return demo_folder


def test_a_lost_database_stops_every_answer_until_told_otherwise(served, run, tmp_path):
    away = beside(served).rename(tmp_path / "away")
    for command in (
        ["recommend"],
        ["similar", "dal"],
        ["plan"],
        ["show", "dal"],
        ["export", "--out", tmp_path],
    ):
        status, out, err = run(command[0], served, *command[1:])
        assert (status, out) == (1, "")
        assert "--no-database" in err
    assert "--no-database" in run("train", tmp_path, "--out", served)[2]
    for given in (None, str(beside(served))):
        with pytest.raises(palate.PalateError, match="--new-database"):
            serve(served, given)
    assert not beside(served).exists()
    assert run("recommend", served, "--no-database")[0] == 0
    assert avoided(served, False) == ()
    assert avoided(served, away) == avoided(served) == ("milk",)


def test_an_empty_database_in_its_place_is_not_taken_for_it(served):
    beside(served).unlink()
    Store(beside(served), create=True).database.close()
    with pytest.raises(palate.PalateError, match="is another database"):
        avoided(served)
    serve(served, new_database=True)
    assert avoided(served) == ()


def test_copies_of_the_model_keep_the_database(served, demo_model, tmp_path):
    renamed = shutil.copytree(served, tmp_path / "renamed")
    assert serve(renamed).restrictions() == {"u1": Restrictions(avoid=("milk",))}
    palate.load(served).save(tmp_path / "saved")
    demo_model.save(served)
    assert avoided(tmp_path / "saved") == avoided(served) == ("milk",)
    moved = served.parent.rename(tmp_path / "moved")
    assert avoided(moved / served.name) == ("milk",)


def test_a_model_of_0_1_0_finds_the_database_beside_it(served):
    (served / LINK_FILE).unlink()
    assert avoided(served) == ("milk",)
    assert (served / LINK_FILE).exists()


def test_another_programs_file_of_that_name_is_left_alone(demo_folder):
    beside(demo_folder).touch()
    assert avoided(demo_folder) == ()
    assert beside(demo_folder).read_bytes() == b""


def test_one_question_to_another_database_does_not_change_the_models(served, tmp_path, monkeypatch):
    Store(tmp_path / "other", create=True).database.close()
    assert avoided(served, tmp_path / "other") == ()
    assert avoided(served) == ("milk",)
    monkeypatch.setenv("PALATE_DATABASE", str(tmp_path / "other"))
    assert avoided(served) == ()


def test_postgresql_is_remembered_without_its_password(demo_folder, cluster):
    url = cluster.replace("palate@", "palate:secret@") + "&sslpassword=secret"
    store = serve(demo_folder, url)
    store.restrict("u1", Restrictions(diet=("vegan",)))
    store.database.close()
    assert "secret" not in (demo_folder / LINK_FILE).read_text()
    assert avoided(demo_folder) == ("vegan",)
