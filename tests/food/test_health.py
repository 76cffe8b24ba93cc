import numpy as np
import pytest

from palate.food.health import CRITERIA, RED_LIGHTS, Health
from palate.food.nutrients import LEVELS, NUTRIENTS, levels

# 478 kcal is 2 MJ.
WHOLESOME = {
    "calories": 478,
    "protein_g": 15,  # 12.6%
    "carbohydrate_g": 75,  # 62.8%
    "sugar_g": 6,  # 5.0%
    "fat_g": 13,  # 24.5%
    "saturated_fat_g": 2,  # 3.8%
    "fiber_g": 8,  # 4 g/MJ
    "sodium_mg": 300,  # 0.15 g/MJ
}


def amounts(*changes):
    return np.array([[(WHOLESOME | each)[name] for name in NUTRIENTS] for each in changes], float)


def statuses(**changes):
    return {v.criterion: v.status for v in Health(amounts(changes)).verdicts(0)}


def test_values_worked_by_hand():
    health = Health(amounts({}))
    assert health.values[0] == pytest.approx([12.55, 62.76, 5.02, 24.48, 3.77, 4, 0.15], abs=0.005)
    assert health.points.tolist() == [7]
    assert [c.goal for c in CRITERIA[-3:]] == [
        "under 10% of energy",
        "over 3 g/MJ",
        "under 0.2 g/MJ",
    ]


@pytest.mark.parametrize(
    ("changes", "criterion", "status"),
    [
        ({"calories": 400, "protein_g": 15}, "protein", "met"),
        ({"calories": 400, "protein_g": 15.1}, "protein", "missed"),
        ({"calories": 400, "carbohydrate_g": 55}, "carbohydrate", "met"),
        ({"calories": 99, "fat_g": 3.3}, "fat", "met"),
        ({"calories": 400, "sugar_g": 10}, "sugars", "missed"),
        ({"calories": 99, "saturated_fat_g": 1.1}, "saturated fat", "missed"),
        ({"fiber_g": 6}, "fibre", "missed"),
        ({"sodium_mg": 400}, "sodium", "missed"),
        ({"sodium_mg": 0}, "sodium", "met"),
        ({"sodium_mg": None}, "sodium", "unknown"),
        ({"sodium_mg": -5}, "sodium", "unknown"),
    ],
)
def test_ranges_include_their_ends_and_limits_do_not(changes, criterion, status):
    assert statuses(**changes)[criterion] == status


@pytest.mark.parametrize("calories", [None, 0, -1])
def test_missing_energy_is_estimated_and_labelled(calories):
    health = Health(amounts({"calories": calories}, {}))
    assert health.values[0, 0] == pytest.approx(100 * 60 / 477)
    assert health.energy_estimated.tolist() == [True, False]


def test_without_energy_or_macronutrients_nothing_is_known():
    health = Health(amounts({"calories": None, "fat_g": None}))
    assert not health.known.any()
    assert np.isnan(health.points[0])


def test_red_lights_need_a_serving():
    rich = {"fat_g": 21, "saturated_fat_g": 6.1, "sugar_g": None, "sodium_mg": 721}
    red = Health(amounts(rich, rich), np.array([True, False])).red
    assert [name for name, lit in zip(RED_LIGHTS, red[0], strict=True) if lit] == [
        "saturated fat",
        "salt",
    ]
    assert not red[1].any()


def test_a_drink_is_red_at_half_the_amount():
    sweet = {"sugar_g": 13.6}
    red = Health(amounts(sweet, sweet), is_drink=np.array([True, False])).red
    assert red[:, list(RED_LIGHTS).index("sugars")].tolist() == [True, False]


def test_net_points_sees_how_far_a_limit_is_passed_and_counts_a_gap_as_average():
    health = Health(amounts(*({"sodium_mg": mg} for mg in (300, 500, 2000, None))))
    assert health.points.tolist() == [7, 6, 6, 6]
    assert health.net_points[0] > health.net_points[1] > health.net_points[2]
    assert health.net_points[3] == pytest.approx(health.net_points[:3].mean())


def test_levels_do_not_depend_on_the_size_of_a_serving():
    single = amounts({"sugar_g": None})
    named = [LEVELS[level] if level >= 0 else None for level in levels(single)[0]]
    assert named[:4] == ["high", "middling", "very high", None]
    assert (levels(single * 3) == levels(single))[0, 1:].all()
