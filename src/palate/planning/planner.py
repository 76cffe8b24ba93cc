"""Making a plan."""

from concurrent.futures import ThreadPoolExecutor
from typing import Any

from palate.errors import PalateError
from palate.planning.brief import Brief
from palate.planning.obstacles import check_complete, fillable_slots
from palate.planning.offers import offers_for
from palate.planning.pins import pinned_dishes
from palate.planning.plan import Plan
from palate.planning.query import PlanQuery
from palate.planning.review import reviewed
from palate.planning.search import Search
from palate.ranking.query import parse
from palate.ranking.recommender import Recommender


def plan(model: Recommender, user: str | int | None = None, **fields: Any) -> Plan:
    """Meals that suit a person's taste and restrictions, and together aim at the WHO ranges.

    The fields are those of `palate.PlanQuery`, and `profile`: a TOML file of saved options.
    """
    if not isinstance(model, Recommender):
        raise PalateError(
            f"plan takes what palate.load or palate.train returns, not a {type(model).__name__}."
        )
    return make_plan(model, parse(PlanQuery, {"user": user, **fields}))


def make_plan(model: Recommender, query: PlanQuery) -> Plan:
    """The plan for a validated query, with every member's stored feedback and restrictions.

    Raises:
        PalateError: No plan fits. The message names the constraint in the way.
    """
    members = [model.prepare(member)[1] for member in query.members]
    model, query = model.prepare(query)
    brief = Brief.of(model, query, members)
    pinned, slots = pinned_dishes(brief), fillable_slots(brief)
    search = Search(brief, offers_for(brief), pinned, slots)
    # HiGHS has one scheduler for each thread, and fails if the caller has set theirs up otherwise.
    with ThreadPoolExecutor(1) as solver:
        dishes = solver.submit(search.run).result()
    check_complete(brief, dishes, slots, search.timed_out)
    return reviewed(brief, dishes, search.timed_out)
