"""Charts as SVG."""

import io
from collections.abc import Sequence
from itertools import cycle
from typing import Any

from palate.evaluation.comparison import POPULARITY
from palate.evaluation.report.parts import Chart, Page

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
