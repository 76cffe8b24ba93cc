"""MKCLN against equations 1-20, written out densely."""

from dataclasses import replace

import numpy as np
import pytest
import torch
from torch.nn.functional import elu

import palate
from palate.models.building import graph_of
from palate.models.mkcln import MKCLN, PAPER, MKCLNSettings
from palate.models.neural.trainer import Trainer
from palate.models.run import Run
from tests.kitchen import random_graph
from tests.models import dense

pytestmark = pytest.mark.usefixtures("float64")


def interaction_view(net, likes, layers):
    """(2-3)"""
    degrees = np.sqrt(np.outer(likes.sum(axis=1), likes.sum(axis=0)))
    weights = torch.tensor(likes / np.maximum(degrees, 1e-12)).to(net.users)
    users, recipes = [net.users], [net.recipes]
    for layer in range(layers):
        users.append(weights @ recipes[layer])
        recipes.append(weights.T @ users[layer])
    return sum(users), sum(recipes)


def semantic_view(net, relations, sample):
    """(4-7)"""
    view = net.semantic_view
    views = [
        elu(dense.attend(layer, has, net.recipes, entities, entities))
        for layer, has, entities in zip(
            view.entity_attention.layers, relations, view.entities, strict=True
        )
    ]
    members = [dense.sampled(np.flatnonzero(has.any(axis=1)), sample) for has in relations]
    return dense.fuse(view.relation_attention, views, members)


def structure_view(net, halves, x, sample):
    """(8-11)"""
    views = []
    for half in halves:
        paths = half @ half.T
        np.fill_diagonal(paths, 0)
        d, nodes = paths.sum(axis=1), range(len(x))
        rows = [
            x[i] / (d[i] + 1)
            + sum(paths[i, j] / np.sqrt((d[i] + 1) * (d[j] + 1)) * x[j] for j in nodes)
            for i in nodes
        ]
        views.append(torch.stack(rows))
    return dense.fuse(net.path_attention, views, [dense.sampled(nodes, sample)] * len(views))


def contrast(mlp, anchor_view, other_view, nodes, temperature):
    """(12-15)"""
    anchors, others = (
        [mlp[2].weight @ elu(mlp[0].weight @ view[i] + mlp[0].bias) + mlp[2].bias for i in nodes]
        for view in (anchor_view, other_view)
    )
    losses = []
    for i, anchor in enumerate(anchors):
        positive = dense.affinity(anchor, others[i], temperature)
        negatives = anchors[:i] + anchors[i + 1 :] + others[:i] + others[i + 1 :]
        total = positive + sum(dense.affinity(anchor, other, temperature) for other in negatives)
        losses.append(-torch.log(positive / total))
    return sum(losses) / len(losses)


def dense_mkcln(net, graph, batch, settings):
    likes = graph.likes.toarray().astype(float)
    liked = (likes > 0).astype(float)
    relations = [matrix.toarray().astype(float) for matrix in graph.relations.values()]
    user_halves, recipe_halves = [liked], [liked.T]
    e_ui, e_ri = interaction_view(net, likes, settings.layers)
    e_rs = 0
    if relations:
        e_rs = semantic_view(net, relations, settings.attention_sample)
        user_halves.append(liked @ np.hstack(relations))
        recipe_halves.append(np.hstack(relations))
    e_ug = structure_view(net, user_halves, net.users, settings.attention_sample)
    e_rg = structure_view(net, recipe_halves, net.recipes, settings.attention_sample)

    users, recipes, tau = batch.users.contrasted, batch.recipes.contrasted, settings.temperature
    local = both = 0
    if settings.local_contrast and relations:
        local = contrast(net.local_projection, e_rs, e_ri, recipes, tau)
    if settings.global_contrast:
        for far, near, nodes in ((e_rg, e_ri + e_rs, recipes), (e_ug, e_ui, users)):  # (16)
            both += contrast(net.global_projection, far, near, nodes, tau) / 2
            both += contrast(net.global_projection, near, far, nodes, tau) / 2

    scores = torch.cat([e_ug, e_ui], 1) @ torch.cat([e_rg, e_ri + e_rs], 1).T + net.bias  # (17-18)
    contrasts = settings.beta * (settings.alpha * local + (1 - settings.alpha) * both)
    return scores, dense.ranking_loss(scores, graph, batch, settings) + contrasts  # (19-20)


@pytest.mark.parametrize(
    ("settings", "with_entities"),
    [
        (PAPER, True),
        (PAPER, False),
        (replace(PAPER, layers=3, alpha=0.7, beta=1.0), True),
        (replace(PAPER, local_contrast=False), True),
        (replace(PAPER, global_contrast=False), True),
        (MKCLNSettings(), True),
        (MKCLNSettings(attention_sample=3), True),
        (replace(PAPER, attention_sample=5), True),
    ],
    ids=[
        "paper",
        "no entities",
        "deep",
        "without local",
        "without global",
        "default",
        "sampled",
        "sampled pairs",
    ],
)
def test_values_and_gradients(settings, with_entities, device):
    settings = replace(settings, dimensions=4, batch_size=8, contrast_size=4)
    graph, run = random_graph(), Run(device=device)
    graph = graph if with_entities else replace(graph, relations={})
    trainer = Trainer(dense.scrambled(MKCLN(graph, settings, run)), graph, settings, run)
    batch = next(iter(trainer.objective.epoch(np.random.default_rng(0))))

    scores, loss = dense_mkcln(trainer.network, graph, batch, settings)
    output = trainer.network()
    assert torch.allclose(output.users @ output.recipes.T + output.bias, scores, atol=1e-6)
    dense.check_gradients(trainer, batch, loss, graph, settings)


def test_a_sampled_attention_mean_scores_nearly_as_the_full_one():
    graph = graph_of(palate.simulate(1500, 1200, 20_000))

    def scores(sample):
        settings = MKCLNSettings(dimensions=8, attention_sample=sample)
        output = dense.scrambled(MKCLN(graph, settings, Run()))()
        return (output.users @ output.recipes.T).detach()

    full = scores(max(graph.shape))
    errors = [((scores(size) - full).norm() / full.norm()).item() for size in (4, 256)]
    assert 0 < errors[1] < 0.02
    assert errors[1] < errors[0]


def test_the_paper_preset_has_the_published_values():
    assert (PAPER.dimensions, PAPER.layers, PAPER.alpha, PAPER.beta) == (64, 1, 0.2, 0.1)
    assert (PAPER.loss, PAPER.bias) == ("pairwise", False)
