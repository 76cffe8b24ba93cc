"""CGHF against equations 1-12, written out densely."""

from dataclasses import replace

import numpy as np
import pytest
import torch
from torch.nn.functional import elu

import palate
from palate.models.building import graph_of
from palate.models.cghf import fitting
from palate.models.cghf.network import CGHF, MAP_SCALE
from palate.models.cghf.settings import PAPER, CGHFSettings
from palate.models.neural import pretraining
from palate.models.neural.pretraining import metapath2vec, random_walks
from palate.models.neural.trainer import Trainer
from palate.models.run import Fit, Run
from palate.models.validation import Validation
from tests.kitchen import group_of, random_graph
from tests.models import dense

HEALTHY, UNHEALTHY = {2, 4, 6, 8, 10}, {1, 3, 5, 7, 9, 11}
"""In the random graph. Recipe 0 has no nutrients."""


def transform(net):
    """(1)"""
    identity = torch.eye(net.users.shape[1]).to(net.users)
    maps = [identity + MAP_SCALE * change for change in net.maps]
    inputs = [net.users, torch.cat([net.recipes, net.content], 1), *net.entities]
    maps[1] = torch.cat([maps[1], MAP_SCALE * net.content_map])
    return [x @ w for x, w in zip(inputs, maps, strict=True)]


def feature_view(view, features):
    """(2-3)"""
    graph, parts = view.graph.toarray(), features.chunk(2, dim=1)
    heads = zip(view.attention.heads, parts, strict=True)
    return torch.cat([elu(dense.attend(head, graph, v, v, v)) for head, v in heads], 1)


def heterogeneous_view(net, graph, v_u, v_f, entities, settings):
    """(4-6)"""
    likes = graph.likes.toarray()
    keep = settings.local_size if settings.local_aggregation else None
    turns = [(likes.T, v_u)]
    if settings.relations:
        has = (graph.relations[name].toarray() for name in ("ingredient", "nutrient"))
        turns += zip(has, entities, strict=True)
    z_u, z_f = [], []
    for layer, (links, v_n) in zip(net.path_attention.layers, turns, strict=True):
        deep = dense.attend(layer, links, v_f, v_n, v_n, keep)
        z_u.append(dense.attend(layer, likes, v_u, v_f, deep, keep))
        deep = dense.attend(layer, links.T, v_n, v_f, v_f, keep)
        z_f.append(dense.attend(layer, links, v_f, v_n, deep, keep))
    scale = settings.user_scale
    users, recipes = (
        [dense.sampled(range(count), settings.attention_sample)] * len(turns)
        for count in graph.shape
    )
    return (
        (v_u + dense.fuse(net.path_fusion, z_u, users)) * scale,
        (v_f + dense.fuse(net.path_fusion, z_f, recipes)) / scale,
    )


def mean_loss(anchors, positives_of, negatives_of, affinity):
    """(10)"""
    losses = []
    for anchor in anchors:
        if positives := positives_of(anchor):
            pulled = sum(affinity(anchor, other) for other in positives)
            pushed = sum(affinity(anchor, other) for other in negatives_of(anchor))
            losses.append(-torch.log(pulled / (pulled + pushed)))
    return sum(losses) / len(losses)


def contrast(net, graph, batch, features, z_h, settings):
    """(10-11)"""
    tau, views = settings.temperature, (net.contrast.user_view, net.contrast.recipe_view)
    z_r = [feature_view(view, v) for view, v in zip(views, features, strict=True)]
    users, foods = batch.users.contrasted.tolist(), batch.recipes.contrasted.tolist()
    likes = graph.likes.toarray()

    def user_affinity(user, food):
        if settings.contrast_on == "cosines":
            return dense.affinity(z_r[0][user], z_h[1][food], tau)
        return (
            -((z_r[0][user] - z_h[1][food]) ** 2).sum() / 2 / tau
            + z_r[0][user] @ z_r[0][user] / 2 / tau
        ).exp()

    def unhealthy(_):
        return UNHEALTHY & set(foods)

    def from_heterogeneous(side, nodes):
        near = {node: set(dense.neighbours(views[side].graph.toarray(), node)) for node in nodes}
        everything = set().union(*near.values())
        return mean_loss(
            nodes,
            near.get,
            lambda node: everything - near[node],
            lambda node, other: dense.affinity(z_h[side][node], z_r[side][other], tau),
        )

    l_ur = mean_loss(
        users, lambda u: HEALTHY & set(dense.neighbours(likes, u)), unhealthy, user_affinity
    )
    l_fr = mean_loss(
        foods,
        lambda _: HEALTHY & set(foods),
        unhealthy,
        lambda food, other: dense.affinity(z_r[1][food], z_h[1][other], tau),
    )
    l_h = from_heterogeneous(0, users) + from_heterogeneous(1, foods)
    return settings.alpha * (l_ur + l_fr) + (1 - settings.alpha) * l_h


@pytest.mark.usefixtures("float64")
@pytest.mark.parametrize(
    "settings",
    [
        PAPER,
        replace(PAPER, relations=False),
        replace(PAPER, health_weight=0.0),
        replace(PAPER, local_aggregation=False, alpha=0.8),
        CGHFSettings(health_weight=0.3, user_scale=1.5, temperature=2.0),
        replace(PAPER, attention_sample=3),
    ],
    ids=["paper", "noR", "noC", "noP", "default", "sampled"],
)
def test_values_and_gradients(settings, device):
    settings = replace(
        settings, dimensions=4, batch_size=12, contrast_size=6, neighbours=2, local_size=2
    )
    graph, run = random_graph(), Run(device=device)
    trainer = Trainer(dense.scrambled(CGHF(graph, settings, run)), graph, settings, run)
    net, batch = trainer.network, next(iter(trainer.objective.epoch(np.random.default_rng(0))))

    v_u, v_f, *entities = transform(net)
    z_u, z_f = z_h = heterogeneous_view(net, graph, v_u, v_f, entities, settings)
    distances = ((z_u[:, None] - z_f[None]) ** 2).sum(dim=2)
    scores = ((z_u**2).sum(dim=1, keepdim=True) - distances) / 2  # (7)
    loss = dense.ranking_loss(scores, graph, batch, settings)
    if settings.health_weight:
        features = z_h if settings.contrast_on == "scores" else (v_u, v_f)
        loss = loss + settings.health_weight * contrast(net, graph, batch, features, z_h, settings)

    output = net()
    assert torch.allclose(output.users @ output.recipes.T + output.bias, scores, atol=1e-6)
    dense.check_gradients(trainer, batch, loss, graph, settings)


@pytest.mark.parametrize("most_for_exact", [0, 1000])
def test_neighbours_are_the_nearest_by_cosine(most_for_exact, monkeypatch):
    monkeypatch.setattr(pretraining, "MOST_FOR_EXACT_SEARCH", most_for_exact)
    features = np.random.default_rng(0).normal(size=(200, 5))
    directions = features / np.linalg.norm(features, axis=1, keepdims=True)
    features[0] = directions[0] = 0
    graph = pretraining.neighbour_graph(torch.tensor(features), 3).toarray()

    assert dense.neighbours(graph, 0) == [0]
    nearest = np.sort(np.argsort(-directions @ directions.T)[:, :4]).tolist()
    right = [dense.neighbours(graph, node) == nearest[node] for node in range(1, 200)]
    assert np.mean(right) >= (1 if most_for_exact else 0.95)


def test_walks_follow_the_meta_path():
    likes = random_graph().likes
    walks = random_walks([likes, likes.T.tocsr()], likes.nonzero()[0], 5, np.random.default_rng(0))
    for user, recipe in ((0, 1), (2, 1), (2, 3), (4, 3)):
        assert likes[walks[:, user], walks[:, recipe]].all()


def test_metapath2vec_puts_users_of_one_group_together(planted, device):
    users, _ = metapath2vec([graph_of(planted).likes], 16, Run(device=device), steps=30)
    groups = np.array([group_of(user) for user in planted.user_ids])
    first, second = pretraining.neighbour_graph(users, 5).nonzero()
    assert (groups[first] == groups[second]).all()


def mean_health(data, weight):
    settings = {"health_weight": weight, "l2": 0.5, "dimensions": 8, "epochs": 20}
    model = palate.train(data, "cghf", settings=settings)
    return next(model.recommend_all(k=4, health=0, discovery=0)).table["health"].mean()


def test_the_health_contrast_makes_lists_healthier(planted):
    assert mean_health(planted, 1.0) > 1.1 * mean_health(planted, 0)


@pytest.mark.parametrize(("cliff", "chosen"), [(1, 0.22), (0.1, 0.07), (0.001, 0)])
def test_the_default_health_weight_stays_short_of_a_cliff(planted, monkeypatch, cliff, chosen):
    def fit_network(build, graph, settings, run, validation):
        return Fit(None, settings, 0.2 if settings.health_weight < cliff else 0.18)

    monkeypatch.setattr(fitting, "fit_network", fit_network)
    graph = graph_of(planted)
    fit = fitting.fit_cghf(graph, CGHFSettings(), Run(), Validation.of(graph))
    assert fit.settings.health_weight == chosen


def test_without_nutrients_it_trains_and_says_so(planted, caplog):
    data = palate.read(interactions=planted.interactions["user_id", "recipe_id"])
    model = palate.train(data, "cghf", settings={"l2": 0.5, "dimensions": 8, "epochs": 10})
    assert "health contrast is off" in caplog.text
    answer = model.recommend("cake-fan0")
    assert {each.health for each in answer} == {None}
    assert "Health is unknown" in answer.notes[0]
