"""Pieces of the papers written the slow way, one node at a time, to check the fast way against."""

import numpy as np
import torch
from torch.nn.functional import cosine_similarity, leaky_relu, logsigmoid


def neighbours(matrix, node):
    return np.flatnonzero(matrix[node]).tolist()


def attend(layer, matrix, nodes, others, values, keep=None):
    """Each node's sum of `values` over its neighbours, weighted by a softmax of their logits."""
    sums = []
    for node, own in enumerate(nodes):
        logits = {
            other: leaky_relu(layer.vector.flatten() @ torch.cat([own, others[other]]), 0.2)
            for other in neighbours(matrix, node)
        }
        kept = sorted(logits, key=lambda other: -logits[other].item())[:keep]
        total = sum(logits[other].exp() for other in kept)
        sums.append(sum((logits[o].exp() / total * values[o] for o in kept), 0 * values[0]))
    return torch.stack(sums)


def sampled(nodes, most):
    """At most so many of the nodes, evenly spaced."""
    count = min(most, len(nodes))
    return [nodes[i * len(nodes) // count] for i in range(count)]


def fuse(layer, views, members=None):
    members = members or [range(len(views[0]))] * len(views)
    weight, bias, query = layer.linear.weight, layer.linear.bias, layer.query[0]
    importance = [
        sum(query @ torch.tanh(weight @ view[node] + bias) for node in nodes) / len(nodes)
        for view, nodes in zip(views, members, strict=True)
    ]
    total = sum(w.exp() for w in importance)
    return sum(w.exp() / total * view for w, view in zip(importance, views, strict=True))


def affinity(first, second, temperature):
    return (cosine_similarity(first, second, dim=0, eps=1e-12) / temperature).exp()


def ranking_loss(scores, graph, batch, settings):
    if settings.loss == "pairwise":
        users = batch.users.needed[batch.triples[0]]
        liked, negatives = batch.recipes.needed[batch.triples[1:]]
        return -logsigmoid(scores[users, liked] - scores[users, negatives]).mean()
    weights = torch.tensor(graph.likes.toarray()).to(scores)
    errors = ((weights > 0).double() - scores) ** 2
    return ((1 + settings.like_weight * weights) * errors).sum() / graph.likes.nnz


def penalty(network, graph, settings):
    likes = graph.likes.toarray().sum(axis=0).astype(float)
    shares = (likes + 1) ** settings.l2_growth
    shares /= np.average(shares, weights=likes)
    others = [p for name, p in network.named_parameters() if name != "recipes" and p.requires_grad]
    rows = zip(shares, network.recipes, strict=True)
    return sum(share * row @ row for share, row in rows) + sum((p**2).sum() for p in others)


def scrambled(network):
    """Parameters far from their start, where many terms are too small to show a mistake."""
    generator = torch.Generator().manual_seed(1)
    for parameter in network.parameters():
        if parameter.requires_grad:
            parameter.data = 0.5 * torch.randn(parameter.shape, generator=generator)
    return network


def check_gradients(trainer, batch, loss, graph, settings, l2=0.7):
    """The trainer's loss and gradients equal those of `loss` plus the L2 penalty."""
    network = trainer.network
    names, parameters = zip(
        *((n, p) for n, p in network.named_parameters() if p.requires_grad), strict=True
    )
    of_loss = torch.autograd.grad(loss, parameters, retain_graph=True, allow_unused=True)
    used = {name for name, gradient in zip(names, of_loss, strict=True) if gradient is not None}
    squares = penalty(network, graph, settings)
    expected = torch.autograd.grad(loss + l2 * trainer.objective.l2_unit * squares, parameters)

    assert torch.isclose(trainer.backward(batch, l2), loss)
    for name, parameter, gradient in zip(names, parameters, expected, strict=True):
        if name in used and parameter.grad is not None:
            assert torch.allclose(parameter.grad, gradient, atol=1e-6), name
        elif name in used:  # The slow way also runs softmaxes over a single view.
            assert torch.allclose(of_loss[names.index(name)], 0 * gradient, atol=1e-9), name
