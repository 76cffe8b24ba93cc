import numpy as np
import pytest

import palate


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
