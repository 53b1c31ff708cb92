"""Generated logs of games that have no rules, written straight into a lake."""

import numpy as np
import polars as pl

from plylake.warehouse import ids
from plylake.warehouse.writers import new_batch


def skills(kind, count):
    """By name, in logits, rising with the number in the name."""
    return {f"{kind}{n}": skill for n, skill in enumerate(np.linspace(-2, 2, count))}


def play(players, *, rounds, seats, luck=1.0, seed=0):
    """A row per seat. Seats finish in the order of skill plus luck, and `aim` shows skill."""
    rng, names = np.random.default_rng(seed), np.array(list(players))
    lineups = np.concatenate([rng.permutation(names) for _ in range(rounds)]).reshape(-1, seats)
    skill = np.vectorize(players.get)(lineups)
    fortune = luck * rng.gumbel(size=skill.shape)
    rows = {
        "match": np.repeat(np.arange(len(lineups)), seats),
        "seat": np.tile(np.arange(seats), len(lineups)),
        "name": lineups.ravel(),
        "skill": skill.ravel(),
        "fortune": fortune.ravel(),
        "score": (skill + fortune).argsort().argsort().ravel() / (seats - 1) if seats > 1 else None,
        "aim": (skill + rng.normal(size=skill.shape)).ravel(),
    }
    return pl.DataFrame(rows).with_columns(pl.col("score").cast(pl.Float64))


def moves_of(seats, each, seed=0):
    """A row per move of two-seat games, with its own `aim`."""
    moves = seats.join(pl.DataFrame({"move_no": range(1, each + 1)}), how="cross")
    noise = np.random.default_rng(seed).normal(0, 2, len(moves))
    return moves.with_columns(
        ply=2 * (pl.col("move_no") - 1) + pl.col("seat"),
        aim=pl.col("skill") + noise,
        think_ms=100 * pl.col("move_no"),
    ).sort("match", "ply")


def with_ids(workspace, game, source, rows):
    def hashed(column, hash_of):
        return pl.col(column).replace_strict({each: hash_of(each) for each in set(rows[column])})

    secret = workspace.secret()
    return rows.with_columns(
        game_id=hashed("match", lambda match: ids.game_id(game, source, str(match))),
        player_id=hashed("name", lambda name: ids.player_id(secret, game, name)),
        is_agent=pl.col("name").str.starts_with("bot"),
    )


def store(workspace, game, seats, telemetry=("aim",), *, barred=(), moves=None, source="logs"):
    """Players called bot... are the ladder. `telemetry` and `barred` name columns of `seats`."""
    seats = with_ids(workspace, game, source, seats)
    keys = ["player_id", "game_id", "seat"]
    figures = [
        seats.select(*keys, name=pl.lit(name), value=name, is_feature=name not in barred)
        for name in (*telemetry, *barred)
    ]
    bots = seats.filter("is_agent").unique("name", maintain_order=True)
    batch = {
        "games": seats.select("game_id", source_game_id=pl.col("match").cast(pl.String)),
        "seats": seats.select(*keys, "is_agent", pl.col("^(score|rating)$"), team="seat"),
        "players": bots.select(
            "player_id", "name", family="family" if "family" in bots else pl.lit("bots")
        ),
    }
    if moves is not None:
        moves = with_ids(workspace, game, source, moves)
        batch["moves"] = moves.select(
            *keys, "ply", "move_no", "is_agent", "think_ms", kind=pl.lit("play")
        )
        figures.append(moves.select(*keys, "ply", name=pl.lit("aim"), value="aim", is_feature=True))
    if figures:
        batch["telemetry"] = pl.concat(figures, how="diagonal_relaxed")
    with new_batch(workspace, game, source) as writer:
        writer.add(batch)
    return seats
