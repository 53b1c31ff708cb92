"""Match a sample's fields to a mapping's keys, by their names and their values."""

import re
from collections.abc import Callable, Sequence
from contextlib import suppress
from operator import attrgetter
from typing import Any

import polars as pl

from plylake.ingest.drafting.sample import Field, Sample
from plylake.ingest.drafting.sides import (
    BLACK,
    DECIDED,
    MOSTLY,
    WHITE,
    Side,
    divisions,
    find_outcome,
    find_winner,
    key_of_points,
)
from plylake.ingest.mapping import cells
from plylake.ingest.mapping.records import as_modes
from plylake.rules.registry import checked_games, get_game
from plylake.rules.replay import Steps, replay
from plylake.support.errors import PlylakeError

Keys = dict[str, Any]

MOST_SEATS = 6
MOST_TAG_VALUES = 0.5  # of the rows; more varied text is a name or an id

# Each key's likely names, best first, as words run together.
NAMES = {
    "id": r"(game|match|round|replay|battle|session)(id|no|nr|key)|id|gid|uuid|game|match",
    "played_at": r"(played|created|started|start)(at|on|time)?|date(time)?|datum|fecha"
    r"|timestamp|unixtime|ts|time",
    "winner": r"winner(id|name)?",
    "mode": r"(game|match)?mode(id|name)?|(queue|playlist)(id|name|type)?",
    "moves": r"moves|movelist|transcript|actions|pgn|san",
    "player": r"(player|user|account|bot|agent)s?(id|name)s?|(player|user|participant|account)s?"
    r"|bot|names?|nickname",
    "seat": r"seat|colou?r|side|slot",
    "team": r"team(id)?s?",
    "agent": r"is(bot|agent|ai)|bot",
    "rating": r"(pre|old|fide|uscf|ecf|national)?(ratings?|elos?|rtn?g|mmr|tr)(before|pre)?"
    r"|glicko|league(index)?|fide|uscf|ecf|dwz|grade",
    "score": r"won|win|iswinner|result|outcome",
    "place": r"place(ment)?s?|rank|finish",
    "payoff": r"payoff|scores?|points|pts",
    "quit": r"(is|has|did|was)?(quit|quitter|leaver|abandon|abandoned|disconnect|disconnected)"
    r"|(has)?left(early|game)?",
    "move": r"move|action|san|uci|column",
    "ply": r"ply|turn|move(no|nr|number)|step|tick",
    "think_ms": r"(think|response|reaction)(time)?ms|rtms",
    "clock_ms": r"clockms",
}
CONTENTS = {
    **dict.fromkeys(("ply", "think_ms", "clock_ms"), ("number",)),
    "played_at": ("time", "number"),
    "agent": ("flag", "number"),
}
OF_A_SEAT = ("player", "seat", "team", "agent", "rating", "score", "place", "payoff", "quit")
OF_A_MOVE = ("move", "ply", "think_ms", "clock_ms")


def _suits(key: str, field: Field) -> bool:
    values = field.values.drop_nulls()
    if key in ("score", "agent"):
        return field.scores.count() >= MOSTLY * cells.present(values).count()
    if key == "quit":
        return cells.flags(stated := cells.present(values)).count() == stated.count() > 0
    if key in ("rating", "payoff", "place"):
        return 2 * field.numbers.count() >= cells.present(values).count() > 0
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
        fields = self.fields
        if key == "quit" and ["right"] in map(self.words, fields):  # then `left` is a direction
            fields = [each for each in fields if self.words(each) != ["left"]]
        for pattern in re.split(r"\|(?![^(]*\))", NAMES[key]):
            for each in fields:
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

    def _take_all(self, key: str, fields: Sequence[Field]) -> Keys:
        chosen = [each for each in fields if self.words(each)]
        self.drop(chosen)
        named: Keys = {}
        for each in chosen:
            named[_name(self.words(each), named)] = each.reference
        return {key: named} if named else {}

    def telemetry(self) -> Keys:
        numbers = [x for x in self.fields if x.content == "number" and x.path != ("column_1",)]
        return self._take_all("telemetry", [x for x in numbers if self.words(x)[-1:] != ["id"]])

    def tags(self) -> Keys:
        texts = [each for each in self.fields if each.content in ("text", "flag")]
        repeated = [x for x in texts if x.values.n_unique() <= MOST_TAG_VALUES * len(x.values)]
        return self._take_all("tags", repeated)


def _game_of(moves: Field) -> str | None:
    """The game whose rules accept the first game's moves."""
    text = " ".join(moves.values.drop_nulls().head(4)) if moves.within else moves.example
    for name in checked_games():
        with suppress(ValueError, PlylakeError):  # they are not its moves, or it cannot be loaded
            codes = (game := get_game(name)).parse(text)
            if codes and not replay(game, Steps.of_lists([codes])).faults:
                return name
    return None


def _colours(game: str) -> Sequence[str]:
    return get_game(game).sides if game in checked_games() else ()


def _seat_words(words: Sequence[str]) -> list[str]:
    rest = [each for each in words if each not in ("p", "player", "players")]
    return ["player", *rest] if rest in ([], ["id"], ["name"]) else rest


def _side_by_side(pool: _Pool, game: str) -> tuple[list[Keys], list[Side]]:
    """Seats whose columns differ in one word, as in white_id and black_id, and those words."""
    for sides in divisions(pool.fields, _colours(game)):
        seats, found, used = [], [], []
        for side, words in sides.items():
            names = {each: _seat_words(rest) for each, rest in words.items()}
            own = _Pool(list(names), names.__getitem__)
            if own.find("player"):
                won = {"score": {"value": int("winner" in side)}} if side in DECIDED else {}
                seats.append(own.take(*OF_A_SEAT) | won | own.telemetry())
                found.append(side)
                used += [each for each in words if each not in own.fields]
        if len(seats) > 1:
            pool.drop(used)
            return seats, found
    return [], []


def _settle_points(seats: Sequence[Keys], sample: Sample, scores: pl.Series | None) -> list[Field]:
    """Tables call ratings and standings `score` or `points` too. Returns the fields given up."""
    if not all({"payoff", "player"} <= each.keys() for each in seats):
        return []
    points, players = ([sample[each[key]] for each in seats] for key in ("payoff", "player"))
    if (key := key_of_points(points, players, scores)) == "payoff":
        return []
    is_wanted = key == "rating" and not any(key in each for each in seats)
    for seat in seats:
        seat |= {"rating": seat["payoff"]} if is_wanted else {}
        del seat["payoff"]
    return [] if is_wanted else points


def _seat_by_colour(seats: Sequence[Keys], sample: Sample) -> None:
    """Without rules a colour orders nothing, and 1-0 is a win for White."""
    column = seats[0]["seat"]
    seen = sorted(set(sample[column].values.drop_nulls().str.to_lowercase()))
    if set(seen) <= {*WHITE, *BLACK}:
        for number, seat in enumerate(seats):
            values = {colour: str(number ^ (colour in BLACK)) for colour in seen}
            seat["seat"] = {"column": column, "values": values}


def _result(
    pool: _Pool, sample: Sample, game: str, seats: list[Keys], sides: list[Side]
) -> tuple[Keys, pl.Series | None]:
    """The keys for a game's result, unless it goes to the first seat, and that seat's scores."""
    players = [sample[each["player"]] for each in seats]
    if any("score" in each for each in seats):
        stated = seats[0].get("score")
        return {}, sample[stated].scores if isinstance(stated, str) else None
    if (outcome := find_outcome(pool.fields, players, sides)) is None:
        return pool.take("winner"), None
    pool.drop([outcome.field])
    if outcome.key == "score":
        seats[0]["score"] = outcome.value
        return {}, outcome.scores
    has_rules = game in checked_games()
    if not has_rules and outcome.key == "winner" and len(seats) == 2 and "seat" in seats[0]:
        _seat_by_colour(seats, sample)
    colours = {*_colours(game), "draw"} if has_rules else set()
    is_plain = outcome.key == "winning_seat" and outcome.value["values"].keys() <= colours
    return {outcome.key: outcome.field.reference if is_plain else outcome.value}, outcome.scores


def _team(pool: _Pool, game_id: Field, scores: pl.Series) -> Field | None:
    """A field that halves each game of more than two, and its result with it."""
    for field in pool.fields:
        if field.values.n_unique() == 2:
            rows = pl.DataFrame({"game": game_id.values, "team": field.values, "score": scores})
            teams = rows.group_by("game", "team").agg(pl.len(), pl.col("score").n_unique())
            halved = (pl.len().over("game") == 2) & (pl.col("len") > 1) & (pl.col("score") == 1)
            if teams.select(halved.mean()).item() >= MOSTLY:
                return field
    return None


def _result_of_rows(pool: _Pool, sample: Sample, keys: Keys) -> Keys:
    """Where a game has several rows: the winner, or the teams that their scores imply."""
    if "score" not in keys:
        labels = [sample[keys[key]] for key in ("seat", "team", "player") if key in keys]
        key, field = "winner", find_winner(pool.fields, labels)
    elif "team" not in keys:
        key, field = "team", _team(pool, sample[keys["id"]], sample[keys["score"]].scores)
    else:
        return {}
    pool.drop([field] if field else [])
    return {key: field.reference} if field else {}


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


def _is_of_games(field: Field, game_id: Field) -> bool:
    """Whether each game's rows agree on it."""
    modes = as_modes(cells.as_text(field.values))
    pairs = pl.DataFrame({"game": game_id.values, "mode": modes}).drop_nulls()
    return bool(pairs["game"].n_unique() >= MOSTLY * len(pairs.unique()))


def _grain(pool: _Pool) -> str:
    game_id, player = pool.find("id"), pool.find("player")
    if player is None:
        return "move" if game_id and pool.find("move") else "player" if game_id else "seat"
    is_once_each = player.values.is_unique().all()
    if game_id is None or (is_once_each and game_id.values.is_unique().all()):
        return "player" if is_once_each else "seat"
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
    game = game or (moves and _game_of(moves)) or source
    keys: Keys = {"game": game, "source": source}
    keys |= {"records": sample.records} if sample.records else {}
    keys |= {"columns": list(sample.columns)} if sample.columns else {}

    listed = [each for each in listed if each is not moves]
    moved, listed = _listed(listed, "move", (*OF_A_MOVE, "player", "seat"))
    seated, listed = _listed(listed, "player", OF_A_SEAT)
    is_a_move = pool.find("move") and pool.find("player")
    seats, sides = ([], []) if seated or is_a_move else _side_by_side(pool, game)
    if seated or seats or moves or moved:
        pool.drop([moves] if moves else [])
        game_id = pool.find("id")  # unless it is a round's, which would make duplicates of games
        is_own = game_id and game_id.values.n_unique() >= MOSTLY * game_id.values.count()
        keys |= {"per": "game", **pool.take(*(["id"] if is_own else []), "played_at", "mode")}
        result, scores = _result(pool, sample, game, seats, sides)
        listed += _settle_points(seats or [seated], sample, scores)
        keys |= result | ({"seats": seated or seats} if seated or seats else {})
        if moves or moved:
            keys["moves"] = moves.reference if moves else moved
        return keys | pool.tags() | pool.telemetry(), pool.fields + listed

    keys["per"] = per = _grain(pool)
    if per == "player":
        keys |= pool.take("player") or {"player": pool.take("id")["id"]}
        points = pool.find("payoff")
        if rating := pool.take("rating"):
            keys |= rating
        elif points and key_of_points([points], [sample[keys["player"]]], None) == "rating":
            keys["rating"] = pool.take("payoff")["payoff"]
        return keys | pool.telemetry(), pool.fields + listed
    counted = _counts_own_games(pool)
    game_id, seat = pool.find("id"), pool.find("seat")
    if per == "seat" and game_id and seat and not counted and not _pairs_differ(game_id, seat):
        keys["team"] = pool.take("seat")["seat"]  # several players on one side
    keys |= pool.take("id", "played_at", *OF_A_SEAT, *(OF_A_MOVE if per == "move" else ()))
    if (mode := pool.find("mode")) and (counted or not game_id or _is_of_games(mode, game_id)):
        keys |= pool.take("mode")
    if game_id and not counted:
        keys |= _result_of_rows(pool, sample, keys)
    keys |= {} if "winner" in keys else pool.take("winner")
    listed += _settle_points([keys], sample, None)
    if counted:
        keys["id"] = [keys["player"], keys["id"]]
    if per == "seat" and "player" not in keys and pool.fields:
        keys["player"] = pool.fields.pop(0).reference
    return keys | pool.tags() | pool.telemetry(), pool.fields + listed
