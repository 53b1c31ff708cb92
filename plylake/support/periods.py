"""Periods that users give as --since and --until."""

from datetime import date

from plylake.support.errors import PlylakeError

Period = tuple[date | None, date | None]  # its first day and its last
ALWAYS: Period = (None, None)


def check_dates(since: date | None, until: date | None) -> None:
    for day in (since, until):
        if not isinstance(day, date | None):
            raise PlylakeError(f"{day!r} is not a datetime.date.")
    if since and until and since > until:
        raise PlylakeError(f"The period starts ({since}) after it ends ({until}).")
