"""Rows that are kept have seals in place of their names. A seal is a name's hashes, as text."""

from collections.abc import Callable, Iterable

import numpy as np
import polars as pl

from plylake.ingest.spellings import results
from plylake.ingest.split_games.gathering import IS_READ
from plylake.ingest.tables.naming import Naming
from plylake.support.coding import distinct_texts
from plylake.support.runs import as_lists, items_in
from plylake.warehouse.batches import among
from plylake.warehouse.redaction import AS_A_SEAL, COLOURS, SEAL, SEALED, SIDES, WINNERS, Redactor


def _parts(rows: pl.DataFrame) -> dict[str, list[str]]:
    """The fields of a row's seats and moves."""
    present = (part for part in ("seats", "moves") if part in rows)
    return {part: rows[part].clear().explode().struct.fields for part in present}


def _items(rows: pl.DataFrame, *keys: str) -> pl.DataFrame:
    kinds = dict.fromkeys(("name", "family", *SIDES), pl.String()) | {"is_agent": pl.Boolean()}
    items = [pl.DataFrame(schema=kinds | dict.fromkeys(keys, pl.Int64()))]
    for part, fields in _parts(rows).items():
        each, offsets = items_in(rows[part])
        own = [each.struct[x].cast(kinds[x]) for x in kinds if x in fields]
        own += (pl.Series(key, rows[key].to_numpy().repeat(np.diff(offsets))) for key in keys)
        items.append(pl.DataFrame(own).with_columns(is_named=pl.lit("name" in fields)))
    return pl.concat(items, how="diagonal")


def _replaced(
    rows: pl.DataFrame, texts: Callable[[str, pl.Series], Iterable[pl.Series]]
) -> pl.DataFrame:
    """`texts` gives a field's new values for its old ones, and any fields to go beside it."""
    changes = [new for name in WINNERS if name in rows for new in texts(name, rows[name])]
    for part, fields in _parts(rows).items():
        items, offsets = items_in(lists := rows[part])
        wanted = (x for x in ("name", *SIDES) if x in fields)
        new = items.struct.unnest().with_columns(
            y for x in wanted for y in texts(x, items.struct[x])
        )
        changes.append(as_lists(new.to_struct(part), offsets, lists.is_not_null()))
    return rows.with_columns(changes)


def _sides(items: pl.DataFrame) -> pl.DataFrame:
    """Each distinct `text` of a team or a seat, and whether it holds its player's name."""
    sides = pl.concat(items.select("name", text=x).drop_nulls("text") for x in SIDES)
    texts, name = sides[["text"]].unique(), pl.col("name")
    longest = texts["text"].str.to_lowercase().str.len_chars().max() or 0
    has_name = pl.col("text").str.to_lowercase().str.contains(name.str.to_lowercase(), literal=True)
    named = sides.filter(name.str.len_chars().is_between(3, longest)).unique().filter(has_name)
    return texts.with_columns(is_name=pl.col("text").is_in(named["text"].implode()))


def _winners(rows: pl.DataFrame) -> pl.Series:
    texts = [rows[x].unique() for x in WINNERS if x in rows]
    return pl.concat([pl.Series("name", dtype=pl.String), *texts]).drop_nulls()


def _rivals(rows: pl.DataFrame, items: pl.DataFrame) -> pl.Series:
    """The texts that stand for sides."""
    return pl.concat(
        [*(items[x].unique().alias("name") for x in SIDES), _winners(rows)]
    ).drop_nulls()


def with_names_hidden(
    rows: pl.DataFrame, naming: Naming, redactor: Redactor, *, keep_names: bool
) -> tuple[pl.DataFrame, pl.DataFrame]:
    """The rows, and each `share` with the `name_id` of each of its people, in order."""
    items, name = _items(rows, "share"), pl.col("name")
    sides = _sides(items)
    plain = [*sides.filter(~pl.col("is_name"))["text"].str.to_lowercase(), *COLOURS]
    winners = _winners(rows)
    if len(winners):
        is_result = (
            results.scores(name)[0].is_not_null()
            | results.is_undecided(name)
            | results.winner(name).is_in(plain)
        )
        winners = winners.to_frame().filter(~is_result)["name"]
    if "winning_seat" in rows:
        winners = winners.filter(~winners.str.contains("^[0-9]{1,2}$"))
    others = {"side": sides.filter("is_name")["text"], "winner": winners}
    names, places = distinct_texts(
        pl.concat([items["name"], *(x.alias("name") for x in others.values())])
    )
    seals, items = naming.hashes_of(names), items.with_columns(place=places[: len(items)])
    people = items.filter(~pl.col("is_agent").fill_null(False), name.is_not_null())
    is_shown = pl.lit(keep_names)
    if items["family"].count():
        is_shown |= name.is_in(items.drop_nulls("family")["name"].implode()) & ~name.is_in(
            people["name"].implode()
        )
    is_hidden = ~is_shown | among(pl.col("name_id"), redactor.name_ids)
    seals = seals.with_columns(is_hidden=is_hidden)
    kept = seals.select(
        pl.when(~pl.col("is_hidden")).then(name), pl.when("is_hidden").then(pl.col(SEALED))
    )
    mentions = redactor.seals(_rivals(rows, items) if redactor.name_ids else ())
    # The names of the seats, then those of the moves.
    waiting = kept[items["place"].filter(items["is_named"])]

    def texts(field: str, given: pl.Series) -> Iterable[pl.Series]:
        nonlocal waiting
        if field == "name":
            own, waiting = waiting[: len(given)], waiting[len(given) :]
            return own.get_columns()
        if len(wanted := others["side" if field in SIDES else "winner"]):
            hidden = seals.filter("is_hidden", name.is_in(wanted.implode()))
            given = given.replace(*hidden.select(name, AS_A_SEAL.alias("seal")))
        return [given.replace(mentions) if mentions else given]

    ranks = seals["name_id"].rank("min").gather(people["place"]).to_numpy()
    firsts = np.unique(people["share"].to_numpy() * (len(seals) + 1) + ranks, return_index=True)[1]
    listed = people["share", "place"][firsts]
    return _replaced(rows, texts), listed.with_columns(seals["name_id"].gather(listed["place"]))


def with_names_restored(rows: pl.DataFrame, naming: Naming, redactor: Redactor) -> pl.DataFrame:
    """Where this run's rows of the same games have the name."""
    if rows[IS_READ].all():
        return rows
    near = rows.filter((~pl.col(IS_READ)).any().over("game"))
    items = _items(near)
    texts = pl.concat([*(items[x].alias("name") for x in ("name", *SIDES)), _winners(near)])
    seals = naming.sealed(texts.filter(~texts.str.starts_with(SEAL)).unique(maintain_order=True))
    names = seals["seal", "name"].unique("seal", keep="last")
    # Teams are numbered by their names, which any game may supply.
    sides = [*_rivals(rows, _items(rows)), *texts.drop_nulls()] if redactor.name_ids else []
    seals_of = redactor.seals(dict.fromkeys(sides))
    mentions = {seals_of[text]: text for text in sides if text in seals_of}
    return _replaced(rows, lambda _, given: [given.replace(*names).replace(mentions)])
