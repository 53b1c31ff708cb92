"""What `ingest` and `sources` print."""

from typing import TYPE_CHECKING, Any

import polars as pl

from plylake.cli import output

if TYPE_CHECKING:
    from plylake.api import Ingested

REJECTS_SHOWN = 3
WIDEST_CELL = 120


def _cell(value: Any) -> str:
    if isinstance(value, dict):
        value = ", ".join(f"{name}={each}" for name, each in value.items())
    text = "" if value is None else f"{value:.10g}" if isinstance(value, float) else str(value)
    return text if len(text) <= WIDEST_CELL else text[:WIDEST_CELL] + "..."


def frame(rows: pl.DataFrame) -> None:
    left = [number for number, kind in enumerate(rows.dtypes) if not kind.is_numeric()]
    output.table(rows.columns, (list(map(_cell, row)) for row in rows.iter_rows()), left=left)


def _counts(counts: "Ingested") -> str:
    games = f" ({output.counted(counts.games, 'game')})" * (0 < counts.games != counts.stored)
    notes = (
        (counts.replaced, "Stored in place of an earlier version"),
        (counts.passed_over, "Known from an earlier run, and not read again"),
    )
    return (
        f"{counts.source}: {counts.read:,} records read = {counts.stored:,} stored + "
        f"{counts.duplicates:,} duplicates + {counts.filtered:,} filtered + "
        f"{counts.rejected:,} rejected{games}"
    ) + "".join(f"\n  {note}: {count:,}" for count, note in notes if count)


def summary(counts: "Ingested") -> None:
    print(_counts(counts))
    if counts.rejected:
        for file, position, reason in counts.sample["rejects"].head(REJECTS_SHOWN).iter_rows():
            print(output.printable(f"  {file}, {position}: {reason}"))
    if counts.rejected > REJECTS_SHOWN:
        print(f"""  For the rest: plylake sql "from rejects where source = '{counts.source}'\"""")


def dry_run(counts: "Ingested") -> None:
    for name in ("games", "seats", "moves", "ratings", "telemetry", "rejects"):
        if name in counts.sample:
            print(f"{name} (the first rows)")
            frame(pl.DataFrame([column for column in counts.sample[name] if column.count()]))
            print()
    print(_counts(counts))
    print("This was a dry run, so nothing is stored.")
