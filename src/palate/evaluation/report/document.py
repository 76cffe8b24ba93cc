"""What a report is made of, and how it is rendered as SVG charts and one HTML file."""

import io
from base64 import b64encode
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from importlib.metadata import version
from itertools import cycle
from pathlib import Path
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined

from palate.evaluation.results import POPULARITY
from palate.writing import replacing

MISSING = "–"
_TITLES = {
    "ndcg": "NDCG",
    "recall": "Recall",
    "precision": "Precision",
    "f1": "F1",
    "health": "WHO points",
    "healthy_share": "Healthy share",
    "coverage": "Coverage",
    "overlap": "Overlap",
    "tail_hits": "Tail hits",
    "novelty": "Novelty",
    "auc": "AUC",
    "pooled_auc": "Pooled AUC",
    "pooled_f1": "F1, cut at 0.5",
    "tuned_f1": "F1, tuned cut",
    "full_ideal_ndcg": "Full-ideal NDCG",
    "f1_of_means": "F1 of means",
    "exposure": "Share of the lists",
}

COLOURS = ("#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#000000")
"""Okabe and Ito's, which stay apart under colour blindness."""
MARKERS = "osD^vP"
MOST_MARKERS = 12
_STYLE: dict[Any, Any] = {
    "axes.grid": True,
    "axes.spines.right": False,
    "axes.spines.top": False,
    "font.size": 9,
    "grid.color": "#e8e6e1",
    "legend.frameon": False,
    "lines.linewidth": 1.4,
    "lines.markersize": 4,
    "svg.hashsalt": "palate",
    "text.parse_math": False,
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
    """Usable as a file name."""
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
    """WHO points, novelty and tail hits to two places, and shares to four."""
    places = 2 if figure.startswith(("health@", "novelty@", "tail_hits@")) else 4
    return MISSING if value is None else f"{value:.{places}f}"


def shown_p(value: float | None) -> str:
    if value is None:
        return MISSING
    return "<0.001" if value < 0.001 else f"{value:.3f}"


def drawings(page: Page) -> dict[str, bytes]:
    """Each chart by its name. A model looks the same in all of them."""
    charts = [chart for section in page.sections for chart in section.charts]
    looks = _looks(list(dict.fromkeys(model for chart in charts for model in chart.lines)))
    return {chart.name: _drawn(chart, looks) for chart in charts}


def _looks(models: Sequence[str]) -> dict[str, dict[str, Any]]:
    others = (model for model in models if model != POPULARITY)
    looks = {
        model: {"color": colour, "marker": marker}
        for model, colour, marker in zip(others, cycle(COLOURS), cycle(MARKERS))
    }
    return looks | {POPULARITY: {"color": "#888888", "marker": "x", "linestyle": "--"}}


def _drawn(chart: Chart, looks: dict[str, dict[str, Any]]) -> bytes:
    from matplotlib import rc_context
    from matplotlib.figure import Figure

    with rc_context(_STYLE):
        figure = Figure(figsize=(6.2, max(3.4, 0.21 * len(chart.lines))), layout="constrained")
        axes = figure.add_subplot(xlabel=chart.x_title, ylabel=chart.y_title)
        lines = []
        for model, points in chart.lines.items():
            every = -(-len(points) // MOST_MARKERS)
            lines += axes.plot(*zip(*points, strict=True), markevery=every, **looks[model])
        if chart.ticks:
            axes.set_xticks(list(chart.ticks), list(chart.ticks.values()))
        figure.legend(lines, list(chart.lines), loc="outside right upper")
        svg = io.BytesIO()
        figure.savefig(svg, format="svg", metadata={"Date": None})
    return svg.getvalue()


def write_page(page: Page, path: Path, drawn: Mapping[str, bytes] | None = None) -> None:
    """Charts go in as images, where neither their styles nor their labels can touch the page."""
    images = {name: b64encode(svg).decode() for name, svg in (drawn or drawings(page)).items()}
    templates = Environment(
        loader=PackageLoader("palate.evaluation.report"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    html = templates.get_template("report.html").render(
        page=page, images=images, version=version("palate")
    )
    with replacing(path) as draft:
        draft.write_text(html, "utf-8")
