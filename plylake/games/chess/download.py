"""Lichess's monthly dumps."""

import re
from datetime import date
from pathlib import Path

from plylake.ingest.fetch import Order, Publisher, fetch
from plylake.support.errors import PlylakeError

FIRST_MONTH = "2013-01"


def _fetch(order: Order) -> list[Path]:
    if not order.periods:
        raise PlylakeError(
            f"Give a month of Lichess games, such as {FIRST_MONTH}. Recent months are tens of GB "
            "each, of which --megabytes fetches only the start."
        )
    for period in order.periods:
        is_month = re.fullmatch(r"[0-9]{4}-(0[1-9]|1[0-2])", period)
        if not is_month or not FIRST_MONTH <= period <= f"{date.today():%Y-%m}":
            raise PlylakeError(
                f"{period!r} is not a month of Lichess games. Give a past one as YYYY-MM, from "
                f"{FIRST_MONTH} on."
            )
    names = (f"lichess_db_standard_rated_{month}.pgn.zst" for month in sorted(set(order.periods)))
    return [fetch(order, name, refresh=order.refresh, sums="sha256sums.txt") for name in names]


LICHESS = Publisher("https://database.lichess.org/standard/", _fetch, has_useful_starts=True)
