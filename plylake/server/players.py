"""The route for a player's page in the web app. It may change with the app."""

import re
from functools import partial
from typing import Annotated

import polars as pl
from fastapi import APIRouter, Query

from plylake.server.arcade.match import Json
from plylake.server.dates import played_on
from plylake.server.finding import PAGE
from plylake.server.service import Shared
from plylake.skill.calibration import DEVIATIONS_IN_A_MARGIN
from plylake.skill.running.history import History
from plylake.skill.running.lake import with_names
from plylake.skill.running.live import Live
from plylake.skill.running.standings import beliefs_of, latest_time
from plylake.support.errors import NotFound, PlylakeError
from plylake.support.names import mode_of
from plylake.warehouse.batches import among, live_files, read_columns
from plylake.warehouse.catalog import LakeFiles, fetch
from plylake.warehouse.commits import reading
from plylake.warehouse.queries import read_files
from plylake.warehouse.workspace import Workspace

router = APIRouter(include_in_schema=False)

STEPS = 300  # along the chart. Each shows the last game in it
FEW_DATED_STEPS = 20

_MEASURED = """
    select name, family, rating, low, high, n_games
    from ({players}) left join ({ratings}) using (player_id)
    where player_id = ? order by as_of desc limit 1
"""
_MARGIN = DEVIATIONS_IN_A_MARGIN * pl.col("deviation")
_INTERVAL = (
    pl.col("rating"),
    (pl.col("rating") - _MARGIN).alias("low"),
    (pl.col("rating") + _MARGIN).alias("high"),
)


def _thinned(points: pl.DataFrame) -> pl.DataFrame:
    x = pl.col("x")
    step = ((x - x.min()) / (x.max() - x.min()) * STEPS).ceil()
    return points.filter(step.is_last_distinct())


def _chart(own: pl.DataFrame, decimals: int) -> Json:
    """`x` is in milliseconds since 1970 if that sets the games apart, and else counts them."""
    points = own.select(
        *(each.round(decimals) for each in _INTERVAL), x=pl.col("played_at").dt.epoch("ms")
    )
    dated, too_few = _thinned(points), min(max(len(own) / 2, 1), FEW_DATED_STEPS)
    if points["x"].has_nulls() or len(dated) <= too_few:
        numbered = _thinned(points.with_columns(x=pl.int_range(1, pl.len() + 1)))
        return {"by_date": False, "points": numbered.to_dicts()}
    return {"by_date": True, "points": dated.to_dicts()}


def _result(outcome: float | None, sides: int, *, has_quit: bool) -> str:
    if has_quit:
        return "Quit"
    if outcome is None:
        return "No result"
    if sides > 2 and 0 < outcome < 1:
        return f"Scored {min(max(outcome, 0.01), 0.99):.0%}"
    return "Won" if outcome > 0.5 else "Lost" if outcome < 0.5 else "Drew"


def _game(own: Json, seats: pl.DataFrame, decimals: int) -> Json:
    others = seats.filter(pl.col("seat") != own["seat"])
    who = others.select("name", id=pl.col("player_id").cast(pl.String))
    return {
        "game_id": str(own["game_id"]),
        "source": own["source"],
        "played": own["played"],
        "mode": own["mode"],
        "teammates": who.filter(others["team"] == own["team"]).to_dicts(),
        "opponents": who.filter(others["team"] != own["team"]).to_dicts(),
        "sides": (sides := seats["team"].n_unique()),
        "chance": own["win_probability"],
        "result": _result(own["outcome"], sides, has_quit=own["quit"]),
        "change": round(own["rating"] - own["rating_before"], decimals),
        "has_moves": bool(own["n_moves"]),
    }


def _agent(workspace: Workspace, game: str, source: str, player: int) -> Json:
    """One of a ladder's has no running rating, but the one that its league measured."""
    with read_files(workspace) as connection:
        select = LakeFiles(workspace, game, source).select
        query = _MEASURED.format(players=select("players"), ratings=select("ratings"))
        found = fetch(connection, query, [player]).to_dicts()
    if not found:
        raise NotFound(f"The source {source!r} of {game} has no player with the id {player}.")
    return {"agent": found[0], "name": found[0]["name"]}


def _with_dates(
    workspace: Workspace, game: str, history: History, rows: pl.DataFrame
) -> pl.DataFrame:
    with reading(workspace):
        files = [x for name in history.sources for x in live_files(workspace, "games", game, name)]
        is_shown = among(pl.col("game_id"), rows["game_id"])
        games = read_columns(files, "games", ["game_id", "played_at", "tags"], is_shown)
    dates = games.select("game_id", played_on(games)).unique("game_id")
    return rows.join(dates, "game_id", "left", maintain_order="left")


def _page(game: str, source: str, player: int, mode: str | None, offset: int, live: Live) -> Json:
    if not (workspace := live.workspace).source(game, source).exists():
        raise NotFound(f"{game} has no source {source!r}.")
    if workspace.is_ladder(game, source):
        return _agent(workspace, game, source, player)
    history = live.history(game, source, [player])[0]
    rows, scale = history.rows, history.scale
    own = rows.filter(player_id=player).unique("game_id", keep="last", maintain_order=True)
    if own.is_empty():
        raise NotFound(f"The source {source!r} of {game} has no player with the id {player}.")
    mode = own["mode"][-1] if mode is None else mode_of(mode)
    if (in_mode := own.filter(pl.col("mode").eq_missing(mode))).is_empty():
        raise NotFound(f"This player has no games in the mode {mode or ''!r}.")
    now = beliefs_of(history.pool, in_mode[-1:]["player_id", "mode"], latest_time(rows))
    page = _with_dates(workspace, game, history, own.reverse()[offset : offset + PAGE])
    latest = page["played"].first()
    shown = among(pl.col("game_id"), [own["game_id"][-1], *page["game_id"]])
    seats = with_names(history, rows.filter(shown)["game_id", "seat", "team", "player_id"])
    return {
        "name": seats.filter(player_id=player)["name"][0],
        "scale": scale.model_dump(include={"name", "decimals", "is_elo"}),
        "mode": mode,
        "modes": own.group_by("mode").len("games").sort("mode", nulls_last=True).to_dicts(),
        "now": now.select(each.round(scale.decimals) for each in _INTERVAL).row(0, named=True),
        # So many characters of a date are known.
        "chart": _chart(in_mode, scale.decimals) | {"precision": min(len(latest or "") or 10, 10)},
        "n_games": len(own),
        "games": [
            _game(each, seats.filter(game_id=each["game_id"]), scale.decimals)
            for each in page.to_dicts()
        ],
    }


@router.get("/app/players/{game}/{source}/{player_id}")
async def player(
    game: str,
    source: str,
    player_id: str,
    service: Shared,
    mode: str | None = None,
    offset: Annotated[int, Query(ge=0, le=10**9)] = 0,
) -> Json:
    """The rating and its chart are for `mode`, by default the latest game's. The games are all."""
    if not (re.fullmatch(r"-?[0-9]{1,19}", player_id) and -(2**63) <= int(player_id) < 2**63):
        raise PlylakeError(f"{player_id!r} is not a player's id. Search for a name in Explore.")
    work = partial(_page, game, source, int(player_id), mode, offset)
    page, warnings = await service.looking_up(work)
    return page | {"warnings": warnings}
