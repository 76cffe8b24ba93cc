"""Every model, by name."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import partial
from typing import Any, Generic

from palate.errors import unknown
from palate.models import mkcln
from palate.models.baselines import (
    als,
    bpr,
    cke,
    ease,
    fm,
    han,
    kgat,
    kgcn,
    lda,
    lightgcn,
    metapath2vec,
    ngcf,
    rgcn,
    user_knn,
)
from palate.models.blend import BlendSettings, fit_blend
from palate.models.cghf import settings as cghf
from palate.models.cghf.fitting import fit_cghf
from palate.models.content import ContentSettings, fit_content
from palate.models.graph import Graph
from palate.models.neural.trainer import fit_network
from palate.models.popularity import PopularitySettings, RecentSettings, fit_popularity, fit_recent
from palate.models.run import Fit, Run, S
from palate.models.validation import Validation


@dataclass(frozen=True)
class Model(Generic[S]):
    fit: Callable[[Graph, S, Run, Validation | None], Fit[S]]
    presets: Mapping[str, S]
    servable: bool = True
    """False if its score is no inner product: it can be evaluated, but not saved."""

    def train(self, graph: Graph, settings: S, run: Run) -> Fit[S]:
        """Choose the open settings on the validation rows, then fit all rows with them."""
        validation = Validation.of(graph)
        if validation is None:
            return self.fit(graph, settings, run, None)
        trial = self.fit(graph.without_validation(), settings, run, validation)
        chosen, ndcgs = trial.settings, (trial.ndcg, trial.member_ndcgs)
        del trial  # Its vectors are as large as the model.
        return Fit(self.fit(graph, chosen, run, None).vectors, chosen, *ndcgs)


MODELS: dict[str, Model[Any]] = {
    "blend": Model(fit_blend, {"default": BlendSettings()}),
    "mkcln": Model(
        partial(fit_network, mkcln.MKCLN), {"default": mkcln.MKCLNSettings(), "paper": mkcln.PAPER}
    ),
    "cghf": Model(fit_cghf, {"default": cghf.CGHFSettings(), "paper": cghf.PAPER}),
    "content": Model(fit_content, {"default": ContentSettings()}),
    "recent": Model(fit_recent, {"default": RecentSettings()}),
    "popularity": Model(fit_popularity, {"default": PopularitySettings()}),
    "als": Model(als.fit_als, {"default": als.DEFAULT}),
    "bpr": Model(partial(fit_network, bpr.BPR), {"default": bpr.DEFAULT}),
    "cke": Model(partial(fit_network, cke.CKE), {"default": cke.DEFAULT}),
    "ease": Model(ease.fit_ease, {"default": ease.DEFAULT}, servable=False),
    "fm": Model(partial(fit_network, fm.FM), {"default": fm.DEFAULT}),
    "han": Model(partial(fit_network, han.HAN), {"default": han.DEFAULT}),
    "kgat": Model(partial(fit_network, kgat.KGAT), {"default": kgat.DEFAULT}),
    "kgcn": Model(partial(fit_network, kgcn.KGCN), {"default": kgcn.DEFAULT}, servable=False),
    "lda": Model(lda.fit_lda, {"default": lda.DEFAULT}),
    "lightgcn": Model(partial(fit_network, lightgcn.LightGCN), {"default": lightgcn.DEFAULT}),
    "metapath2vec": Model(metapath2vec.fit_metapath2vec, {"default": metapath2vec.DEFAULT}),
    "ngcf": Model(partial(fit_network, ngcf.NGCF), {"default": ngcf.DEFAULT}),
    "rgcn": Model(partial(fit_network, rgcn.RGCN), {"default": rgcn.DEFAULT}),
    "user-knn": Model(user_knn.fit_user_knn, {"default": user_knn.DEFAULT}, servable=False),
}


def model_named(name: str) -> Model[Any]:
    if name.lower() not in MODELS:
        raise unknown("model", name, MODELS)
    return MODELS[name.lower()]
