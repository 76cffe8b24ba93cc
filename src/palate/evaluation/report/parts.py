"""What a report is made of, whether it goes to a terminal or to HTML."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

MISSING = "–"
_TITLES = {
    "ndcg": "NDCG",
    "recall": "Recall",
    "precision": "Precision",
    "f1": "F1",
    "health": "WHO points",
    "healthy_share": "Healthy share",
    "coverage": "Coverage",
    "novelty": "Novelty",
    "auc": "AUC",
    "pooled_auc": "Pooled AUC",
    "pooled_f1": "F1, cut at 0.5",
    "tuned_f1": "F1, tuned cut",
    "full_ideal_ndcg": "Full-ideal NDCG",
    "f1_of_means": "F1 of means",
    "exposure": "Share of the lists",
}


@dataclass(frozen=True)
class Table:
    titles: Sequence[str]
    rows: Sequence[Sequence[str]]
    """The first cell names the row, and the others hold figures."""
    published: int = 0
    """This many columns, the last, are a paper's figures on other data."""


@dataclass(frozen=True)
class Chart:
    name: str
    """Fit for a file."""
    x_title: str
    y_title: str
    lines: Mapping[str, Sequence[tuple[float, float]]]
    """Each model's points."""
    ticks: Mapping[float, str] | None = None


@dataclass(frozen=True)
class Section:
    title: str
    note: str
    table: Table | None = None
    charts: Sequence[Chart] = ()
    details: Mapping[str, str] = field(default_factory=dict)
    """Texts that stay folded until they are wanted."""


@dataclass(frozen=True)
class Page:
    title: str
    lead: Sequence[str]
    warnings: Sequence[str]
    sections: Sequence[Section]


def title_of(figure: str) -> str:
    name, at, k = figure.partition("@")
    return _TITLES[name] + at + k


def shown(value: float | None, figure: str = "") -> str:
    """Points and bits to two places, and shares to four."""
    places = 2 if figure.startswith(("health@", "novelty@")) else 4
    return MISSING if value is None else f"{value:.{places}f}"


def shown_p(value: float | None) -> str:
    if value is None:
        return MISSING
    return "<0.001" if value < 0.001 else f"{value:.3f}"
