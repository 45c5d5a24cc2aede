from datetime import datetime, timedelta
from zoneinfo import ZoneInfo

import pytest

from perdure.core.errors import InvalidRequest
from perdure.features.automations import times


def millis(text):
    return round(datetime.fromisoformat(text).timestamp() * 1000)


def firings(cron, zone, start, days, lag_ms=5):
    """As the scheduler finds them: each from the moment at which the last one fired."""
    now, found = millis(start), []
    end = now + days * 86_400_000
    while (now := next(times.ticks(cron, zone, now))) < end:
        found.append(datetime.fromtimestamp(now / 1000, ZoneInfo(zone)))
        now += lag_ms
    return found


@pytest.mark.parametrize("lag_ms", [0, 5, 45 * 60_000])  # The last lands in the hour's repeat.
@pytest.mark.parametrize("seconds", ["", "0 ", "20 "])
@pytest.mark.parametrize(
    ("zone", "time"),
    [
        ("Europe/Oslo", "30 2"),
        ("America/New_York", "30 1"),
        ("America/New_York", "0 2"),
        ("America/Havana", "0 0"),
        ("Australia/Lord_Howe", "45 1"),
        ("Australia/Lord_Howe", "15 2"),
    ],
)
def test_a_daily_schedule_fires_once_on_each_day_of_a_year(zone, time, seconds, lag_ms):
    found = firings(f"{seconds}{time} * * *", zone, "2027-01-01T12:00Z", 365, lag_ms)
    days = [moment.date() for moment in found]
    assert days == [days[0] + timedelta(days=n) for n in range(365)]


def test_a_skipped_time_fires_when_the_clock_has_jumped_and_a_repeated_one_at_its_first_pass():
    [spring] = firings("30 2 * * *", "Europe/Oslo", "2027-03-27T12:00Z", 1)
    [autumn] = firings("30 2 * * *", "Europe/Oslo", "2027-10-30T12:00Z", 1)
    assert spring.isoformat() == "2027-03-28T03:00:00+02:00"
    assert autumn.isoformat() == "2027-10-31T02:30:00+02:00"


def test_an_hourly_schedule_follows_the_real_clock():
    assert len(firings("@hourly", "Europe/Oslo", "2027-10-30T12:30Z", 1)) == 24


def test_a_time_without_an_offset_is_in_the_time_zone():
    assert times.moment("2030-07-01T09:00", "Europe/Oslo") == millis("2030-07-01T07:00Z")
    assert times.moment("2030-07-01T09:00Z", "Europe/Oslo") == millis("2030-07-01T09:00Z")


@pytest.mark.parametrize(
    ("cron", "said"),
    [
        ("* * * * *", "at least 600 seconds"),
        ("0,55 9,10 1 1 *", "at least 600 seconds"),
        ("61 * * * *", "Bad minute"),
        ("0 9 * * 1 *", r"Give five: 0 9 \* \* 1 if"),
        ("30 8 * * 1-5 *", "Give five"),
        ("0 */2 * * MON *", "Give five"),
        ("0 9 * * * *", "Give five"),
        ("0 9 1 * * *", "Give five"),
        ("0 9 * * 1 2030", "no year"),
        ("0 9 ? * 2 *", "Write its name"),
        ("0 0 9 ? * 2-6", "Write its name"),
        ("daily", "Wrong number of fields"),
        ("0 0 30 2 *", "Bad day-of-month"),
        ("0 0 */20 * 1#2", "no day matches"),
        ("0," * 200 + "0 * * * *", "256 characters"),
    ],
)
def test_a_schedule_that_cannot_be_kept_is_refused(cron, said):
    with pytest.raises(InvalidRequest, match=said):
        times.first_tick(cron, "UTC", millis("2027-01-01T12:00Z"), 600)


def test_the_short_day_does_not_count_against_a_daily_limit():
    first = times.first_tick("0 9 * * *", "Europe/Oslo", millis("2027-03-01T12:00Z"), 86_400)
    assert first == millis("2027-03-02T08:00Z")


@pytest.mark.parametrize(
    ("written", "meant"),
    [
        ("@midnight", "0 0 * * *"),
        ("@ANNUALLY", "0 0 1 1 *"),
        ("0 9 * * SAT-SUN", "0 9 * * 6,0"),
        ("0 9 * * fri-mon,3", "0 9 * * 0,1,3,5,6"),
        ("0 9 ? * 1", "0 9 * * 1"),
        ("0 0 9 15 * ?", "0 9 15 * *"),
        ("0 0 9 ? * MON#2 *", "0 9 * * 1#2"),
        ("0 9 ? * MON-FRI *", "0 9 * * 1-5"),
        ("0 9 * * ? *", "0 9 * * *"),
        ("0 0 9 * * *", "0 9 * * *"),
        ("0 0 * * * *", "0 * * * *"),
        ("0 */20 * * * *", "*/20 * * * *"),
    ],
)
def test_other_schedulers_spellings(written, meant):
    start = "2027-01-01T12:00Z"
    expected = firings(meant, "UTC", start, 400 if "ANN" in written else 40)
    assert times.first_tick(written, "UTC", millis(start), 60) == expected[0].timestamp() * 1000
    assert firings(written, "UTC", start, 400 if "ANN" in written else 40) == expected
