"""From rows to records: of games, or of players as in a rating list.

Each row gives a game, to be gathered later if a row is less than a game.
"""

import re
from collections.abc import Collection, Sequence

import numpy as np
import polars as pl

from plylake.ingest.mapping import cells, nested
from plylake.ingest.mapping.conventions import Kind
from plylake.ingest.mapping.fingerprint import fingerprints, quick_hashes
from plylake.ingest.mapping.lists import each_item, items_of
from plylake.ingest.mapping.rows import Rows
from plylake.ingest.mapping.spec import Mapping, Move, Mover, Seat, Seats, Value
from plylake.ingest.mapping.times import TIME
from plylake.ingest.mapping.values import (
    evaluate,
    flat,
    identity,
    moment,
    naming_the_row,
    raw_cells,
    refuse,
    words,
)
from plylake.ingest.movetext import closing_result
from plylake.ingest.readers.base import FAULT, column_key
from plylake.ingest.spellings import clocks, figures, ratings, results
from plylake.rules.records import MODE, TAG, TELEMETRY, GameRecords, offsets_of
from plylake.rules.registry import get_game
from plylake.support.names import mode_of
from plylake.support.runs import nulls
from plylake.support.texts import bytes_in

_LIKE_ELO = re.compile("elo|rating|glicko|mmr", re.IGNORECASE)

Columns = dict[str, pl.Series]

ORDER, CONTENT = "order", "content"
DEFAULT_FAMILY = "bots"
LONGEST_MS = 10**15


def _score(rows: Rows, value: Value, key: str, side: int | None) -> pl.Series:
    def spelling(text: pl.Expr) -> pl.Expr:
        of_both = None if side is None else results.scores(text)[side]
        none = pl.when(results.is_undecided(text)).then(float("nan"))
        return pl.coalesce(results.own_score(text), of_both, none)

    score = evaluate(rows, value, key, "number", spelling).fill_nan(None)
    reason = f"`{key}` is {{}}, not from 0 to 1; points go under `payoff`"
    refuse(rows, ~score.is_between(0, 1), score, reason)
    return score


def _standing(rows: Rows, spec: Seat, under: str, side: int | None = None) -> dict[str, pl.Series]:
    """`side` says which half of 1-0 is the seat's, where that is known."""
    keys = {"rating": ratings.figure, "payoff": figures.plain, "place": results.place}
    columns = {
        key: evaluate(rows, value, under + key, "number" if key in keys else "text", keys.get(key))
        for key in ("team", "family", *keys)
        if (value := getattr(spec, key))
    }
    if spec.score:
        columns["score"] = _score(rows, spec.score, under + "score", side)
    return columns | _simple(rows, spec, under, quit="flag")


def _without_placeholders(rated: pl.DataFrame, rows: Rows) -> pl.DataFrame:
    """Where 0 and -1 stand for no rating. `rated` has all seats: each tells of the rest."""
    if "rating" not in rated:
        return rated
    mapping = rows.mapping
    found = rows.scope.conventions.has_placeholders(rated["rating"])
    values = [each.rating for each in mapping.seat_specs if each.rating]
    numbers = {column_key(name) for name, kind in mapping.types.items() if kind == "number"}
    if any(each.values or column_key(each.column or "") in numbers for each in values):
        return rated
    if found is None:
        found = mapping.has_rules or any(_LIKE_ELO.search(each.column or "") for each in values)
    return rated.with_columns(ratings.without_placeholders(rated["rating"])) if found else rated


def _simple(rows: Rows, spec: object, under: str, **kinds: Kind) -> Columns:
    given = {key: value for key in kinds if (value := getattr(spec, key))}
    return {key: evaluate(rows, value, under + key, kinds[key]) for key, value in given.items()}


def _telemetry(rows: Rows, named: dict[str, Value], under: str = "") -> Columns:
    return {
        TELEMETRY + name: evaluate(rows, value, f"{under}telemetry.{name}", "number")
        for name, value in named.items()
    }


def _sort_key(rows: Rows, value: Value, key: str) -> pl.Series:
    """A number for each cell that is a number, a date or a time of day."""
    if value.values:
        return evaluate(rows, value, key, "number")
    raw, column = raw_cells(rows, value, key, "number")
    conventions, raw = rows.conventions(column), flat(rows, raw, key)
    with naming_the_row(rows):
        if conventions.kind_of(raw, column or key) == "time":
            return conventions.convert(raw, "time", column)[0].dt.epoch("us").cast(pl.Float64)
        numbers = conventions.convert(raw, "number", column)[0]
    if not numbers.has_nulls():
        return numbers
    seconds = clocks.milliseconds(pl.lit(cells.as_text(raw))) / 1000
    return numbers.fill_null(pl.select(seconds).to_series())


def _mover(rows: Rows, spec: Mover, under: str) -> Columns:
    columns = _telemetry(rows, spec.telemetry, under)
    if spec.player:
        columns["name"] = identity(rows, spec.player, under + "player")
    if spec.seat:
        columns["label"] = evaluate(rows, spec.seat, under + "seat", "text").str.to_lowercase()
    if spec.agent:
        columns["is_agent"] = evaluate(rows, spec.agent, under + "agent", "flag")
    return columns


def _frame(rows: Rows, columns: Columns) -> pl.DataFrame:
    return pl.DataFrame({"row": pl.Series(rows.record_of_row, dtype=pl.Int64), **columns})


def _seats(rows: Rows, mapping: Mapping) -> pl.DataFrame | None:
    specs = [] if mapping.per == "move" and not mapping.seats else mapping.seat_specs
    is_a_pair = len(mapping.seats) == 2 and not any(
        each.each or each.seat for each in mapping.seats
    )
    frames = []
    for number, spec in enumerate(specs):
        under, lists = ("seats.", spec.each) if isinstance(spec, Seats) else ("", {})
        own = each_item(rows, lists, "seats.each") if lists else rows
        side = number if is_a_pair else None
        frame = _frame(own, _mover(own, spec, under) | _standing(own, spec, under, side))
        if number >= 2 and spec.player and not mapping.has_rules:  # a seat that stayed empty
            signs = pl.selectors.matches(f"^(name|rating|payoff|place|{TELEMETRY}.*)$")
            frame = frame.filter(pl.any_horizontal(signs.is_not_null()))
        frames.append(frame)
    if not frames:
        return None
    seats = pl.concat(frames, how="diagonal")
    return _without_placeholders(
        seats.sort("row", maintain_order=True) if frames[1:] else seats, rows
    )


def _written_moves(rows: Rows, mapping: Mapping, value: Value) -> tuple[pl.Series, Columns]:
    """Each game's moves as a list, whether the file has a list or one text, and any `result`."""
    raw = raw_cells(rows, value, "moves", "text").raw
    if isinstance(raw.dtype, pl.List) and not raw.dtype.inner.is_nested():
        return raw.cast(pl.List(pl.String)), {}
    text = cells.as_text(flat(rows, raw, "moves"), mapping.missing)
    closing: Columns = {}
    if mapping.split not in (None, " "):
        lists = text.str.split(mapping.split or "")
    elif mapping.has_rules:
        bare, closing["result"] = closing_result(game := get_game(mapping.game), text)
        lists = pl.select(game.split(pl.lit(bare))).to_series()
    else:
        lists = text.str.extract_all(r"\S+" if mapping.split else r"[^\s,;]+")
    if (listed := text.str.starts_with("[").fill_null(False)).any():
        values = nested.parsed(text.set(~listed, None))
        parsed = nested.as_lists([each if isinstance(each, list) else None for each in values])
        lists = parsed.zip_with(parsed.is_not_null(), lists)
    return lists, closing


def _move_columns(rows: Rows, spec: Move, under: str) -> Columns:
    columns = _mover(rows, spec, under)
    if spec.move:
        columns["move"] = words(rows, spec.move, under + "move")
    for key in ("think_ms", "clock_ms"):
        if not (value := getattr(spec, key)):
            continue
        times = evaluate(rows, value, under + key, "number", clocks.milliseconds)
        if not times.count():
            columns[key] = nulls(len(times), pl.Int64)
            continue
        sound = times.is_between(0 if key == "think_ms" else -LONGEST_MS, LONGEST_MS)
        refuse(rows, ~sound, times, f"`{under}{key}` is {{}}, which is out of range")
        columns[key] = times.round().cast(pl.Int64, strict=False)
    if spec.ply:
        columns[ORDER] = _sort_key(rows, spec.ply, under + "ply")
        refuse(rows, columns[ORDER].is_null(), columns[ORDER], "`ply` is not a number or a time")
    return columns


def _moves(rows: Rows, mapping: Mapping) -> tuple[pl.DataFrame | None, Columns]:
    """And what they say of the whole game."""
    if mapping.per == "move":
        columns = _move_columns(rows, mapping, "") | _standing(rows, mapping, "")
        return _without_placeholders(_frame(rows, columns), rows), {}
    if (spec := mapping.moves) is None:
        return None, {}
    if spec.each:
        items = each_item(rows, spec.each, "moves.each")
        moves = _frame(items, _move_columns(items, spec, "moves."))
        ordered = moves.sort("row", ORDER, maintain_order=True).drop(ORDER) if spec.ply else moves
        return ordered, {}
    assert spec.move is not None
    written, closing = _written_moves(rows, mapping, spec.move)
    items = items_of(rows, {"move": written}, "moves")
    move = items.column("move")
    if spec.move.values:
        move = evaluate(items, spec.move.model_copy(update={"column": "move"}), "moves", "text")
    return _frame(items, {"move": move}), closing


def _ids(rows: Rows, mapping: Mapping) -> pl.Series:
    if not mapping.id:
        return fingerprints(rows)
    ids = identity(rows, mapping.id, "id")
    if mapping.per != "game":
        refuse(rows, ids.is_null(), ids, "`id` is missing, so the row belongs to no game")
    elif ids.has_nulls():
        ids = ids.scatter(ids.is_null().arg_true(), fingerprints(rows.keep(ids.is_null())))
    return ids


def _former_ids(rows: Rows, mapping: Mapping, own: pl.Series) -> pl.Series:
    """Each game's, as a list. Where a value is null, the game had its fingerprint."""
    assert mapping.id
    has_id, former = identity(rows, mapping.id, "id").is_not_null(), []
    for value in mapping.former_ids:
        ids = evaluate(rows, value, "former_ids", "text")
        if (unnamed := ids.is_null() & has_id).any():
            ids = ids.scatter(unnamed.arg_true(), fingerprints(rows.keep(unnamed)))
        former.append(pl.when(ids != own).then(ids))
    return pl.select(pl.concat_list(former).list.drop_nulls()).to_series()


def _natural(text: pl.Series) -> pl.Series:
    """Padded, so that round 10 comes after round 9."""
    padded = text.str.replace_all("[0-9]+", "0" * 20 + "$0")
    return padded.str.replace_all("0*([0-9]{20})", "$1")


def _order(rows: Rows, parts: Sequence[Value]) -> Columns:
    columns = {}
    for number, part in enumerate(parts):
        columns[f"{ORDER}.{number}.number"] = _sort_key(rows, part, ORDER)
        columns[f"{ORDER}.{number}.text"] = _natural(evaluate(rows, part, ORDER, "text"))
    return columns


def as_modes(texts: pl.Series) -> pl.Series:
    modes = {each: mode_of(each) for each in texts.drop_nulls().unique()}
    return texts.replace(modes) if modes else texts


def outline(rows: Rows, tags: Collection[str]) -> GameRecords:
    """What filters look at, with those tags. It is cheap, since it leaves the moves alone."""
    mapping = rows.mapping
    columns = {
        TAG + name: evaluate(rows, value, f"tags.{name}", "text")
        for name, value in mapping.tags.items()
        if name in tags
    }
    if mapping.mode:
        columns[TAG + MODE] = as_modes(evaluate(rows, mapping.mode, MODE, "text"))
    if mapping.played_at:
        columns["played_at"] = moment(rows, mapping.played_at, "played_at")
    seats = _seats(rows, mapping)
    return GameRecords(rows.origins.with_columns(**columns), seats)


def _with_families(rows: pl.DataFrame | None, mapping: Mapping) -> pl.DataFrame | None:
    """A family is what marks an agent as one of a ladder."""
    if rows is None or not (mapping.is_ladder and "is_agent" in rows):
        return rows.drop("family") if rows is not None and "family" in rows else rows
    family = pl.coalesce(pl.selectors.by_name("family", require_all=False), pl.lit(DEFAULT_FAMILY))
    return rows.with_columns(family=pl.when("is_agent").then(family))


def _says_nothing(
    of_games: Columns, seats: pl.DataFrame | None, moves: pl.DataFrame | None, count: int
) -> pl.Series:
    """Such as a form's unused rows, or a note under a table."""
    told = pl.selectors.matches(f"^(name|rating|score|payoff|place|winn.*|setup|{TELEMETRY}.*)$")
    says = np.zeros(count, bool)
    if moves is not None:
        says |= np.diff(offsets_of(moves, count)) > 0
    for part in (seats, pl.DataFrame({"row": np.arange(count), **of_games})):
        if part is not None and not says.all():
            says[part.filter(pl.any_horizontal(told.is_not_null(), False))["row"].to_numpy()] = True
    return pl.Series(~says)


def to_games(rows: Rows) -> GameRecords:
    """`games` also has each row's origin, and its fault if it has one."""
    mapping = rows.mapping
    columns = {"source_game_id": _ids(rows, mapping), **_order(rows, mapping.order or ())}
    moves, closing = _moves(rows, mapping)
    columns |= closing
    begun = outline(rows, rows.mapping.tags)
    if mapping.match:
        columns["match_id"] = identity(rows, mapping.match, "match")
    columns |= _simple(rows, mapping, "", setup="text", winner="text", winning_seat="text")
    columns |= _simple(rows, mapping, "", given_plies="number")
    for key in {"winner", "winning_seat"} & columns.keys():  # as pandas writes whole numbers
        if bytes_in(columns[key]) & {*b".,"}:
            columns[key] = columns[key].str.replace(r"^([0-9]+)[.,]0$", "$1")
    if mapping.per != "game" and mapping.is_gathered:
        columns[CONTENT] = quick_hashes(rows)
    seats = begun.seats
    if mapping.per == "game":
        own = _telemetry(rows, mapping.telemetry)
        if seats is not None and len(mapping.seats) == 1 and not mapping.seats[0].each:
            seats = seats.with_columns(**own)  # with one player, the game's figures are theirs
        else:
            columns |= own
    if mapping.per == "game" or not mapping.is_gathered:
        empty = _says_nothing(columns, seats, moves, len(rows))
        refuse(rows, empty, empty, "the record has no player, move or result")
    games = begun.games.with_columns(rows.frame[FAULT], **columns)
    if mapping.former_ids and mapping.id and rows.scope.has_past:
        games = games.with_columns(former_ids=_former_ids(rows, mapping, columns["source_game_id"]))
    if mapping.per == "move":
        moves = _with_families(moves, mapping)
    return GameRecords(games, _with_families(seats, mapping), moves)


def to_players(rows: Rows) -> pl.DataFrame:
    """Each row's origin and fault, `name`, `as_of`, `rating` and telemetry."""
    mapping = rows.mapping
    assert mapping.player
    name = identity(rows, mapping.player, "player")
    refuse(rows, name.is_null(), name, "`player` is missing")
    columns: dict[str, pl.Series | pl.Expr] = {
        "as_of": pl.lit(None, TIME),
        "rating": pl.lit(None, pl.Float64),
        **_telemetry(rows, mapping.telemetry),
    }
    if mapping.as_of:
        columns["as_of"] = moment(rows, mapping.as_of, "as_of")
    if mapping.agent:
        columns["is_agent"] = evaluate(rows, mapping.agent, "agent", "flag")
    if mapping.rating:
        columns["rating"] = evaluate(rows, mapping.rating, "rating", "number", ratings.figure)
    return _without_placeholders(rows.origins.with_columns(name=name, **columns), rows)
