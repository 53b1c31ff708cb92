"""Version 1 of the API. Its routes and keys stay; later releases may only add to them."""

from collections.abc import Awaitable, Callable
from contextlib import nullcontext, suppress
from functools import partial
from time import monotonic
from typing import Annotated, Any

from fastapi import APIRouter, BackgroundTasks, Depends, Path, Query
from fastapi.security import HTTPBearer
from pydantic import BaseModel, ConfigDict, Field

from plylake.ingest.given import GivenGame, Name, Strict
from plylake.server.arcade import table
from plylake.server.errors import Failure
from plylake.server.recording import Handed, Status, Stored, check_game, record_each
from plylake.server.service import Service, Shared
from plylake.server.together import Turn
from plylake.skill.assessment import Assessment, Standing, look_up
from plylake.skill.estimator import serving_model
from plylake.skill.finding import modelled_games
from plylake.skill.placement import HIGHEST_RATE, LOWEST_RATE, USUAL_RATE
from plylake.skill.requested import Question
from plylake.skill.running.live import Live
from plylake.skill.running.sources import USUAL_SOURCE
from plylake.skill.side_by_side import Answer, answers_to
from plylake.support import notices
from plylake.support.errors import NotFound, PlylakeError
from plylake.warehouse.workspace import Workspace

log = notices.logger(__name__)

MOST_GAMES = 1000
FEW_GAMES = 20  # more than this go to the lane for bulk work

router = APIRouter(
    # The guard checks the token. This only tells the OpenAPI page of it.
    dependencies=[Depends(HTTPBearer(auto_error=False, description="If the server has a token."))],
    responses={"4XX": {"model": Failure}, "5XX": {"model": Failure}},
)

# The page /docs fills a parameter in only from examples of this kind.
Game = Annotated[str, Path(openapi_examples={"othello": {"value": "othello"}})]
SmurfRate = Annotated[
    float,
    Field(ge=LOWEST_RATE, le=HIGHEST_RATE, description="The share of the weaker half to flag."),
]
_SEATS = [{"player": "ann"}, {"player": "bob"}]
_OPENING = [{"moves": "f5d6c3d3c4f4f6f3e6e7d7g6f8f7g5h6h4g4h3h5", "seats": _SEATS}]
_WHOLE = [{"id": "m1041", "moves": "e6f4e3f6g5d6e7f5c5", "seats": _SEATS}]


def example(**body: Any) -> ConfigDict:
    return ConfigDict(json_schema_extra={"examples": [body]})


class Everybody(Strict):
    model_config = example(games=_OPENING)

    games: list[GivenGame] = Field(min_length=1, max_length=MOST_GAMES)
    first_moves: int | None = Field(
        default=None, ge=1, description="Read only so many of each player's."
    )
    first_games: int | None = Field(default=None, ge=1, description="Likewise.")
    results: bool = Field(
        default=False, description="Take the results in too, as `plylake place` does."
    )
    smurf_rate: SmurfRate = USUAL_RATE
    judge: Name | None = Field(default=None, description="Use the model for this judge.")
    zero_shot: bool = Field(default=False, description="Use the model that has seen only agents.")


class OnePlayer(Everybody):
    model_config = example(player="ann", games=_OPENING)

    player: Name = Field(description="As a seat names them.")


class Estimate(Assessment):
    warnings: list[str]


class Rating(Standing):
    warnings: list[str]


class Estimates(BaseModel):
    players: list[Assessment]
    warnings: list[str]


class Finished(Strict):
    model_config = example(games=_WHOLE)

    games: list[GivenGame] = Field(min_length=1, max_length=MOST_GAMES)
    source: Name = Field(default=USUAL_SOURCE, description="Its name in the lake.")
    keep_names: bool = Field(default=False, description="Store the names too, beside their hashes.")


class Receipt(BaseModel):
    id: str
    game_id: str = Field(description="The lake's 64-bit id, as text.")
    status: Status = Field(description="`barred` if it is void, or has an erased player.")


class Receipts(BaseModel):
    games: list[Receipt]


class Model(BaseModel):
    game: str
    version: str
    scale: str
    judge: str | None
    unit: str = Field(description="What it reads: `move` or `game`.")
    features: list[str]


def _counted(
    service: Service, game: str, players: list[Assessment], warnings: list[str]
) -> Estimates:
    service.metrics.estimates.labels(game).inc(len(players))
    service.metrics.smurfs.labels(game).inc(sum(each.smurf for each in players))
    return Estimates(players=players, warnings=warnings)


async def _read(service: Service, game: str, asked: Everybody) -> Estimates:
    options = dict(vars(asked))
    question = Question(options.pop("games"), options.pop("player", None))
    work = partial(answers_to, game=game, options=options)
    turn: Turn
    lane: Callable[[Callable[[Workspace], Any]], Awaitable[Any]]
    if len(asked.games) <= FEW_GAMES:
        key, lane, turn = (game, *options.values()), service.estimating, service.turn_to_estimate
    else:
        key, lane, turn = (object(),), service.estimating_in_bulk, nullcontext
    answer: Answer = await service.together(
        key, question, turn, lambda x: lane(partial(work, questions=x))
    )
    return _counted(service, game, *answer)


def _only(found: Estimates) -> Estimate:
    return Estimate(**vars(found.players[0]), warnings=found.warnings)


@router.post("/v1/{game}/estimate", tags=["estimates"])
async def estimate_one_player(game: Game, asked: OnePlayer, service: Shared) -> Estimate:
    """From their moves or telemetry. Games may be unfinished, and nothing is stored."""
    return _only(await _read(service, game, asked))


@router.post("/v1/{game}/estimates", tags=["estimates"])
async def estimate_in_bulk(game: Game, asked: Everybody, service: Shared) -> Estimates:
    """Everybody in the games. A seat with no player is called GAME:SEAT, from 1 and from 0."""
    return await _read(service, game, asked)


@router.post("/v1/{game}/games", tags=["games"])
async def record_games(
    game: Game, asked: Finished, service: Shared, later: BackgroundTasks
) -> Receipts:
    """All or none. They are on the disk before the answer, and sending them again adds nothing."""
    if asked.source == table.SOURCE:
        raise PlylakeError(
            f"The source {table.SOURCE!r} is the web app's. Choose another `source`."
        )
    names = {seat.player for each in asked.games for seat in each.seats if seat.player}
    work = partial(record_each, service.workspace, game, asked.source)
    done: Stored = await service.together(
        (game, asked.source),
        Handed(asked.games, names if asked.keep_names else set()),
        partial(service.turn_to_write, game, asked.source),
        lambda requests: service.writing(work, requests),
    )
    later.add_task(service.tidy, game, asked.source)
    receipts = []
    for given, (game_id, status) in zip(asked.games, done, strict=True):
        service.metrics.games.labels(game, status).inc()
        receipts.append(Receipt(id=str(given.id), game_id=str(game_id), status=status))
    return Receipts(games=receipts)


def _standing(game: str, source: str | None, player: str, live: Live, **asked: Any) -> Standing:
    check_game(live.workspace, game)
    if source:
        return look_up(live, game, source, player, **asked)
    with suppress(NotFound):
        usual = live.source_for(game, [player], never=[table.SOURCE])
        return look_up(live, game, usual, player, **asked)
    with suppress(NotFound):
        found = look_up(live, game, table.SOURCE, player, **asked)
        log.warning("Only the web app has games under this name, and there anybody may type any.")
        return found
    raise NotFound(f"The lake has no games by {player!r} in any source of {game}.")


@router.get("/v1/{game}/players/{player:path}", tags=["ratings"])
async def look_up_a_player(
    game: Game,
    player: Annotated[Name, Path(openapi_examples={"ann": {"value": "ann"}})],
    service: Shared,
    source: Annotated[str | None, Query(description="By default one that has them.")] = None,
    mode: Annotated[str | None, Query(description="By default that of their latest game.")] = None,
    smurf_rate: SmurfRate = USUAL_RATE,
) -> Rating:
    """Their running rating after every game in the lake, those just recorded included.

    The example's player has one once the example of `POST /v1/{game}/games` has been sent.
    """
    asked: dict[str, Any] = {"mode": mode, "smurf_rate": smurf_rate, "asked_at": monotonic()}
    found, warnings = await service.looking_up(partial(_standing, game, source, player, **asked))
    _counted(service, game, [found], warnings)
    return Rating(**vars(found), warnings=warnings)


def _models(workspace: Workspace) -> list[Model]:
    models = (serving_model(workspace, game) for game in modelled_games(workspace))
    return [
        Model(**vars(x.about), version=x.version, features=list(x.about.columns)) for x in models
    ]


@router.get("/v1/models", tags=["models"])
async def list_the_serving_models(service: Shared) -> list[Model]:
    """One for each game that can be estimated."""
    return await service.browsing(_models, service.workspace)
