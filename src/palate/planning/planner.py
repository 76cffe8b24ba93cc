"""Making a plan."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

from palate.errors import PalateError
from palate.planning.brief import Brief
from palate.planning.obstacles import check_complete, fillable_slots
from palate.planning.offers import offers_for
from palate.planning.pins import pinned_dishes
from palate.planning.plan import Plan
from palate.planning.query import PlanQuery
from palate.planning.review import reviewed
from palate.planning.search import Search
from palate.ranking.query import Query, parse
from palate.ranking.recommender import Recommender

if TYPE_CHECKING:
    from palate.ranking.live import Live


def plan(model: Recommender, user: str | int | None = None, **fields: Any) -> Plan:
    """Meals that suit a person's taste and restrictions, and together aim at the WHO ranges.

    The fields are those of `palate.PlanQuery`, and `profile`: a TOML file of saved options.
    """
    if not isinstance(model, Recommender):
        raise PalateError(
            f"plan takes what palate.load or palate.train returns, not a {type(model).__name__}."
        )
    return make_plan(model, parse(PlanQuery, {"user": user, **fields}))


def make_plan(model: Recommender, query: PlanQuery, members: Sequence[Query] | None = None) -> Plan:
    """The plan for a validated query.

    Args:
        members: Stand in for `query.members`, to bring in stored feedback and restrictions.
            Each one's filters and dislikes apply to the whole plan, on top of the query's.

    Raises:
        PalateError: No plan fits. The message names the constraint in the way.
    """
    brief = Brief.of(model, query, query.members if members is None else members)
    pinned, slots = pinned_dishes(brief), fillable_slots(brief)
    search = Search(brief, offers_for(brief), pinned, slots)
    dishes = search.run()
    check_complete(brief, dishes, slots, search.timed_out)
    return reviewed(brief, dishes, search.timed_out)


def live_plan(live: "Live", query: PlanQuery) -> Plan:
    """The plan with every member's stored feedback and saved restrictions."""
    prepared = [live.prepare(member) for member in query.members]
    newest, _ = prepared[-1]
    return make_plan(newest, live.edition.known(query), [member for _, member in prepared])
