"""Every `python` and `sh` example runs. A `console` one needs a server, a cluster or a download."""

import re
import shlex
import shutil
from dataclasses import replace
from pathlib import Path

import pytest

from palate.cli import app_for
from palate.data.dataset import write_tables
from palate.models.neural.trainer import Trainer
from tests.programs import Server

ROOT = Path(__file__).parent.parent
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
each_page = pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)


def examples(page, *languages):
    blocks = re.findall(r"^```(\w+)\n(.*?)^```", page.read_text("utf-8"), re.DOTALL | re.MULTILINE)
    return [(language, text) for language, text in blocks if language in languages]


def commands(text, program):
    lines = (shlex.split(line.removeprefix("$ "), comments=True) for line in text.splitlines())
    return [words[1:] for words in lines if words[:1] == [program]]


def pages_with(*languages):
    found = [page for page in PAGES if examples(page, *languages)]
    return pytest.mark.parametrize("page", found, ids=lambda page: page.name)


@pytest.fixture
def site(demo_data, demo_folder, tmp_path, monkeypatch):
    """A folder with `my-site` and `model`, in which networks train for one epoch."""
    write_tables(demo_data, tmp_path / "my-site")
    shutil.copytree(demo_folder, tmp_path / "model")
    monkeypatch.chdir(tmp_path)
    start = Trainer.__init__

    def briefly(self, network, graph, settings, run):
        start(self, network, graph, replace(settings, epochs=1), run)

    monkeypatch.setattr(Trainer, "__init__", briefly)


@each_page
def test_links_lead_to_files_and_headings(page):
    for file, heading in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)", page.read_text("utf-8")):
        target = page.parent / file if file else page
        assert target.exists()
        if heading:
            titles = re.findall("^#+ (.*)", target.read_text("utf-8").lower(), re.MULTILINE)
            assert heading in [re.sub(r"[^\w -]", "", title).replace(" ", "-") for title in titles]


def test_the_readme_lists_every_page():
    readme = PAGES[0].read_text("utf-8")
    assert [page.name for page in PAGES[1:] if f"(docs/{page.name})" not in readme] == []


@pages_with("python", "sh")
@pytest.mark.usefixtures("site")
def test_examples_run(page, run):
    for language, text in examples(page, "python", "sh"):
        if language == "python":
            exec(text, {})
        for words in commands(text, "palate") if language == "sh" else ():
            status, _, messages = run(*words)
            assert status == 0, messages


@pages_with("console")
def test_other_commands_have_the_flags_shown(page):
    for _, text in examples(page, "console"):
        for words in commands(text, "palate"):
            assert app_for(words).parse_args(words, exit_on_error=False)[0].__name__ == words[0]


@pages_with("toml")
def test_profiles_are_accepted(page, demo_model, tmp_path):
    for _, text in examples(page, "toml"):
        (tmp_path / "profile.toml").write_text(text)
        assert demo_model.recommend(profile=tmp_path / "profile.toml").avoided


def test_requests_are_answered(demo_folder, tmp_path):
    requests = commands(examples(ROOT / "docs" / "serving.md", "console")[0][1], "curl")
    with Server(demo_folder, "--database", tmp_path / "db") as server:
        statuses = {
            server.post(
                url.removeprefix("localhost:8000"),
                content=body,
                headers={"Content-Type": "application/json"},
            ).status_code
            for url, _, body in requests
        }
    assert statuses == {200}
