from dataclasses import replace

import numpy as np
import polars as pl
import pytest
import torch
from scipy import sparse

import palate
from palate.errors import PalateError
from palate.models.building import graph_of
from palate.models.configuration import settings_for
from palate.models.graph import Graph
from palate.models.mkcln import PAPER, MKCLNSettings
from palate.models.neural.sampling import Sampler
from palate.models.registry import MODELS
from palate.models.run import Fit, Run
from palate.models.validation import Validation, line_search
from tests.kitchen import random_graph

SMALL = MKCLNSettings(dimensions=8, l2=0.5, epochs=10)


def test_an_epoch_has_every_like_once_and_no_liked_negative():
    likes = random_graph().likes
    sampler = Sampler(likes, replace(PAPER, batch_size=7, contrast_size=3), torch.device("cpu"))
    met = []
    for batch in sampler.epoch(np.random.default_rng(0)):
        users = batch.users.needed[batch.triples[0]].numpy()
        liked, negatives = batch.recipes.needed[batch.triples[1:]].numpy()
        assert not likes.toarray()[users, negatives].any()
        assert batch.users.contrasted.tolist() == list(dict.fromkeys(users))[:3]
        met += zip(users, liked, strict=True)
    assert sorted(met) == sorted(zip(*likes.nonzero(), strict=True))


def test_sampling_ends_for_a_user_who_likes_everything():
    sampler = Sampler(sparse.csr_array(np.ones((1, 3))), PAPER, torch.device("cpu"))
    assert sampler.negatives(np.zeros(5, int), np.random.default_rng(0)).shape == (5,)


@pytest.mark.parametrize(("best", "found"), [(1, 1), (0.3, 0.25), (2.2, 2), (20, 16)])
def test_climb_stops_near_the_peak(best, found):
    fit = line_search(lambda value: Fit(None, value, 10 - abs(np.log(value / best))), 1.0, 2.0)
    assert fit.settings == found


def test_early_stopping_keeps_the_best_epoch(planted):
    graph, reports = graph_of(planted), []
    validation = Validation.of(graph)
    settings = replace(SMALL, epochs=100, validate_every=1, patience=3)
    run = Run(report=reports.append)
    fit = MODELS["mkcln"].fit(graph.without_validation(), settings, run, validation)
    figures = [report.ndcg for report in reports]
    assert fit.ndcg == max(figures) == validation.ndcg(fit.vectors)
    assert fit.settings.epochs == np.argmax(figures) + 1 == len(figures) - 3


@pytest.mark.parametrize("preset", [SMALL, replace(PAPER, dimensions=8, epochs=3)])
def test_the_saved_model_is_a_fit_of_all_rows_with_the_chosen_settings(planted, preset, device):
    graph, model, run = graph_of(planted), MODELS["mkcln"], Run(device=device)
    trained = model.train(graph, replace(preset, l2=None), run)
    again = model.fit(graph, trained.settings, run, None)
    assert trained.settings.l2 is not None
    assert np.array_equal(trained.vectors.users, again.vectors.users)


def test_a_graph_trains_the_same_from_its_file(demo_data, tmp_path):
    graph = graph_of(demo_data)
    graph.save(tmp_path / "graph.npz")
    fits = [
        MODELS["mkcln"].train(g, SMALL, Run()) for g in (graph, Graph.load(tmp_path / "graph.npz"))
    ]
    assert np.array_equal(fits[0].vectors.recipes, fits[1].vectors.recipes)


def test_stars_become_edge_weights():
    rows = {"user_id": ["a"] * 5, "recipe_id": list("vwxyz"), "rating": [5, 4, 3, 1, None]}
    graph = graph_of(palate.read(interactions=pl.DataFrame(rows)))
    assert graph.likes.toarray().tolist() == [[1, 0.75, 0, 0, 1]]


def test_validation_is_by_time_where_there_are_dates(demo_data):
    held, dates = graph_of(demo_data).held_out, demo_data.interactions["date"]
    assert held.mean() == pytest.approx(0.15, abs=0.01)
    assert dates.filter(held).min() > dates.filter(~held).max()


def test_a_diverging_loss_names_the_remedy(planted):
    with pytest.raises(PalateError, match=r"diverged.*learning_rate below 1000"):
        palate.train(planted, "mkcln", settings={"learning_rate": 1000})


def test_the_blend_weighs_a_useless_member_least(planted):
    record = palate.train(planted, settings={"l2": 0.5, "epochs": 10, "dimensions": 8}).record
    assert record.settings["weights"].get("popularity", 0) < 0.2
    assert record.validation["blend"] > 1.5 * record.validation["popularity"]


def test_five_recipes_and_no_ratings_are_served_from_content():
    recipes = {
        "recipe_id": ["dal", "chana", "brownie", "cookie", "salad"],
        "ingredients": [
            ["lentils", "cumin", "turmeric"],
            ["chickpeas", "cumin", "turmeric"],
            ["sugar", "butter", "cocoa powder"],
            ["sugar", "butter", "flour"],
            ["lettuce"],
        ],
    }
    model = palate.train(palate.read(recipes=pl.DataFrame(recipes)))
    assert model.recommend(liked="dal")[0].recipe_id == "chana"
    assert model.recommend(liked="cookie")[0].recipe_id == "brownie"
    assert model.similar("brownie")[0].recipe_id == "cookie"
    assert len(model.recommend()) == 5


@pytest.mark.parametrize("name", ["blend", "mkcln", "cghf"])
@pytest.mark.parametrize("rows", [["a:x"], ["a:x", "a:y"], ["a:x", "b:x", "b:y", "c:z"]])
def test_the_smallest_logs_train(name, rows):
    log = pl.DataFrame([row.split(":") for row in rows], ["user_id", "recipe_id"], orient="row")
    model = palate.train(palate.read(interactions=log), name, settings={"epochs": 2})
    answer = model.recommend(liked="x")
    assert {each.recipe_id for each in answer} == set(log["recipe_id"]) - {"x"}
    assert answer.table["score"].is_finite().all()


def test_settings_are_typed_and_reach_members():
    settings = settings_for(MODELS["mkcln"], {"preset": "paper", "layers": "3", "l2": "auto"})
    assert settings == replace(PAPER, layers=3, l2=None)
    blend = settings_for(MODELS["blend"], {"epochs": 5, "cghf": {"heads": 4}, "weights.mkcln": "1"})
    assert (blend.mkcln.epochs, blend.cghf.epochs, blend.cghf.heads) == (5, 5, 4)
    assert blend.weights == {"mkcln": 1.0}


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"model": "mkcnl"}, "Did you mean 'mkcln'"),
        ({"settings": {"epoch": 3}}, "Did you mean 'epochs'"),
        ({"settings": {"epochs": 0}}, "epochs=0.*greater than or equal to 1"),
        ({"settings": {"learning_rate": "nan"}}, "learning_rate='nan'"),
        ({"settings": {"weights.mkln": 1}}, "Did you mean 'mkcln'"),
        ({"model": "cghf", "settings": {"preset": "papr"}}, "Did you mean 'paper'"),
        ({"device": "cuda:99"}, "no device 'cuda:99'"),
        ({"seed": -1}, "seed must be"),
    ],
)
def test_a_mistake_names_its_cause(planted, arguments, message):
    with pytest.raises(PalateError, match=message):
        palate.train(planted, **arguments)
