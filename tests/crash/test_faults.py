"""A short slice of `make faults`."""

import pytest

from benchmarks.proof.bugs import BUGS
from benchmarks.proof.rounds import Round
from benchmarks.servers import model_server

pytestmark = [pytest.mark.uses(name) for name in ("automations", "delegates", "tasks")]


@pytest.fixture(scope="module")
def model_url():
    with model_server() as url:
        yield url


async def test_no_promise_breaks_under_faults(model_url, database_url):
    shared = database_url if database_url.startswith("postgres") else None

    result = await Round(8, model_url, shared, customers=12, lives=2).play()

    assert result.broken == [], result.log
    assert result.faults.total() >= 12 and result.seen["writes"]


async def test_the_checker_catches_a_planted_bug(model_url):
    name = "a takeover skips an id"

    result = await Round(1, model_url, None, customers=6, lives=2, bug=name, grace_seconds=0).play()

    assert BUGS[name].breaks in dict(result.broken)


def test_every_bug_can_still_be_planted():
    for bug in BUGS.values():
        assert all(edit.code() != edit.function.__code__ for edit in bug.edits)
