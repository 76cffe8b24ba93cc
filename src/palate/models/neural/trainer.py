"""The training loop of every network."""

from collections.abc import Callable
from dataclasses import replace
from typing import Generic

import numpy as np
import torch
from torch import Tensor

from palate.errors import PalateError
from palate.models.graph import Graph
from palate.models.neural.losses import OBJECTIVES, Objective
from palate.models.neural.network import Network
from palate.models.neural.sampling import Batch
from palate.models.neural.settings import N
from palate.models.run import Fit, Progress, Run
from palate.models.validation import Validation, fit_choosing
from palate.scoring.arrays import Scores, Vectors

L2_STEP = 1.25
BLOW_UP = 1000
"""A loss this many times the first one has diverged."""


def fit_network(
    build: Callable[[Graph, N, Run], Network],
    graph: Graph,
    settings: N,
    run: Run,
    validation: Validation | None = None,
) -> Fit[N]:
    """Train a network. With `validation`, stop early, and choose `l2` if it is not set."""
    network = build(graph, settings, run)
    trainer = Trainer(network, graph, settings, run)
    return fit_choosing(
        lambda l2: trainer.fit(l2, validation), settings.l2, network.typical_l2, validation, L2_STEP
    )


class Trainer(Generic[N]):
    """Trains one network, from the same initial weights each time."""

    def __init__(self, network: Network, graph: Graph, settings: N, run: Run) -> None:
        self.network = network.to(run.device)
        self.objective: Objective = OBJECTIVES[settings.loss](graph.likes, settings, run.device)
        self._settings = settings
        self._run = run
        self._start = {name: value.clone() for name, value in network.state_dict().items()}

    def fit(self, l2: float, validation: Validation | None) -> Fit[N]:
        settings = replace(self._settings, l2=l2)
        stage = f"{type(self.network).__name__}, " + (f"l2 {l2:g}" if validation else "all rows")
        self.network.load_state_dict(self._start)
        optimiser = self.optimiser()
        rng = np.random.default_rng(self._run.seed)
        best: Fit[N] | None = None
        first_loss = None
        for epoch in range(1, settings.epochs + 1):
            decay = settings.learning_rate_decay ** (epoch - 1)
            optimiser.param_groups[0]["lr"] = settings.learning_rate * decay
            losses = torch.stack([self.step(optimiser, b, l2) for b in self.objective.epoch(rng)])
            first_loss = first_loss or losses[0].item()
            loss = losses.mean().item()
            if not loss < BLOW_UP * first_loss:
                raise self._diverged(epoch)

            ndcg = None
            if validation and (epoch % settings.validate_every == 0 or epoch == settings.epochs):
                vectors = self._vectors(epoch)
                ndcg = validation.ndcg(vectors)
                if best is None or ndcg > (best.ndcg or 0):
                    best = Fit(vectors, replace(settings, epochs=epoch), ndcg)
            self._run.report(Progress(stage, epoch, settings.epochs, loss, ndcg))
            if best and epoch - best.settings.epochs >= settings.patience:
                break
        return best or Fit(self._vectors(settings.epochs), settings)

    def optimiser(self) -> torch.optim.Optimizer:
        settings = self._settings
        betas = (settings.adam_beta1, settings.adam_beta2)
        return torch.optim.Adam(
            self.network.parameters(), settings.learning_rate, betas, fused=True
        )

    def backward(self, batch: Batch, l2: float) -> Tensor:
        """Set the gradients of the whole objective. The loss returned leaves out the penalty."""
        self.network.zero_grad()
        loss = self.network.loss(batch, self.objective.loss)
        loss.backward()
        self.network.penalise(l2 * self.objective.l2_unit)
        return loss.detach()

    def step(self, optimiser: torch.optim.Optimizer, batch: Batch, l2: float) -> Tensor:
        loss = self.backward(batch, l2)
        optimiser.step()
        return loss

    @torch.no_grad()
    def _vectors(self, epoch: int) -> Vectors | Scores:
        if scores := self.network.scores():
            return scores
        output = self.network()
        parts = (output.users, output.recipes, output.bias)
        if not all(part.square().sum().isfinite() for part in parts):
            raise self._diverged(epoch)
        return Vectors(*(part.to("cpu", copy=True).numpy() for part in parts))

    def _diverged(self, epoch: int) -> PalateError:
        return PalateError(
            f"Training diverged in epoch {epoch}. "
            f"Set a learning_rate below {self._settings.learning_rate:g}."
        )
