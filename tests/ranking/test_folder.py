import json
import shutil
from concurrent.futures import ThreadPoolExecutor

import pytest

import palate
from palate.errors import PalateError
from palate.trained import folder
from tests.kitchen import catalogue_of


@pytest.fixture
def saved(pantry, tmp_path):
    pantry.save(tmp_path / "model")
    return tmp_path / "model"


def files_of(path):
    return [file for file in path.rglob("*") if file.is_file() and file.stat().st_size]


def test_a_folder_is_plain_data_and_can_be_moved(saved, pantry, tmp_path):
    assert {file.suffix for file in files_of(saved)} == {".json", ".parquet", ".npy"}
    moved = shutil.move(saved, tmp_path / "a [new] place")
    assert list(palate.load(moved).recommend("ann")) == list(pantry.recommend("ann"))


@pytest.mark.parametrize("harm", ["delete", "truncate", "flip"])
def test_harm_to_any_file_is_named(saved, harm):
    for file in files_of(saved):
        content = file.read_bytes()
        if harm == "delete":
            file.unlink()
        else:
            file.write_bytes(content[:-2] + (b"" if harm == "truncate" else b"\x01\x02"))
        with pytest.raises(PalateError, match=file.name):
            palate.load(saved)
        file.write_bytes(content)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"format": folder.FORMAT + 1}, "Upgrade palate"),
        ({"version": "../elsewhere"}, "damaged"),
        ({"checksums": {}}, "damaged"),
        ({"format": "one"}, "damaged"),
    ],
)
def test_a_pointer_that_cannot_be_followed(saved, change, message):
    pointer = saved / folder.POINTER
    pointer.write_text(json.dumps(json.loads(pointer.read_text()) | change))
    with pytest.raises(PalateError, match=message):
        palate.load(saved)


def test_saving_never_replaces_what_is_not_a_model(pantry, tmp_path):
    (tmp_path / "thesis.txt").write_text("years of work")
    for target in (tmp_path, tmp_path / "thesis.txt", tmp_path / "thesis.txt" / "model"):
        with pytest.raises(PalateError):
            pantry.save(target)
    assert [file.read_text() for file in tmp_path.iterdir()] == ["years of work"]


def test_saving_again_replaces_the_model_and_keeps_other_files(saved, demo_model):
    (saved / "notes.txt").write_text("mine")
    demo_model.save(saved)
    assert palate.load(saved).record == demo_model.record
    assert len(list(saved.glob("version-*"))) == 2
    assert (saved / "notes.txt").read_text() == "mine"


@pytest.mark.parametrize(
    ("failure", "raised"),
    [(KeyboardInterrupt(), KeyboardInterrupt), (OSError(28, "No space left"), PalateError)],
)
def test_a_save_that_fails_leaves_the_old_model(saved, demo_model, monkeypatch, failure, raised):
    def fail(*_, **__):
        raise failure

    before = {file: file.read_bytes() for file in files_of(saved)}
    monkeypatch.setattr(folder.np, "save", fail)
    with pytest.raises(raised):
        demo_model.save(saved)
    assert {file: file.read_bytes() for file in files_of(saved)} == before


def test_readers_see_whole_models_while_two_writers_race(saved, pantry, demo_model):
    def save_often(model):
        for _ in range(5):
            model.save(saved)

    with ThreadPoolExecutor() as pool:
        writers = [pool.submit(save_often, model) for model in (pantry, demo_model)]
        while not all(writer.done() for writer in writers):
            loaded = palate.load(saved)
            assert (len(catalogue_of(loaded)), len(loaded.users)) in {(8, 1), (200, 600)}
    assert [writer.exception() for writer in writers] == [None, None]
