"""Match a sample's fields to a mapping's keys, by their names and their values."""

import re
from collections.abc import Callable, Sequence
from operator import attrgetter
from typing import Any

import polars as pl

from plylake.games import GAMES, ON_REQUEST
from plylake.games.replay import Steps, replay
from plylake.ingest.drafting.sample import Field, Sample

Keys = dict[str, Any]

MOST_SEATS = 6
MOST_TAG_VALUES = 0.5  # of the rows; more varied text is a name or an id

# Each key's likely names, best first, as words run together.
NAMES = {
    "id": r"(game|match|round|replay|battle|session)(id|no|nr|key)|id|uuid|game|match",
    "played_at": r"(played|created|started|start)(at|on|time)?|date(time)?|timestamp|ts|time",
    "winner": r"winner(id|name)?",
    "moves": r"moves|movelist|transcript|actions|pgn|san",
    "player": r"(player|user|account|bot|agent)s?(id|name)s?|(player|user|participant|account)s?"
    r"|bot|names?|nickname",
    "seat": r"seat|colou?r|side|slot",
    "team": r"team(id)?s?",
    "agent": r"is(bot|agent|ai)|bot",
    "rating": r"(ratings?|elos?|mmr|tr)(before|pre)?|glicko|league(index)?",
    "score": r"won|win|iswinner|result|outcome",
    "place": r"place(ment)?s?|rank|finish",
    "payoff": r"payoff|scores?|points",
    "move": r"move|action|san|uci|column",
    "ply": r"ply|turn|move(no|nr|number)|step|tick",
    "think_ms": r"(think|response|reaction)(time)?ms|rtms",
    "clock_ms": r"clockms",
}
CONTENTS = {
    **dict.fromkeys(("rating", "place", "payoff", "ply", "think_ms", "clock_ms"), ("number",)),
    "played_at": ("time", "number"),
    "agent": ("flag", "number"),
}
SIDES = (
    ("white", "black"),
    ("home", "away"),
    ("red", "blue"),
    ("winner", "loser"),
    ("a", "b"),
    ("0", "1", "2", "3", "4", "5", "6", "7", "8"),
)
OF_A_SEAT = ("player", "seat", "team", "agent", "rating", "score", "place", "payoff")
OF_A_MOVE = ("move", "ply", "think_ms", "clock_ms")
_OUTCOME = r"(?i)^(true|false|yes|no|[01]|0?[.,]5|win|won|lose|loss|lost|draw|tie|victory|defeat)$"


def _suits(key: str, field: Field) -> bool:
    values = field.values.drop_nulls()
    if key in ("score", "agent"):
        return bool(values.str.contains(_OUTCOME).all())
    if key == "played_at" and field.content == "number":
        return bool(values.str.contains(r"^\d{8}|E\+").all())
    if key == "moves" and not field.within:
        return field.content == "text"  # and not their number
    if key == "player":
        return field.content != "flag"
    return key not in CONTENTS or field.content in CONTENTS[key]


def _name(words: Sequence[str], taken: Keys) -> str:
    name = re.sub(r"^(?![a-z])|^(?=null$)", "x", "_".join(words))[:60]
    while name in taken:
        name += "_"
    return name


class _Pool:
    """The fields that no key has taken yet."""

    def __init__(
        self, fields: Sequence[Field], words: Callable[[Field], list[str]] = attrgetter("words")
    ) -> None:
        self.fields, self.words = list(fields), words

    def find(self, key: str) -> Field | None:
        for pattern in re.split(r"\|(?![^(]*\))", NAMES[key]):
            for each in self.fields:
                if re.fullmatch(pattern, "".join(self.words(each))) and _suits(key, each):
                    return each
        return None

    def take(self, *keys: str) -> Keys:
        found = {}
        for key in keys:
            if field := self.find(key):
                found[key] = field.reference
                self.drop([field])
        return found

    def drop(self, fields: Sequence[Field]) -> None:
        self.fields = [each for each in self.fields if each not in fields]

    def rest(self, key: str, wanted: Callable[[Field], bool]) -> Keys:
        chosen = [each for each in self.fields if wanted(each) and self.words(each)]
        self.drop(chosen)
        named: Keys = {}
        for each in chosen:
            named[_name(self.words(each), named)] = each.reference
        return {key: named} if named else {}

    def telemetry(self) -> Keys:
        return self.rest(
            "telemetry",
            lambda each: (
                each.content == "number"
                and self.words(each)[-1:] != ["id"]
                and each.path != ("column_1",)
            ),
        )

    def tags(self) -> Keys:
        return self.rest(
            "tags",
            lambda each: (
                each.content in ("text", "flag")
                and each.values.n_unique() <= MOST_TAG_VALUES * len(each.values)
            ),
        )


def _game_of(moves: Field | None) -> str | None:
    """The game whose rules accept the first game's moves."""
    for game in GAMES.values() if moves else ():
        assert moves
        text = " ".join(moves.values.drop_nulls().head(4)) if moves.within else moves.example
        try:
            codes = game.parse(text)
        except ValueError:
            continue
        if codes and not replay(game, Steps.of_lists([codes])).faults:
            return game.name
    return None


def _side_by_side(pool: _Pool, game: str) -> list[Keys]:
    """Seats whose columns differ in one word, as in white_id and black_id."""
    for sides in (GAMES[game].sides, *SIDES) if game in GAMES else SIDES:
        seats, used = [], []
        for side in sides:

            def words(field: Field, side: str = side) -> list[str]:
                rest = [
                    each for each in field.words if each not in (side, "p", "player", "players")
                ]
                return ["player", *rest] if rest in ([], ["id"], ["name"]) else rest

            own = _Pool([each for each in pool.fields if side in each.words], words)
            before = list(own.fields)
            if own.find("player"):
                won = {"score": {"value": int(side == "winner")}} if "loser" in sides else {}
                seats.append(own.take(*OF_A_SEAT) | won | own.telemetry())
                used += [each for each in before if each not in own.fields]
        if len(seats) > 1:
            pool.drop(used)
            return seats
    return []


def _listed(fields: list[Field], needed: str, keys: Sequence[str]) -> tuple[Keys, list[Field]]:
    """Keys for the lists that hold `needed`, and the fields that they leave."""
    longest_first = sorted(fields, key=lambda each: -len(each.values))
    found = _Pool(longest_first).find(needed)
    if found is None:
        return {}, fields
    # Lists of plain values run in parallel. A list of objects has all its fields inside.
    plain = found.path == found.within
    own = [
        each
        for each in fields
        if len(each.values) == len(found.values)
        and (each.path == each.within if plain else each.within == found.within)
    ]
    pool = _Pool(own)
    taken = pool.take(*keys) | pool.telemetry()
    used = [each for each in own if each not in pool.fields]
    lists = dict.fromkeys(Field(each.within or (), each.values).reference for each in used)
    return {"each": list(lists), **taken}, [f for f in fields if f not in used]


def _pairs_differ(one: Field, other: Field) -> bool:
    return bool(pl.DataFrame({"a": one.values, "b": other.values}).is_unique().all())


def _grain(pool: _Pool) -> str:
    game_id, player = pool.find("id"), pool.find("player")
    if player is None:
        return "move" if game_id and pool.find("move") else "player" if game_id else "seat"
    if game_id is None or player.values.n_unique() == game_id.values.n_unique() == len(
        player.values
    ):
        return "player" if player.values.is_unique().all() else "seat"
    return "seat" if _pairs_differ(game_id, player) else "move"


def _counts_own_games(pool: _Pool) -> bool:
    """Whether the id is only each player's game number: most players then have most ids."""
    game_id, player = pool.find("id"), pool.find("player")
    if game_id is None or player is None or player.values.n_unique() <= MOST_SEATS:
        return False
    pairs = pl.DataFrame({"a": game_id.values, "b": player.values}).n_unique()
    return 3 * pairs > game_id.values.n_unique() * player.values.n_unique()


def guess_mapping(sample: Sample, game: str | None, source: str) -> tuple[Keys, list[Field]]:
    """The mapping, and the fields that it does not use."""
    pool = _Pool([each for each in sample.fields if not each.within])
    listed = [each for each in sample.fields if each.within]
    moves = pool.find("moves") or _Pool(listed).find("moves")
    checked = _game_of(moves)
    game = game or checked or source
    keys: Keys = {"game": game, "source": source}
    keys |= {"use_rules": True} if game == checked and game in ON_REQUEST else {}
    keys |= {"records": sample.records} if sample.records else {}
    keys |= {"columns": list(sample.columns)} if sample.columns else {}

    listed = [each for each in listed if each is not moves]
    moved, listed = _listed(listed, "move", (*OF_A_MOVE, "player", "seat"))
    seated, listed = _listed(listed, "player", OF_A_SEAT)
    is_a_move = pool.find("move") and pool.find("player")
    seats = seated or ([] if is_a_move else _side_by_side(pool, game))
    if seats or moves or moved:
        pool.drop([moves] if moves else [])
        keys |= {"per": "game", **pool.take("id", "played_at", "winner")}
        keys |= {"seats": seats} if seats else {}
        if moves or moved:
            keys["moves"] = moves.reference if moves else moved
        return keys | pool.tags() | pool.telemetry(), pool.fields + listed

    keys["per"] = per = _grain(pool)
    if per == "player":
        keys |= pool.take("player") or {"player": pool.take("id")["id"]}
        return keys | pool.take("rating") | pool.telemetry(), pool.fields + listed
    counted = _counts_own_games(pool)
    game_id, seat = pool.find("id"), pool.find("seat")
    if per == "seat" and game_id and seat and not counted and not _pairs_differ(game_id, seat):
        keys["team"] = pool.take("seat")["seat"]  # several players on one side
    keys |= pool.take(
        "id", "played_at", "winner", *OF_A_SEAT, *(OF_A_MOVE if per == "move" else ())
    )
    if counted:
        keys["id"] = [keys["player"], keys["id"]]
    if per == "seat" and "player" not in keys and pool.fields:
        keys["player"] = pool.fields.pop(0).reference
    return keys | pool.tags() | pool.telemetry(), pool.fields + listed
