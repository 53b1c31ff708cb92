"""What a search says of a position that has been set up."""

from dataclasses import replace

import numpy as np
from pydantic import ValidationError

from plylake.judges.finding import STRONG, choices_of, shipped_judge
from plylake.judges.patterns import PatternJudge
from plylake.judges.verdicts import ValuingJudge
from plylake.rules.boards import Advice, Board, Picture
from plylake.rules.interface import CHANCE, OVER, Game
from plylake.rules.kernel_engine import engine_of
from plylake.rules.registry import games_with, get_game, spec_of
from plylake.server.arcade.match import Json, frame_of, move_of
from plylake.support.errors import NotFound, PlylakeError


def _pictured(game: str) -> tuple[Game, Board]:
    if (board := spec_of(game).board) is None:
        names = ", ".join(games_with(lambda spec: spec.board))
        raise NotFound(f"{game!r} has no board. Choose from: {names}.")
    return get_game(game), board()


def _by_the_judge(game: Game, states: np.ndarray, depth: int) -> Advice:
    judge = shipped_judge(game, STRONG if STRONG in choices_of(game.name) else None)
    assert isinstance(judge, ValuingJudge)
    if isinstance(judge, PatternJudge):
        judge = replace(judge, depth=depth)
    valued = judge.value(states)
    order = np.argsort(-valued.values, kind="stable")
    ranked = zip(valued.options.actions[order].tolist(), valued.values[order].tolist(), strict=True)
    values = {action: {"value": round(value, 3)} for action, value in ranked}
    return Advice(values, "a search to the end" if valued.is_exact[0] else judge.method)


def _position(game: Game, board: Board, picture: Picture) -> np.ndarray:
    try:
        return board.read(game, picture)
    except ValidationError as error:
        first = error.errors()[0]
        raise PlylakeError(
            f"The position is refused: `{first['loc'][0]}`: {first['msg']}."
        ) from error
    except ValueError as error:
        raise PlylakeError(f"The position is refused: {error}.") from error


def usual_board(game: str) -> Json:
    """To set a position up from. What chance gives is always the same."""
    rules, board = _pictured(game)
    states, engine = rules.start(), engine_of(rules)
    for step in range(rules.max_steps):
        if states["actor"][0] != CHANCE:
            break
        possible = engine.options(states).actions
        states = engine.play(states, possible[[step * step % len(possible)]])
    return frame_of(rules, states, range(rules.seats) if board.is_set_up_as_record else [0], None)


def advise(game: str, picture: Picture) -> Json:
    """The mover's moves with their values, the best first."""
    rules, board = _pictured(game)
    if (states := _position(rules, board, picture))["actor"][0] == OVER:
        raise PlylakeError("The game is over in this position.")
    own = board.advise(rules, states) if board.advise else None
    values, method = own or _by_the_judge(rules, states, board.depth)
    legal = engine_of(rules).options(states).actions
    moves = [move_of(rules, states, action) | x for action, x in values.items() if action in legal]
    found: Json = {"moves": moves, "method": method, "unit": spec_of(game).loss_unit}
    if board.is_set_up_as_record:
        found["board"] = board.draw(states[0], range(rules.seats))
    return found
