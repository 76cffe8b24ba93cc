from unittest.mock import patch

import numpy as np
import pytest
import torch
from scipy import sparse
from torch.autograd import gradcheck

from palate.models.neural import metapaths
from palate.models.neural.edges import BlockedSums, Edges
from palate.models.neural.metapaths import MetaPath, convolve
from palate.models.neural.operators import (
    aggregate,
    edge_dot,
    edge_logsumexp,
    edge_softmax,
    edge_sum,
    elu_parts,
    gram,
    surplus_edges,
    weighted_sum,
)
from palate.models.neural.pretraining import truncated_svd
from palate.models.run import Run

pytestmark = pytest.mark.usefixtures("float64")


def random_matrix(seed, rows=6, columns=5):
    """Its first row and last column are empty."""
    rng = np.random.default_rng(seed)
    matrix = rng.uniform(0.5, 2, (rows, columns)) * (rng.random((rows, columns)) < 0.6)
    matrix[0], matrix[:, -1] = 0, 0
    return matrix


@pytest.fixture(params=range(3))
def matrix(request):
    return random_matrix(request.param)


@pytest.fixture
def edges(matrix, device):
    return Edges.of(sparse.csr_array(matrix), device)


@pytest.fixture
def draw(device):
    generator = torch.Generator().manual_seed(0)
    return lambda *shape: torch.randn(shape, generator=generator).to(device).requires_grad_()


def plain(tensor):
    return tensor.detach().cpu().numpy()


def test_aggregate(matrix, edges, draw):
    features, weights = draw(5, 3), draw(len(edges.weights))
    assert np.allclose(plain(aggregate(edges, features)), matrix @ plain(features))
    assert gradcheck(lambda x, w: aggregate(edges, x, w), (features, weights))


@pytest.mark.parametrize(("block", "piece"), [(1, 1), (2, 1), (2, 2), (3, 2)])
def test_hubs_summed_in_pieces_give_the_same(block, piece, matrix, device, draw):
    matrix[3, :4] = 1
    shares = {device.type: 0}
    with patch.multiple(
        "palate.models.neural.edges", BLOCK=block, FEWEST_BLOCKS=1, PIECE=piece, HUB_SHARE=shares
    ):
        edges, features = Edges.of(sparse.csr_array(matrix), device), draw(5, 3)
    assert isinstance(edges.by_node.kernel, BlockedSums)
    assert np.allclose(plain(aggregate(edges, features)), matrix @ plain(features))
    assert gradcheck(lambda x, w: aggregate(edges, x, w), (features, draw(len(edges.weights))))


def test_both_ways_gives_the_transpose(matrix, device, draw):
    _, back = Edges.both_ways(sparse.csr_array(matrix), device)
    features, weights = draw(6, 3), draw(len(back.weights))
    assert np.allclose(plain(aggregate(back, features)), matrix.T @ plain(features))
    assert gradcheck(lambda x, w: aggregate(back, x, w), (features, weights))


def test_edge_dot(matrix, edges, draw):
    nodes, neighbours = draw(6, 3), draw(5, 3)
    expected = (plain(nodes) @ plain(neighbours).T)[matrix.nonzero()]
    assert np.allclose(plain(edge_dot(edges, nodes, neighbours)), expected)
    assert gradcheck(lambda a, b: edge_dot(edges, a, b), (nodes, neighbours))


def test_edge_sum(matrix, edges, draw):
    nodes, neighbours = draw(6), draw(5)
    expected = np.add.outer(plain(nodes), plain(neighbours))[matrix.nonzero()]
    assert np.allclose(plain(edge_sum(edges, nodes, neighbours)), expected)
    assert gradcheck(lambda a, b: edge_sum(edges, a, b), (nodes, neighbours))


def test_edge_softmax_and_log_total(matrix, edges, draw):
    logits, rows = draw(len(edges.weights)), matrix.nonzero()[0]
    totals = np.bincount(rows, np.exp(plain(logits)), minlength=6)
    assert np.allclose(
        plain(edge_softmax(edges, logits + 900)), np.exp(plain(logits)) / totals[rows]
    )
    assert np.allclose(plain(edge_logsumexp(edges, logits).exp()), totals)
    assert gradcheck(lambda x: edge_softmax(edges, x), logits)
    assert gradcheck(lambda x: edge_logsumexp(edges, x).exp(), logits)


def test_a_node_keeps_its_best_edges_and_ties_go_by_order(device):
    edges = Edges.of(
        sparse.csr_array([[0, 0, 0, 0], [1, 1, 1, 1], [1, 0, 0, 0], [1, 0, 1, 1]]), device
    )
    merits = torch.tensor([1.0, 9, 5, 5], device=device)
    assert surplus_edges(edges, merits, 2).tolist() == [0, 3, 5]
    assert surplus_edges(edges, merits, 4).tolist() == []


@pytest.mark.parametrize("most_growth", [0, 100])
@pytest.mark.parametrize("length", [1, 2])
def test_convolve(length, most_growth, device, draw, monkeypatch):
    monkeypatch.setattr(metapaths, "MOST_GROWTH", most_growth)
    monkeypatch.setattr(metapaths, "ROWS_AT_A_TIME", 4)
    steps = [random_matrix(1) > 0, random_matrix(2, 5, 4) > 0][:length]
    half = np.linalg.multi_dot([np.eye(6), *(step.astype(int) for step in steps)])
    counts = half @ half.T
    np.fill_diagonal(counts, 1)
    degrees = counts.sum(axis=1)

    path = MetaPath.along([sparse.csr_array(step.astype(float)) for step in steps], device)
    features = draw(6, 3)
    expected = counts / np.sqrt(np.outer(degrees, degrees)) @ plain(features)
    assert np.allclose(plain(convolve(path, features)), expected)
    assert gradcheck(lambda x: convolve(path, x), features)


def test_dense_operators(draw):
    first, second, weights = draw(4, 3), draw(4, 3), draw(2)
    assert torch.allclose(gram(first), first.T @ first)
    assert gradcheck(gram, first)
    expected = weights[0] * first + weights[1] * second
    assert torch.allclose(weighted_sum(weights, [first, second]), expected)
    assert gradcheck(lambda w, *parts: weighted_sum(w, parts), (weights, first, second))
    assert torch.allclose(torch.cat(elu_parts(first * 1, [1, 3])), torch.nn.functional.elu(first))
    assert gradcheck(lambda x: elu_parts(x * 1, [1, 3]), first)


@pytest.mark.parametrize("shape", [(30, 12), (12, 30)])
def test_truncated_svd_agrees_with_numpy(shape, device):
    matrix = random_matrix(0, *shape)
    left, values, right = map(plain, truncated_svd(sparse.csr_array(matrix), 4, Run(device=device)))
    u, s, vt = np.linalg.svd(matrix)
    assert np.allclose(left * values @ right.T, u[:, :4] * s[:4] @ vt[:4])
