"""BPR (Rendle et al., 2009): matrix factorisation under the pairwise loss."""

from palate.models.baselines.parts import PairwiseSettings
from palate.models.neural.network import Network, Output
from palate.models.neural.operators import select
from palate.models.neural.sampling import Batch, needed

DEFAULT = PairwiseSettings(l2=1.2)


class BPR(Network):
    def forward(self, batch: Batch | None = None) -> Output:
        users, recipes = needed(batch)
        return Output.unbiased(select(self.users, users), select(self.recipes, recipes))
