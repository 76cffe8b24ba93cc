from concurrent.futures import ThreadPoolExecutor

import pytest

from palate import PalateError
from palate.store.households import Membership, NoHouseholdError
from palate.store.records import Restrictions

ANN = Membership("ann", "Ann", 1)


def at_once(work, items):
    with ThreadPoolExecutor(6) as pool:
        return list(pool.map(work, items))


def test_changes_at_once_all_count(store):
    households = store.households
    (home,) = set(at_once(households.found, [ANN] * 6))
    at_once(lambda item: households.tick(home, "w", item, 1), "abcdef")
    at_once(lambda user: households.join(home, user, {"appetite": 0.5}, 8), "uvwxyz")
    at_once(
        lambda food: store.edit_restrictions("ann", lambda r: Restrictions(avoid=(*r.avoid, food))),
        "abcdef",
    )
    read = households.read(home)
    assert (len(read.members), read.members[0], len(read.ticks["w"])) == (7, ANN, 6)
    assert sorted(store.user("ann").restrictions.avoid) == list("abcdef")
    assert sum(at_once(lambda n: households.save(read, {"n": n}, ["w"]), range(6))) == 1
    with pytest.raises(PalateError, match="at most 7"):
        households.join(home, "one more", {}, 7)


def test_a_new_member_outdates_what_was_read(store):
    home = store.households.found(ANN)
    read = store.households.read(home)
    store.households.join(home, "bob", {}, 8)
    assert not store.households.save(read, {}, [])


def test_a_deleted_user_leaves_no_trace_and_the_last_takes_the_household(store):
    households = store.households
    home, own = households.found(ANN), households.found(Membership("bob", None, 1))
    households.join(home, "bob", {}, 8)
    households.save(households.read(home), {"changes": ["It may have egg.", "Soy."], "week": 1}, [])
    store.restrict("ann", Restrictions(avoid=("egg",)))
    store.delete_user("ann")
    left = households.read(home)
    assert ([each.user_id for each in left.members], left.state) == (
        ["bob"],
        {"changes": ["Soy."], "week": 1},
    )
    store.delete_user("bob")
    for gone in (home, own):
        with pytest.raises(NoHouseholdError):
            households.tick(gone, "w", "egg", 1)
