import itertools
import logging
import os
import signal
import socket
import subprocess
import sys
from collections import defaultdict

import pytest

from palate.errors import PalateError
from palate.workers import workers

pytest_plugins = ["tests.cluster"]


@pytest.fixture(params=["alone", "ray"])
def pool(request):
    with workers(request.getfixturevalue("ray") if request.param == "ray" else None) as pool:
        yield pool


def test_results_come_in_order_and_few_items_are_taken_ahead(pool):
    items = itertools.count()
    results = pool.map(lambda base, item: base + item, 100, items)
    assert list(itertools.islice(results, 9)) == list(range(100, 109))
    assert next(items) <= 9 + 4


def test_each_worker_keeps_what_is_shared_even_between_maps(pool):
    def count(calls, item):
        calls.append(item)
        return os.getpid(), len(calls)

    shared, counts = [], defaultdict(list)
    for process, calls in [*pool.map(count, shared, range(6)), *pool.map(count, shared, range(6))]:
        counts[process].append(calls)
    assert all(sorted(each) == list(range(1, len(each) + 1)) for each in counts.values())
    assert max(map(len, counts.values())) > 1


def test_errors_and_messages_arrive_as_they_were(pool, caplog):
    def halve(shared, item):
        logging.getLogger("palate.test").warning("Halving %d.", item)
        logging.getLogger("palate.test").info("Nobody asked for this.")
        if item % 2:
            raise PalateError(f"{item} is odd.")
        return item // 2

    results = dict(pool.as_completed(halve, None, [3, 4]))
    assert (results[4], type(results[3]), str(results[3])) == (2, PalateError, "3 is odd.")
    assert sorted(caplog.messages) == ["Halving 3.", "Halving 4."]
    with pytest.raises(PalateError, match=r"^5 is odd\.$"):
        list(pool.map(halve, None, [2, 5]))


def test_an_item_that_always_kills_its_worker_loses_no_other(ray, monkeypatch):
    monkeypatch.setattr("palate.workers.cluster.RETRIES", 0)
    with workers(ray) as pool:
        results = dict(
            pool.as_completed(lambda _, n: n or os.kill(os.getpid(), signal.SIGKILL), None, [0, 1])
        )
    assert results[1] == 1
    assert "Its workers died" in str(results[0])


def test_a_worker_with_another_palate_is_refused(ray, monkeypatch):
    monkeypatch.setattr("palate.workers.cluster.version", lambda name: "0.0.1")
    with workers(ray) as pool, pytest.raises(PalateError, match=r"not 0\.0\.1"):
        list(pool.map(max, 1, [2]))


def test_results_cannot_be_taken_after_the_block(ray):
    with workers(ray) as pool:
        results = pool.map(max, 1, [2])
    with pytest.raises(RuntimeError, match="inside"):
        next(results)


def test_another_process_joins_by_address_and_prints_only_results(ray, demo_folder):
    command = ["recommend", demo_folder, "--all-users", "-k", "2", "--format", "csv"]
    alone, spread = (
        subprocess.check_output([sys.executable, "-m", "palate", *command, *more], text=True)
        for more in ([], ["--ray", ray])
    )
    assert spread == alone


@pytest.mark.parametrize(
    ("address", "message"),
    [("127.0.0.1:{}", "No Ray answers"), ("lokal", "HOST:PORT"), ("local", "ray start --head")],
)
def test_a_wrong_address_is_named(address, message):
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        with pytest.raises(PalateError, match=message):
            workers(address.format(deaf.getsockname()[1])).__enter__()


def test_without_ray_the_extra_is_named(monkeypatch):
    monkeypatch.setitem(sys.modules, "ray", None)
    with pytest.raises(PalateError, match=r"palate\[ray\]"):
        workers("auto").__enter__()


def test_working_alone_imports_neither_ray_nor_torch():
    script = """
import sys
from palate.workers import workers
with workers(None) as pool:
    print(*pool.map(max, 1, [0, 2]), {"ray", "torch"} & set(sys.modules))
"""
    assert subprocess.check_output([sys.executable, "-c", script], text=True) == "1 2 set()\n"
