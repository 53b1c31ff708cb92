"""Rows that are kept have seals in place of their names. A seal is a name's hashes, as text."""

from collections.abc import Callable, Collection

import numpy as np
import polars as pl

from plylake.ingest.spellings import results
from plylake.ingest.split_games.gathering import IS_READ
from plylake.ingest.tables.naming import SEAL, Naming
from plylake.warehouse.batches import among

_WINNERS = ("winner", "winning_seat")
_SIDES = ("team", "label")  # which a log may call after its players
_COLOURS = ("white", "black", "w", "b", "red", "yellow")


def _parts(rows: pl.DataFrame) -> dict[str, list[str]]:
    """The fields of a row's seats and moves."""
    present = (part for part in ("seats", "moves") if part in rows)
    return {part: rows[part].clear().explode().struct.fields for part in present}


def _items(rows: pl.DataFrame, *keys: str) -> pl.DataFrame:
    kinds = dict.fromkeys(("name", "family", *_SIDES), pl.String()) | {"is_agent": pl.Boolean()}
    items = [pl.DataFrame(schema=kinds)]
    for part, fields in _parts(rows).items():
        own = (pl.col(part).struct[x].cast(kinds[x]) for x in kinds if x in fields)
        items.append(rows.select(*keys, part).explode(part).select(*keys, *own))
    return pl.concat(items, how="diagonal")


def _replaced(rows: pl.DataFrame, texts: Callable[[str], pl.DataFrame]) -> pl.DataFrame:
    """`texts` gives a field's old values and its new ones."""
    changes = [pl.col(x).replace(*y) for x in _WINNERS if x in rows and len(y := texts(x))]
    for part, fields in _parts(rows).items():
        wanted = {x: y for x in ("name", *_SIDES) if x in fields and len(y := texts(x))}
        if new := [pl.element().struct[x].replace(*y) for x, y in wanted.items()]:
            changes.append(pl.col(part).list.eval(pl.element().struct.with_fields(*new)))
    return rows.with_columns(changes)


def _sides(items: pl.DataFrame) -> pl.DataFrame:
    """Each distinct `text` of a team or a seat, and whether it holds its player's name."""
    sides = pl.concat(items.select("name", text=x).drop_nulls("text") for x in _SIDES)
    texts, name = sides[["text"]].unique(), pl.col("name")
    longest = texts["text"].str.to_lowercase().str.len_chars().max() or 0
    has_name = pl.col("text").str.to_lowercase().str.contains(name.str.to_lowercase(), literal=True)
    named = sides.filter(name.str.len_chars().is_between(3, longest)).unique().filter(has_name)
    return texts.with_columns(is_name=pl.col("text").is_in(named["text"].implode()))


def _winners(rows: pl.DataFrame) -> pl.Series:
    texts = [rows[x].unique() for x in _WINNERS if x in rows]
    return pl.concat([pl.Series("name", dtype=pl.String), *texts]).drop_nulls()


def with_names_hidden(
    rows: pl.DataFrame, naming: Naming, erased: Collection[int], *, keep_names: bool
) -> tuple[pl.DataFrame, pl.DataFrame]:
    """The rows, and each `share` with the `name_id` of each of its people, in order."""
    items, name = _items(rows, "share"), pl.col("name")
    sides = _sides(items)
    plain = [*sides.filter(~pl.col("is_name"))["text"].str.to_lowercase(), *_COLOURS]
    is_result = (
        results.scores(name)[0].is_not_null()
        | results.is_undecided(name)
        | results.winner(name).is_in(plain)
    )
    winners = _winners(rows).to_frame().filter(~is_result)["name"]
    if "winning_seat" in rows:
        winners = winners.filter(~winners.str.contains("^[0-9]{1,2}$"))
    named = {
        "name": items["name"].unique(),
        "side": sides.filter("is_name")["text"],
        "winner": winners,
    }
    seals = naming.sealed(pl.concat(each.alias("name") for each in named.values()))
    people = items["share", "name"].filter(~items["is_agent"].fill_null(False))
    people = people.join(
        seals["name", "name_id"].with_row_index("place"), "name", maintain_order="left"
    )
    is_shown = keep_names | name.is_in(items.drop_nulls("family")["name"].implode())
    if items["family"].count():
        is_shown &= ~name.is_in(people["name"].implode()) | keep_names
    hidden = seals.filter(~is_shown | among(pl.col("name_id"), erased))

    def texts(field: str) -> pl.DataFrame:
        wanted = named["side" if field in _SIDES else "winner" if field in _WINNERS else field]
        return hidden.filter(name.is_in(wanted.implode()))["name", "seal"]

    order = people["share"] * len(seals) + seals["name_id"].rank("min")[people["place"]] - 1
    listed = people["share", "name_id"][np.unique(order.to_numpy(), return_index=True)[1]]
    return _replaced(rows, texts), listed


def with_names_restored(rows: pl.DataFrame, naming: Naming) -> pl.DataFrame:
    """Where this run's rows of the same games have the name."""
    if rows[IS_READ].all():
        return rows
    near = rows.filter((~pl.col(IS_READ)).any().over("game"))
    items = _items(near)
    texts = pl.concat([*(items[x].alias("name") for x in ("name", *_SIDES)), _winners(near)])
    seals = naming.sealed(texts.filter(~texts.str.starts_with(SEAL)))
    names = seals["seal", "name"].unique("seal", keep="last")
    return _replaced(rows, lambda _: names)
