"""Who sat where, and whose each move was. Seats are `side` here, in the source's own order."""

import numpy as np
import polars as pl

from plylake.ingest import limits
from plylake.rules.interface import Game
from plylake.rules.records import QUIT, Faults, shown

SEAT_COLUMNS = pl.Schema(
    {
        **dict.fromkeys(("name", "label", "team", "family"), pl.String()),
        **dict.fromkeys(("rating", "score", "payoff", "place"), pl.Float64()),
        "player_id": pl.Int64(),
        **dict.fromkeys(("is_agent", QUIT), pl.Boolean()),
    }
)
SEAT = ("row", "side")


def side_named(game: Game | None, label: pl.Expr) -> pl.Expr:
    """The side that a colour, or its first letter, names."""
    sides = dict(enumerate(game.sides if game else ()))
    names = {word: side for side, name in sides.items() for word in (name[0], name)}
    return label.replace_strict(names, default=None, return_dtype=pl.Int64).cast(pl.Int64)


def _complete(seats: pl.DataFrame) -> pl.DataFrame:
    lacking = {name: kind for name, kind in SEAT_COLUMNS.items() if name not in seats}
    return seats.with_columns(pl.lit(None, kind).alias(name) for name, kind in lacking.items())


def _by_labels(game: Game | None, seats: pl.DataFrame, faults: Faults) -> pl.DataFrame:
    label = pl.col("label")
    order = pl.coalesce(side_named(game, label), label.cast(pl.Int64, strict=False))
    seats = seats.with_columns(order=order)
    if game and game.seats == 2:  # one seat's colour tells the other's
        other = pl.col("order").max().over("row")
        seats = seats.with_columns(
            pl.col("order").fill_null(pl.when(label.is_null()).then(1 - other % 2))
        )
    seats = seats.with_columns(ordered=pl.col("order").is_not_null().all().over("row"))
    if game and game.sides:
        reason = pl.format(f"the seat {{}} is not {' or '.join(game.sides)}", shown("label"))
        faults.note(seats, label.is_not_null() & pl.col("order").is_null(), reason)
    twice = label.is_not_null() & ~pl.struct("row", "label").is_first_distinct()
    faults.note(seats, twice, pl.format("the seat {} is given twice", shown("label")))
    seats = seats.sort("row", pl.when("ordered").then("order"), maintain_order=True)
    return seats.drop("order", "ordered")


def _numbered(game: Game | None, seats: pl.DataFrame, games: int, faults: Faults) -> pl.DataFrame:
    """Seats go by their colours, else by their numbers, else as they are listed."""
    if seats["label"].count():
        seats = _by_labels(game, seats, faults)
    row = seats["row"].to_numpy()
    sizes = np.bincount(row, minlength=games)
    seats = seats.with_columns(side=np.arange(len(row)) - (np.cumsum(sizes) - sizes)[row])
    counts = pl.DataFrame({"row": np.arange(games), "len": sizes})
    if game:
        reason = pl.format(f"{game.name} has {game.seats} seats, and the game has {{}}", "len")
        faults.note(counts, pl.col("len") != game.seats, reason)
    faults.note(counts, pl.col("len") == 0, "the game has no players")
    return seats


def _side_by(column: str, moves: pl.DataFrame, seats: pl.DataFrame) -> pl.Series:
    """For each move, the one seat in its game that has the same value, if there is one."""
    known = seats.select(*SEAT, column).drop_nulls().unique(["row", column], keep="none")
    found = moves.select("row", column).join(known, ["row", column], "left", maintain_order="left")
    return found["side"]


def _claimed(game: Game | None, moves: pl.DataFrame, seats: pl.DataFrame) -> pl.Expr:
    """The side that the source gives each move to."""
    claims = [pl.lit(None, pl.Int64)]
    if "label" in moves:
        numbered = seats.with_columns(pl.col("label").fill_null(pl.col("side").cast(pl.String)))
        claims += [side_named(game, pl.col("label")), pl.lit(_side_by("label", moves, numbered))]
    if "player_id" in moves:
        claims.append(pl.lit(_side_by("player_id", moves, seats)))
    return pl.coalesce(claims)


def _sides_without_rules(
    moves: pl.DataFrame, seats: pl.DataFrame | None, faults: Faults
) -> pl.DataFrame:
    told = [name for name in ("label", "player_id") if name in moves]
    if seats is None:  # in the order of their first moves
        moves = moves.with_columns(who=pl.col(told[0]))
        first = pl.when(pl.col("who").is_not_null()).then(pl.col("ply").min().over("row", "who"))
        moves = moves.with_columns(first=first)
        side = pl.col("first").rank("dense").over("row").cast(pl.Int64) - 1
        moves = moves.with_columns(side=side).drop("who", "first")
    elif told:
        moves = moves.with_columns(side=_claimed(None, moves, seats))
    else:  # they take turns
        counted = moves.join(seats.group_by("row").len(), "row", "left", maintain_order="left")
        moves = counted.with_columns(side=pl.col("ply") % pl.col("len")).drop("len")
    reason = pl.format("move {} is by none of the game's seats or players", pl.col("ply") + 1)
    faults.note(moves, pl.col("side").is_null(), reason)
    return moves


def _seats_of_movers(game: Game | None, moves: pl.DataFrame, games: int) -> pl.DataFrame:
    own = [name for name in SEAT_COLUMNS if name in moves and name != "is_agent"]
    # A result may be a running one, and a rating may be updated as the game goes on.
    stated = {name: pl.col(name).drop_nulls() for name in own}
    if QUIT in stated:  # on any of their moves
        stated[QUIT] = stated[QUIT].sort(descending=True)
    running = ("score", "payoff", "place")
    figures = (each.last() if name in running else each.first() for name, each in stated.items())
    seats = moves.drop_nulls("side").group_by(SEAT).agg(figures)
    if game:
        sides = pl.DataFrame({"side": range(game.seats)})
        every = pl.DataFrame({"row": range(games)}).join(sides, how="cross")
        seats = every.join(seats, SEAT, "left")
    return seats.sort(SEAT)


def _with_movers(seats: pl.DataFrame, moves: pl.DataFrame) -> pl.DataFrame:
    """A seat that several people shared belongs to none of them."""
    player, is_agent = pl.col("player_id"), pl.col("is_agent")
    if "player_id" in moves:
        movers = moves.drop_nulls("player_id").group_by(SEAT)
        found = movers.agg(mover=player.first(), called=pl.first("name"), movers=player.n_unique())
        seats = seats.join(found, SEAT, "left", maintain_order="left")
        is_own = ~((pl.col("movers") > 1) | (player != pl.col("mover"))).fill_null(False)
        seats = seats.with_columns(
            player_id=pl.when(is_own).then(pl.coalesce(player, "mover")),
            name=pl.when(is_own).then(pl.coalesce("name", "called")),
            rating=pl.when(is_own).then("rating"),
        ).drop("mover", "called", "movers")
    if "is_agent" in moves:
        agents = moves.drop_nulls("is_agent").group_by(SEAT).agg(all_agents=is_agent.all())
        seats = seats.join(agents, SEAT, "left", maintain_order="left")
        is_agent = is_agent.fill_null(pl.col("all_agents"))
    return seats.with_columns(is_agent.fill_null(False))


def seat(
    game: Game | None,
    seats: pl.DataFrame | None,
    moves: pl.DataFrame | None,
    games: int,
    faults: Faults,
) -> tuple[pl.DataFrame, pl.DataFrame | None]:
    """Seats with every column of SEAT_COLUMNS, and moves, both with their `side`."""
    if seats is not None:
        seats = _numbered(game, _complete(seats), games, faults)
    if moves is not None and game is None:
        moves = _sides_without_rules(moves, seats, faults)
    if seats is None:
        assert moves is not None
        seats = _complete(_seats_of_movers(game, moves, games))
        stated = seats.with_columns(player_id=pl.lit(None, pl.Int64))  # anybody may share a seat
    else:
        stated = seats
    too_many = f"the game has more than {limits.SEATS_PER_GAME:,} seats"
    faults.note(seats, pl.col("side") >= limits.SEATS_PER_GAME, too_many)
    if moves is None:
        return seats.with_columns(pl.col("is_agent").fill_null(False)), None
    if game and {"label", "player_id"} & set(moves.columns):
        claimed = moves.with_columns(claimed=_claimed(game, moves, stated))
        reason = pl.format("ply {} is given to a side whose turn it is not", "ply")
        faults.note(claimed, pl.col("claimed") != pl.col("side"), reason)
    return _with_movers(seats, moves), moves
