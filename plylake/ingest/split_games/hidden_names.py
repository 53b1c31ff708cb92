"""Rows that are kept have seals in place of their names. A seal is a name's hashes, as text."""

from collections.abc import Callable, Collection

import polars as pl

from plylake.ingest.spellings import results
from plylake.ingest.split_games.gathering import IS_READ, LOG
from plylake.ingest.tables.naming import SEAL, Naming
from plylake.warehouse.batches import among

_WINNERS = ("winner", "winning_seat")
_SIDES = ("team", "label")  # which a log may call after its players
_COLOURS = ("white", "black", "w", "b", "red", "yellow")


def _parts(rows: pl.DataFrame) -> dict[str, list[str]]:
    """The fields of a row's seats and moves."""
    present = (part for part in ("seats", "moves") if part in rows)
    return {part: rows[part].clear().explode().struct.fields for part in present}


def _items(rows: pl.DataFrame) -> pl.DataFrame:
    kinds = dict.fromkeys(("name", "family", *_SIDES), pl.String()) | {"is_agent": pl.Boolean()}
    items = [pl.DataFrame(schema=kinds)]
    for part, fields in _parts(rows).items():
        own = (pl.col(part).struct[x].cast(kinds[x]) for x in kinds if x in fields)
        each = rows.select("shared_id", LOG, part).explode(part)
        items.append(each.select("shared_id", LOG, *own).unique())
    return pl.concat(items, how="diagonal")


def _replaced(rows: pl.DataFrame, texts: Callable[[str], dict[str, str]]) -> pl.DataFrame:
    """`texts` gives the replacements for a field."""
    changes = [pl.col(x).replace(texts(x)) for x in _WINNERS if x in rows and texts(x)]
    for part, fields in _parts(rows).items():
        if wanted := [x for x in ("name", *_SIDES) if x in fields and texts(x)]:
            new = (pl.element().struct[x].replace(texts(x)) for x in wanted)
            changes.append(pl.col(part).list.eval(pl.element().struct.with_fields(*new)))
    return rows.with_columns(changes)


def _winners(rows: pl.DataFrame) -> pl.Series:
    texts = [rows[x].unique() for x in _WINNERS if x in rows]
    return pl.concat([pl.Series("name", dtype=pl.String), *texts]).drop_nulls()


def with_names_hidden(
    rows: pl.DataFrame, naming: Naming, erased: Collection[int], *, keep_names: bool
) -> tuple[pl.DataFrame, pl.DataFrame]:
    """The rows, and for each share the `name_ids` of its people."""
    items, name = _items(rows), pl.col("name")
    has_name = pl.col("text").str.to_lowercase().str.contains(name.str.to_lowercase(), literal=True)
    sides = pl.concat(items.select(name, text=x) for x in _SIDES)
    sides = sides.with_columns(is_name=has_name & (name.str.len_chars() > 2))
    sides = sides.drop_nulls("text").group_by("text").agg(pl.any("is_name"))
    plain = [*sides.filter(~pl.col("is_name"))["text"].str.to_lowercase(), *_COLOURS]
    is_result = (
        results.scores(name)[0].is_not_null()
        | results.is_undecided(name)
        | results.winner(name).is_in(plain)
    )
    winners = _winners(rows).to_frame().filter(~is_result)["name"]
    if "winning_seat" in rows:
        winners = winners.filter(~winners.str.contains("^[0-9]{1,2}$"))
    named = {"name": items["name"], "side": sides.filter("is_name")["text"], "winner": winners}
    seals = naming.sealed(pl.concat(each.alias("name") for each in named.values()))
    people = items.filter(~pl.col("is_agent").fill_null(False)).join(seals, "name")
    is_shown = keep_names | name.is_in(items.drop_nulls("family")["name"].implode())
    is_shown &= ~name.is_in(people["name"].implode()) | keep_names
    hidden = seals.filter(~is_shown | among(pl.col("name_id"), erased))

    def texts(field: str) -> dict[str, str]:
        wanted = named["side" if field in _SIDES else "winner" if field in _WINNERS else field]
        return dict(hidden.filter(name.is_in(wanted.implode()))["name", "seal"].iter_rows())

    listed = people.group_by("shared_id", LOG).agg(name_ids=pl.col("name_id").unique().sort())
    return _replaced(rows, texts), listed


def with_names_restored(rows: pl.DataFrame, naming: Naming) -> pl.DataFrame:
    """Where this run's rows of the same games have the name."""
    if rows[IS_READ].all():
        return rows
    near = rows.filter((~pl.col(IS_READ)).any().over("game"))
    items = _items(near)
    texts = pl.concat([*(items[x].alias("name") for x in ("name", *_SIDES)), _winners(near)])
    seals = naming.sealed(texts.filter(~texts.str.starts_with(SEAL)))
    names = dict(seals["seal", "name"].iter_rows())
    return _replaced(rows, lambda _: names)
