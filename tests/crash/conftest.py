import pytest

from tests.support.bank import FILES, Bank


@pytest.fixture
def bank(project):
    return Bank(project(FILES))


@pytest.fixture
def whole_log():
    """A run's events, once it is checked that they have one start, one ending and no gap."""

    def read(server, run_id):
        events = server.events(run_id)
        assert events.ids == [str(number + 1) for number in range(len(events))]
        assert events.of("RUN_STARTED", "RUN_FINISHED", "RUN_ERROR") == [events[0], events[-1]]
        return events

    return read
