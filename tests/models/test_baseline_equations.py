"""Each baseline against its definition, written densely and a node at a time."""

from dataclasses import replace
from itertools import combinations

import numpy as np
import pytest
import torch
from torch.nn.functional import elu, leaky_relu, logsigmoid

from palate.models.baselines import (
    bpr,
    cke,
    ease,
    fm,
    han,
    kgat,
    kgcn,
    lightgcn,
    ngcf,
    rgcn,
    user_knn,
)
from palate.models.baselines.parts import SeededRandom
from palate.models.neural.sampling import Sampler
from palate.models.run import Run
from tests.kitchen import random_graph

GRAPH = random_graph()
USERS, RECIPES = GRAPH.shape
SIZE = 4
NETWORKS = {
    bpr.BPR: bpr.DEFAULT,
    cke.CKE: cke.DEFAULT,
    fm.FM: fm.DEFAULT,
    han.HAN: replace(han.DEFAULT, heads=2),
    kgat.KGAT: replace(kgat.DEFAULT, layers=2, dropout=0),
    kgcn.KGCN: kgcn.DEFAULT,
    lightgcn.LightGCN: replace(lightgcn.DEFAULT, layers=3),
    ngcf.NGCF: replace(ngcf.DEFAULT, layers=3, dropout=0),
    rgcn.RGCN: replace(rgcn.DEFAULT, layers=2),
}

pytestmark = pytest.mark.usefixtures("float64")


@pytest.fixture
def build(device):
    """A network with large random parameters. Tensors made in the test land on its device."""

    def build(network):
        settings = replace(NETWORKS[network], dimensions=SIZE, start="random")
        with torch.device("cpu"):
            built, generator = network(GRAPH, settings, Run(device=device)), torch.Generator()
            for parameter in built.parameters():
                parameter.data.normal_(0, 0.7, generator=generator)
        return built.to(device).requires_grad_(False)

    with device:
        yield build


@pytest.fixture
def batch(device):
    settings = replace(bpr.DEFAULT, batch_size=5)
    return next(Sampler(GRAPH.likes, settings, device).epoch(np.random.default_rng(0)))


def dense(matrix):
    return torch.tensor(matrix.toarray(), dtype=torch.float64)


def assert_scores(network, users, recipes):
    output = network()
    assert_close(output.users @ output.recipes.T + output.bias, users @ recipes.T)


def assert_close(found, expected):
    torch.testing.assert_close(torch.as_tensor(found), expected, rtol=1e-5, atol=1e-5)


def laplacian():
    edges = torch.zeros(USERS + RECIPES, USERS + RECIPES)
    edges[:USERS, USERS:] = dense(GRAPH.likes)
    edges = edges + edges.T
    scale = edges.sum(dim=1).rsqrt().nan_to_num(posinf=0)
    return scale[:, None] * edges * scale


def triples():
    """(head, relation, tail, weight). Users come first, then recipes, then entities."""
    matrices, first_head, first_tail, forth = [GRAPH.likes, *GRAPH.relations.values()], 0, USERS, []
    for relation, matrix in enumerate(matrices):
        for row, column in zip(*matrix.nonzero(), strict=True):
            weight = float(matrix[row, column])
            forth.append((first_head + row, relation, first_tail + column, weight))
        first_head, first_tail = USERS, first_tail + matrix.shape[1]
    return forth + [(t, len(matrices) + r, h, weight) for h, r, t, weight in forth]


def entities_of(network, recipe):
    """(relation, entity, embedding)."""
    for relation, matrix in enumerate(GRAPH.relations.values()):
        for entity in matrix[[recipe]].indices:
            yield relation, entity, network.entities[relation][entity]


def test_lightgcn(build):
    network = build(lightgcn.LightGCN)
    nodes = torch.cat([network.users, network.recipes])
    mean = sum(laplacian().matrix_power(layer) @ nodes for layer in range(4)) / 4
    assert_scores(network, mean[:USERS], mean[USERS:])


def test_ngcf(build):
    network = build(ngcf.NGCF)
    nodes, weights = torch.cat([network.users, network.recipes]), laplacian()
    layers = [nodes]
    for w1, w2 in zip(network.propagation.for_sums, network.propagation.for_products, strict=True):
        messages = nodes @ w1
        for u, i in weights.nonzero():
            messages[u] += weights[u, i] * (nodes[i] @ w1 + (nodes[i] * nodes[u]) @ w2)
        nodes = leaky_relu(messages, 0.2)
        layers.append(nodes)
    assert_scores(network, *torch.cat(layers, dim=1).split([USERS, RECIPES]))


def test_kgat(build):
    network = build(kgat.KGAT)
    nodes = torch.cat(network.tables)
    logits = torch.full((len(nodes), len(nodes)), -torch.inf)
    for h, r, t, _ in triples():
        w, shift = (getattr(network.transr.translations[r], n) for n in ("projection", "shift"))
        logits[h, t] = (nodes[t] @ w) @ (nodes[h] @ w + shift[0]).tanh()
    attention, layers = logits.softmax(dim=1).nan_to_num(), [nodes]
    for w1, w2 in zip(network.propagation.for_sums, network.propagation.for_products, strict=True):
        around = attention @ nodes
        nodes = leaky_relu((nodes + around) @ w1, 0.2) + leaky_relu((nodes * around) @ w2, 0.2)
        layers.append(nodes)
    joined = torch.cat(layers, dim=1)
    assert_scores(network, joined[:USERS], joined[USERS : USERS + RECIPES])


def test_rgcn(build):
    network = build(rgcn.RGCN)
    nodes, edges = torch.cat(network.tables), triples()
    for own, *matrices in network.layers:
        sums = nodes @ own
        for h, r, t, weight in edges:
            total = sum(edge[3] for edge in edges if edge[:2] == (h, r))
            sums[h] += weight / total * nodes[t] @ matrices[r]
        nodes = sums.relu()
    assert_scores(network, sums[:USERS], sums[USERS : USERS + RECIPES])


def test_han(build):
    def attend(head, edges, nodes):
        rows = []
        for node, features in enumerate(nodes):
            others = nodes[edges.by_node.neighbours[edges.by_node.nodes == node]]
            pairs = torch.cat([features.expand_as(others), others], dim=1)
            rows.append(leaky_relu(pairs @ head.vector.flatten(), 0.2).softmax(dim=0) @ others)
        return elu(torch.stack(rows))

    def side(layers, embeddings):
        first, second = (embeddings @ layers.projection).chunk(2, dim=1)
        views = [
            torch.cat([attend(a.heads[0], edges, first), attend(a.heads[1], edges, second)], dim=1)
            for a, edges in zip(layers.node_attention, layers.edges, strict=True)
        ]
        fusion = layers.path_attention
        merits = torch.stack([(fusion.linear(v).tanh() @ fusion.query[0]).mean() for v in views])
        return embeddings + sum(b * v for b, v in zip(merits.softmax(dim=0), views, strict=True))

    network = build(han.HAN)
    assert_scores(
        network, side(network.user_side, network.users), side(network.recipe_side, network.recipes)
    )


def test_enough_walks_find_all_meta_path_neighbours_and_no_others():
    likes, tags = GRAPH.likes, GRAPH.relations["tag"]
    found = han.sampled_neighbours([likes, tags], 1000, np.random.default_rng(0))
    paths = (likes @ tags @ tags.T @ likes.T).toarray() + np.eye(USERS)
    np.testing.assert_array_equal(found.toarray() > 0, paths > 0)


def test_kgcn(build, batch):
    network = build(kgcn.KGCN)
    expected = torch.zeros(USERS, RECIPES)
    for u, r in np.ndindex(GRAPH.shape):
        user, total = network.users[u], network.recipes[r]
        if around := list(entities_of(network, r)):
            shares = torch.stack([user @ network.relations[each[0]] for each in around]).softmax(0)
            total = total + shares @ torch.stack([each[2] for each in around])
        expected[u, r] = user @ network.linear(total).tanh()
    assert_close(network.scores()(np.arange(USERS)), expected)

    users = batch.users.needed[batch.triples[0]]
    liked, negatives = expected[users, batch.recipes.needed[batch.triples[1:]]]
    assert_close(network.loss(batch, None), -(logsigmoid(liked) + logsigmoid(-negatives)).mean())


def test_fm(build):
    network = build(fm.FM)
    expected = torch.zeros(USERS, RECIPES)
    for u, r in np.ndindex(GRAPH.shape):
        features = [(1, 0, network.users[u]), (1, network.recipe_weights[r, 0], network.recipes[r])]
        around = list(entities_of(network, r))
        for relation, entity, factors in around:
            value = 1 / sum(each[0] == relation for each in around)
            features.append((value, network.entity_weights[relation][entity, 0], factors))
        expected[u, r] = sum(x * w for x, w, _ in features) + sum(
            x * y * (v @ z) for (x, _, v), (y, _, z) in combinations(features, 2)
        )
    assert_scores(network, expected, torch.eye(RECIPES))


def test_cke(build, batch, device):
    network = build(cke.CKE)
    assert_scores(network, network.users, network.recipes + network.structure)

    random, losses = SeededRandom(Run(device=device)), []
    for r, matrix in enumerate(GRAPH.relations.values()):
        facts, transr = np.argwhere(matrix.toarray()), network.transr.translations[r]
        drawn = random.integers(len(facts), len(facts)).tolist()
        others = random.integers(matrix.shape[1], len(facts)).tolist()
        for (h, t), other in zip(facts[drawn], others, strict=True):
            moved = network.structure[h] @ transr.projection + transr.shift[0]
            true, false = (moved - network.entities[r][[t, other]] @ transr.projection).norm(dim=1)
            losses.append(-logsigmoid(false**2 - true**2) * (not matrix[h, other]))
    expected = cke.DEFAULT.knowledge_weight * torch.stack(losses).mean()
    assert_close(network(batch).extra_loss, expected)


@pytest.mark.parametrize("kind", [network for network in NETWORKS if network is not kgcn.KGCN])
def test_a_batch_gets_its_rows_of_the_whole(build, batch, kind):
    network = build(kind)
    part, whole = network(batch), network()
    assert_close(part.users, whole.users[batch.users.needed])
    assert_close(part.recipes, whole.recipes[batch.recipes.needed])
    assert_close(part.bias, whole.bias[batch.recipes.needed])


@pytest.mark.parametrize("shape", [(9, 12), (12, 9)])
def test_ease_is_a_ridge_regression_for_each_recipe(shape, monkeypatch):
    monkeypatch.setattr(ease, "ROWS_AT_A_TIME", 4)
    graph = random_graph(0, *shape)
    likes, expected = dense(graph.likes), torch.zeros(shape)
    for recipe in range(shape[1]):
        others = likes[:, torch.arange(shape[1]) != recipe]
        ridge = others.T @ others + 2 * torch.eye(shape[1] - 1)
        expected[:, recipe] = others @ torch.linalg.solve(ridge, others.T @ likes[:, recipe])
    scores = ease.fit_ease(graph, ease.EASESettings(l2=2), Run()).vectors
    assert_close(scores(np.arange(shape[0])), expected)


@pytest.mark.parametrize("rate", [0.1, 0.7])
def test_dropout_drops_its_share_and_keeps_the_mean(rate, device):
    dropped = SeededRandom(Run(device=device)).dropout(torch.ones(999, 101, device=device), rate)
    assert (dropped == 0).double().mean().item() == pytest.approx(rate, abs=0.01)
    assert dropped.mean().item() == pytest.approx(1, abs=0.02)


def test_user_knn_sums_each_neighbours_likes():
    graph = random_graph()
    likes = graph.likes.toarray()
    fans, lengths = (likes > 0).sum(axis=0), (likes > 0).sum(axis=1)
    expected = np.zeros(likes.shape)
    for user, other in np.ndindex(len(likes), len(likes)):
        shared = (likes[user] * likes[other] / (fans + 1) ** 0.3).sum()
        expected[user] += shared / (lengths[other] + 1) ** 0.6 * likes[other]
    settings = user_knn.UserKNNSettings(rarity=0.3, activity=0.6)
    scores = user_knn.fit_user_knn(graph, settings, Run()).vectors
    np.testing.assert_allclose(scores(np.arange(len(likes))), expected, rtol=1e-5)
