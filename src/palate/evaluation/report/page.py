"""A report as one HTML file."""

from base64 import b64encode
from collections.abc import Mapping
from importlib.metadata import version
from pathlib import Path

from jinja2 import Environment, PackageLoader, StrictUndefined

from palate.evaluation.report.charts import drawings
from palate.evaluation.report.parts import Page
from palate.writing import replacing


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
