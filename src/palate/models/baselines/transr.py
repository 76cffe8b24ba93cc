"""TransR (Lin et al., 2015), by which CKE and KGAT embed the knowledge graph."""

from collections.abc import Sequence
from dataclasses import dataclass
from math import ceil

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from palate.models.baselines.chance import Chance
from palate.models.baselines.knowledge import Relation
from palate.models.baselines.settings import PairwiseSettings
from palate.models.neural.dense import select
from palate.models.neural.layers import glorot
from palate.models.neural.settings import limited
from palate.models.run import Run


@dataclass(frozen=True, kw_only=True)
class TransRSettings(PairwiseSettings):
    facts: int = limited(8192, ge=1)
    """Facts in each step."""
    knowledge_weight: float = limited(1.0, ge=0)
    """The weight of the facts' mean loss beside that of the likes."""


class Translation(nn.Module):
    """One relation. A fact's head and tail, once projected, should differ by `shift`."""

    def __init__(
        self, relation: Relation, dimensions: int, generator: torch.Generator, run: Run
    ) -> None:
        super().__init__()
        self.relation = relation
        self.projection = glorot(dimensions, dimensions, generator)
        self.shift = glorot(1, dimensions, generator)
        cells = np.ravel_multi_index(relation.matrix.nonzero(), relation.matrix.shape)
        self.cells = torch.tensor(np.sort(cells), device=run.device)

    def forward(self, tables: Sequence[Tensor], count: int, chance: Chance) -> Tensor:
        """The summed loss of `count` random facts, each against a random tail that is false."""
        width = self.relation.matrix.shape[1]
        cells = self.cells[chance.integers(len(self.cells), count)]
        heads, tails, others = cells // width, cells % width, chance.integers(width, count)
        corrupted = heads * width + others
        nearest = torch.searchsorted(self.cells, corrupted).clamp(max=len(self.cells) - 1)

        both_tails = select(tables[self.relation.tails], torch.cat([tails, others]))
        gaps = select(tables[self.relation.heads], heads) - both_tails.unflatten(0, (2, count))
        true, false = (gaps @ self.projection + self.shift).square().sum(dim=2)
        return functional.softplus(true - false).where(self.cells[nearest] != corrupted, 0).sum()


class TransR(nn.Module):
    def __init__(
        self,
        relations: Sequence[Relation],
        settings: TransRSettings,
        generator: torch.Generator,
        run: Run,
    ) -> None:
        super().__init__()
        self.translations = nn.ModuleList(
            Translation(relation, settings.dimensions, generator, run) for relation in relations
        )
        total = sum(relation.matrix.nnz for relation in relations)
        count = min(settings.facts, total)
        self.counts = [ceil(count * relation.matrix.nnz / total) for relation in relations]
        self.weight = settings.knowledge_weight
        self.chance = Chance(run)

    def forward(self, tables: Sequence[Tensor]) -> Tensor | float:
        """The weighted mean loss of some facts, of which each relation gives its share."""
        return self.weight * sum(
            translation(tables, count, self.chance) / sum(self.counts)
            for translation, count in zip(self.translations, self.counts, strict=True)
        )
