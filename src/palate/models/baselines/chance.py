"""Random draws inside a network."""

import torch
from torch import Tensor, nn

from palate.models.run import Run


class Chance(nn.Module):
    """A generator that is part of a network's state, so that a restart repeats its draws."""

    def __init__(self, run: Run) -> None:
        super().__init__()
        self._generator = torch.Generator(run.device).manual_seed(run.seed)
        self._device = run.device

    def integers(self, below: int, count: int) -> Tensor:
        return torch.randint(below, (count,), generator=self._generator, device=self._device)

    def dropout(self, features: Tensor, rate: float) -> Tensor:
        if not rate:
            return features
        # A CPU draws one number at a time, so each 64 bits decide four features.
        words = torch.empty(-(-features.numel() // 4), dtype=torch.int64, device=self._device)
        draws = words.random_(-(2**63), None, generator=self._generator).view(torch.int16)
        kept = draws[: features.numel()].view(features.shape) >= int((rate - 0.5) * 2**16)
        return features * kept.to(features.dtype).div_(1 - rate)

    def get_extra_state(self) -> Tensor:
        return self._generator.get_state()

    def set_extra_state(self, state: Tensor) -> None:
        self._generator.set_state(state)
