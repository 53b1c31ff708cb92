"""The SkillCraft table, from the UCI repository."""

from pathlib import Path
from zipfile import is_zipfile

from plylake.ingest.fetch import Download, Order, Publisher
from plylake.support.errors import PlylakeError

FILE = "skillcraft1+master+table+dataset.zip"


def _fetch(order: Order) -> list[Path]:
    if order.periods:
        raise PlylakeError("skillcraft is one file, without periods. Leave the period out.")
    return [Download(order, FILE, looks_whole=is_zipfile).fetch(revalidate=order.refresh)]


SKILLCRAFT = Publisher("https://archive.ics.uci.edu/static/public/272/", _fetch)
