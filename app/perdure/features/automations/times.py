"""When an automation fires."""

import re
from collections.abc import Iterator
from datetime import UTC, datetime
from itertools import islice, pairwise, takewhile
from zoneinfo import ZoneInfo

from perdure.core.errors import InvalidRequest

NICKNAMES = {
    "@hourly": "0 * * * *",
    "@daily": "0 0 * * *",
    "@midnight": "0 0 * * *",
    "@weekly": "0 0 * * 0",
    "@monthly": "0 0 1 * *",
    "@yearly": "0 0 1 1 *",
    "@annually": "0 0 1 1 *",
}
WEEKDAYS = ["SUN", "MON", "TUE", "WED", "THU", "FRI", "SAT"]
NUMBERS = re.compile(r"\d+([,-]\d+)*")
MAX_CRON_LENGTH = 256
SAMPLED_TICKS = 200
SAMPLED_MS = 2 * 366 * 24 * 3600 * 1000


def zone(name: str) -> ZoneInfo:
    try:
        return ZoneInfo(name)
    except (KeyError, ValueError, OSError):
        message = f"timezone: {name!r:.80} is not a name such as Europe/Oslo or UTC."
        raise InvalidRequest(message) from None


def _fields(cron: str) -> list[str]:
    """Five, or six with seconds first, as the library reads them."""
    fields = NICKNAMES.get(cron.lower(), cron).upper().split()
    has_no_seconds = len(fields) == 6 and "?" in (fields[2], fields[4])
    if fields[-1:] == ["*"] and (len(fields) == 7 or has_no_seconds):
        fields.pop()  # Every year.
    if len(fields) in (5, 6):
        fields[-3], fields[-1] = (field.replace("?", "*") for field in (fields[-3], fields[-1]))
        fields[-1] = ",".join(map(_over_the_weekend, fields[-1].split(",")))
    return fields


def _over_the_weekend(days: str) -> str:
    """`SAT-SUN` and `FRI-MON` as lists, since the library takes only ranges that rise."""
    numbers = {name: n for n, day in enumerate(WEEKDAYS) for name in (day, str(n))} | {"7": 7}
    first, _, last = days.partition("-")
    if first in numbers and last in numbers and numbers[last] < numbers[first]:
        return ",".join(str(day % 7) for day in range(numbers[first], numbers[last] + 8))
    return days


def _refuse_if_ambiguous(cron: str) -> None:
    """Other schedulers put a year last where we have seconds first, and count Sunday as 1."""
    written = cron.split()
    if len(written) not in (6, 7):
        return
    weekday = written[len(_fields(cron)) - 1]
    if "?" in cron and re.search(r"(?<![#/\d])\d", weekday):
        raise InvalidRequest(
            "cron: with `?`, a weekday's number may count from Sunday or from Monday. "
            "Write its name, as in MON-FRI."
        )
    if len(written) == 7 or "?" in cron or not _is_valid(written[:5]):
        return
    second, minute, hour, day, month, last = written
    if re.match(r"\d{4}", last):
        raise InvalidRequest(
            f"cron: it takes no year. For every year, write {' '.join(written[:5])}."
        )
    # What few would write with seconds first: an hour in the minute's place, or a weekday in the
    # month's.
    is_timed = NUMBERS.fullmatch(second) and NUMBERS.fullmatch(minute)
    is_round = minute.isdecimal() and int(minute) % 5 == 0
    odd_time = is_timed and (second, minute) != ("0", "0") and (hour == "*" or not is_round)
    if last == "*" and (odd_time or (day == "*" and month != "*")):
        raise InvalidRequest(
            "cron: these six fields could start with seconds or end with a year. Give five: "
            f"{' '.join(written[:5])} if the last is a year, or else {' '.join(written[1:])}.",
            code="ambiguous_cron",
        )


def _is_valid(fields: list[str]) -> bool:
    from cronsim import CronSim, CronSimError

    try:
        CronSim(" ".join(_fields(" ".join(fields))), datetime.now(UTC))
    except CronSimError:
        return False
    return True


def ticks(cron: str, timezone: str, after: int) -> Iterator[int]:
    """A fixed time of day comes once on a day when clocks change. `*` follows the real clock."""
    from cronsim import CronSim

    fields, offset = _fields(cron), 0
    # The library applies that rule to five fields only.
    if len(fields) == 6 and fields[0].isdecimal() and int(fields[0]) < 60:
        offset = int(fields.pop(0)) * 1000
    start = datetime.fromtimestamp((after - offset) // 1000, zone(timezone))
    moments = (
        round(moment.timestamp()) * 1000 + offset for moment in CronSim(" ".join(fields), start)
    )
    # From inside a repeated hour, it names that hour's first pass, which is over.
    return (moment for moment in moments if moment > after)


def in_words(cron: str) -> str:
    from cronsim import CronSim

    return CronSim(" ".join(_fields(cron)), datetime.now(UTC)).explain()


def first_tick(cron: str, timezone: str, now: int, min_seconds: float) -> int:
    from cronsim import CronSimError

    if len(cron) > MAX_CRON_LENGTH:
        raise InvalidRequest(f"cron: the limit is {MAX_CRON_LENGTH} characters.")
    _refuse_if_ambiguous(cron)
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
