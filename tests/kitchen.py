"""Small data sets whose right answers are known."""

import numpy as np
import polars as pl
from scipy import sparse

import palate
from palate.models.graph import Graph
from palate.ranking.live import LiveModel
from palate.ranking.recommender import live_model

GROUPS = {
    "curry": ["cumin", "turmeric", "coriander", "lentils", "ginger", "chickpeas"],
    "cake": ["sugar", "butter", "vanilla extract", "cocoa powder", "eggs", "walnuts"],
    "salad": ["lettuce", "cucumber", "radishes", "olive oil", "lemon juice", "olives"],
}
RECIPES_IN_GROUP, USERS_IN_GROUP, LIKES = 24, 30, 10

_BRIEF = {"dimensions": 8, "epochs": 20, "validate_every": 20, "learning_rate": 0.03, "l2": 1}
QUICK_BASELINES = {
    **dict.fromkeys(
        ["bpr", "cke", "fm", "han", "kgat", "kgcn", "lightgcn", "ngcf", "rgcn"], _BRIEF
    ),
    "als": {"dimensions": 3},
    "lda": {"topics": 3, "epochs": 8},
    "metapath2vec": {"dimensions": 8, "steps": 30, "popularity_weight": 0.02},
}
"""Settings with which each baseline finds the planted groups in a moment."""


def group_of(id_):
    return id_.partition("-")[0]


def planted():
    """Three groups of cooks, each of which likes its own group of recipes and no other."""
    rng = np.random.default_rng(0)
    recipes = [
        {
            "recipe_id": f"{group}-{number}",
            "name": f"{group} {number}",
            "ingredients": ["1 tsp salt", *rng.choice(foods, 3, replace=False).tolist()],
            "calories": 400,
            "protein_g": 12,
            "carbohydrate_g": 60 if number % 3 == 0 else 30,
            "fat_g": 12 if number % 3 == 0 else 26,
            "sodium_mg": 100 * (1 + number % 7),
        }
        for group, foods in GROUPS.items()
        for number in range(RECIPES_IN_GROUP)
    ]
    interactions = [
        {"user_id": f"{group}-fan{user}", "recipe_id": f"{group}-{number}"}
        for group in GROUPS
        for user in range(USERS_IN_GROUP)
        for number in rng.choice(RECIPES_IN_GROUP, LIKES, replace=False)
    ]
    return palate.read(recipes=pl.DataFrame(recipes), interactions=pl.DataFrame(interactions))


def random_graph(seed=0, users=9, recipes=12):
    """The last user and the last recipe have no likes, and the first recipe has no entities."""
    rng = np.random.default_rng(seed)
    liked = rng.random((users, recipes)) < 0.4
    liked[-1], liked[:, -1] = False, False
    rows, columns = liked.nonzero()
    relations = {}
    for name, entities in (("ingredient", 7), ("tag", 3), ("nutrient", 4)):
        has = rng.random((recipes, entities)) < 0.45
        has[0] = False
        relations[name] = sparse.csr_array(has.astype(np.float32))
    nutrients = np.tile([400.0, 12, 60, 5, 12, 2, 8, 100], (recipes, 1))  # seven points
    nutrients[1::2] = [400, 30, 20, 15, 22, 10, 1, 900]  # none
    nutrients[:, 0] += rng.uniform(0, 5, recipes)
    nutrients[0] = np.nan
    return Graph(
        shape=(users, recipes),
        relations=relations,
        content=sparse.hstack(list(relations.values()), format="csr"),
        nutrients=nutrients,
        users=rows,
        recipes=columns,
        weights=rng.choice(np.float32([0.75, 1]), len(rows)),
        ages=np.full(len(rows), np.nan),
        held_out=np.zeros(len(rows), bool),
    )


def catalogue_of(model):
    return live_model(model).trained.catalogue


def following(model, store):
    """The model as it answers with a store's feedback and recipes."""
    return palate.Recommender(LiveModel(live_model(model).trained, store))
