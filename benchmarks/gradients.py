"""What each hand-written gradient saves: a training step with it, and with plain autograd.

    python benchmarks/gradients.py DATA

A function that no longer pays should be replaced by its plain form.
"""

import argparse
import time
from collections.abc import Callable
from contextlib import nullcontext
from dataclasses import replace
from pathlib import Path
from statistics import median
from typing import Any
from unittest.mock import patch

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

import palate
from palate.cli.allocator import reused_memory
from palate.models import mkcln
from palate.models.building import graph_of
from palate.models.cghf.network import CGHF
from palate.models.cghf.settings import CGHFSettings
from palate.models.neural import metapaths, operators
from palate.models.neural.edges import Edges
from palate.models.neural.trainer import Trainer
from palate.models.run import Run

ROUNDS = 40
NETWORKS = {
    "MKCLN": (mkcln.MKCLN, mkcln.MKCLNSettings()),
    "MKCLN, paper": (mkcln.MKCLN, replace(mkcln.PAPER, batch_size=2048)),
    "CGHF": (CGHF, CGHFSettings(health_weight=0.04)),
}


def total(edges: Edges, values: Tensor) -> Tensor:
    return values.new_zeros(len(edges.degrees)).index_add(0, edges.by_node.nodes, values)


def softmax(edges: Edges, logits: Tensor) -> Tensor:
    shares = (logits - edges.by_node.spread(edges.by_node.reduce(logits.detach(), "max"))).exp()
    return shares / edges.by_node.spread(total(edges, shares))


def bag_sums(adjacency: Any, features: Tensor, weights: Tensor | None = None) -> Tensor:
    return adjacency.kernel.sums(features, weights)


def convolve(path: metapaths.MetaPath, features: Tensor) -> Tensor:
    spread = features
    for hop in path.hops:
        spread = bag_sums(hop, spread)
    return spread + path.own * features


def edge_dot(edges: Edges, nodes: Tensor, neighbours: Tensor) -> Tensor:
    ends = edges.by_node.spread(nodes), neighbours.index_select(0, edges.by_node.neighbours)
    return torch.mul(*ends).sum(dim=1)


PLAIN: dict[Any, Callable[..., Any]] = {
    operators._Aggregate: lambda edges, x, weights: bag_sums(edges.by_node, x, weights),
    operators._EdgeDot: edge_dot,
    operators._EdgeSoftmax: softmax,
    metapaths._Convolve: convolve,
    operators._Gram: lambda x: x.T @ x,
    operators._WeightedSum: lambda weights, *parts: sum(map(torch.mul, weights, parts)),
    operators._EluParts: lambda x, sizes: functional.elu(x).split(sizes),
}


@reused_memory()
def slowdowns(trainer: Trainer[Any]) -> list[float]:
    """For each of `PLAIN`, the median ratio of a step with it to the step before, without it."""
    batch = next(iter(trainer.objective.epoch(np.random.default_rng(0))))

    def seconds(change: Any) -> float:
        with change:
            start = time.perf_counter()
            trainer.backward(batch, 1.0)
            return time.perf_counter() - start

    seconds(nullcontext())
    return [
        median(
            1 / seconds(nullcontext()) * seconds(patch.object(function, "apply", plain))
            for _ in range(ROUNDS)
        )
        for function, plain in PLAIN.items()
    ]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    graph, run = graph_of(palate.read(parser.parse_args().data)), Run()
    columns = [
        slowdowns(Trainer(build(graph, settings, run), graph, settings, run))
        for build, settings in NETWORKS.values()
    ]
    print(f"| Without | {' | '.join(NETWORKS)} |\n|{' --- |' * (len(NETWORKS) + 1)}")
    for function, ratios in zip(PLAIN, zip(*columns, strict=True), strict=True):
        print(f"| `{function.__name__}` | {' | '.join(f'{r - 1:+.0%}' for r in ratios)} |")


if __name__ == "__main__":
    main()
