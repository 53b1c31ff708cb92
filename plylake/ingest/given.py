"""Games that a program hands over as objects, with no file and no mapping."""

from collections.abc import Collection, Mapping, Sequence
from datetime import UTC, datetime
from typing import Annotated, Any, Self

import polars as pl
from pydantic import (
    AfterValidator,
    BaseModel,
    ConfigDict,
    Discriminator,
    Field,
    Tag,
    model_validator,
)

from plylake.ingest import limits
from plylake.ingest.movetext import closing_result
from plylake.ingest.spellings import ratings
from plylake.ingest.tables import Naming, game_tables
from plylake.rules.interface import Game
from plylake.rules.records import MODE, QUIT, TAG, TELEMETRY, GameRecords
from plylake.rules.registry import get_game
from plylake.support.errors import PlylakeError
from plylake.support.names import mode_of
from plylake.warehouse.rules import checks_new_games
from plylake.warehouse.schema import Tables
from plylake.warehouse.workspace import Workspace

MOST_NAMES = 200  # of tags, and of telemetry figures, in one call
LONGEST_MS = 10**12


def _not_blank(text: str) -> str:
    if not text.strip():
        raise ValueError("it may not be blank")
    return text.strip()


def _in_utc(moment: datetime) -> datetime:
    if not 1 < moment.year < 9999:
        raise ValueError("the year is out of range")
    return moment.astimezone(UTC).replace(tzinfo=None) if moment.tzinfo else moment


Name = Annotated[str, Field(min_length=1, max_length=200), AfterValidator(_not_blank)]
Text = Annotated[str, Field(max_length=1000)]
Number = Annotated[float, Field(ge=-1e30, le=1e30)]
Figures = dict[Name, Number | None]


class Strict(BaseModel):
    """A misspelt key would otherwise be lost without a word."""

    model_config = ConfigDict(extra="forbid", allow_inf_nan=False, coerce_numbers_to_str=True)


class GivenSeat(Strict):
    player: Name | None = Field(default=None, description="A name or an id. Case does not matter.")
    agent: bool = Field(default=False, description="Whether it is a bot.")
    team: Name | None = None
    rating: Number | None = Field(default=None, description="As your site has it.")
    score: float | None = Field(default=None, ge=0, le=1, description="The result, from 0 to 1.")
    payoff: Number | None = Field(default=None, description="Or the result as points.")
    place: Number | None = Field(default=None, description="Or as a rank, where 1 is best.")
    quit: bool | None = Field(default=None, description="Whether they left before the end.")
    telemetry: Figures = Field(default={}, description="The player's figures for the whole game.")

    @model_validator(mode="after")
    def _quit_is_given_once(self) -> Self:
        if self.quit is not None and QUIT in self.telemetry:
            raise ValueError("`quit` is stored as the telemetry `quit`, so rename the metric")
        return self


class GivenMove(Strict):
    move: Text | None = Field(default=None, description="Its notation. A game with rules needs it.")
    seat: int | None = Field(
        default=None, ge=0, lt=limits.SEATS_PER_GAME, description="Its place in `seats`, from 0."
    )
    think_ms: int | None = Field(default=None, ge=0, le=LONGEST_MS)
    clock_ms: int | None = Field(default=None, ge=-LONGEST_MS, le=LONGEST_MS)
    telemetry: Figures = Field(
        default={}, description="Such as `eval` in chess, in pawns for White."
    )


# With these, an error speaks only of the form that was meant.
_Move = Annotated[
    Annotated[Text, Tag("")] | Annotated[GivenMove, Tag("{}")],
    Discriminator(lambda each: "{}" if isinstance(each, dict | GivenMove) else ""),
]
_Moves = Annotated[
    Annotated[str, Field(max_length=limits.RECORD_BYTES), Tag("")]
    | Annotated[list[_Move], Field(max_length=limits.MOVES_PER_GAME), Tag("[]")],
    Discriminator(lambda each: "[]" if isinstance(each, list) else ""),
]


class GivenGame(Strict):
    id: Name | None = Field(default=None, description="Your id for it. Recording needs one.")
    played_at: Annotated[datetime, AfterValidator(_in_utc)] | None = Field(
        default=None, description="When it began: UTC, unless it names a zone."
    )
    match: Name | None = None
    mode: Text | None = Field(
        default=None, description="A queue, time control, map or region. Case does not matter."
    )
    setup: Text | None = Field(
        default=None, description="The starting position, if not the usual one."
    )
    moves: _Moves = Field(
        default=[], description="One text, or a list with an entry for each move."
    )
    seats: list[GivenSeat] = Field(
        default=[],
        max_length=limits.SEATS_PER_GAME,
        description="The side that usually starts comes first.",
    )
    tags: dict[Name, Text] = {}

    @model_validator(mode="after")
    def _mode_is_a_tag(self) -> Self:
        if self.mode is not None:
            self.tags.pop(MODE, None)
            self.tags |= {MODE: mode} if (mode := mode_of(self.mode)) else {}
        return self


def _frame(
    rows: Sequence[Mapping[str, Any]], kinds: Mapping[str, Any], prefix: str, *always: str
) -> pl.DataFrame:
    """With a column for each name under `prefix`, but none for what nobody states."""
    named = [row.get(prefix.rstrip("."), {}) for row in rows]
    if len(names := dict.fromkeys(name for each in named for name in each)) > MOST_NAMES:
        raise PlylakeError(f"There are more than {MOST_NAMES} names under `{prefix[:-1]}`.")
    kind = pl.String if prefix == TAG else pl.Float64
    columns = [pl.Series(name, [row.get(name) for row in rows], kinds[name]) for name in kinds]
    columns += [pl.Series(prefix + name, [x.get(name) for x in named], kind) for name in names]
    return pl.DataFrame(each for each in columns if each.name in always or each.count())


def _moves(rules: Game | None, games: Sequence[GivenGame], texts: pl.Series) -> pl.DataFrame | None:
    words = rules.split(pl.lit(texts)) if rules else pl.lit(texts).str.extract_all(r"[^\s,;]+")
    rows: list[dict[str, Any]] = []
    for row, (game, split) in enumerate(zip(games, pl.select(words).to_series(), strict=True)):
        for move in split.to_list() if isinstance(game.moves, str) else game.moves:
            fields: dict[str, Any] = {"move": move} if isinstance(move, str) else vars(move)
            if rules and (seat := fields.get("seat")) and seat >= rules.seats:
                raise PlylakeError(f"games[{row}]: {rules.name} has no seat {seat}.")
            rows.append({**fields, "row": row, "label": fields.get("seat")})
    kinds = dict.fromkeys(("row", "label", "think_ms", "clock_ms"), pl.Int64)
    moves = _frame(rows, {**kinds, "move": pl.String}, TELEMETRY, "row", "move")
    return moves.with_columns(pl.col("^label$").cast(pl.String)) if rows else None


def _seats(rules: Game | None, games: Sequence[GivenGame], *, name_all: bool) -> pl.DataFrame:
    rows = [
        {
            **vars(seat),
            "row": row,
            "name": seat.player or (f"{row + 1}:{number}" if name_all else None),
            "is_agent": seat.agent,
        }
        for row, game in enumerate(games)
        for number, seat in enumerate(game.seats or [GivenSeat()] * (rules.seats if rules else 0))
    ]
    kinds = {"row": pl.Int64, "name": pl.String, "team": pl.String}
    kinds |= dict.fromkeys(("is_agent", QUIT), pl.Boolean)
    kinds |= dict.fromkeys(("rating", "score", "payoff", "place"), pl.Float64)
    seats = _frame(rows, kinds, TELEMETRY, "row", "name")
    if "rating" in seats:
        found = ratings.has_placeholders(seats["rating"])
        if found or (found is None and rules):
            seats = seats.with_columns(ratings.without_placeholders(seats["rating"]))
    return seats


def _games(games: Sequence[GivenGame], *, by_id: bool) -> pl.DataFrame:
    rows, seen = [], set()
    for row, game in enumerate(games):
        if game.id is not None and game.id in seen:
            raise PlylakeError(f"games[{row}]: the id {game.id!r} is given twice.")
        seen.add(game.id)
        own = game.id if by_id else str(row)
        rows.append({**vars(game), "source_game_id": own, "match_id": game.match})
    kinds: dict[str, Any] = dict.fromkeys(("source_game_id", "match_id", "setup"), pl.String)
    return _frame(rows, kinds | {"played_at": pl.Datetime("us")}, TAG)


def tables_of(
    workspace: Workspace,
    game: str,
    games: Sequence[GivenGame],
    naming: Naming | None = None,
    not_features: Collection[str] = (),
) -> Tables:
    """The lake's tables, or an error for the first game that is wrong.

    With no `naming` they are only to be read, and a seat with no player is called GAME:SEAT.
    """
    rules = get_game(game) if checks_new_games(workspace, game) else None
    for row, each in enumerate(games):
        if rules is None and (each.setup or not each.seats):
            raise PlylakeError(
                f"games[{row}]: {game} has no rules, so give `seats` and no `setup`."
            )
    of_games = _games(games, by_id=naming is not None)
    written = (each.moves if isinstance(each.moves, str) else "" for each in games)
    texts = pl.Series(written, dtype=pl.String)
    if rules:
        texts, closing = closing_result(rules, texts)
        of_games = of_games.with_columns(result=closing)
    records = GameRecords(
        of_games,
        _seats(rules, games, name_all=naming is None),
        _moves(rules, games, texts),
    )
    tables, faults = game_tables(
        rules or game, records, naming or Naming("given", "", b""), not_features
    )
    if faults:
        raise PlylakeError(f"games[{min(faults)}]: {faults[min(faults)]}.")
    return tables | {"games": tables["games"].with_row_index("source_order")}
