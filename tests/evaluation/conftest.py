import math
from dataclasses import replace

import numpy as np
import pytest

import palate
from palate.evaluation.papers import reproduction
from palate.evaluation.papers.experiments import Experiment, Variant, paper_named


@pytest.fixture(scope="session")
def cooks():
    """Dated, with stars and nutrients."""
    return palate.simulate(users=150, recipes=120, interactions=3000)


@pytest.fixture(scope="session")
def cooks_folder(cooks, tmp_path_factory):
    folder = tmp_path_factory.mktemp("cooks")
    cooks.recipes.write_parquet(folder / "recipes.parquet")
    cooks.interactions.drop("opinion", "split").write_parquet(folder / "interactions.parquet")
    return folder


@pytest.fixture(scope="session")
def holdout(cooks):
    return palate.split(cooks, "random")


@pytest.fixture(scope="session")
def guesser():
    """A model with no ties that leans to what is popular, and gives the same scores every time."""

    def fit(known, seed):
        ids = known.user_ids.to_list()
        noise = np.random.default_rng(seed).normal(size=(len(ids), len(known.recipes)))
        scores = noise + np.log1p(np.bincount(known.recipe_rows, minlength=noise.shape[1])) - 3
        return lambda users: scores[[ids.index(user) for user in users]]

    return fit


@pytest.fixture
def small_paper(monkeypatch):
    """CGHF's layout, with models that train at once."""
    models = (
        Variant("Recent", "recent", published=(0.1, 0.2, 0.3, 0.4, math.nan, 0.6)),
        Variant("Closed", published=(0.5,) * 6),
    )
    sweep = tuple(Variant(f"h = {h}", "recent", {"half_life": h}) for h in (0.12, 0.5))
    experiments = (
        Experiment("table-1", "Table 1", "", models, "Recent"),
        Experiment("figure-2", "Figure 2", "", sweep, "h = 0.5", "half_life"),
    )
    paper = replace(paper_named("cghf"), experiments=experiments)
    monkeypatch.setattr(reproduction, "paper_named", lambda name: paper)
