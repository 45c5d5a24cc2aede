"""When an automation fires."""

from collections.abc import Iterator
from datetime import UTC, datetime
from itertools import islice, pairwise, takewhile
from zoneinfo import ZoneInfo

from perdure.core.errors import InvalidRequest

NICKNAMES = {
    "@hourly": "0 * * * *",
    "@daily": "0 0 * * *",
    "@weekly": "0 0 * * 0",
    "@monthly": "0 0 1 * *",
    "@yearly": "0 0 1 1 *",
}
MAX_CRON_LENGTH = 256
SAMPLED_TICKS = 200
SAMPLED_MS = 2 * 366 * 24 * 3600 * 1000


def zone(name: str) -> ZoneInfo:
    try:
        return ZoneInfo(name)
    except (KeyError, ValueError, OSError):
        message = f"timezone: {name!r:.80} is not a name such as Europe/Oslo or UTC."
        raise InvalidRequest(message) from None


def ticks(cron: str, timezone: str, after: int) -> Iterator[int]:
    """A fixed time of day comes once on a day when clocks change. `*` follows the real clock."""
    from cronsim import CronSim

    fields, offset = NICKNAMES.get(cron, cron).split(), 0
    # The library applies that rule to five fields only.
    if len(fields) == 6 and fields[0].isdecimal() and int(fields[0]) < 60:
        offset = int(fields.pop(0)) * 1000
    start = datetime.fromtimestamp((after - offset) // 1000, zone(timezone))
    moments = (
        round(moment.timestamp()) * 1000 + offset for moment in CronSim(" ".join(fields), start)
    )
    # From inside a repeated hour, it names that hour's first pass, which is over.
    return (moment for moment in moments if moment > after)


def first_tick(cron: str, timezone: str, now: int, min_seconds: float) -> int:
    from cronsim import CronSimError

    if len(cron) > MAX_CRON_LENGTH:
        raise InvalidRequest(f"cron: the limit is {MAX_CRON_LENGTH} characters.")
    try:
        first = next(ticks(cron, timezone, now), None)
    except CronSimError as error:
        form = "minute, hour, day, month and weekday, as in 0 9 * * 1-5"
        raise InvalidRequest(f"cron: {error}. Give {form}.") from None
    if first is None:
        raise InvalidRequest("cron: no day matches this.")
    # In UTC, so that the one short day of a year does not count against a daily schedule.
    soon = takewhile(lambda tick: tick < now + SAMPLED_MS, ticks(cron, "UTC", now))
    if any(b - a < min_seconds * 1000 for a, b in pairwise(islice(soon, SAMPLED_TICKS))):
        message = f"cron: firings must be at least {min_seconds:g} seconds apart."
        raise InvalidRequest(message, code="too_frequent")
    return first


def moment(text: str, timezone: str) -> int:
    """An ISO 8601 time. Without an offset, it is one in the time zone."""
    try:
        given = datetime.fromisoformat(text)
        aware = given if given.tzinfo else given.replace(tzinfo=zone(timezone))
        return round(aware.astimezone(UTC).timestamp() * 1000)
    except (ValueError, OverflowError):
        raise InvalidRequest(f"at: {text!r:.80} is not a time such as 2030-01-31T09:00.") from None
