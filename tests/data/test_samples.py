"""Real files of every layout, from the folder that PALATE_DATA names."""

import os
from pathlib import Path

import pytest

from palate.data.reading import read
from palate.data.report import report_of

pytestmark = pytest.mark.skipif("PALATE_DATA" not in os.environ, reason="PALATE_DATA is not set")


@pytest.mark.parametrize(
    ("sample", "layout", "recipes", "interactions"),
    [
        ("foodrecsys-v1", "Allrecipes foodRecSys-V1", 64, 17),
        ("foodcom-raw", "Food.com RAW", 381, 10_077),
        ("foodcom-reviews", "Food.com recipes and reviews", 500, 0),
        ("ta-da", "Ta-da", 2_999, 2_999),
        ("schema-org", "schema.org", 263, 0),
        ("apps/mealie.zip", "Mealie", 3, 0),
        ("apps/nextcloud.zip", "Nextcloud Cookbook", 3, 0),
        ("apps/tandoor.zip", "Tandoor", 1, 0),
    ],
)
def test_sample(sample, layout, recipes, interactions):
    data = read(Path(os.environ["PALATE_DATA"], "formats", sample))
    assert (data.layout, len(data.recipes), len(data.interactions)) == (
        layout,
        recipes,
        interactions,
    )
    assert data.recipes["name"].null_count() == 0
    assert report_of(data).ingredient_share > 0.98
