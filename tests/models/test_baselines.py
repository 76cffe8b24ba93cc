"""What the baselines must do beyond the tests of every servable model."""

import subprocess
import sys
from dataclasses import replace

import numpy as np
import pytest

import palate
from palate.errors import PalateError
from palate.models.building import graph_of
from palate.models.configuration import settings_for
from palate.models.registry import MODELS
from palate.models.run import Run
from palate.models.validation import Validation
from palate.scoring.arrays import Csr
from palate.scoring.topk import best_lists
from tests.kitchen import QUICK_BASELINES, group_of, random_graph

SCORING_ONLY = [name for name, model in MODELS.items() if not model.servable]
BASELINES = sorted({*QUICK_BASELINES, *SCORING_ONLY})


@pytest.fixture(scope="module")
def graph(planted):
    return graph_of(planted)


def quick(name, **changes):
    return settings_for(MODELS[name], QUICK_BASELINES.get(name, {}) | changes)


def lists(fit, graph):
    seen = Csr.from_pairs(graph.users, graph.recipes, graph.shape[0])
    return best_lists(fit.vectors, np.arange(graph.shape[0]), 5, seen)


@pytest.mark.parametrize("name", SCORING_ONLY)
def test_a_scoring_model_finds_the_planted_groups(name, planted, graph, device):
    best = lists(MODELS[name].train(graph, quick(name), Run(device=device)), graph).recipes
    users, recipes = (
        np.array([group_of(id_) for id_ in ids])
        for ids in (planted.user_ids, planted.recipes["recipe_id"])
    )
    assert (recipes[best] == users[:, None]).mean() > 0.95


@pytest.mark.parametrize("name", SCORING_ONLY)
def test_train_refuses_a_scoring_model(name, planted):
    with pytest.raises(PalateError, match=f"palate evaluate DATA --model {name}"):
        palate.train(planted, name)


@pytest.mark.parametrize("name", ["als", "ease", "kgat", "kgcn", "metapath2vec"])
def test_the_settings_chosen_on_validation_repeat_the_fit(name, graph, device):
    """Though earlier trials drew random numbers, and later epochs moved the parameters."""
    open_ = {"popularity_weight" if name == "metapath2vec" else "l2": "auto"}
    short = {"epochs": 4, "validate_every": 1} if name.startswith("kg") else {}
    rows, run = graph.without_validation(), Run(device=device)
    chosen = MODELS[name].fit(rows, quick(name, **open_, **short), run, Validation.of(graph))
    again = MODELS[name].fit(rows, chosen.settings, run, None)
    np.testing.assert_array_equal(lists(again, rows).scores, lists(chosen, rows).scores)


@pytest.mark.parametrize("name", BASELINES)
@pytest.mark.parametrize("entities", [True, False])
def test_nodes_without_edges_get_finite_scores(name, entities, device):
    graph = random_graph() if entities else replace(random_graph(), relations={})
    fit = MODELS[name].train(graph, quick(name), Run(device=device))
    assert np.isfinite(lists(fit, graph).scores[:, :3]).all()


@pytest.mark.parametrize("name", ["bpr", "cke", "fm", "han", "kgat", "lightgcn", "ngcf", "rgcn"])
def test_a_network_can_take_the_squared_loss(name, graph, device):
    fit = MODELS[name].fit(graph, quick(name, loss="squared", epochs=2), Run(device=device), None)
    assert np.isfinite(lists(fit, graph).scores).all()


def test_ease_refuses_what_it_cannot_hold():
    huge = replace(random_graph(), shape=(50_000, 200_000))
    with pytest.raises(PalateError, match=r"40 GB for 50,000 users .* memory_gb is 4"):
        MODELS["ease"].fit(huge, quick("ease"), Run(), None)


def test_ease_says_when_its_penalty_is_too_small():
    likes = {"users": np.array([0, 0]), "recipes": np.array([0, 1]), "weights": np.ones(2)}
    twins = replace(random_graph(), shape=(2, 2), **likes)
    with pytest.raises(PalateError, match="l2 as small as 1e-20"):
        MODELS["ease"].fit(twins, quick("ease", l2=1e-20), Run(), None)


def test_the_registry_imports_neither_implicit_nor_scikit_learn():
    code = "import sys, palate.models.registry; assert not {'implicit', 'sklearn'} & {*sys.modules}"
    subprocess.run([sys.executable, "-c", code], check=True)
