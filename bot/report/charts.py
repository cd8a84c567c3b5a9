"""Group figures for the charts, and put them in words."""

import math
from bisect import bisect_right
from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from datetime import date, datetime, timedelta
from statistics import median
from typing import NamedTuple

from ..store.outcomes import Outcome
from ..store.selection import Selection

_MOST_PERIODS = 36
_AXIS_CHARACTERS = 34  # What fits across a phone.
_EPOCH = date(1970, 1, 1).toordinal()
_MINUTE, _HOUR, _DAY = 60, 3600, 86_400
_WAITS = {
    "Under 10 minutes": 10 * _MINUTE,
    "10 to 60 minutes": _HOUR,
    "1 to 6 hours": 6 * _HOUR,
    "6 to 24 hours": _DAY,
    "1 to 7 days": 7 * _DAY,
    "Over a week": math.inf,
}


class _Unit(NamedTuple):
    """A length of time, with a number for the period that holds a date, and a label for that number."""

    name: str
    number: Callable[[date], int]
    label: Callable[[int], str]


def _day(day: date) -> str:
    return f"{day.day} {day:%b} {day.year}"


_UNITS = (
    _Unit("day", date.toordinal, lambda n: _day(date.fromordinal(n))),
    _Unit("week", lambda day: (day.toordinal() - 1) // 7, lambda n: _day(date.fromordinal(7 * n + 1))),
    _Unit("month", lambda day: 12 * day.year + day.month - 1, lambda n: f"{date(n // 12, n % 12 + 1, 1):%b %Y}"),
    _Unit("quarter", lambda day: 4 * day.year + (day.month - 1) // 3, lambda n: f"Q{n % 4 + 1} {n // 4}"),
    _Unit("year", lambda day: day.year, str),
)


class Period(NamedTuple):
    """`labelled` says whether the axis has room to name it."""

    label: str
    labelled: bool
    counts: Counter[Outcome]


class Timeline(NamedTuple):
    """`top` is a round and even number that no period's count exceeds."""

    unit: str
    first: str
    last: str
    periods: list[Period]
    top: int


class Waits(NamedTuple):
    median: float | None
    total: int
    bins: dict[str, int]


def timeline(by_day: Mapping[tuple[int, Outcome], int]) -> Timeline | None:
    """The shortest unit in which all the history fits, or at worst its last 36 years."""
    if not by_day:
        return None
    dates = {day: date.fromordinal(min(max(_EPOCH + day, 1), date.max.toordinal())) for day, _ in by_day}
    first, last = min(dates.values()), max(dates.values())
    unit = next((u for u in _UNITS if u.number(last) - u.number(first) < _MOST_PERIODS), _UNITS[-1])
    numbers = range(unit.number(first), unit.number(last) + 1)[-_MOST_PERIODS:]
    counts = {number: Counter[Outcome]() for number in numbers}
    for (day, outcome), count in by_day.items():
        counts.get(unit.number(dates[day]), Counter())[outcome] += count
    step = math.ceil(len(numbers) / (_AXIS_CHARACTERS // len(unit.label(numbers[-1]).rjust(6))))
    periods = [Period(unit.label(n), i % step == (step - 1) // 2, counts[n]) for i, n in enumerate(numbers)]
    return Timeline(unit.name, _day(first), _day(last), periods, _round_up(max(p.counts.total() for p in periods)))


def _round_up(count: int) -> int:
    scale: int = 10 ** max(0, len(str(count)) - 2)
    return next(top * scale for top in (2, 4, 6, 8, 10, 12, 16, 20, 30, 40, 50, 60, 80, 100) if top * scale >= count)


def waits(seconds: Sequence[float]) -> Waits:
    bounds = list(_WAITS.values())
    counts = Counter(bisect_right(bounds, wait) for wait in seconds)
    return Waits(median(seconds) if seconds else None, len(seconds), {name: counts[i] for i, name in enumerate(_WAITS)})


def duration(seconds: float | None) -> str:
    if seconds is None:
        return "–"
    for least, size, unit in ((2 * _DAY, _DAY, "days"), (1.5 * _HOUR, _HOUR, "hours"), (90, _MINUTE, "min")):
        if seconds >= least:
            amount = seconds / size
            return f"{amount:,.0f} {unit}" if amount >= 10 or size == _MINUTE else f"{amount:.1f} {unit}"
    return f"{seconds:.0f} s"


def percent(part: float, whole: float = 1) -> str:
    """Only all is 100%, and only none is 0%."""
    if not whole:
        return "–"
    share = 100 * part / whole
    return "<1%" if 0 < share < 1 else ">99%" if 99 < share < 100 else f"{share:.0f}%"


def selected(selection: Selection) -> str:
    """Which questions the report covers, or nothing if it covers all."""
    channel, since, until = selection
    words = ("from", "to") if math.isfinite(until - since) else ("on or after", "on or before")
    limits = [(word, at) for word, at in zip(words, (since, until), strict=True) if math.isfinite(at)]
    period = [f"{word} {_day(datetime(1970, 1, 1) + timedelta(seconds=at))}" for word, at in limits]
    return " ".join([*([] if channel is None else [f"in channel {channel}"]), *period])


def moment(at: float) -> str:
    time = datetime(1970, 1, 1) + timedelta(seconds=at)
    return f"{_day(time)}, {time:%H:%M}"
