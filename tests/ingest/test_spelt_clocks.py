import polars as pl
import pytest

from plylake.ingest.spellings.clocks import MINUTE, milliseconds, periods

LENGTHS = {
    "1:30:00": 5_400_000,
    "0:02:58.5": 178_500,
    " 2:58,3": 178_300,
    "-0:01": -1000,
    "90 s": 90_000,
    "1h 30m": 5_400_000,
    "1'30\"": 90_000,
    "250ms": 250,
    "PT1M30S": 90_000,
    "1 days 00:01:30": 86_490_000,
    "90": None,
    "soon": None,
    "": None,
}
FIDE = [(40, 5400, 30), (0, 1800, 30)]


def test_a_length_of_time_needs_colons_or_a_unit():
    texts = pl.DataFrame({"text": list(LENGTHS)})
    assert dict(texts.with_columns(ms=milliseconds(pl.col("text"))).rows()) == LENGTHS


@pytest.mark.parametrize(
    ("control", "in_seconds"),
    [
        ("10+0.1", [(0, 10, 0.1)]),
        ("40/5400+30:1800+30", FIDE),
        ("90min/40moves+30min+30sec/move", FIDE),
        ("90 minutes for 40 moves + 30 minutes for the rest + 30 seconds increment", FIDE),
        ("40/120, SD/30", [(40, 7200, 0), (0, 1800, 0)]),
        ("90'+30''", [(0, 5400, 30)]),
        ("G/90;inc30", [(0, 5400, 30)]),
        ("1:30:00+30", [(0, 5400, 30)]),
        ("3|2", [(0, 180, 2)]),
        ("5:00", [(0, 300, 0)]),
        ("3 days per move", [(1, 259_200, 0)]),
        *((unknown, []) for unknown in ("", "-", "?", "*180", "600:300", "9" * 30)),
    ],
)
def test_a_time_control_is_the_same_periods_in_any_notation(control, in_seconds):
    assert [(n, time / 1000, gain / 1000) for n, time, gain in periods(control)] == in_seconds


def test_only_a_periods_time_counts_in_minutes():
    assert periods("40/90+30:30+30", MINUTE) == periods("40/5400+30:1800+30")
