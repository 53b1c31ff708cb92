"""The SkillCraft table, from the UCI repository."""

from io import BytesIO
from pathlib import Path
from zipfile import is_zipfile

import requests

from plylake.ingest.fetch import SILENCE, Order, Publisher, failure
from plylake.support.errors import PlylakeError
from plylake.support.files import replacing

FILE = "skillcraft1+master+table+dataset.zip"


def _fetch(order: Order) -> list[Path]:
    if order.periods:
        raise PlylakeError("skillcraft is one file, without periods. Leave the period out.")
    if order.refresh or not (order.folder / FILE).is_file():
        # The server states no length, which `fetch` needs. A zip shows that it was cut.
        try:
            data = requests.get(order.address + FILE, timeout=SILENCE.seconds).content
        except requests.RequestException as error:
            raise failure(order, FILE, "cannot be reached, or broke off") from error
        if not is_zipfile(BytesIO(data)):
            raise failure(order, FILE, "did not answer with a whole zip file")
        with replacing(order.folder / FILE) as draft:
            draft.write_bytes(data)
    return [order.folder / FILE]


SKILLCRAFT = Publisher("https://archive.ics.uci.edu/static/public/272/", _fetch)
