"""Healthier swaps for a recipe: other dishes of its kind, and changes to its own lines."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import polars as pl

from palate.data.schema import ESTIMATED
from palate.food.health import CRITERIA, RED_LIGHTS, Health
from palate.food.ingredients import read_line
from palate.food.nutrients import NUTRIENTS, estimates_in_words
from palate.food.nutrition.changes import changes_to
from palate.food.restrictions import DIETS, diet_name
from palate.food.words import plain_words
from palate.ranking.eligibility import Eligibility, Filter
from palate.ranking.results import RecipeChange
from palate.scoring.arrays import Flags, Ints
from palate.trained.catalogue import Catalogue

LEAST_IN_DISH, LEAST_IN_FAMILY, LEAST_WITHOUT_FAMILY = 0.15, 0.3, 0.4
"""The content cosine that a swap needs, by what else it has in common with the original."""
NOTABLE_CHANGE = 0.15
MOST_CHANGES = 3
_BETTER = {"sugars": -1, "fat": -1, "saturated fat": -1, "sodium": -1, "fibre": 1}
_DIRECTIONS = np.array([_BETTER.get(criterion.name, 0) for criterion in CRITERIA])
_PROTEIN, _FIBRE = ([c.name for c in CRITERIA].index(name) for name in ("protein", "fibre"))
_FLESH = (("fish", "crustacean", "mollusc"), ("meat",), ("beef", "pork", "lamb"))
"""A swap may move towards plants, which come before these, but never away."""
_FRIED, _LIGHTLY_FRIED = r"\b(fried|fries|fritters?|tempura)\b", r"\b(stir|oven|air) fried"
"""Nor may it move to frying, as labels often leave out the oil."""


@dataclass(frozen=True, eq=False)
class Swaps:
    catalogue: Catalogue
    recipe: int

    @cached_property
    def filters(self) -> list[Filter]:
        """Each is a hurdle for the recipes that pass those before it."""
        health = self.catalogue.health
        alike, better = self._same_kind(), _better(health, self.recipe)
        sound = _no_worse(health, self.recipe)
        # A label that its own ingredients belie is no ground for calling a dish healthier.
        rows = np.flatnonzero(alike & better & sound)
        better[rows] = ~self.catalogue.has_doubted_label(rows)
        return [
            Filter("same kind of dish", alike, is_subject=True),
            Filter("healthier", better, is_subject=True),
            Filter("no worse on anything", sound, is_subject=True),
        ]

    def _same_kind(self) -> Flags:
        catalogue, recipe = self.catalogue, self.recipe
        dishes, families = catalogue.numbered("dish"), catalogue.numbered("family")
        cosines, courses = catalogue.content.cosines(recipe), catalogue.numbered("course")
        if family := families[recipe]:
            least = np.where(dishes == dishes[recipe], LEAST_IN_DISH, LEAST_IN_FAMILY)
            is_alike = (families == family) & (cosines >= least)
        else:
            is_alike = cosines >= LEAST_WITHOUT_FAMILY
        is_alike &= courses == courses[recipe]
        rows = np.flatnonzero(is_alike)
        compared = [recipe, *rows.tolist()]
        own, *others = _flesh(catalogue.recipes["foods"][compared])
        names = catalogue.plain_names[compared]
        fried = names.str.replace_all(_LIGHTLY_FRIED, "").str.contains(_FRIED).fill_null(False)
        is_alike[rows] = np.less_equal(others, own) & (fried[0] | ~fried.to_numpy()[1:])
        is_alike[recipe] = False
        return np.asarray(is_alike)

    def reason(self, swap: int) -> str:
        """Such as "Per calorie: 40% less sodium, protein in range"."""
        health = self.catalogue.health
        gains = _gains(health, self.recipe, swap)
        verdicts = (health.verdicts(self.recipe), health.verdicts(swap))
        is_estimate = any(each[at].estimated for each in verdicts for at in gains)
        return f"{'Estimated per' if is_estimate else 'Per'} calorie: {', '.join(gains.values())}"

    def notes(self, eligibility: Eligibility) -> list[str]:
        """How healthy the recipe is, and why it has no swap if it has none."""
        title, health = self.catalogue.title(self.recipe), self.catalogue.health
        points, known = health.points[self.recipe], health.known[self.recipe].sum()
        if np.isnan(points):
            return [f"The nutrients of {title} are unknown, so nothing can be called healthier."]
        mark = estimates_in_words(
            self.catalogue.recipes.row(self.recipe, named=True)[ESTIMATED] or ()
        )
        verdict = f"{title} meets {points:.0f} of {known} WHO goals{f' ({mark})' if mark else ''}."
        return [verdict, *self._why_none(eligibility)]

    def _why_none(self, eligibility: Eligibility) -> Iterator[str]:
        alike, better, sound = np.logical_and.accumulate([each.passes for each in self.filters])
        if not alike.any():
            yield "No other recipe is this kind of dish."
        elif not better.any():
            yield "No other dish of this kind is healthier as a whole."
        elif not sound.any():
            yield "The dishes of this kind that meet more goals are much worse on something else."
        elif blocking := [f.label for f in eligibility.filters if (sound & ~f.passes).any()]:
            causes = ", ".join(blocking).replace("_", " ")
            yield f"Healthier dishes of this kind are left out by: {causes}."

    def changes(self, eligibility: Eligibility) -> Iterator[RecipeChange]:
        """The best few. There are none for a recipe that breaks the user's restrictions."""
        own_filters = (each for each in eligibility.filters if each.strict or each.restriction)
        if not all(each.passes[self.recipe] for each in own_filters):
            return
        health = self.catalogue.health
        amounts = health.amounts[self.recipe]
        lines = self.catalogue.recipes["ingredients"][self.recipe]
        changes = [
            change
            for change in changes_to([] if lines is None else lines.to_list())
            if _is_allowed(change.brings, eligibility)
        ]
        changed = Health(np.array([amounts, *(amounts * change.factors for change in changes)]))
        gains = changed.net_points - changed.net_points[0]
        is_worth_it = _is_noticed(changed, 0) & (gains > 0) & (changed.points >= changed.points[0])
        best = sorted(np.flatnonzero(is_worth_it).tolist(), key=lambda at: -gains[at])
        for at in best[:MOST_CHANGES]:
            effect = ", ".join(_gains(changed, 0, at).values())
            points, known = int(changed.points[at]), int(changed.known[at].sum())
            yield RecipeChange(changes[at - 1].advice, effect, points, known)


def _flesh(foods: pl.Series) -> Ints:
    """For each recipe's foods, 0 for plants or else the last of `_FLESH` that it has, from 1."""
    places = (
        pl.col(foods.name).list.eval(pl.element().is_in(kinds)).list.any().cast(int) * place
        for place, kinds in enumerate(_FLESH, 1)
    )
    return foods.to_frame().select(pl.max_horizontal(places)).to_series().to_numpy()


def _is_allowed(food: str, eligibility: Eligibility) -> bool:
    reading, words = read_line(food), set(plain_words(food))
    has = reading.foods | reading.possible_foods
    return all(has.isdisjoint(DIETS[diet_name(diet)]) for diet in eligibility.options.diet) and all(
        has.isdisjoint(each.foods) and words.isdisjoint(each.words)
        for each in eligibility.restrictions
    )


def _better(health: Health, recipe: int) -> Flags:
    """More points, also net of excess, and a gain that a cook would notice."""
    # A point that the original could not earn, for want of a nutrient, is no improvement.
    more_points = (health.met & health.known[recipe]).sum(axis=1) > health.points[recipe]
    is_ahead = health.net_points > health.net_points[recipe]
    return np.asarray(more_points & is_ahead & _is_noticed(health, recipe))


def _is_noticed(health: Health, recipe: int) -> Flags:
    """Whether each recipe is notably better on a goal that this one misses."""
    gains = (health.values - health.values[recipe]) * _DIRECTIONS
    notable = (gains >= NOTABLE_CHANGE * health.values[recipe]) & (gains > 0)
    return np.asarray((notable & ~health.met[recipe]).any(axis=1))


def _no_worse(health: Health, recipe: int) -> Flags:
    """What is unknown of a swap, but known of the original, counts as worse."""
    values, own = health.values, health.values[recipe]
    # A small amount may grow by a quarter of its limit: 1% of energy from sugar may become 3.5%.
    slack = np.maximum(NOTABLE_CHANGE * own, [(criterion.high or 0) / 4 for criterion in CRITERIA])
    holds = (values <= own + slack) | (_DIRECTIONS >= 0)
    is_serving = np.broadcast_to(health.per_serving, len(values))
    if is_serving[recipe]:  # The same sugar in a lighter dish is more per calorie, yet no worse.
        grams = health.amounts[:, [NUTRIENTS.index(criterion.nutrient) for criterion in CRITERIA]]
        holds |= (grams <= grams[recipe]) & (values <= 1.5 * own)
    holds[:, _FIBRE] = (values[:, _FIBRE] >= 0.75 * own[_FIBRE]) | health.met[:, _FIBRE]
    holds[:, _PROTEIN] = values[:, _PROTEIN] >= 0.5 * own[_PROTEIN]
    passes: Flags = (holds | ~health.known[recipe]).all(axis=1)
    if is_serving[recipe]:
        columns = [0, *(NUTRIENTS.index(nutrient) for nutrient, _ in RED_LIGHTS.values())]
        served = health.amounts[:, columns]
        is_larger = served > 1.25 * served[recipe]
        passes &= is_serving & ~(is_larger[:, 0] & (served[:, 0] > served[recipe, 0] + 100))
        passes &= ~(health.red & (is_larger[:, 1:] | ~health.red[recipe])).any(axis=1)
    return passes


def _gains(health: Health, original: int, swap: int) -> dict[int, str]:
    """What improves, in words, by its index in `CRITERIA`."""
    gains = {}
    for at, criterion in enumerate(CRITERIA):
        before, after = health.values[[original, swap], at]
        was_met, is_met = health.met[[original, swap], at]
        gain = (after / before - 1) * _DIRECTIONS[at] if before else 0
        name = "sugar" if criterion.name == "sugars" else criterion.name
        if after >= 2 * before and gain > 0 and not was_met:
            gains[at] = f"{after / before:.1f} times the {name}"
        elif gain >= NOTABLE_CHANGE and not was_met:
            gains[at] = f"{gain:.0%} {'less' if after < before else 'more'} {name}"
        elif is_met and not was_met and health.known[original, at]:
            gains[at] = f"{name} in range"
    return gains
