"""The keys of a mapping file. The reference on mappings describes each."""

import codecs
import re
from collections.abc import Iterator
from contextlib import suppress
from datetime import UTC, datetime
from typing import Annotated, Any, Literal, Self

from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    model_validator,
)

from plylake.ingest.mapping.expressions import columns_in
from plylake.ingest.readers.base import POSITION, Options, column_key
from plylake.rules.interface import Game
from plylake.rules.records import QUIT
from plylake.rules.registry import checked_games, get_game
from plylake.support.errors import PlylakeError

FILE, FOLDER = "_file", "_folder"  # columns that every record has


def _listed(given: Any) -> Any:
    return given if isinstance(given, list | tuple) else [given]


def _by_name(given: Any) -> Any:
    """`[a, b]` is short for `{a: a, b: b}`."""
    if isinstance(given, dict):
        return given
    return {each if isinstance(each, str) else str(each): each for each in _listed(given)}


def _tidy_name(column: Any) -> str:
    return "_".join(re.findall(r"[a-z0-9]+", str(column).lower())) or str(column)


def _by_tidy_name(given: Any) -> Any:
    """`[APM, Idle Time]` is short for `{apm: APM, idle_time: Idle Time}`."""
    if isinstance(given, dict):
        return given
    named = {_tidy_name(each): each for each in _listed(given)}
    if len(named) < len(_listed(given)):
        raise ValueError("two of them would have one name; give names, as in {apm: APM}")
    return named


def _name(name: str) -> str:
    if not re.fullmatch(r"[a-z][a-z0-9_]{0,63}", name) or name == "null":
        raise ValueError(
            f"{name!r} cannot be a name: use a lower-case letter, then up to 63 lower-case "
            "letters, digits and underscores"
        )
    return name


def checked_encoding(name: str) -> str:
    try:
        "".encode(name)
        return codecs.lookup(name).name
    except LookupError as error:
        raise PlylakeError(f"{name!r} is not an encoding. Try utf-8, utf-16 or cp1252.") from error


def _date_format(pattern: str) -> str:
    pattern, known = re.sub("%[-#]", "%", pattern), datetime(2001, 11, 23, tzinfo=UTC)
    with suppress(ValueError, re.error):
        if datetime.strptime(known.strftime(pattern), pattern).year == known.year:
            return pattern
    raise ValueError("write it with a year, as for strptime: %d/%m/%Y")


def _separator(text: str) -> str:
    if len(text := "\t" if text in ("tab", r"\t") else text) != 1 or text in '"\r\n':
        raise ValueError("give one character, or `tab`")
    return text


Name = Annotated[str, AfterValidator(_name)]
Texts = Annotated[list[str], BeforeValidator(_listed)]
Lists = Annotated[dict[str, str], BeforeValidator(_by_name)]


class Keys(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, validate_by_name=True, defer_build=True)


class Value(Keys):
    """Where a field comes from. Plain text is short for `column`, which may also be SQL."""

    column: str | None = None
    value: str | None = None
    values: dict[str, str | None] | None = None
    default: str | None = None

    @model_validator(mode="before")
    @classmethod
    def _short(cls, given: Any) -> Any:
        return {"column": given} if isinstance(given, str) else given

    @model_validator(mode="after")
    def _one_origin(self) -> Self:
        if (self.column is None) == (self.value is None):
            raise ValueError("give either `column` or `value`")
        return self


Parts = Annotated[list[Value], BeforeValidator(_listed), Field(min_length=1)]
Named = Annotated[dict[Name, Value], BeforeValidator(_by_tidy_name)]


class Mover(Keys):
    player: Parts | None = None
    seat: Value | None = None
    agent: Value | None = None
    telemetry: Named = {}


class Seat(Mover):
    team: Value | None = None
    family: Value | None = None
    rating: Value | None = None
    score: Value | None = None
    payoff: Value | None = None
    place: Value | None = None
    quit: Value | None = None


class Move(Mover):
    move: Value | None = None
    ply: Value | None = None
    think_ms: Value | None = None
    clock_ms: Value | None = None


class Seats(Seat):
    """One seat, or with `each` a seat for each item of some lists."""

    each: Lists = {}


class Moves(Move):
    """A game's moves as one text in `move`, or with `each` as the items of some lists."""

    each: Lists = {}

    @model_validator(mode="before")
    @classmethod
    def _short(cls, given: Any) -> Any:
        return {"move": given} if isinstance(given, str) else given

    @model_validator(mode="after")
    def _lists_are_named(self) -> Self:
        if not self.each and self.model_fields_set - {"each"} != {"move"}:
            raise ValueError("name the lists in `each`, or give only the column of moves")
        return self


class Reading(Keys):
    files: Texts = []
    format: str | None = None
    encoding: Annotated[str, AfterValidator(checked_encoding)] | None = None
    separator: Annotated[str, AfterValidator(_separator)] | None = None
    columns: Texts | None = None
    sheet: str | None = None
    records: str | None = None

    def options(self, wanted: frozenset[str]) -> Options:
        columns = tuple(self.columns) if self.columns else None
        return Options(self.encoding, self.separator, columns, self.sheet, self.records, wanted)


class Join(Reading):
    files: Texts = Field(min_length=1)
    on: Lists = Field(min_length=1)  # the other file's column, for each of ours
    prefix: Name | None = Field(None, alias="as")
    required: bool = True


_READING = {*Reading.model_fields, "decimal", "date_format", "missing", "optional", "types"}
_ALWAYS = {*_READING, "game", "source", "namespace", "per", "split", "unnest", "join", "where"}
_ALWAYS |= {"reject", "telemetry", "not_features", "ignore_case", "signature", "stated_game"}
_GAME = {"id", "match", "played_at", "order", "setup", "given_plies", "winner", "winning_seat"}
_GAME |= {"mode", "tags", "ladder"}
_KEYS_PER = {
    "game": {*_ALWAYS, *_GAME, "seats", "moves", "former_ids"},
    "seat": {*_ALWAYS, *_GAME, *Seat.model_fields},
    "move": {*_ALWAYS, *_GAME, *Seat.model_fields, *Move.model_fields, "seats"},
    "player": {*_ALWAYS, "player", "agent", "rating", "as_of", "method"},
}
_REQUIRED_PER = {"game": [], "seat": ["player"], "move": ["id"], "player": ["player"]}


class Mapping(Reading, Seat, Move):
    game: Name
    source: Name
    namespace: str | None = None
    ignore_case: bool | None = None
    per: Literal["game", "seat", "move", "player"] = "game"

    signature: re.Pattern[str] | None = None
    decimal: Literal[".", ","] | None = None
    date_format: Annotated[str, AfterValidator(_date_format)] | None = None
    missing: Texts = []
    optional: Texts = []
    types: dict[str, Literal["text", "number", "time"]] = {}
    split: Annotated[str, Field(min_length=1)] | None = None

    unnest: Lists = {}
    join: Annotated[list[Join], BeforeValidator(_listed)] = []
    where: Value | None = None
    reject: Value | None = None
    stated_game: Value | None = None

    id: Parts | None = None
    former_ids: Annotated[list[Value], BeforeValidator(_listed)] = []
    match: Parts | None = None
    played_at: Parts | None = None
    order: Parts | None = None
    setup: Value | None = None
    given_plies: Value | None = None
    winner: Value | None = None
    winning_seat: Value | None = None
    mode: Value | None = None
    tags: Named = {}
    seats: Annotated[list[Seats], BeforeValidator(_listed)] = []
    moves: Moves | None = None
    ladder: bool | None = None

    as_of: Parts | None = None
    method: Name = "stated"
    not_features: Texts = []

    @model_validator(mode="after")
    def _keys_suit_the_grain(self) -> Self:
        for key in sorted(self.model_fields_set - _KEYS_PER[self.per]):
            grains = " or ".join(f"`per: {per}`" for per, keys in _KEYS_PER.items() if key in keys)
            under = ", or under `seats`" if key in Seat.model_fields else ""
            raise ValueError(
                f"`{key}` has no place with `per: {self.per}`. Use it with {grains}{under}"
            )
        for key in _REQUIRED_PER[self.per]:
            if getattr(self, key) is None:
                raise ValueError(f"`per: {self.per}` needs `{key}`")
        if self.per == "player" and not (self.rating or self.telemetry):
            raise ValueError("`per: player` needs `rating` or `telemetry`")
        if self.per == "game" and not (self.seats or self.moves):
            raise ValueError("`per: game` needs `seats` or `moves`; or set `per` to what a row is")
        own = self.model_fields_set & (set(Seat.model_fields) - set(Mover.model_fields))
        if self.seats and own:
            raise ValueError(f"with `seats`, `{min(own)}` belongs under each of them")
        if QUIT in self.telemetry_names and any(each.quit for each in self.seat_specs):
            raise ValueError("`quit` is stored as the telemetry `quit`, so rename the metric")
        return self

    @property
    def hidden(self) -> list[str]:
        """The names in `not_features`, which may be spelt as their columns are."""
        names = self.telemetry_names
        return [each if each in names else _tidy_name(each) for each in self.not_features]

    @property
    def seat_specs(self) -> list[Seat]:
        return [*self.seats] or ([] if self.per == "game" else [self])

    @property
    def has_rules(self) -> bool:
        return self.game in checked_games()

    @property
    def rules(self) -> Game | str:
        """The game's rules, or only its name if it has none."""
        return get_game(self.game) if self.has_rules else self.game

    @property
    def is_ladder(self) -> bool:
        """Whether its agents are rated and trained on. A program met in a corpus is not."""
        if self.ladder is not None:
            return self.ladder
        agents = [each.agent for each in self.seat_specs]
        said = {(each.value or each.column or "").lower() if each else "" for each in agents}
        return not self.has_rules or said == {"true"}

    @property
    def is_gathered(self) -> bool:
        """Whether all rows must be read before the first game is known."""
        return self.per == "move" or bool(self.order) or (self.per == "seat" and bool(self.id))

    @property
    def is_split(self) -> bool:
        """Whether a game may have several rows."""
        return self.is_gathered and self.per != "game"

    @property
    def id_columns(self) -> set[str]:
        return {name for part in self.id or () for name in columns_in(part.column)}

    @property
    def ids_are_local(self) -> bool:
        """Whether an id holds only within one log."""
        return not self.id_columns.isdisjoint((FILE, POSITION))

    @property
    def id_is_a_name(self) -> bool:
        """Whether a game's id is only the name of its file or folder."""
        return set() < self.id_columns <= {FILE, FOLDER}

    @property
    def wanted(self) -> frozenset[str]:
        """The names that a header should have, as `column_key` spells them."""
        texts = [text for _, text in self.references()]
        inside = (name for text in texts if not text.isidentifier() for name in columns_in(text))
        return frozenset(map(column_key, (*texts, *inside)))

    @property
    def telemetry_names(self) -> list[str]:
        parts = (self, *self.seats, *([self.moves] if self.moves else []))
        return list(dict.fromkeys(name for part in parts for name in part.telemetry))

    def references(self) -> Iterator[tuple[str, str]]:
        """Each key that names a column or gives SQL, with its text."""
        yield from _references(self, "")
        for join in self.join:
            yield from (("join.on", ours) for ours in join.on)

    def with_encoding(self, encoding: str | None) -> Self:
        if encoding is None:
            return self
        stated = {"encoding": checked_encoding(encoding)}
        joins = [each.model_copy(update=stated) for each in self.join]
        return self.model_copy(update={**stated, "join": joins})


class Unchecked(Mapping):
    """For a workspace that holds the game without the rules that it has."""

    @property
    def has_rules(self) -> bool:
        return False


def _references(part: Any, key: str) -> Iterator[tuple[str, str]]:
    if isinstance(part, Value):
        if part.column is not None:
            yield key, part.column
    elif isinstance(part, Keys):
        for name, each in part:
            if name in ("each", "unnest"):
                yield from ((f"{key}.{name}".lstrip("."), text) for text in each.values())
            else:
                yield from _references(each, f"{key}.{name}".lstrip("."))
    elif isinstance(part, dict):
        for name, each in part.items():
            yield from _references(each, f"{key}.{name}")
    elif isinstance(part, list):
        for each in part:
            yield from _references(each, key)
