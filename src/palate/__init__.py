"""Recipes that a person will like, that are better for them, and that they can eat.

Names are imported on first use, so that answering from a saved model never loads torch.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from palate.data.dataset import Dataset as Dataset
    from palate.data.reading import read as read
    from palate.data.report import report_of as report_of
    from palate.data.simulation import demo as demo
    from palate.data.simulation import simulate as simulate
    from palate.errors import PalateError as PalateError
    from palate.evaluation.comparison import Comparison as Comparison
    from palate.evaluation.evaluating import evaluate as evaluate
    from palate.evaluation.papers.reproduction import reproduce as reproduce
    from palate.evaluation.protocols import split as split
    from palate.evaluation.tuning import tune as tune
    from palate.models.training import train as train
    from palate.planning.plan import Plan as Plan
    from palate.planning.planner import plan as plan
    from palate.planning.query import PlanQuery as PlanQuery
    from palate.ranking.answer import Answer as Answer
    from palate.ranking.answer import Recommendation as Recommendation
    from palate.ranking.loading import load as load
    from palate.ranking.query import Options as Options
    from palate.ranking.recommender import Recommender as Recommender

_HOMES = {
    "Answer": "ranking.answer",
    "Comparison": "evaluation.comparison",
    "Dataset": "data.dataset",
    "Options": "ranking.query",
    "PalateError": "errors",
    "Plan": "planning.plan",
    "PlanQuery": "planning.query",
    "Recommendation": "ranking.answer",
    "Recommender": "ranking.recommender",
    "demo": "data.simulation",
    "evaluate": "evaluation.evaluating",
    "load": "ranking.loading",
    "plan": "planning.planner",
    "read": "data.reading",
    "report_of": "data.report",
    "reproduce": "evaluation.papers.reproduction",
    "simulate": "data.simulation",
    "split": "evaluation.protocols",
    "train": "models.training",
    "tune": "evaluation.tuning",
}
__all__ = list(_HOMES)


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'palate' has no attribute {name!r}")
    return getattr(import_module(f"palate.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return __all__
